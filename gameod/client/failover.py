"""Keeps the player at some mirror. The old link is kept until a new one has the seat."""

from collections.abc import Callable, MutableMapping

from gameod.client.connector import Connector, Pinger
from gameod.client.content_download import ContentDownload
from gameod.client.mirror_session import MirrorSession
from gameod.game import AnyGame
from gameod.net.address import Address
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.text import printable
from gameod.protocol.mirror_player import MAX_FROM_MIRROR, PlayerHello, Update, Welcome
from gameod.versions import check_version

GIVE_UP_SECONDS = 20.0
NEARER_BY = 0.02
"""Seconds of round trip that make a move worth the commands that it delays."""
ROAM_SECONDS = 3.0
"""Later than this after joining, a move to a nearer mirror waits until the player has no body."""


class HomeFailover:
    def __init__(
        self,
        endpoint: Endpoint,
        address: Address,
        hello: PlayerHello,
        known: MutableMapping[str, str],
        games: Callable[[str], AnyGame],
        roam: bool,
        download: ContentDownload | None,
        on_update: Callable[[MirrorSession, Update, float], None],
    ) -> None:
        self._endpoint, self._games, self._on_update = endpoint, games, on_update
        self._seeker = Connector(endpoint, hello, known, self._welcomed)
        self._download = download
        self.home: MirrorSession | None = None
        self.problem: str | None = None
        self.failovers = 0
        self._next: MirrorSession | None = None
        self._bytes_before = 0
        self._began = self._well_at = endpoint.now
        self._pingers: list[Pinger] | None = None if roam else []
        self._seeker.seek([address], endpoint.now)

    @property
    def bytes_received(self) -> int:
        return self._bytes_before + sum(v.link.bytes_received for v in (self.home, self._next) if v)

    @property
    def moving(self) -> bool:
        return self._next is not None or self._seeker.busy

    def close(self) -> None:
        self._seeker.stop()
        for visit in (self.home, self._next):
            if visit:
                self._endpoint.disconnect(visit.link, Farewell("the player left"))

    def tick(self, idle: bool, now: float) -> None:
        """`idle` says that the player has no body, so that a move would cost nothing."""
        seeker = self._seeker
        self._consider_next(now)
        home = self.home
        if home:
            seeker.learn(home.advice.others, home.address)
        lost = home is None or home.lost(now)
        if not lost:
            self._well_at = now
        self.problem = self.problem or self._hopeless(lost, now)
        if self._next or self.problem:
            return
        if lost:
            seeker.seek(seeker.mirrors.values(), now)
        elif home and home.advice.leave:
            seeker.seek([a for name, a in seeker.mirrors.items() if name != home.mirror], now)
        elif (
            home
            and self._download
            and (home.advice.again or (idle and self._download.cut_off(home)))
        ):
            seeker.seek([home.address], now)
        elif home and (nearer := self._nearer(home, idle, now)):
            seeker.seek([nearer], now)

    def _hopeless(self, lost: bool, now: float) -> str | None:
        home, seeker = self.home, self._seeker
        if not lost or self._next:
            return None
        if seeker.expulsion:
            return seeker.expulsion
        if home is None and seeker.refusal and (seeker.refusal.final or not seeker.mirrors):
            return seeker.refusal.reason
        if home and home.farewell and home.farewell.final:
            return f"{home.address}: {home.farewell.reason}"
        if now - self._well_at > GIVE_UP_SECONDS:
            last = f" ({seeker.refusal.reason})" if seeker.refusal else ""
            return f"the connection is lost, and no mirror will take over{last}"
        return None

    def _welcomed(self, connection: TlsConnection, welcome: Welcome, now: float) -> None:
        assert connection.address
        try:
            game = self.home.game if self.home else self._games(welcome.game)
            check_version(game, welcome.game, welcome.version, "the server")
        except ValueError as error:
            self._endpoint.disconnect(
                connection, Farewell("the player lacks this version of the game")
            )
            self.problem = printable(f"cannot join {connection.address}: {error}")
            return
        link = self._endpoint.link(connection, MAX_FROM_MIRROR, now)
        link.flush(now)
        self._next = MirrorSession(
            connection, printable(welcome.mirror), link, game, self._on_update
        )
        self._next.has_content, self._next.has_sharers = welcome.content, welcome.sharers
        self._seeker.refusal = None
        if self.home is None:  # content may follow the welcome at once
            self._consider_next(now)

    def _consider_next(self, now: float) -> None:
        home, visit = self.home, self._next
        if visit is None:
            return
        if home is None or (visit.replica and (visit.player is not None or home.lost(now))):
            self.home, self._next = visit, None
            if self._download:
                self._download.open(visit, now)
            if home:
                self._end(home)
                self.failovers += home.lost(now) or home.advice.leave
        elif visit.lost(now) or visit.advice.leave:
            self._next = None
            self._end(visit)
            self._seeker.shun(visit.address, now)

    def _end(self, visit: MirrorSession) -> None:
        """Without a farewell, which would give up the seat."""
        self._endpoint.disconnect(visit.link)
        self._bytes_before += visit.link.bytes_received

    def _nearer(self, home: MirrorSession, idle: bool, now: float) -> Address | None:
        """Once: a mirror that is clearly nearer than the home."""
        if self._pingers is None and home.player is not None:
            others = [a for name, a in self._seeker.mirrors.items() if name != home.mirror]
            self._pingers = [Pinger(self._endpoint, address, now) for address in others]
        done = [pinger for pinger in self._pingers or () if pinger.done]
        best = min(done, key=lambda pinger: pinger.rtt, default=None)
        if best and best.rtt + NEARER_BY < home.link.timing.least_rtt:  # noqa: SIM102
            if idle or now - self._began < ROAM_SECONDS:
                self._pingers = []
                return best.address
        return None
