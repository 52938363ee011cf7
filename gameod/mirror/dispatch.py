"""Tells the players at this mirror what has been settled, and what is live."""

from collections.abc import Collection

from msgspec.structs import replace

from gameod.game import TICK_RATE
from gameod.mirror.changes import Gatherer
from gameod.mirror.guest import Guest
from gameod.mirror.scopes import Scope, Scopes
from gameod.mirror.settings import Settings
from gameod.mirror.updates import Edition, Updates
from gameod.wire.codec import encode
from gameod.wire.delta import make_delta
from gameod.wire.play import Changes, Seated


class Dispatch:
    """Lasts as long as one copy of the match."""

    def __init__(self, settings: Settings, gatherer: Gatherer) -> None:
        game, self._gatherer = settings.game, gatherer
        scoped = game.scope and settings.max_players > game.crowd
        self._scopes = Scopes(game, gatherer) if scoped else None
        self._world, self._number = b"", 0
        self._first_delta = b""
        """The world as a newcomer gets it, once one has come."""
        self._skipped, self._told_at = 0, 0

    def changes_due(self, batch: int) -> bool:
        due = self._skipped >= batch
        self._skipped = 0 if due else self._skipped + 1
        return due

    def part(self, guest: Guest) -> None:
        if self._scopes and guest.scope:
            self._scopes.close(guest.scope)

    def settled(self, changes: Changes | None, guests: Collection[Guest], tick: int) -> None:
        """`changes` is the gatherer's difference, taken just now."""
        told = changes
        if changes and changes.world is not None:
            delta = self._gatherer.delta(self._world, changes.world) if guests else None
            told = replace(changes, world=delta)
            self._world, self._first_delta = changes.world, b""
        if self._scopes:
            self._tell_each(self._scopes, changes, told, guests, tick)
        else:
            self._tell_all(told, guests)
        for guest in guests:
            if guest.player is not None and guest.player != guest.announced:
                guest.announced = guest.player
                guest.link.put(Seated(guest.player))

    def live(self, guests: Collection[Guest], tick: int, age: int, now: float) -> None:
        live = self._gatherer.state.live
        fresh, self._number = live.take_fresh(), self._number + 1
        if not guests:
            return
        distant = self._scopes.distant() if self._scopes else []
        edition = Edition(self._number, tick, age, fresh, live.moves, distant)
        moved = set(fresh)
        for guest in guests:
            if guest.updates:
                changed = moved & guest.scope.bodies if guest.scope else moved
                guest.updates.send(edition, changed, guest.player, guest.queue.applied, now)

    def _tell_all(self, changes: Changes | None, guests: Collection[Guest]) -> None:
        data = encode(changes) if changes and guests else None
        whole, whole_data = None, b""
        for guest in guests:
            if guest.updates is None:
                whole = whole or self._whole(self._gatherer.whole())
                whole_data = whole_data or encode(whole)
                self._tell(guest, whole, whole_data)
            elif changes:
                self._tell(guest, changes, data)

    def _tell_each(
        self,
        scopes: Scopes,
        changes: Changes | None,
        told: Changes | None,
        guests: Collection[Guest],
        tick: int,
    ) -> None:
        for guest in guests:
            guest.scope = guest.scope or scopes.open()
            if guest.player is not None and guest.player != guest.scope.player:
                scopes.follow(guest.scope, guest.player)
        scopes.update(changes, tick)
        settled = self._gatherer.state.settlement.tick
        common = told or Changes(settled, None, None, {}, {}, False, {}, [])
        for_all = bool(common.world or common.players or common.cleared or common.news)
        if for_all := for_all or settled - self._told_at >= TICK_RATE:
            self._told_at = settled
        for guest in guests:
            scope = guest.scope
            assert scope
            if guest.updates is None:
                self._tell(guest, _within(self._whole(self._gatherer.whole(bare=True)), scope))
            elif for_all or scope.placed or scope.scenery:
                self._tell(guest, _within(common, scope))

    def _whole(self, whole: Changes) -> Changes:
        self._first_delta = self._first_delta or make_delta(b"", self._world)
        return replace(whole, world=self._first_delta)

    def _tell(self, guest: Guest, changes: Changes, data: bytes | None = None) -> None:
        guest.link.put(data or changes)
        guest.updates = updates = guest.updates or Updates(guest.link)
        if bodies := changes.bodies:
            updates.forget(bodies)
            updates.begin(filter(bodies.get, bodies), self._number + 1)


def _within(changes: Changes, scope: Scope) -> Changes:
    bodies, scenery, scope.placed, scope.scenery = scope.placed, scope.scenery, {}, {}
    return replace(changes, bodies=bodies, scenery=scenery)
