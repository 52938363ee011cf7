"""Measures the round trip to a server, on a TLS stream of its own."""

import math

from gameod.net.address import Address
from gameod.net.dialler import Dialler
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Ping
from gameod.net.message import Message

ROUND_TRIPS = 3
"""The quickest counts, so that one late tick at either end does not."""


class Pinger(Dialler):
    """Dials at once. When it is `done`, `rtt` is infinite unless there was an answer."""

    def __init__(self, endpoint: Endpoint, address: Address, now: float) -> None:
        super().__init__(endpoint, address)
        self.rtt = math.inf
        self._answers, self._sent_at = 0, now
        self.dial(now)

    @property
    def done(self) -> bool:
        return self.connection is None

    def greet(self, connection: TlsConnection, now: float) -> None:
        self._ask(connection, Ping(), now)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        self.rtt = min(self.rtt, now - self._sent_at)
        self._answers += 1
        if self._answers < ROUND_TRIPS:
            self._ask(connection, Ping(), now)
        else:
            self.disconnect()

    def _ask(self, connection: TlsConnection, request: Message, now: float) -> None:
        self._sent_at = now
        self._endpoint.send(connection, request)
