"""A mirror as a witness between a master and its standby that have lost each other."""

from collections.abc import Iterable

from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.protocol.mirror_master import AirClaim, AirVote, prove_master
from gameod.server.settings import ServerSettings

MAX_VOTES = 1024
"""A vote matters for half a minute, and only those who have the secret can ask for one."""
COUNTED_SECONDS = 60.0
"""A mirror that is lost still counts for so long, since it may be voting for the other master."""


class Votes:
    """Each pairing's vote goes to whichever of its two masters asks first, and never changes.

    It takes no open room, since a delayed broadcast may outlast its room.
    """

    def __init__(self, endpoint: Endpoint, settings: ServerSettings) -> None:
        self._endpoint, self._settings = endpoint, settings
        self._started_at = endpoint.now
        self._claims: dict[bytes, AirClaim] = {}
        self._linked_at: dict[str, float] = {}
        """The other mirrors, which need not be configured: one may join by naming any member."""

    def tick(self, linked: Iterable[str], now: float) -> None:
        recent = {name: at for name, at in self._linked_at.items() if now - at < COUNTED_SECONDS}
        self._linked_at = recent | dict.fromkeys(linked, now)

    def answer(
        self, connection: TlsConnection, claim: AirClaim, configured: int, now: float
    ) -> None:
        """It has proved the secret."""
        first = self._claims.setdefault(claim.pairing, claim)
        if len(self._claims) > MAX_VOTES:
            del self._claims[next(iter(self._claims))]
        vote = AirVote(
            proof=prove_master(self._settings.secret, connection.security.binding, dialler=False),
            mirror=self._settings.name,
            mirrors=max(configured, 1 + len(self._linked_at)),
            uptime=now - self._started_at,
            granted=claim == first,
        )
        self._endpoint.send(connection, vote)
        self._endpoint.disconnect(connection)
