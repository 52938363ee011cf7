"""Tells the players at this mirror what has been settled, and what is live."""

from collections.abc import Collection

from msgspec.structs import replace

from gameod.game import TICK_RATE
from gameod.net.delta import make_delta
from gameod.net.message import encode
from gameod.protocol.mirror_player import Changes, Seated
from gameod.server.players.changes import ChangeTracker
from gameod.server.players.interest_management import Interest, InterestManager
from gameod.server.players.live_updates import SharedUpdate, UpdateSender
from gameod.server.players.player_session import PlayerSession
from gameod.server.settings import ServerSettings


class Dispatcher:
    """Lasts as long as one copy of the match."""

    def __init__(self, settings: ServerSettings, tracker: ChangeTracker) -> None:
        game, self._tracker = settings.game, tracker
        scoped = game.scope and settings.max_players > game.crowd
        self._scopes = InterestManager(game, tracker) if scoped else None
        self._world, self._number = b"", 0
        self._first_delta = b""
        """The world as a newcomer gets it, once one has come."""
        self._skipped, self._told_at = 0, 0

    def changes_due(self, batch: int) -> bool:
        due = self._skipped >= batch
        self._skipped = 0 if due else self._skipped + 1
        return due

    def part(self, session: PlayerSession) -> None:
        if self._scopes and session.scope:
            self._scopes.close(session.scope)

    def settled(
        self, changes: Changes | None, sessions: Collection[PlayerSession], tick: int
    ) -> None:
        """`changes` is the gatherer's difference, taken just now."""
        told = changes
        if changes and changes.world is not None:
            delta = self._tracker.delta(self._world, changes.world) if sessions else None
            told = replace(changes, world=delta)
            self._world, self._first_delta = changes.world, b""
        if self._scopes:
            self._tell_each(self._scopes, changes, told, sessions, tick)
        else:
            self._tell_all(told, sessions)
        for session in sessions:
            if session.player is not None and session.player != session.announced:
                session.announced = session.player
                session.link.send_message(Seated(session.player))

    def live(self, sessions: Collection[PlayerSession], tick: int, age: int, now: float) -> None:
        live = self._tracker.state.live
        fresh, self._number = live.take_fresh(), self._number + 1
        if not sessions:
            return
        distant = self._scopes.distant() if self._scopes else []
        edition = SharedUpdate(self._number, tick, age, fresh, live.moves, distant)
        moved = set(fresh)
        for session in sessions:
            if session.updates:
                changed = moved & session.scope.bodies if session.scope else moved
                session.updates.send(edition, changed, session.player, session.queue.applied, now)

    def _tell_all(self, changes: Changes | None, sessions: Collection[PlayerSession]) -> None:
        data = encode(changes) if changes and sessions else None
        whole, whole_data = None, b""
        for session in sessions:
            if session.updates is None:
                whole = whole or self._whole(self._tracker.whole())
                whole_data = whole_data or encode(whole)
                self._tell(session, whole, whole_data)
            elif changes:
                self._tell(session, changes, data)

    def _tell_each(
        self,
        scopes: InterestManager,
        changes: Changes | None,
        told: Changes | None,
        sessions: Collection[PlayerSession],
        tick: int,
    ) -> None:
        for session in sessions:
            session.scope = session.scope or scopes.open()
            if session.player is not None and session.player != session.scope.player:
                scopes.follow(session.scope, session.player)
        scopes.update(changes, tick)
        settled = self._tracker.state.timeline.tick
        common = told or Changes(settled, None, None, {}, {}, False, {}, [])
        for_all = bool(common.world or common.players or common.cleared or common.news)
        if for_all := for_all or settled - self._told_at >= TICK_RATE:
            self._told_at = settled
        for session in sessions:
            scope = session.scope
            assert scope
            if session.updates is None:
                self._tell(session, _within(self._whole(self._tracker.whole(bare=True)), scope))
            elif for_all or scope.placed or scope.scenery:
                self._tell(session, _within(common, scope))

    def _whole(self, whole: Changes) -> Changes:
        self._first_delta = self._first_delta or make_delta(b"", self._world)
        return replace(whole, world=self._first_delta)

    def _tell(self, session: PlayerSession, changes: Changes, data: bytes | None = None) -> None:
        session.link.send_message(data or changes)
        session.updates = updates = session.updates or UpdateSender(session.link)
        if bodies := changes.bodies:
            updates.forget(bodies)
            updates.begin(filter(bodies.get, bodies), self._number + 1)


def _within(changes: Changes, scope: Interest) -> Changes:
    bodies, scenery, scope.placed, scope.scenery = scope.placed, scope.scenery, {}, {}
    return replace(changes, bodies=bodies, scenery=scenery)
