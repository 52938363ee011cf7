"""A client's settled world of a `Simulation`, which it is sent or steps by the inputs alone."""

import zlib
from typing import Any

from msgspec.structs import replace

from gameod.client.replica import Replica
from gameod.client.rollback import StepCost
from gameod.game import TICK_RATE, AnySimulation, Outcome
from gameod.net.delta import apply_delta
from gameod.net.message import Malformed
from gameod.protocol.codec.game_codec import GameCodecs, WrongType
from gameod.protocol.inputs.input_replay import (
    MAX_REPLAYED_TICKS,
    InputChange,
    inputs_after,
    replay,
    unpack_inputs,
)
from gameod.protocol.inputs.local_world import Settled, TickInput, tick_inputs
from gameod.protocol.mirror_player import Basis, Changes, Stepped, WantWorlds
from gameod.protocol.secrets import has_secrets

DIGEST_TICKS = TICK_RATE // 2
"""Between two checks of the digest, each of which encodes the world."""
RECENT_TICKS = TICK_RATE // 2
SLOW_STEP_SECONDS = 0.004
"""At this cost the settled steps alone would take a quarter of a client's time."""
WORLDS_TICKS = 20 * TICK_RATE
"""For so long a client is sent worlds if it is slow, or if its steps keep going wrong."""


class SettledWorld:
    """Of one link. It has `settled` and `replica` from the link's first changes."""

    settled: Settled
    replica: Replica

    def __init__(self, game: AnySimulation, codecs: GameCodecs) -> None:
        self._game, self._codecs = game, codecs.public
        self._has_secrets = has_secrets(game)
        self.revision = object()
        """Replaced whenever the world is not just the last one, stepped with the inputs."""
        self.recent_inputs: dict[int, TickInput] = {}
        self.desyncs = 0
        """How often its own steps have given another world than the mirror's."""
        self._cost = StepCost(lambda: 0.0)
        self._encoded: bytes | None = None
        self._changes: list[InputChange] = []
        self._checked_at = 0
        self._desynced_at: int | None = None
        self._is_desynced = False
        self._request: WantWorlds | None = None
        self._asked_until = 0
        self._has_begun = self._is_stepping = False

    def request(self, cost: StepCost) -> WantWorlds | None:
        """What to ask of the mirror now, if anything."""
        self._cost = cost
        is_slow = self._is_stepping and cost.seconds > SLOW_STEP_SECONDS
        if is_slow and self.settled.tick >= self._asked_until:
            self._request = WantWorlds(WORLDS_TICKS)
        request, self._request = self._request, None
        if request:
            self._asked_until = self.settled.tick + request.ticks
        return request

    def follow_changes(self, replica: Replica, tick: int) -> None:
        """The game has secrets, so its world has been sent, and the inputs may be unknown."""
        default, tracks = self._game.command_type(), replica.confirmed
        inputs = {
            player: tracks[player].at(tick).input if player in tracks else default
            for player in sorted(replica.players)
        }
        self.replica = replica
        self.settled = Settled(replica.nearby, tick, inputs, wake_at=0, held=replica.held)
        self.revision = object()

    def sleep_until(self, tick: int) -> None:
        """In a game that has secrets, a link that sleeps brings no word of the passing ticks."""
        if self._has_secrets and self.settled.tick < tick - 2 * RECENT_TICKS:
            self.follow_changes(self.replica, tick - RECENT_TICKS)

    def advance(self, stepped: Stepped) -> tuple[Changes, list[Outcome]]:
        """Returns the changes with a whole world or none, and the cues that they leave out."""
        changes, cues = stepped.changes, []
        if not self._has_begun and (changes.match is None or stepped.basis is not Basis.NOTHING):
            raise Malformed("changes came before the state that they change")
        self._changes = unpack_inputs(stepped.inputs, changes.tick, self._codecs)
        self._is_stepping = stepped.basis is Basis.REPLAYED
        if stepped.basis is Basis.NOTHING:
            self._encoded, self._is_desynced = b"", False
        elif self._is_stepping:
            cues = self._replay(changes)
        is_exact = self._is_stepping and changes.world is None and stepped.replayed_cues
        has_stand_ins = self._game.profile_type is not None
        if not is_exact or has_stand_ins or changes.players or changes.cleared:
            self.revision = object()
        world = None
        if not self._is_desynced and (changes.world is not None or self._is_check_due(changes)):
            world = self._checked_world(stepped)
        changes = replace(changes, world=None if changes.world is None else world)
        return changes, cues if stepped.replayed_cues else []

    def follow_inputs(self, replica: Replica, stepped: Stepped) -> None:
        """The replica has had the changes that `advance` returned."""
        changes = stepped.changes
        before = self.settled.inputs if changes.match is None else {}
        if self._has_begun and changes.held != self.settled.held:
            self.revision = object()
        inputs = inputs_after(before, self._changes, changes, replica.players, self._codecs)
        self.settled = Settled(replica.nearby, changes.tick, inputs, stepped.wake_at, changes.held)
        self.replica, self._has_begun = replica, True

    def _replay(self, changes: Changes) -> list[Outcome]:
        tick = changes.tick
        if tick - self.settled.tick > MAX_REPLAYED_TICKS:
            raise Malformed("too many ticks to step")
        inputs = tick_inputs(self.settled, self._changes, tick)
        recent = {at: given for at, given in self.recent_inputs.items() if at > tick - RECENT_TICKS}
        self.recent_inputs = recent | inputs
        began = self._cost.clock()
        if not (replayed := replay(self._game, self._codecs, self.settled, inputs)):
            self._desync(tick)
            return []
        local, cues = replayed
        self._cost.add(self._cost.clock() - began, local.steps)
        if local.steps:
            self.settled.nearby.world, self._encoded = local.world, None
        scenery, encode = local.scenery, self._codecs.item.encode
        own = {key: encode(scenery[key]) if key in scenery else None for key in scenery.touched}
        if own != changes.scenery:
            self.revision = object()
        return cues

    def _is_check_due(self, changes: Changes) -> bool:
        return changes.tick >= self._checked_at + DIGEST_TICKS

    def _checked_world(self, stepped: Stepped) -> bytes | None:
        """The mirror's world; None if this client's own steps have gone wrong."""
        changes = stepped.changes
        self._checked_at = changes.tick
        world: Any = self._encoded
        try:
            if world is None:
                world = self._codecs.world.encode(self.settled.nearby.world)
            if changes.world is not None:
                world = apply_delta(world, changes.world)
        except (Malformed, WrongType):
            world = None
        if world is not None and zlib.crc32(world) == stepped.digest:
            self._encoded = world
            return self._encoded
        if stepped.basis is Basis.NOTHING:
            raise Malformed("a world does not match its digest")
        self._desync(changes.tick)
        return None

    def _desync(self, tick: int) -> None:
        """Until the whole world comes, the client steps on with its own."""
        self.revision = object()
        if self._is_desynced:
            return
        is_repeat = self._desynced_at is not None and tick < self._desynced_at + 2 * WORLDS_TICKS
        self._request = WantWorlds(WORLDS_TICKS if is_repeat else 0)
        self._is_desynced, self._desynced_at = True, tick
        self.desyncs += 1
