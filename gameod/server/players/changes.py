"""Collects what has been settled into messages for players, encoded once for all of them."""

import functools
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from gameod.game import TICK_RATE, Nearby, Player, Simulation
from gameod.net.delta import make_delta
from gameod.protocol.codec.game_codec import Codec, GameCodecs
from gameod.protocol.codec.limits import MAX_WORLD_BYTES, check_size
from gameod.protocol.events import Move
from gameod.protocol.mirror_master import Motion
from gameod.protocol.mirror_player import EVERYONE, Announced, Changes, News, Placed
from gameod.protocol.outcomes import announce
from gameod.server.cluster.match import MatchState
from gameod.server.simulation.settled_tick import SettledTick

WORLD_BYTES_PER_TICK = 128 << 10
"""Only encoding a world shows whether it has changed, so a large one is looked at less often:
one of 4 MB twice a second."""
MAX_CUES = 256
"""In one update. More than that could not be told apart by eye or ear."""
_PLAYER = Codec(Player)


def no_changes(tick: int) -> Changes:
    return Changes(tick, None, None, players={}, bodies={}, cleared=False, scenery={}, news=[])


class ChangeTracker:
    """All that viewers get of the settled timeline is encoded here, with the public codecs.

    This one shows everything. `ViewTracker` is for a game that has secrets.
    """

    def __init__(self, state: MatchState, codecs: GameCodecs) -> None:
        self._state, self._timeline, self._codecs = state, state.timeline, codecs
        self._players: set[int] = set()
        self._roster: dict[int, tuple[Player, bytes]] = {}
        """Each with its encoding, since every newcomer is sent them all."""
        self._placed: set[int] = set()
        self._scenery, self._item_cache = state.timeline.scenery, state.timeline.item_cache
        self._news: list[tuple[int, News]] = []
        """Each with its recipient."""
        self.private_news: dict[int, list[News]] = {}
        """For those who have news of their own in the last `difference`: all their news."""
        self._cues: list[Announced] = []
        self._is_simulation = isinstance(codecs.game, Simulation)
        """Its clients step on from the last world, so they must know of which tick that is."""
        self._tick = 0
        self.world = b""
        """As of the last `difference`. It is the same object for as long as it is unchanged."""
        self._world_due = 0
        self._looked_at = -1
        self.delta = functools.lru_cache(2)(make_delta)
        """Between worlds. Players and master relays mostly need the same one."""

    def add(self, settled: SettledTick) -> None:
        self._players |= settled.players
        self._placed |= settled.placed
        self._news += settled.news(self._timeline.tick)
        self._cues += map(announce, settled.cues)

    def difference(self, keys: list[int]) -> Changes | None:
        """What has changed since the last call; None if nothing has, and that was recent.

        `keys` are those of the scenery that has changed.
        """
        timeline = self._timeline
        world, news = self._look_at_world(), self._take_news()
        changed = keys or self._players or self._placed or news or world is not None
        quiet_ticks = 1 if self._is_simulation else TICK_RATE
        if not (changed or self._cues) and timeline.tick - self._tick < quiet_ticks:
            return None
        cleared = len(keys) > len(self._scenery)
        changes = self._changes(
            world, sorted(self._players), sorted(self._placed), None if cleared else keys
        )
        changes = replace(changes, news=news, cues=self._cues[-MAX_CUES:])
        self._cues = []
        self._players, self._placed = set(), set()
        self._tick = timeline.tick
        if cleared:
            self._item_cache.encode(self._scenery, keys, self._codecs.item)  # to forget
        return changes

    def _take_news(self) -> list[News]:
        """Returns what is for everyone, and sets `private_news`."""
        public: list[News] = []
        self.private_news = {player: [] for player, _ in self._news if player != EVERYONE}
        for player, item in self._news:
            if player == EVERYONE:
                for news in (public, *self.private_news.values()):
                    news.append(item)
            else:
                self.private_news[player].append(item)
        self._news = []
        return public

    def _encode_world(self) -> bytes:
        return self._codecs.world.encode(self._timeline.world)

    def _bodies(self) -> Collection[int]:
        return self._timeline.bodies

    def shown_motions(self, motions: list[Motion]) -> list[Motion]:
        """Those of these settled events that may be known, as of the last `difference`."""
        return motions

    def shown(self, moves: Mapping[int, list[Move]]) -> Mapping[int, list[Move]]:
        """Those of these live events that may be known."""
        return moves

    def nearby(self) -> Nearby[Any, Any]:
        """The live timeline, with the tracks that may be known."""
        return self._state.live.nearby

    def restatement(self) -> Changes | None:
        """For one who comes from another mirror, whose differences may have shown other things."""
        return None

    def _look_at_world(self) -> bytes | None:
        """The world, if it is time to look and it has changed."""
        timeline = self._timeline
        if timeline.stepped_at <= self._looked_at:
            return None
        if timeline.tick < self._world_due and not self._is_simulation:
            return None
        self._looked_at = timeline.tick
        world = self._encode_world()
        check_size("the world", len(world), MAX_WORLD_BYTES)
        self._world_due = timeline.tick + len(world) // WORLD_BYTES_PER_TICK
        if world == self.world:
            return None
        self.world = world
        return world

    def whole(self, bare: bool = False) -> Changes:
        """The state for a newcomer, as of the last `difference`; if `bare`, with nothing in it."""
        timeline = self._timeline
        bodies, keys = ((), list[int]()) if bare else (self._bodies(), None)
        changes = self._changes(self.world, [*timeline.players, *timeline.away], bodies, keys)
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
        scenery = self._scenery
        items: dict[int, bytes | None] = dict.fromkeys(keys or ())
        items |= self._item_cache.encode(
            scenery, scenery if keys is None else keys, self._codecs.item
        )
        return Changes(
            tick=timeline.tick,
            match=None,
            world=world,
            players={p: self._encoded_player(p) for p in players},
            bodies={p: self.placement(p) for p in placed},
            cleared=keys is None,
            scenery=items,
            news=[],
            held=timeline.admin_state.held,
        )

    def _encoded_player(self, player: int) -> bytes | None:
        who = self._timeline.players.get(player) or self._timeline.away.get(player)
        if who is None:
            self._roster.pop(player, None)
            return None
        known = self._roster.get(player)
        if known is None or known[0] is not who:
            known = self._roster[player] = who, _PLAYER.encode(who)
        return known[1]

    def placement(self, player: int) -> Placed | None:
        if not (track := self._state.live.nearby.tracks.get(player)):
            return None
        seat = self._timeline.seats[player]
        tick, body = track.states[0]
        since = seat.since if track.resting else tick
        return Placed(since, track.epoch, seat.born, track.resting, self._codecs.body.encode(body))
