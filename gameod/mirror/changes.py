"""Gathers what has been settled into messages for players, encoded once for all of them."""

from collections.abc import Iterable

import msgspec

from gameod.game import TICK_RATE, Player
from gameod.mirror.match import State
from gameod.mirror.settlement import Settled
from gameod.wire.codec import Codec, GameCodecs
from gameod.wire.play import Announced, Changes, Placed, Said

_PLAYER = Codec(Player)


class Gatherer:
    def __init__(self, match: str, state: State, codecs: GameCodecs) -> None:
        self.state = state
        self._match, self._codecs = match, codecs
        self._players: set[int] = set()
        self._placed: set[int] = set()
        self._news: list[Announced | Said] = []
        self._world, self._tick = b"", 0

    def add(self, settled: Settled) -> None:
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
        settlement = self.state.settlement
        keys, world = (
            settlement.scenery._take_changes(),
            self._codecs.world.encode(settlement.world),
        )
        changed = keys or self._players or self._placed or self._news or world != self._world
        if not changed and settlement.tick - self._tick < TICK_RATE:
            return None
        cleared = len(keys) > len(settlement.scenery)
        changes = self._changes(
            None,
            None if world == self._world else world,
            sorted(self._players),
            sorted(self._placed),
            None if cleared else keys,
            self._news,
        )
        self._players, self._placed, self._news = set(), set(), []
        self._world, self._tick = world, settlement.tick
        return changes

    def whole(self, bare: bool = False) -> Changes:
        """The state for a newcomer, as of the last `difference`; if `bare`, with nothing in it."""
        settlement = self.state.settlement
        bodies, keys = ((), list[int]()) if bare else (settlement.bodies, None)
        return self._changes(self._match, self._world, settlement.players, bodies, keys, [])

    def _changes(
        self,
        match: str | None,
        world: bytes | None,
        players: Iterable[int],
        placed: Iterable[int],
        keys: list[int] | None,
        news: list[Announced | Said],
    ) -> Changes:
        settlement, item = self.state.settlement, self._codecs.item.encode
        roster, scenery = settlement.players, settlement.scenery
        return Changes(
            settlement.tick,
            match,
            world,
            {p: _PLAYER.encode(roster[p]) if p in roster else None for p in players},
            {p: self.placement(p) for p in placed},
            keys is None,
            {
                k: item(scenery[k]) if k in scenery else None
                for k in (scenery if keys is None else keys)
            },
            news,
        )

    def placement(self, player: int) -> Placed | None:
        if not (track := self.state.live.nearby.tracks.get(player)):
            return None
        seat, (tick, body) = self.state.settlement.seats[player], track.states[0]
        state = self._codecs.body.encode(body)
        return Placed(
            seat.since if track.resting else tick, track.epoch, seat.born, track.resting, state
        )
