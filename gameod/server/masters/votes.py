"""A mirror as a witness between a master and its standby that have lost each other."""

from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.protocol.mirror_master import AirClaim, AirVote, prove_master
from gameod.server.settings import ServerSettings

MAX_VOTES = 1024
"""A vote matters for half a minute, and only those who have the secret can ask for one."""


class Votes:
    """Each pairing's vote goes to whichever of its two masters asks first, and never changes.

    It takes no open room, since a delayed broadcast may outlast its room.
    """

    def __init__(self, endpoint: Endpoint, settings: ServerSettings) -> None:
        self._endpoint, self._settings = endpoint, settings
        self._started_at = endpoint.now
        self._claims: dict[bytes, AirClaim] = {}

    def answer(self, connection: TlsConnection, claim: AirClaim, now: float) -> None:
        """It has proved the secret."""
        first = self._claims.setdefault(claim.pairing, claim)
        if len(self._claims) > MAX_VOTES:
            del self._claims[next(iter(self._claims))]
        vote = AirVote(
            proof=prove_master(self._settings.secret, connection.security.binding, dialler=False),
            mirror=self._settings.name,
            uptime=now - self._started_at,
            granted=claim == first,
        )
        self._endpoint.send(connection, vote)
        self._endpoint.disconnect(connection)
