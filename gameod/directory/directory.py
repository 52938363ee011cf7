"""A directory, as a `Node`. It speaks only on TLS streams, so a forged address gets nothing."""

from collections import Counter
from random import Random

from attrs import define

from gameod.directory import hosts
from gameod.directory.claims import checked, together
from gameod.directory.credentials import lease_of
from gameod.directory.messages import (
    MAX_CONTACTS,
    MAX_REGISTRATIONS,
    Browse,
    Credentials,
    Leased,
    ListedAddress,
    ListRow,
    Page,
    Register,
    Vacancy,
    unwrap,
    wrap,
)
from gameod.directory.registry import MemoryRegistry, Registration, Registry
from gameod.net.endpoint import Endpoint, EndpointNode, TlsConnection
from gameod.net.handshake import MAX_FRAME, Farewell
from gameod.net.message import Malformed, Message, encode
from gameod.net.rate_limits import MAX_PER_ADDRESS, AddressBuckets, source
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.directory_client import DirectoryEnvelope
from gameod.protocol.handshake import new_endpoint

RENEWAL_RATE, RENEWAL_BURST = 2, 20
"""For each registration: a second, and at once."""
PAGE_RATE, PAGE_BURST = 100, 500
"""For each address."""
PAGE_BYTES = MAX_FRAME - 64
TICK_SECONDS = 0.25

IS_DIRECTORY = "this is a directory: see its games with `gameod list` and this address"


@define
class _Registrant:
    """A server or relay that holds a lease."""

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
        handler = _RequestHandler(registry or MemoryRegistry(), key, most, most_per_address)
        handler.endpoint = new_endpoint(handler.tick, handler, random, now)
        super().__init__(handler.endpoint)


class _RequestHandler:
    """A lease belongs to a stream. A browser's stream is never admitted, and so soon ends."""

    endpoint: Endpoint

    def __init__(self, registry: Registry, key: bytes, most: int, most_per_address: int) -> None:
        self._key = key
        self._registry, self._most, self._most_per_address = registry, most, most_per_address
        self._by_stream: dict[int, _Registrant] = {}
        self._by_lease: dict[str, _Registrant] = {}
        self._readers = AddressBuckets(PAGE_RATE, PAGE_BURST)
        self._early: dict[int, tuple[TlsConnection, str]] = {}
        """Browsers that wait for the registry to be ready."""

    def tick(self, now: float) -> float:
        for lease in self._registry.expire(now):
            if registrant := self._by_lease.get(lease):
                self._refuse(registrant.connection, "the lease has run out", now)
        while self._early and self._registry.ready:
            self._browse(*self._early.popitem()[1], now)
        return now + TICK_SECONDS

    def secured(self, connection: TlsConnection, now: float) -> None:
        """Whoever dialled speaks first."""

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, DirectoryEnvelope):
            self._refuse(connection, IS_DIRECTORY, now, final=True)
        elif isinstance(body := unwrap(message), Register):
            self._register(connection, body, now)
        elif isinstance(body, Browse):
            self._browse(connection, body.after, now)
        else:
            raise Malformed("not a request to a directory")

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self._early.pop(connection.stream, None)
        if registrant := self._by_stream.pop(connection.stream, None):
            del self._by_lease[registrant.lease]
            self._registry.remove(registrant.lease)

    def _refuse(
        self, connection: TlsConnection, reason: str, now: float, final: bool = False
    ) -> None:
        farewell = Farewell(reason, final)
        self.endpoint.disconnect(connection, farewell)
        self.failed(connection, farewell, now)

    def _register(self, connection: TlsConnection, request: Register, now: float) -> None:
        seen, contact = connection.security.host, request.contact
        listing, vacancy = checked(request.claim, connection.security.binding)
        if not (host := hosts.named_by(seen, contact.host)):
            self._refuse(connection, f"others cannot be sent to {contact.host}", now, final=True)
            return
        known = self._by_stream.get(connection.stream)
        if not (registrant := known or self._admit(connection, request.credentials, now)):
            return
        if not registrant.renewals.allows(now):
            self._refuse(connection, "too many renewals", now)
            return
        registrant.renewals.spend(1)
        contact = ListedAddress(host, contact.port, contact.fingerprint, vacancy, contact.web)
        self._registry.put(registrant.lease, Registration(source(seen), contact, listing), now)
        self.endpoint.send(connection, wrap(Leased()))

    def _admit(
        self, connection: TlsConnection, credentials: Credentials, now: float
    ) -> _Registrant | None:
        try:
            lease = lease_of(credentials, self._key, connection.security.binding)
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
            renewals = TokenBucket(RENEWAL_RATE, RENEWAL_BURST, now)
            registrant = _Registrant(connection, lease, renewals)
            self._by_stream[connection.stream] = self._by_lease[lease] = registrant
            return registrant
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
            left -= len(encode(row))
            if left < 0:
                break
            rows.append(row)
        self.endpoint.send(connection, wrap(Page(rows, more=left < 0)))


def _row(group: list[Registration], reader: str) -> ListRow:
    """Each address has one contact before any has two, and the old come before the new, so that
    latecomers cannot crowd the others out. One at the reader's own address is likely nearest.
    """
    turns = Counter[str]()
    ranked = []
    for each in group:
        if each.contact.vacancy is not Vacancy.NONE:
            ranked.append(((turns[each.source], each.source != reader), each.contact))
            turns[each.source] += 1
    contacts = [contact for _, contact in sorted(ranked, key=lambda pair: pair[0])[:MAX_CONTACTS]]
    return ListRow(together([each.listing for each in group]), len(group), contacts)
