"""A directory, as a `Node`. It speaks only on TLS streams, so a forged address gets nothing."""

from collections import Counter
from random import Random

from attrs import define

from gameod.directory import hosts
from gameod.directory.claims import checked, together
from gameod.directory.messages import (
    MAX_DOORS,
    MAX_REGISTRATIONS,
    Browse,
    Leased,
    ListedAddress,
    ListRow,
    Page,
    Register,
    Vacancy,
    Warrant,
    unwrap,
    wrap,
)
from gameod.directory.registry import MemoryRegistry, Registration, Registry
from gameod.directory.warrants import lease_of
from gameod.net.endpoint import Endpoint, EndpointNode, TlsConnection
from gameod.net.handshake import MAX_FRAME, Farewell
from gameod.net.message import Malformed, Message, encode
from gameod.net.rate_limits import AddressBuckets, source
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.directory_client import DirectoryEnvelope
from gameod.protocol.handshake import new_endpoint

MAX_PER_ADDRESS = 256
RENEWAL_RATE, RENEWAL_BURST = 2, 20
"""For each registration: a second, and at once."""
PAGE_RATE, PAGE_BURST = 100, 500
"""For each address."""
PAGE_BYTES = MAX_FRAME - 64
TICK_SECONDS = 0.25

IS_DIRECTORY = "this is a directory: see its games with `gameod list` and this address"


@define
class _Tenant:
    connection: TlsConnection
    lease: str
    renewals: TokenBucket


class Directory(EndpointNode):
    """With a `key` from `fleet_key`, only those who have its secret may register."""

    def __init__(
        self,
        random: Random,
        now: float,
        registry: Registry | None = None,
        *,
        key: bytes = b"",
        most: int = MAX_REGISTRATIONS,
        most_per_address: int = MAX_PER_ADDRESS,
    ) -> None:
        self._desk = _Desk(registry or MemoryRegistry(), key, most, most_per_address)
        self._desk.endpoint = new_endpoint(self._desk.tick, self._desk, random, now)
        super().__init__(self._desk.endpoint)


class _Desk:
    """A lease belongs to a stream. A browser's stream is never admitted, and so soon ends."""

    endpoint: Endpoint

    def __init__(self, registry: Registry, key: bytes, most: int, most_per_address: int) -> None:
        self._key = key
        self._registry, self._most, self._most_per_address = registry, most, most_per_address
        self._by_stream: dict[int, _Tenant] = {}
        self._by_lease: dict[str, _Tenant] = {}
        self._readers = AddressBuckets(PAGE_RATE, PAGE_BURST)
        self._early: dict[int, tuple[TlsConnection, str]] = {}
        """Browsers that wait for the registry to be ready."""

    def tick(self, now: float) -> float:
        for lease in self._registry.expire(now):
            if tenant := self._by_lease.get(lease):
                self._refuse(tenant.connection, "the lease has run out", now)
        while self._early and self._registry.ready:
            self._browse(*self._early.popitem()[1], now)
        return now + TICK_SECONDS

    def secured(self, connection: TlsConnection, now: float) -> None:
        """Whoever dialled speaks first."""

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, DirectoryEnvelope):
            self._refuse(connection, IS_DIRECTORY, now, final=True)
        elif isinstance(said := unwrap(message), Register):
            self._register(connection, said, now)
        elif isinstance(said, Browse):
            self._browse(connection, said.after, now)
        else:
            raise Malformed("not a request to a directory")

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self._early.pop(connection.stream, None)
        if tenant := self._by_stream.pop(connection.stream, None):
            del self._by_lease[tenant.lease]
            self._registry.remove(tenant.lease)

    def _refuse(
        self, connection: TlsConnection, reason: str, now: float, final: bool = False
    ) -> None:
        self.endpoint.disconnect(connection, farewell := Farewell(reason, final))
        self.failed(connection, farewell, now)

    def _register(self, connection: TlsConnection, request: Register, now: float) -> None:
        seen, door = connection.security.host, request.door
        figures, vacancy = checked(request.claim, connection.security.binding)
        if not (host := hosts.named_by(seen, door.host)):
            self._refuse(connection, f"others cannot be sent to {door.host}", now, final=True)
        elif tenant := self._by_stream.get(connection.stream) or self._admit(
            connection, request.warrant, now
        ):
            if not tenant.renewals.allows(now):
                self._refuse(connection, "too many renewals", now)
                return
            tenant.renewals.spend(1)
            door = ListedAddress(host, door.port, door.fingerprint, vacancy)
            self._registry.put(tenant.lease, Registration(source(seen), door, figures), now)
            self.endpoint.send(connection, wrap(Leased()))

    def _admit(self, connection: TlsConnection, warrant: Warrant, now: float) -> _Tenant | None:
        try:
            lease = lease_of(warrant, self._key, connection.security.binding)
        except PermissionError as error:
            self._refuse(connection, str(error), now, final=True)
            return None
        if old := self._by_lease.get(lease):
            self._refuse(old.connection, "a newer connection has the lease", now)
        if self._registry.count(source(connection.security.host), lease) >= self._most_per_address:
            reason = f"one address may register {self._most_per_address} servers and relays"
        elif self._registry.count(None, lease) >= self._most:
            reason = f"the directory is full, with {self._most} servers and relays"
        else:
            self.endpoint.admit(connection)
            tenant = _Tenant(connection, lease, TokenBucket(RENEWAL_RATE, RENEWAL_BURST, now))
            self._by_stream[connection.stream] = self._by_lease[lease] = tenant
            return tenant
        self._refuse(connection, reason, now, final=True)
        return None

    def _browse(self, connection: TlsConnection, after: str, now: float) -> None:
        if not self._registry.ready:
            self._early[connection.stream] = connection, after
            return
        reader = source(connection.security.host)
        if not self._readers.of(connection.security.host, now).take(1, now):
            self._refuse(connection, "too many requests from this address", now)
            return
        rows: list[ListRow] = []
        left = PAGE_BYTES
        for group in self._registry.groups(after):
            row = _row(group, reader)
            if (left := left - len(encode(row))) < 0:
                break
            rows.append(row)
        self.endpoint.send(connection, wrap(Page(rows, more=left < 0)))


def _row(group: list[Registration], reader: str) -> ListRow:
    """Each address has one door before any has two, and the old come before the new, so that
    latecomers cannot crowd the others out. One at the reader's own address is likely nearest.
    """
    turns = Counter[str]()
    ranked = []
    for each in group:
        if each.door.vacancy is not Vacancy.NONE:
            ranked.append(((turns[each.source], each.source != reader), each.door))
            turns[each.source] += 1
    doors = [door for _, door in sorted(ranked, key=lambda pair: pair[0])[:MAX_DOORS]]
    return ListRow(together([each.figures for each in group]), len(group), doors)
