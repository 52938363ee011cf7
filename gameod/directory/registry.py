"""Where a directory keeps its leases."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from typing import Protocol

from gameod.directory.messages import LEASE_SECONDS, ListedAddress, Listing
from gameod.net.message import Message


class Registration(Message, frozen=True):
    """What a directory keeps of one server's or relay's claim."""

    source: str
    """The address that it came from; for IPv6, the network."""
    contact: ListedAddress
    listing: Listing


class Registry(Protocol):
    """No method may block, so one that is shared with other directories answers from a copy."""

    ready: bool
    """False while a list would lack what other directories hold."""

    def put(self, lease: str, registration: Registration, now: float) -> None:
        """Add or replace, for LEASE_SECONDS."""

    def remove(self, lease: str) -> None: ...

    def expire(self, now: float) -> list[str]:
        """Remove the leases that have run out, and name them."""

    def count(self, source: str | None = None, but: str = "") -> int:
        """How many there are from one source, or from all, apart from one lease."""

    def groups(self, after: str) -> Iterator[list[Registration]]:
        """Those of each key above `after`, in the order of the keys. In each the oldest leads."""


class MemoryRegistry:
    """Keeps the leases in this process alone."""

    ready = True

    def __init__(self) -> None:
        self._leases: OrderedDict[str, tuple[float, Registration]] = OrderedDict()
        """In the order in which they run out."""
        self._groups: dict[str, dict[str, Registration]] = {}
        self._sources = Counter[str]()

    def put(self, lease: str, registration: Registration, now: float) -> None:
        if held := self._leases.get(lease):
            old = held[1]
            if (old.source, old.listing.key) != (registration.source, registration.listing.key):
                self.remove(lease)
        self._sources[registration.source] += lease not in self._leases
        self._leases[lease] = now + LEASE_SECONDS, registration
        self._leases.move_to_end(lease)
        self._groups.setdefault(registration.listing.key, {})[lease] = registration

    def remove(self, lease: str) -> None:
        if held := self._leases.pop(lease, None):
            source, key = held[1].source, held[1].listing.key
            del self._groups[key][lease]
            if not self._groups[key]:
                del self._groups[key]
            self._sources[source] -= 1
            if not self._sources[source]:
                del self._sources[source]

    def expire(self, now: float) -> list[str]:
        ended = []
        while (first := next(iter(self._leases), None)) and self._leases[first][0] < now:
            self.remove(first)
            ended.append(first)
        return ended

    def count(self, source: str | None = None, but: str = "") -> int:
        excepted = but in self._leases and source in (None, self._leases[but][1].source)
        return (len(self._leases) if source is None else self._sources[source]) - excepted

    def groups(self, after: str) -> Iterator[list[Registration]]:
        for key in sorted(key for key in self._groups if key > after):
            yield list(self._groups[key].values())
