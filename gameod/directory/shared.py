"""A registry that shows a directory's own registrations together with those of its fleet.

What the fleet shares is a set of records, each named by its lease. A record is an HMAC-SHA256, by
the fleet's key, of the name and the rest, and then the `Registration` in MessagePack.
"""

import hmac
import math
from collections.abc import Iterator, Mapping

from gameod.directory.messages import LEASE_SECONDS, MAX_REGISTRATIONS
from gameod.directory.registry import MemoryRegistry, Registration
from gameod.net.message import Malformed, decoder, encode

PATIENCE = 3.0
"""How long a directory that has just started keeps browsers waiting for the fleet's records."""
_TAG = 32
_read = decoder(Registration)


class SharedRegistry:
    """Its driver publishes `records`, and gives it the other directories' through `learn`."""

    def __init__(self, key: bytes, now: float) -> None:
        self._key, self._began = key, now
        self.ready = False
        self.records: dict[str, bytes] = {}
        self._own, self._all = MemoryRegistry(), MemoryRegistry()
        self._others: dict[str, Registration] = {}
        self._learnt_at = math.inf

    def put(self, lease: str, registration: Registration, now: float) -> None:
        data = encode(registration)
        self.records[lease] = self._tag(lease, data) + data
        self._own.put(lease, registration, now)
        self._all.put(lease, registration, now)

    def remove(self, lease: str) -> None:
        self._own.remove(lease)
        self.records.pop(lease, None)
        self._show(lease)

    def expire(self, now: float) -> list[str]:
        """Without word from the fleet, its records last as long as their leases could have."""
        self.ready |= now - self._began > PATIENCE
        if now - self._learnt_at > LEASE_SECONDS and self._others:
            self.learn({}, now)
        for lease in (ended := self._own.expire(now)):
            self.remove(lease)
        return ended

    def count(self, source: str | None = None, but: str = "") -> int:
        return self._all.count(source, but)

    def groups(self, after: str) -> Iterator[list[Registration]]:
        return self._all.groups(after)

    def open(self, lease: str, record: bytes) -> Registration | None:
        """None for one that was not written with this fleet's secret."""
        if not hmac.compare_digest(record[:_TAG], self._tag(lease, record[_TAG:])):
            return None
        try:
            registration: Registration = _read(record[_TAG:])
        except Malformed:
            return None
        return registration

    def learn(self, others: Mapping[str, Registration], now: float) -> None:
        """All that the other directories hold now, the oldest first."""
        before, self._others = self._others, dict(others)
        self._learnt_at, self.ready = now, True
        for lease in before | self._others:
            if before.get(lease) is not others.get(lease):
                self._show(lease)

    def _show(self, lease: str) -> None:
        """A registrant's own word to this directory is fresher than any copy."""
        if lease in self.records:
            return
        if not (registration := self._others.get(lease)):
            self._all.remove(lease)
        elif self._all.count(None, lease) < MAX_REGISTRATIONS:
            self._all.put(lease, registration, 0)
        else:  # directories fill the last places at once, and a browser refuses a longer list
            del self._others[lease]

    def _tag(self, lease: str, data: bytes) -> bytes:
        return hmac.digest(self._key, encode(("gameod record", lease, data)), "sha256")
