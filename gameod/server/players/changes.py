"""Gathers what has been settled into messages for players, encoded once for all of them."""

import functools
from collections.abc import Iterable

import msgspec

from gameod.game import TICK_RATE, Player
from gameod.net.delta import make_delta
from gameod.protocol.game_codec import Codec, GameCodecs
from gameod.protocol.limits import MAX_WORLD_BYTES, check_size
from gameod.protocol.mirror_player import Announced, Changes, Placed, Said
from gameod.server.cluster.match import MatchState
from gameod.server.simulation.settled_timeline import SettledTick

WORLD_BYTES_PER_TICK = 128 << 10
"""Only encoding a world shows whether it has changed, so a large one is looked at less often:
one of 4 MB twice a second."""
_PLAYER = Codec(Player)


class ChangeTracker:
    def __init__(self, match: str, state: MatchState, codecs: GameCodecs) -> None:
        self.state = state
        self._match, self._codecs = match, codecs
        self._players: set[int] = set()
        self._placed: set[int] = set()
        self._news: list[Announced | Said] = []
        self.world, self._tick = b"", 0
        """As of the last `difference`. It is the same object for as long as it is unchanged."""
        self._world_due = 0
        self.delta = functools.lru_cache(2)(make_delta)
        """Between worlds. Players and master relays mostly need the same one."""
        state.timeline.scenery._take_changes()  # whoever hears of this copy gets it whole first

    def add(self, settled: SettledTick) -> None:
        self._players |= settled.players
        self._placed |= settled.placed
        self._news += settled.said
        for outcome in settled.outcomes:
            details = msgspec.json.encode(dict(outcome.details))
            self._news.append(
                Announced(outcome.type, outcome.tick, list(outcome.actors), outcome.weight, details)
            )

    def difference(self) -> Changes | None:
        """What has changed since the last call; None if nothing has, and that was recent."""
        timeline = self.state.timeline
        keys = timeline.scenery._take_changes()
        world = self._look_at_world()
        changed = keys or self._players or self._placed or self._news or world is not None
        if not changed and timeline.tick - self._tick < TICK_RATE:
            return None
        cleared = len(keys) > len(timeline.scenery)
        changes = self._changes(
            None,
            world,
            sorted(self._players),
            sorted(self._placed),
            None if cleared else keys,
            self._news,
        )
        self._players, self._placed, self._news = set(), set(), []
        self._tick = timeline.tick
        if cleared:
            timeline.item_cache.encode(timeline.scenery, keys, self._codecs.item)  # to forget
        return changes

    def _look_at_world(self) -> bytes | None:
        """The world, if it is time to look and it has changed."""
        timeline = self.state.timeline
        if timeline.tick < self._world_due:
            return None
        world = self._codecs.world.encode(timeline.world)
        check_size("the world", len(world), MAX_WORLD_BYTES)
        self._world_due = timeline.tick + len(world) // WORLD_BYTES_PER_TICK
        if world == self.world:
            return None
        self.world = world
        return world

    def whole(self, bare: bool = False) -> Changes:
        """The state for a newcomer, as of the last `difference`; if `bare`, with nothing in it."""
        timeline = self.state.timeline
        bodies, keys = ((), list[int]()) if bare else (timeline.bodies, None)
        return self._changes(self._match, self.world, timeline.players, bodies, keys, [])

    def _changes(
        self,
        match: str | None,
        world: bytes | None,
        players: Iterable[int],
        placed: Iterable[int],
        keys: list[int] | None,
        news: list[Announced | Said],
    ) -> Changes:
        timeline = self.state.timeline
        roster, scenery = timeline.players, timeline.scenery
        items: dict[int, bytes | None] = dict.fromkeys(keys or ())
        items |= timeline.item_cache.encode(
            scenery, scenery if keys is None else keys, self._codecs.item
        )
        return Changes(
            timeline.tick,
            match,
            world,
            {p: _PLAYER.encode(roster[p]) if p in roster else None for p in players},
            {p: self.placement(p) for p in placed},
            keys is None,
            items,
            news,
        )

    def placement(self, player: int) -> Placed | None:
        if not (track := self.state.live.nearby.tracks.get(player)):
            return None
        seat, (tick, body) = self.state.timeline.seats[player], track.states[0]
        state = self._codecs.body.encode(body)
        return Placed(
            seat.since if track.resting else tick, track.epoch, seat.born, track.resting, state
        )
