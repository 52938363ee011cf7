"""Sends the players of a `Simulation` that hides nothing its inputs, in place of its world."""

import functools
import zlib
from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import replace

from gameod.game import Nearby, Simulation
from gameod.net.delta import make_delta
from gameod.net.message import encode
from gameod.protocol.codec.game_codec import GameCodecs, WrongType
from gameod.protocol.events import Move
from gameod.protocol.inputs.input_replay import (
    MAX_REPLAYED_TICKS,
    InputChange,
    inputs_after,
    pack_inputs,
    replay,
)
from gameod.protocol.inputs.local_world import Settled, tick_inputs
from gameod.protocol.mirror_player import Basis, Changes, Stepped
from gameod.protocol.outcomes import announce
from gameod.server.cluster.match import MatchState
from gameod.server.players.changes import ChangeTracker, no_changes
from gameod.server.players.dispatch import Dispatcher
from gameod.server.players.player_session import PlayerSession
from gameod.server.settings import ServerSettings
from gameod.server.simulation.settled_tick import SettledTick
from gameod.space.scenery import Scenery

REPEAT_LIMIT = 300
"""Bytes in a datagram. Eight mice make enough news that four copies of it would be 18 KB/s."""
REPEATED_TICKS = 6
"""Two updates' worth. An older input that was missed comes with the settled ones."""


class ReplayDispatcher(Dispatcher):
    """Steps a copy as its clients will, and sends only how the true world differs from that.

    So whatever a client is not told, such as secret dice, actions and profiles, is corrected in
    the same message, and costs only what it changed.
    """

    def __init__(
        self,
        settings: ServerSettings,
        codecs: GameCodecs,
        state: MatchState,
        tracker: ChangeTracker,
    ) -> None:
        super().__init__(settings, state, tracker)
        assert isinstance(settings.game, Simulation)
        self._game, self._codecs = settings.game, codecs
        self._inputs: list[InputChange] = []
        """Those settled since the last message."""
        self._copy: Settled | None = None
        """What the clients have. Its world is None while it has only been sent."""
        self._stepped_world: Any = None
        """The copy's world after this update's steps, if they gave the true one."""

    def add(self, settled: SettledTick) -> None:
        bodies = self._state.timeline.bodies
        moves = (move for move in settled.moves if move.player in bodies)
        self._inputs += ((move.tick, move.player, bodies[move.player].input) for move in moves)

    def _repeatable_moves(self) -> Mapping[int, list[Move]]:
        return {
            player: [move for move in moves if move.tick > moves[-1].tick - REPEATED_TICKS]
            for player, moves in self._state.live.moves.items()
        }

    def _send_changes(
        self, changes: Changes | None, sessions: Collection[PlayerSession], tick: int
    ) -> None:
        timeline, before = self._state.timeline, self._world
        is_new = changes is not None
        changes = changes or replace(no_changes(timeline.tick), held=timeline.admin_state.held)
        if changes.world is not None:
            self._world, self._first_delta = changes.world, b""
        common = Stepped(
            changes=changes,
            inputs=pack_inputs(self._inputs, changes.tick, self._codecs) if sessions else b"",
            basis=Basis.LAST,
            digest=zlib.crc32(self._world),
            wake_at=timeline.wake_at,
        )

        @functools.cache
        def message(basis: Basis) -> Stepped:
            replayed = self._replayed(common, before) if basis is Basis.REPLAYED else None
            return replayed or self._with_world(common, before, basis)

        for session in sessions:
            news = self._private_news(session)
            if session.updates is None:
                session.link.repeat_limit = REPEAT_LIMIT
                whole = replace(self._whole(bare=False), news=self._missed_news(session))
                stepped = replace(common, changes=whole, inputs=b"", basis=Basis.NOTHING)
            elif is_new or news:
                stepped = message(self._basis(session, changes.tick))
                if news:
                    stepped = replace(stepped, changes=replace(stepped.changes, news=news))
            else:
                continue
            self._send(session, stepped.changes, encode(stepped))
        self._follow(changes)

    def _basis(self, session: PlayerSession, tick: int) -> Basis:
        if request := session.wants_worlds:
            session.wants_worlds, session.worlds_until = None, tick + request.ticks
            return Basis.NOTHING
        return Basis.LAST if tick < session.worlds_until else Basis.REPLAYED

    def _with_world(self, common: Stepped, before: bytes, basis: Basis) -> Stepped:
        changes = common.changes
        if basis is Basis.NOTHING:
            self._first_delta = self._first_delta or make_delta(b"", self._world)
            return replace(common, changes=replace(changes, world=self._first_delta), basis=basis)
        if changes.world is None:
            return common
        delta = self._tracker.delta(before, self._world)
        return replace(common, changes=replace(changes, world=delta))

    def _replayed(self, common: Stepped, before: bytes) -> Stepped | None:
        copy, changes, codec = self._copy, common.changes, self._codecs.world
        if copy is None or changes.tick - copy.tick > MAX_REPLAYED_TICKS:
            return None
        if copy.nearby.world is None:
            copy.nearby.world = codec.decode(before)
        inputs = tick_inputs(copy, self._inputs, changes.tick)
        if not (replayed := replay(self._game, self._codecs, copy, inputs)):
            return None
        local, cues = replayed
        try:
            world = codec.encode(local.world) if local.steps else before
        except WrongType:
            return None
        is_right = world == self._world
        self._stepped_world = local.world if is_right else None
        same_cues = list(map(announce, cues)) == changes.cues
        changes = replace(
            changes,
            world=None if is_right else make_delta(world, self._world),
            cues=[] if same_cues else changes.cues,
        )
        return replace(common, changes=changes, basis=Basis.REPLAYED, replayed_cues=same_cues)

    def _follow(self, changes: Changes) -> None:
        """Change the copy as a client does."""
        codecs, copy = self._codecs, self._copy
        if copy is None:
            empty: Nearby[Any, Any] = Nearby(0, None, Scenery(self._game.cell, self._game.extent))
            copy, changes = Settled(empty, 0, {}, wake_at=0, held=False), self._tracker.whole()
        nearby = copy.nearby
        nearby.world, self._stepped_world = self._stepped_world, None
        if changes.players:
            nearby.players = dict(self._state.timeline.players)
            nearby.away = dict(self._state.timeline.away)
        if changes.cleared:
            nearby.scenery.clear()
        nearby.scenery._follow(changes.scenery, codecs.item.decode)
        inputs = inputs_after(copy.inputs, self._inputs, changes, nearby.players, codecs)
        wake_at = self._state.timeline.wake_at
        self._copy = Settled(nearby, changes.tick, inputs, wake_at, changes.held)
        self._inputs = []
