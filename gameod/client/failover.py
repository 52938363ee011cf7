"""Keeps the player at some mirror. The old link is kept until a new one has the seat."""

from collections.abc import Callable, MutableMapping

from gameod.client.connector import Connector
from gameod.client.content_download import ContentDownload
from gameod.client.mirror_session import MirrorSession
from gameod.game import AnyGame
from gameod.net.address import Address
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.pinger import Pinger
from gameod.net.player_key import Prover
from gameod.net.text import printable
from gameod.protocol.mirror_player import MAX_FROM_MIRROR, MirrorList, PlayerHello, Update, Welcome
from gameod.versions import check_version

GIVE_UP_SECONDS = 20.0
"""Time for the mirrors to change their view, or for one to restart."""
LONGEST_COUNTED_GAP = 2.0
"""Seconds between two ticks. The rest was a sleep, in which no mirror could be tried."""
NEARER_BY = 0.02
"""Seconds of round trip that make a move worth the commands that it delays."""
ROAM_SECONDS = 3.0
"""Later than this after joining, a move to a nearer mirror waits until the player has no body."""


class HomeFailover:
    """Chooses the `home`: another when it is lost or stopping, and once a nearer one."""

    def __init__(
        self,
        endpoint: Endpoint,
        address: Address,
        hello: PlayerHello,
        *,
        key: Prover,
        known: MutableMapping[str, str],
        games: Callable[[str], AnyGame],
        roam: bool,
        download: ContentDownload | None,
        on_update: Callable[[MirrorSession, Update, float], None],
    ) -> None:
        self._endpoint, self._games, self._on_update = endpoint, games, on_update
        self._connector = Connector(endpoint, hello, key, known, self._welcomed)
        self._diallers = self._connector.diallers
        self._download = download
        self.home: MirrorSession | None = None
        self.lost = True
        """Whether there was no home that answers, at the last tick."""
        self.problem: str | None = None
        self.failovers = 0
        self.shortcuts: dict[str, Address] = {}
        """By name, mirrors on this machine. Few routers let it reach its own public address."""
        self._next: MirrorSession | None = None
        """The mirror that has welcomed the player, until it has the seat."""
        self._learnt: MirrorList | None = None
        self._bytes_before = 0
        self._began = self._well_at = self._ticked_at = endpoint.now
        self._pingers: list[Pinger] | None = None if roam else []
        self._connector.connect([address], endpoint.now)

    @property
    def bytes_received(self) -> int:
        sessions = filter(None, (self.home, self._next))
        return self._bytes_before + sum(session.link.bytes_received for session in sessions)

    @property
    def moving(self) -> bool:
        return self._next is not None or self._diallers.busy

    def note_heard(self, match: str, tick: int) -> None:
        """The next home is to send the news after this tick."""
        self._connector.heard = match, tick

    def close(self) -> None:
        self._diallers.disconnect()
        for session in (self.home, self._next):
            if session:
                self._endpoint.disconnect(session.link, Farewell("the player left"))

    def tick(self, idle: bool, now: float) -> None:
        """`idle` says that the player has no body, so that a move would cost nothing."""
        self._well_at += max(now - self._ticked_at - LONGEST_COUNTED_GAP, 0)
        self._ticked_at = now
        self._consider_next(now)
        home = self.home
        lost = self.lost = home is None or home.lost(now)
        if home and (lost or home.advice is not self._learnt):
            self._learnt = home.advice
            self._diallers.learn(home.advice.others, home.address)
        if not lost:
            self._well_at = now
        self.problem = self.problem or self._hopeless(lost, now)
        if self._next or self.problem:
            return
        if lost:
            self._connector.connect(self._refuges(), now)
        elif home and (better := self._better_homes(home, idle, now)) is not None:
            self._connector.connect(better, now)
        elif home and home.link.stream_lost_at is not None:
            self._connector.prepare(self._refuges(but=home.mirror), now)
        else:
            self._connector.stop_preparing()

    def _better_homes(self, home: MirrorSession, idle: bool, now: float) -> list[Address] | None:
        """Where to move from a home that still works, or None to stay."""
        if home.advice.leave:
            return self._refuges(but=home.mirror)
        if self._download and (home.advice.again or (idle and self._download.cut_off(home))):
            return [home.address]  # for a new content channel
        nearer = self._nearer(home, idle, now)
        return [nearer] if nearer else None

    def _refuges(self, but: str | None = None) -> list[Address]:
        contacts = self._diallers.contacts.items()
        return [self.shortcuts.get(name, address) for name, address in contacts if name != but]

    def _others(self, home: MirrorSession) -> list[Address]:
        return [address for name, address in self._diallers.contacts.items() if name != home.mirror]

    def _hopeless(self, lost: bool, now: float) -> str | None:
        home, refusal = self.home, self._connector.refusal
        if not lost or self._next:
            return None
        if self._connector.expulsion:
            return self._connector.expulsion
        if home is None and refusal and (refusal.final or not self._diallers.contacts):
            return refusal.reason
        if home and home.farewell and home.farewell.final:
            return f"{home.address}: {home.farewell.reason}"
        if now - self._well_at > GIVE_UP_SECONDS:
            last = f" ({refusal.reason})" if refusal else ""
            return f"the connection is lost, and no mirror will take over{last}"
        return None

    def _welcomed(self, connection: TlsConnection, welcome: Welcome, now: float) -> None:
        assert connection.address
        try:
            game = self.home.game if self.home else self._games(welcome.game)
            check_version(game, welcome.game, welcome.version, "the server")
        except ValueError as error:
            farewell = Farewell("the player lacks this version of the game")
            self._endpoint.disconnect(connection, farewell)
            self.problem = printable(f"cannot join {connection.address}: {error}")
            return
        link = self._endpoint.link(connection, MAX_FROM_MIRROR, now)
        link.flush(now)
        self._next = MirrorSession(connection, welcome, link, game, self._on_update)
        self._connector.refusal = None
        if self.home is None:  # content may follow the welcome at once
            self._consider_next(now)

    def _consider_next(self, now: float) -> None:
        home, session = self.home, self._next
        if session is None:
            return
        if home is None or (session.replica and (session.player is not None or home.lost(now))):
            self.home, self._next = session, None
            if self._download:
                self._download.open(session, now)
            if home:
                self._end(home)
                self.failovers += home.lost(now) or home.advice.leave
        elif session.lost(now) or session.advice.leave:
            self._next = None
            self._end(session)
            self._diallers[session.address].back_off(now)

    def _end(self, session: MirrorSession) -> None:
        """Without a farewell, which would give up the seat."""
        self._endpoint.disconnect(session.link)
        self._bytes_before += session.link.bytes_received

    def _nearer(self, home: MirrorSession, idle: bool, now: float) -> Address | None:
        """Once: a mirror that is clearly nearer than the home."""
        if self._pingers is None and home.player is not None:
            self._pingers = [Pinger(self._endpoint, address, now) for address in self._others(home)]
        if not self._pingers or (not idle and now - self._began >= ROAM_SECONDS):
            return None
        done = [pinger for pinger in self._pingers if pinger.done]
        best = min(done, key=lambda pinger: pinger.rtt, default=None)
        if best and best.rtt + NEARER_BY < home.link.timing.least_rtt:
            self._pingers = []
            return best.address
        return None
