"""Sends the players at this mirror what has been settled, and what is live."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from gameod.game import TICK_RATE
from gameod.net.delta import make_delta
from gameod.net.message import encode
from gameod.protocol.events import Move
from gameod.protocol.mirror_player import Changes, News, Seated
from gameod.server.cluster.match import MatchState
from gameod.server.players.changes import ChangeTracker, no_changes
from gameod.server.players.interest_management import InterestManager
from gameod.server.players.live_updates import Baselines, SharedUpdate, UpdateSender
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
        self._baselines = Baselines()
        self._all_sent_at = 0

    @property
    def is_still(self) -> bool:
        """Whether no player's scope needs watching."""
        return self._interests is None or self._interests.is_still

    def forget(self, session: PlayerSession) -> None:
        if session.updates:
            session.updates.close()
        if self._interests and session.interest:
            self._interests.close(session.interest)

    def send_settled(
        self, changes: Changes | None, sessions: Collection[PlayerSession], tick: int
    ) -> None:
        """`changes` is the tracker's difference, taken just now."""
        self._send_changes(changes, sessions, tick)
        for session in sessions:
            player = session.input.player
            if player is not None and player != session.seated_as:
                session.seated_as = player
                session.link.send_message(Seated(player))

    def send_live(
        self,
        fresh: Mapping[int, list[Move]],
        sessions: Collection[PlayerSession],
        tick: int,
        age: int,
        now: float,
    ) -> None:
        """`fresh` has each body's events since the last call."""
        number = self._baselines.next_number()
        if not sessions:
            return
        fresh, live = self._tracker.shown(fresh), self._tracker.shown(self._repeatable_moves())
        distant = self._interests.distant() if self._interests else []
        update = SharedUpdate(number, tick, age, fresh, live, distant)
        news = self._baselines.news(update)
        for session in sessions:
            if sender := session.updates:
                given = session.input
                sender.send(update, news.pop(sender, {}), given.player, given.queue.applied, now)

    def _repeatable_moves(self) -> Mapping[int, list[Move]]:
        """Those that go to a player who may have missed an update."""
        return self._state.live.moves

    def _send_changes(
        self, changes: Changes | None, sessions: Collection[PlayerSession], tick: int
    ) -> None:
        if changes and (world := changes.world) is not None:
            delta = self._tracker.delta(self._world, world) if sessions else None
            changes = replace(changes, world=delta)
            self._world, self._first_delta = world, b""
        if self._interests:
            self._send_to_each(self._interests, changes, sessions, tick)
        else:
            self._send_to_all(changes, sessions)

    def _send_to_all(self, changes: Changes | None, sessions: Collection[PlayerSession]) -> None:
        data = encode(changes) if changes and sessions else None
        whole, whole_data = None, b""
        for session in sessions:
            if session.updates is None:
                whole = whole or self._whole(bare=False)
                whole_data = whole_data or encode(whole)
                if news := self._missed_news(session):
                    self._send(session, replace(whole, news=news))
                else:
                    self._send(session, whole, whole_data)
            elif private := self._private_news(session):
                settled = self._state.timeline.tick
                self._send(session, replace(changes or no_changes(settled), news=private))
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
                news = self._missed_news(session)
                self._send(session, interest.take(replace(self._whole(bare=True), news=news)))
            elif private := self._private_news(session):
                self._send(session, interest.take(replace(common, news=private)))
            elif for_all or common.cues or interest.placed or interest.scenery:
                self._send(session, interest.take(common))

    def _private_news(self, session: PlayerSession) -> list[News] | None:
        private = self._tracker.private_news
        if private and (stay := self._state.timeline.seating.stay_of(session.token)):
            return private.get(stay.player)
        return None

    def _missed_news(self, session: PlayerSession) -> list[News]:
        """What goes with the whole state: all since the client joined that it has not heard."""
        stay = self._state.timeline.seating.stay_of(session.token)
        if stay is None:
            return []
        match, heard = session.heard
        if match != self._state.match:
            heard = 0
        return self._state.news.after(max(heard, stay.joined - 1), stay.player)

    def _whole(self, bare: bool) -> Changes:
        self._first_delta = self._first_delta or make_delta(b"", self._world)
        return replace(self._tracker.whole(bare), world=self._first_delta)

    def _send(self, session: PlayerSession, changes: Changes, data: bytes | None = None) -> None:
        session.link.send_message(data or changes)
        session.heard = self._state.match, changes.tick
        if session.updates is None:
            offset = session.last_update - self._baselines.number
            session.updates = UpdateSender(session.link, self._baselines, offset)
        for player, placed in changes.bodies.items():
            if placed is None:
                session.updates.forget(player)
            else:
                session.updates.begin(player)
