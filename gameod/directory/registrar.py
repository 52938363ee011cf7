"""Keeps one server or relay registered with its directories, for as long as it has a claim."""

import math
from collections.abc import Callable, MutableMapping
from functools import partial
from random import Random

from gameod.directory.credentials import fleet_key, make_credentials
from gameod.directory.directories import Directories
from gameod.directory.messages import (
    LEASE_SECONDS,
    Claim,
    Credentials,
    Leased,
    ListedAddress,
    Register,
    unwrap,
    wrap,
)
from gameod.net.address import Address
from gameod.net.dialler import Backoff, Dialler
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message

UPDATE_SECONDS = 1.0
RENEW_SECONDS = LEASE_SECONDS / 3
REDIAL = Backoff(0.75, growth=1.5, longest=5, refused=5)


class Registrar:
    """`claim` makes the claim for a TLS connection's binding.

    It registers with all at once, since a directory that goes silent is noticed only as the lease
    runs out: too late to move to another.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        directories: Directories,
        contact: ListedAddress,
        claim: Callable[[bytes], Claim],
        random: Random,
        known: MutableMapping[str, str],
    ) -> None:
        prove = partial(make_credentials, random.randbytes(32), fleet_key(directories.secret))
        self._leases = [
            _Lease(endpoint, address, contact, claim, prove, random, known)
            for address in directories.addresses
        ]

    def tick(self, now: float) -> None:
        for lease in self._leases:
            lease.tick(now)

    def withdraw(self) -> None:
        for lease in self._leases:
            lease.disconnect()


class _Lease(Dialler):
    """The registration with one directory."""

    def __init__(
        self,
        endpoint: Endpoint,
        directory: Address,
        contact: ListedAddress,
        claim: Callable[[bytes], Claim],
        prove: Callable[[bytes], Credentials],
        random: Random,
        known: MutableMapping[str, str],
    ) -> None:
        super().__init__(endpoint, directory, known, REDIAL, random)
        self._contact, self._claim, self._prove = contact, claim, prove
        self._sent: Claim | None = None
        self._sent_at = self._heard_at = self._update_at = -math.inf
        self._listed = False
        self._logged: set[bool] = set()
        """Whether this outage has been logged as a failure, and as a refusal."""

    def tick(self, now: float) -> None:
        if not (connection := self.connection):
            if self.dial(now):
                self._sent, self._heard_at = None, now
        elif now - self._heard_at > LEASE_SECONDS:
            self.failed(connection, Farewell("no answer", final=False), now)
        elif (binding := connection.security.binding) and now >= self._update_at:
            self._update_at = now + UPDATE_SECONDS
            claim = self._claim(binding)
            if claim != self._sent or now - self._sent_at >= RENEW_SECONDS:
                self._sent, self._sent_at = claim, now
                request = Register(self._prove(binding), self._contact, claim)
                self._endpoint.send(connection, wrap(request))

    def greet(self, connection: TlsConnection, now: float) -> None:
        self._update_at = now

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(unwrap(message), Leased):
            raise Malformed("not a directory's answer")
        self._endpoint.admit(connection)
        self._heard_at = now
        self.reset_backoff()
        self._logged.clear()
        if not self._listed:
            self._listed = True
            self._endpoint.log(f"listed in the directory at {self.address}")

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        super().failed(connection, farewell, now)
        self._listed = False
        if farewell.final not in self._logged:
            self._logged.add(farewell.final)
            where = f"not listed in the directory at {self.address}"
            self._endpoint.log(f"{where}: {farewell.reason}; will keep trying", warning=True)
