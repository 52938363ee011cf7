"""Sends the players at this mirror what has been settled, and what is live."""

from collections.abc import Collection

from msgspec.structs import replace

from gameod.game import TICK_RATE
from gameod.net.delta import make_delta
from gameod.net.message import encode
from gameod.protocol.mirror_player import Changes, Seated
from gameod.server.cluster.match import MatchState
from gameod.server.players.changes import ChangeTracker, no_changes
from gameod.server.players.interest_management import InterestManager
from gameod.server.players.live_updates import SharedUpdate, UpdateSender
from gameod.server.players.player_session import PlayerSession
from gameod.server.settings import ServerSettings


class Dispatcher:
    """Decides what each player gets: the same as all the others, or only what is near it."""

    def __init__(self, settings: ServerSettings, state: MatchState, tracker: ChangeTracker) -> None:
        self._state, self._tracker = state, tracker
        game = settings.game
        crowded = game.scope and settings.max_players > game.crowd
        self._interests = InterestManager(game, state, tracker) if crowded else None
        self._world = b""
        self._first_delta = b""
        """The world as a newcomer gets it, once one has come."""
        self._number = 0
        """Of the last live update."""
        self._all_sent_at = 0

    def forget(self, session: PlayerSession) -> None:
        if self._interests and session.interest:
            self._interests.close(session.interest)

    def send_settled(
        self, changes: Changes | None, sessions: Collection[PlayerSession], tick: int
    ) -> None:
        """`changes` is the tracker's difference, taken just now."""
        if changes and (world := changes.world) is not None:
            delta = self._tracker.delta(self._world, world) if sessions else None
            changes = replace(changes, world=delta)
            self._world, self._first_delta = world, b""
        if self._interests:
            self._send_to_each(self._interests, changes, sessions, tick)
        else:
            self._send_to_all(changes, sessions)
        for session in sessions:
            player = session.input.player
            if player is not None and player != session.seated_as:
                session.seated_as = player
                session.link.send_message(Seated(player))

    def send_live(
        self, sessions: Collection[PlayerSession], tick: int, age: int, now: float
    ) -> None:
        live = self._state.live
        fresh = live.take_fresh()
        self._number += 1
        if not sessions:
            return
        distant = self._interests.distant() if self._interests else []
        update = SharedUpdate(self._number, tick, age, fresh, live.moves, distant)
        moved = set(fresh)
        for session in sessions:
            if session.updates:
                changed = moved & session.interest.bodies if session.interest else moved
                given = session.input
                session.updates.send(update, changed, given.player, given.queue.applied, now)

    def _send_to_all(self, changes: Changes | None, sessions: Collection[PlayerSession]) -> None:
        data = encode(changes) if changes and sessions else None
        whole, whole_data = None, b""
        for session in sessions:
            if session.updates is None:
                whole = whole or self._whole(bare=False)
                whole_data = whole_data or encode(whole)
                self._send(session, whole, whole_data)
            elif changes:
                self._send(session, changes, data)

    def _send_to_each(
        self,
        interests: InterestManager,
        changes: Changes | None,
        sessions: Collection[PlayerSession],
        tick: int,
    ) -> None:
        for session in sessions:
            session.interest = session.interest or interests.open()
            player = session.input.player
            if player is not None and player != session.interest.player:
                interests.follow(session.interest, player)
        interests.update(changes, tick)
        settled = self._state.timeline.tick
        common = changes or no_changes(settled)
        overdue = settled - self._all_sent_at >= TICK_RATE
        for_all = overdue or common.world or common.players or common.cleared or common.news
        if for_all:
            self._all_sent_at = settled
        for session in sessions:
            interest = session.interest
            assert interest
            if session.updates is None:
                self._send(session, interest.take(self._whole(bare=True)))
            elif for_all or interest.placed or interest.scenery:
                self._send(session, interest.take(common))

    def _whole(self, bare: bool) -> Changes:
        self._first_delta = self._first_delta or make_delta(b"", self._world)
        return replace(self._tracker.whole(bare), world=self._first_delta)

    def _send(self, session: PlayerSession, changes: Changes, data: bytes | None = None) -> None:
        session.link.send_message(data or changes)
        updates = session.updates = session.updates or UpdateSender(session.link)
        if bodies := changes.bodies:
            updates.forget(bodies)
            updates.begin(filter(bodies.get, bodies), self._number + 1)
