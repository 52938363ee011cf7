"""Asks one mirror or relay what it is, and measures the round trip to it."""

from attrs import evolve

from gameod.directory.claims import checked
from gameod.directory.messages import Claim, Inquiry, Listing, Vacancy, unwrap, wrap
from gameod.net.address import Address
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.message import Malformed, Message
from gameod.net.pinger import Pinger

PROBE_SECONDS = 3.0


class Probe(Pinger):
    """Once `done`, it has a `listing` unless it failed, and `address` has the fingerprint."""

    def __init__(self, endpoint: Endpoint, address: Address, now: float) -> None:
        super().__init__(endpoint, address, now)
        self.began = now
        self.listing: Listing | None = None
        self.vacancy = Vacancy.NONE

    def tick(self, now: float) -> None:
        if now - self.began > PROBE_SECONDS:
            self.disconnect()

    def greet(self, connection: TlsConnection, now: float) -> None:
        fingerprint = connection.security.fingerprint
        self.address = evolve(self.address, fingerprint=fingerprint, learnt=True)
        self._ask(connection, wrap(Inquiry()), now)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if self.listing is None:
            if not isinstance(claim := unwrap(message), Claim):
                raise Malformed("not an answer to an inquiry")
            self.listing, self.vacancy = checked(claim, connection.security.binding)
        super().message_received(connection, message, now)
