"""A unit: a base record and ordered refinements, named by a hash that vouches for them all.

    base record    kind (1 byte) | number of records (2) | hash of record 1 (16) | body
    record n       hash of record n + 1 (16) | body

The last record has no hash. The unit's name is the hash of its base record, so each record can be
checked as it arrives, whoever sent it, and needs no label: its own hash says where it belongs.
"""

import enum
import hashlib
from collections.abc import Sequence

from attrs import frozen

from gameod.net.message import Malformed

HASH_BYTES = 16
MAX_BODY = 16_000
MAX_RECORDS = 65_535
MAX_RECORD = 3 + HASH_BYTES + MAX_BODY


class Kind(enum.IntEnum):
    """Which codec reads a unit's records."""

    FILE = 0
    MESH = 1
    TEXTURE = 2
    NURBS = 3
    MODEL = 4
    RIG = 5
    CLIP = 6


def digest(record: bytes) -> bytes:
    return hashlib.sha256(record).digest()[:HASH_BYTES]


@frozen
class Unit:
    """One progressively sent file, mesh, texture, surface, model, rig or clip."""

    name: bytes
    kind: Kind
    records: Sequence[bytes]
    """As they are stored and sent."""

    def bodies(self) -> list[bytes]:
        """What its encoder wrote. Raises Malformed if a record is damaged."""
        chain = Chain(self.name)
        return [chain.add(record) for record in self.records]


def seal(kind: Kind, bodies: Sequence[bytes]) -> Unit:
    """Raises ValueError past the limits."""
    if not 1 <= len(bodies) <= MAX_RECORDS or max(map(len, bodies)) > MAX_BODY:
        raise ValueError(f"a unit has 1 to {MAX_RECORDS:,} records of at most {MAX_BODY:,} bytes")
    records, link = [], b""
    for body in reversed(bodies[1:]):
        records.append(link + body)
        link = digest(records[-1])
    records.append(bytes([kind]) + len(bodies).to_bytes(2) + link + bodies[0])
    return Unit(digest(records[-1]), kind, records[::-1])


class Chain:
    """Checks and opens one unit's records, in order. `kind` and `total` come with the base."""

    def __init__(self, name: bytes) -> None:
        self.name = self.expected = name
        """`expected` is the hash of the next record, and empty after the last."""
        self.kind = Kind.FILE
        self.count = self.total = 0

    def add(self, record: bytes) -> bytes:
        """The record's body. Raises Malformed, and changes nothing, if it is not the next."""
        if len(record) > MAX_RECORD or digest(record) != self.expected:
            raise Malformed(f"record {self.count} of unit {self.name.hex()} is damaged")
        kind, total = self.kind, self.total
        if not self.count:
            total = int.from_bytes(record[1:3])
            if len(record) < 3 or record[0] > max(Kind) or not total:
                raise Malformed(f"unit {self.name.hex()} is of no known kind")
            kind, record = Kind(record[0]), record[3:]
        link = HASH_BYTES if self.count + 1 < total else 0
        if len(record) < link:
            raise Malformed(f"record {self.count} of unit {self.name.hex()} is cut short")
        self.kind, self.total, self.count, self.expected = (
            kind,
            total,
            self.count + 1,
            record[:link],
        )
        return record[link:]
