"""Collects what has been settled into messages for players, encoded once for all of them."""

import functools
from collections.abc import Iterable

from msgspec.structs import replace

from gameod.game import TICK_RATE, Player
from gameod.net.delta import make_delta
from gameod.protocol.game_codec import Codec, GameCodecs
from gameod.protocol.limits import MAX_WORLD_BYTES, check_size
from gameod.protocol.mirror_player import Announced, Changes, Placed, Said
from gameod.protocol.outcomes import announce
from gameod.server.cluster.match import MatchState
from gameod.server.simulation.settled_timeline import SettledTick

WORLD_BYTES_PER_TICK = 128 << 10
"""Only encoding a world shows whether it has changed, so a large one is looked at less often:
one of 4 MB twice a second."""
_PLAYER = Codec(Player)


def no_changes(tick: int) -> Changes:
    return Changes(tick, None, None, players={}, bodies={}, cleared=False, scenery={}, news=[])


class ChangeTracker:
    """All that viewers get of the settled timeline is encoded here, with the public codecs."""

    def __init__(self, state: MatchState, codecs: GameCodecs) -> None:
        self._state, self._timeline, self._codecs = state, state.timeline, codecs
        self._players: set[int] = set()
        self._placed: set[int] = set()
        self._news: list[Announced | Said] = []
        self._tick = 0
        self.world = b""
        """As of the last `difference`. It is the same object for as long as it is unchanged."""
        self._world_due = 0
        self.delta = functools.lru_cache(2)(make_delta)
        """Between worlds. Players and master relays mostly need the same one."""
        state.timeline.scenery._take_changes()  # whoever hears of this copy gets it whole first

    def add(self, settled: SettledTick) -> None:
        self._players |= settled.players
        self._placed |= settled.placed
        self._news += settled.said
        self._news += map(announce, settled.outcomes)

    def difference(self) -> Changes | None:
        """What has changed since the last call; None if nothing has, and that was recent."""
        timeline = self._timeline
        keys = timeline.scenery._take_changes()
        world = self._look_at_world()
        changed = keys or self._players or self._placed or self._news or world is not None
        if not changed and timeline.tick - self._tick < TICK_RATE:
            return None
        cleared = len(keys) > len(timeline.scenery)
        changes = self._changes(
            world, sorted(self._players), sorted(self._placed), None if cleared else keys
        )
        changes = replace(changes, news=self._news)
        self._players, self._placed, self._news = set(), set(), []
        self._tick = timeline.tick
        if cleared:
            timeline.item_cache.encode(timeline.scenery, keys, self._codecs.item)  # to forget
        return changes

    def _look_at_world(self) -> bytes | None:
        """The world, if it is time to look and it has changed."""
        timeline = self._timeline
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
        timeline = self._timeline
        bodies, keys = ((), list[int]()) if bare else (timeline.bodies, None)
        changes = self._changes(self.world, timeline.players, bodies, keys)
        return replace(changes, match=self._state.match)

    def _changes(
        self,
        world: bytes | None,
        players: Iterable[int],
        placed: Iterable[int],
        keys: list[int] | None,
    ) -> Changes:
        """With no `keys`, it has the whole scenery."""
        timeline = self._timeline
        roster, scenery = timeline.players, timeline.scenery
        items: dict[int, bytes | None] = dict.fromkeys(keys or ())
        items |= timeline.item_cache.encode(
            scenery, scenery if keys is None else keys, self._codecs.item
        )
        return Changes(
            tick=timeline.tick,
            match=None,
            world=world,
            players={p: _PLAYER.encode(roster[p]) if p in roster else None for p in players},
            bodies={p: self.placement(p) for p in placed},
            cleared=keys is None,
            scenery=items,
            news=[],
        )

    def placement(self, player: int) -> Placed | None:
        if not (track := self._state.live.nearby.tracks.get(player)):
            return None
        seat = self._timeline.seats[player]
        tick, body = track.states[0]
        since = seat.since if track.resting else tick
        return Placed(since, track.epoch, seat.born, track.resting, self._codecs.body.encode(body))
