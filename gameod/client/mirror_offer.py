"""Asks the server that a player plays at whether the player may run a mirror of its match."""

from collections.abc import MutableMapping
from random import Random

from gameod.net.address import Address
from gameod.net.dialler import Backoff, Dialler
from gameod.net.endpoint import Endpoint, EndpointNode, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message
from gameod.net.player_key import PlayerKey
from gameod.protocol.friend_host import MirrorGrant, MirrorOffer
from gameod.protocol.handshake import new_endpoint

REDIAL = Backoff(1, growth=2, longest=30, refused=15)
"""A refusal may not last: the player may be changing mirrors, or a friend may leave."""
TICK_SECONDS = 0.1


class MirrorOfferer(EndpointNode):
    """A `Node` that asks until it has a `grant`. `address` then has the server's fingerprint."""

    def __init__(
        self,
        address: Address,
        key: bytes,
        known: MutableMapping[str, str],
        random: Random,
        now: float,
    ) -> None:
        super().__init__(new_endpoint(self._tick, None, random, now))
        self.address = address
        self.grant: MirrorGrant | None = None
        self.problem: str | None = None
        """Why the last attempt failed."""
        self._offer = _Offer(self, self.endpoint, address, PlayerKey(key), known)

    def _tick(self, now: float) -> float:
        if not self.grant:
            self._offer.dial(now)
        return now + TICK_SECONDS


class _Offer(Dialler):
    def __init__(
        self,
        offerer: MirrorOfferer,
        endpoint: Endpoint,
        address: Address,
        key: PlayerKey,
        known: MutableMapping[str, str],
    ) -> None:
        super().__init__(endpoint, address, known, REDIAL)
        self._offerer, self._key = offerer, key

    def greet(self, connection: TlsConnection, now: float) -> None:
        proof = self._key.prove(connection.security.binding)
        self._endpoint.send(connection, MirrorOffer(self._key.public, proof))

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, MirrorGrant):
            raise Malformed("not an answer to the offer of a mirror")
        host, port = self.address.host, self.address.port
        self._offerer.address = Address(host, port, fingerprint=connection.security.fingerprint)
        self._offerer.grant, self._offerer.problem = message, None
        self.disconnect()

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        super().failed(connection, farewell, now)
        self._offerer.problem = farewell.reason
