"""The players who are connected to one room at this mirror: admitting and disconnecting them."""

import math
from random import Random

from msgspec.structs import replace

from gameod.net.endpoint import TlsConnection
from gameod.net.handshake import MAX_CONTACTS, Farewell
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.mirror_mirror import BanList
from gameod.protocol.mirror_player import (
    MAX_FROM_PLAYER,
    Expelled,
    MirrorList,
    PlayerHello,
    Welcome,
)
from gameod.server.bans import Bans
from gameod.server.cluster.failover import Failover
from gameod.server.hosted_match import HostedMatch
from gameod.server.players.home import SUPERSEDED, join_of, no_seat
from gameod.server.players.player_input import PlayerInput
from gameod.server.players.player_session import PlayerSession, introduce, seat_token
from gameod.server.room_content import RoomContent
from gameod.server.room_context import RoomContext
from gameod.server.settings import ServerSettings
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.versions import version_of

MAX_PLAYER_BACKLOG = 4 << 20
"""Bytes of messages. A player who is further behind does better to connect anew."""
REVIEW_RATE, MAX_REVIEW_GAP = 2000, 0.18
"""Sessions that are reviewed in a second while there is no news for them, so that a crowd is not
gone through in every update; and the most seconds between two reviews of one."""


class RoomPlayers:
    """Sessions outlast a copy of the match. Seats are the settled timeline's, and the home's."""

    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        codecs: GameCodecs,
        failover: Failover,
        content: RoomContent,
        bans: Bans,
        random: Random,
    ) -> None:
        self._context, self._endpoint = context, context.endpoint
        self._settings, self._codecs = settings, codecs
        self._failover, self._content = failover, content
        self._bans, self._random = bans, random
        self.sessions: dict[bytes, PlayerSession] = {}
        """By the token of the seat."""
        self._hosted: HostedMatch | None = None
        self._checked_bans: BanList | None = bans.shared
        """The list against which every session has been checked."""
        self._news: tuple[MirrorList, float] | None = None
        """The mirrors and the clock's speed at the last review. None once anyone has come."""
        self._review_due = -math.inf

    @property
    def _timeline(self) -> SettledTimeline | None:
        return self._hosted.state.timeline if self._hosted else None

    def follow(self, hosted: HostedMatch | None) -> None:
        """This mirror has gained or lost its copy of the match."""
        self._hosted = hosted
        self._checked_bans = None  # a match may show other names than were asked for
        for session in self.sessions.values():
            session.reset()
            session.input.reset(hosted.home.schedule if hosted else None)

    def name_of(self, token: bytes) -> str | None:
        """The name that is shown for a seat, which may not be the one that was asked for."""
        timeline = self._timeline
        if not timeline or token not in timeline.by_token:
            return None
        return timeline.players[timeline.by_token[token]].name

    def admit(self, connection: TlsConnection, hello: PlayerHello, now: float) -> None:
        """The hello's name has been checked, and its password."""
        if refusal := self._refusal(hello, connection.security.host):
            self._endpoint.disconnect(connection, refusal)
            return
        settings, hosted = self._settings, self._hosted
        has_content = bool(self._content.scene)
        sharers = hello.shares and any(session.hello.shares for session in self.sessions.values())
        version = version_of(settings.game)
        welcome = Welcome(settings.name, settings.game_name, has_content, sharers, version)
        self._endpoint.send(connection, welcome)
        link = self._endpoint.link(connection, MAX_FROM_PLAYER, now)
        schedule = hosted.home.schedule if hosted else None
        player_input = PlayerInput(settings.game, self._codecs.command, schedule)
        session = PlayerSession(self._context, hello, connection.security.host, link, player_input)
        if old := self.sessions.get(session.token):
            self.disconnect(old, SUPERSEDED)
            player_input.take_over(old.input)
        self.sessions[session.token] = session
        self._news = None
        self._log(session, f"has connected from {session.host}")
        self._content.open(connection, link, hello.eager, now)
        if hosted:
            hosted.home.seats_changed = True

    def _refusal(self, hello: PlayerHello, host: str) -> Farewell | None:
        token, timeline, failover = seat_token(hello), self._timeline, self._failover
        if self._context.draining:
            return Farewell("the server is stopping", final=False, mirrors=failover.alternatives())
        if reason := self._kick_reason(token):
            return Expelled(reason)
        if hello.visit > 1 and not failover.membership.working:
            others = failover.alternatives()
            return Farewell("this mirror has no majority", final=False, mirrors=others)
        if old := self.sessions.get(token):
            return SUPERSEDED if old.hello.visit >= hello.visit else None
        seated = timeline.by_token if timeline else {}
        if token in seated:
            return None
        if rivals := failover.membership.rivals:
            contacts = [peer.contact for peer in rivals[:MAX_CONTACTS]]
            return Farewell("this mirror's match is ending", final=False, mirrors=contacts)
        tick = timeline.tick + 1 if timeline else 0
        join = join_of(self._settings, hello, host, tick, since=tick)
        waiting = self.sessions.keys() - seated.keys()
        is_known = timeline is not None and timeline.admin_state.number_of(join.id) is not None
        full = len(waiting) + (0 if is_known else len(seated)) >= self._settings.max_players
        if full or (timeline and not timeline.seating.has_seat_for(join)):
            return no_seat(self._settings, timeline, join)
        return None

    def review(self, mirror_list: MirrorList, now: float) -> None:
        """Disconnect the silent and the banned, and keep the rest told of the time and mirrors."""
        new_bans = self._checked_bans is not self._bans.shared
        news = mirror_list, self._failover.clock.speed
        if now < self._review_due and news == self._news and not new_bans:
            return
        self._checked_bans, self._news = self._bans.shared, news
        self._review_due = now + min(len(self.sessions) / REVIEW_RATE, MAX_REVIEW_GAP)
        for session in list(self.sessions.values()):
            link = session.link
            for what, queue in ("a command", session.input.queue), ("an action", session.actions):
                if queue and queue.refusal:
                    who = f"player {session.hello.name!r} in room {self._context.name}"
                    self._endpoint.warn(f"refused {what} of {who}: {queue.refusal}", now)
                    queue.refusal = None
            if self._hosted:
                session.time.tell(self._failover.clock, now)
            own = replace(mirror_list, again=True) if self._content.outdated(link) else mirror_list
            if session.expired(now) or link.backlog > MAX_PLAYER_BACKLOG:
                # A page cannot say goodbye. A game that keeps the absent goes on waiting for it.
                session.gone |= link.page_closed and not self._settings.game.keeps_away
                self.disconnect(session, Farewell("the connection timed out", final=False))
            elif new_bans and (reason := self._reason_to_remove(session)):
                self.disconnect(session, Farewell(reason))
            elif session.mirror_list is not own and session.mirror_list != own:
                session.mirror_list = own
                link.send_message(own)
            elif not session.introduced and isinstance(link.path, tuple):
                introduce(session, self.sessions.values(), self._random)

    def remove_unwelcome(self, timeline: SettledTimeline, players: set[int]) -> None:
        """Disconnect any of these who is kicked, or banned under the name that the match gave."""
        for player in sorted(players):
            seat = timeline.seats.get(player)
            session = self.sessions.get(seat.token) if seat else None
            if session and (reason := self._reason_to_remove(session)):
                self.disconnect(session, Farewell(reason))

    def _reason_to_remove(self, session: PlayerSession) -> str | None:
        name = self.name_of(session.token) or session.hello.name
        if ban := self._bans.find(name, session.host, session.key):
            return "the operator has banned you" + (ban.reason and f": {ban.reason}")
        return self._kick_reason(session.token)

    def _kick_reason(self, token: bytes) -> str | None:
        timeline = self._timeline
        if not (timeline and (kick := timeline.admin_state.kick_of(token, timeline.tick))):
            return None
        return "the operator has removed you" + (kick.reason and f": {kick.reason}")

    def disconnect(self, session: PlayerSession, farewell: Farewell) -> None:
        self._context.wake(self._endpoint.now)
        self._endpoint.disconnect(session.link, farewell)
        self._content.close(session.link)
        if self.sessions.get(session.token) is session:
            del self.sessions[session.token]
            text = "has left" if session.gone else f"was disconnected: {farewell.reason}"
            self._log(session, text)
        if self._hosted:
            self._hosted.dispatcher.forget(session)
            self._hosted.home.disconnected(session.token, for_good=session.gone or farewell.final)

    def disconnect_all(self, farewell: Farewell) -> None:
        for session in list(self.sessions.values()):
            self.disconnect(session, farewell)

    def _log(self, session: PlayerSession, text: str) -> None:
        name = session.hello.name
        self._context.log(f"player {name!r} {text}", player=name, address=session.host)
