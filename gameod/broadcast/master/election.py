"""Asks the mirrors which of two masters that have lost each other goes on with the broadcast."""

import hmac
from collections.abc import Iterable

from gameod.broadcast.master.mirror_connection import REDIAL
from gameod.broadcast.settings import RelaySettings
from gameod.net.address import Address
from gameod.net.dialler import DiallerGroup
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message
from gameod.protocol.mirror_master import AirClaim, AirVote, MasterHello, prove_master

Voters = frozenset[str]
"""Mirrors, by name."""


class Election:
    """A mirror votes once for each pairing, so at most one of the two gets a majority.

    The two must count among the same mirrors. So the standby goes by the voters that the master
    last named, and the master needs a majority in each of the `electorates` that those may be.

    `paired_at` is a time after which the other is known to have been paired still. A mirror that
    has started since then may have forgotten a vote for the other, so its vote does not count.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        settings: RelaySettings,
        claim: AirClaim,
        electorates: Iterable[Voters],
        paired_at: float,
        begins_at: float,
    ) -> None:
        self._endpoint, self._secret = endpoint, settings.secret
        self._claim, self._paired_at = claim, paired_at
        self.begins_at = begins_at
        self._electorates = [voters for voters in electorates if voters]
        self._diallers = DiallerGroup(endpoint, self, settings.known, REDIAL)
        self._in_favour: set[str] = set()
        self._against: set[str] = set()

    @property
    def is_won(self) -> bool:
        return all(_is_majority(self._in_favour, voters) for voters in self._electorates)

    @property
    def is_lost(self) -> bool:
        return any(_is_majority(self._against, voters) for voters in self._electorates)

    def tick(self, mirrors: Iterable[Address], now: float) -> None:
        if now >= self.begins_at:
            self._diallers.dial(mirrors, now)

    def close(self) -> None:
        self._diallers.disconnect()

    def secured(self, connection: TlsConnection, now: float) -> None:
        assert connection.address
        hello = MasterHello(
            room=connection.address.room,
            proof=prove_master(self._secret, connection.security.binding, dialler=True),
            match="",
            tick=0,
            count=0,
            claim=self._claim,
        )
        self._endpoint.send(connection, hello)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        proof = prove_master(self._secret, connection.security.binding, dialler=False)
        if not (isinstance(message, AirVote) and hmac.compare_digest(message.proof, proof)):
            raise Malformed("not a mirror's vote")
        if not message.granted:
            self._against.add(message.mirror)
        elif message.uptime > now - self._paired_at:
            self._in_favour.add(message.mirror)
        self._diallers.fail(connection, Farewell("it has voted", final=False), now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        """It is dialled again."""


def _is_majority(votes: set[str], voters: Voters) -> bool:
    return 2 * len(votes & voters) > len(voters)
