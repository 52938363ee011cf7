"""Asks one mirror or relay what it is, and measures the round trip to it."""

import math

from attrs import evolve

from gameod.directory.claims import checked
from gameod.directory.messages import Claim, Inquiry, Listing, Vacancy, unwrap, wrap
from gameod.net.address import Address
from gameod.net.certificate_pinning import check_certificate
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell, Ping
from gameod.net.message import Malformed, Message

PINGS = 2
PROBE_SECONDS = 3.0


class Probe:
    """Once `done`, it has `figures` unless it failed, and `address` has the fingerprint."""

    def __init__(self, endpoint: Endpoint, address: Address, now: float) -> None:
        self._endpoint, self._left, self._sent_at = endpoint, PINGS, now
        self.address, self.began = address, now
        self.figures: Listing | None = None
        self.vacancy = Vacancy.NONE
        self.rtt = math.inf
        self.done = False
        self._connection = endpoint.dial(address, self, now)

    def tick(self, now: float) -> None:
        if now - self.began > PROBE_SECONDS:
            self._end()

    def secured(self, connection: TlsConnection, now: float) -> None:
        if check_certificate(connection, {}):
            self._end()
            return
        self.address = evolve(
            self.address, fingerprint=connection.security.fingerprint, learnt=True
        )
        self._sent_at = now
        self._endpoint.send(connection, wrap(Inquiry()))

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if self.figures is None:
            if not isinstance(claim := unwrap(message), Claim):
                raise Malformed("not an answer to an inquiry")
            self.figures, self.vacancy = checked(claim, connection.security.binding)
        self.rtt = min(self.rtt, now - self._sent_at)
        if self._left:
            self._left, self._sent_at = self._left - 1, now
            self._endpoint.send(connection, Ping())
        else:
            self._end()

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self.done = True

    def _end(self) -> None:
        self._endpoint.disconnect(self._connection)
        self.done = True
