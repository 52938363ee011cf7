"""Keeps one server or relay registered with its directories, for as long as it has a claim."""

import math
from collections.abc import Callable, MutableMapping
from functools import partial
from random import Random

from gameod.directory.directories import Directories
from gameod.directory.messages import (
    LEASE_SECONDS,
    Claim,
    Leased,
    ListedAddress,
    Register,
    Warrant,
    unwrap,
    wrap,
)
from gameod.directory.warrants import fleet_key, warrant
from gameod.net.address import Address
from gameod.net.certificate_pinning import check_certificate
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message

UPDATE_SECONDS = 1.0
RENEW_SECONDS = LEASE_SECONDS / 3
REDIAL = 0.5, 5.0
"""The first and the longest wait. Each is spread at random, since a fleet redials together."""


class Registrar:
    """`claim` makes the claim for a TLS connection's binding.

    It registers with all at once, since a directory that goes silent is noticed only as the lease
    runs out: too late to move to another.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        directories: Directories,
        door: ListedAddress,
        claim: Callable[[bytes], Claim],
        random: Random,
        known: MutableMapping[str, str],
    ) -> None:
        prove = partial(warrant, random.randbytes(32), fleet_key(directories.secret))
        self._tenancies = [
            _Tenancy(endpoint, address, door, claim, prove, random, known)
            for address in directories.addresses
        ]

    def tick(self, now: float) -> None:
        for tenancy in self._tenancies:
            tenancy.tick(now)

    def withdraw(self) -> None:
        for tenancy in self._tenancies:
            tenancy.withdraw()


class _Tenancy:
    """The registration with one directory."""

    def __init__(
        self,
        endpoint: Endpoint,
        directory: Address,
        door: ListedAddress,
        claim: Callable[[bytes], Claim],
        prove: Callable[[bytes], Warrant],
        random: Random,
        known: MutableMapping[str, str],
    ) -> None:
        self._endpoint, self._directory, self._door, self._claim = endpoint, directory, door, claim
        self._prove, self._random, self._known = prove, random, known
        self._connection: TlsConnection | None = None
        self._sent: Claim | None = None
        self._sent_at = self._heard_at = self._due = -math.inf
        self._wait = REDIAL[0]
        self._listed = False
        self._complaints: set[bool] = set()
        """Whether this outage has been logged as a failure, and as a refusal."""

    def tick(self, now: float) -> None:
        if not (connection := self._connection):
            if now >= self._due:
                self._connection, self._sent = self._endpoint.dial(self._directory, self, now), None
                self._heard_at, self._due = now, now + UPDATE_SECONDS
        elif now - self._heard_at > LEASE_SECONDS:
            self.failed(connection, Farewell("no answer", final=False), now)
        elif connection.security.binding and now >= self._due:
            self._due, claim = now + UPDATE_SECONDS, self._claim(connection.security.binding)
            if claim != self._sent or now - self._sent_at >= RENEW_SECONDS:
                self._sent, self._sent_at = claim, now
                request = Register(self._prove(connection.security.binding), self._door, claim)
                self._endpoint.send(connection, wrap(request))

    def withdraw(self) -> None:
        if self._connection:
            self._endpoint.disconnect(self._connection)
            self._connection = None

    def secured(self, connection: TlsConnection, now: float) -> None:
        self._due = now
        if reason := check_certificate(connection, self._known):
            self.failed(connection, Farewell(reason), now)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(unwrap(message), Leased):
            raise Malformed("not a directory's answer")
        self._endpoint.admit(connection)
        self._heard_at, self._wait, self._complaints = now, REDIAL[0], set()
        if not self._listed:
            self._listed = True
            self._endpoint.log(f"listed in the directory at {self._directory}")

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self.withdraw()
        self._listed = False
        self._wait = REDIAL[1] if farewell.final else min(1.5 * self._wait, REDIAL[1])
        self._due = now + self._wait * self._random.uniform(0.5, 1)
        if farewell.final not in self._complaints:
            self._complaints.add(farewell.final)
            where = f"not listed in the directory at {self._directory}"
            self._endpoint.log(f"{where}: {farewell.reason}; will keep trying", True)
