"""Any bytes as a unit: one deflate stream, cut into records that are each quick to inflate.

base record    the file's size (4 bytes) | the start of the stream
record n       more of the stream
"""

import zlib
from collections.abc import Sequence

from gameod.content.codecs.unit import MAX_RECORDS
from gameod.net.message import Malformed

MAX_FILE = 256 * 2**20
BARE = -15
"""Asks zlib for no header and no checksum: the unit's hashes do that work."""

_IN_BASE = 128
_RECORD = 2000
_YIELD = 2**18
_SLACK = 2**14
"""Deflate cannot be cut at every byte of its output, so a piece may yield this much extra."""


def cut(stream: bytes, size: int, most: int) -> list[bytes]:
    """A deflate stream in pieces of up to `size` bytes, which each yield about `most` or less."""
    inflate, pieces, start = zlib.decompressobj(BARE), [], 0
    while start < len(stream):
        piece = stream[start : start + size]
        inflate.decompress(piece, most)
        if not inflate.eof:
            piece = piece[: len(piece) - len(inflate.unconsumed_tail)]
            inflate.decompress(b"")
        pieces.append(piece)
        start += len(piece)
    return pieces


class Inflater:
    """Opens the pieces that `cut` made of a stream of `total` bytes."""

    def __init__(self, total: int, most: int) -> None:
        self._inflate = zlib.decompressobj(BARE)
        self._left, self._most = total, most
        self.finished = False

    def add(self, piece: bytes) -> bytes:
        if self._inflate.eof or self._left < 0:
            raise Malformed("a record comes after the last")
        allowed = min(self._left, self._most + _SLACK)
        try:
            data = self._inflate.decompress(piece, allowed + 1)
        except zlib.error as error:
            raise Malformed(f"a record cannot be inflated ({error})") from error
        self._left = -1 if len(data) > allowed else self._left - len(data)
        if self._left < 0 or self._inflate.unused_data or (self._inflate.eof and self._left):
            raise Malformed("a record is not of the size that it should be")
        self.finished = self._inflate.eof
        return data


def encode_file(data: bytes) -> list[bytes]:
    """Bodies for `seal(Kind.FILE, ...)`. Raises ValueError past MAX_FILE."""
    if len(data) > MAX_FILE:
        raise ValueError(f"a file may have at most {MAX_FILE // 2**20} MiB")
    stream = zlib.compress(data, wbits=BARE)
    first, *rest = cut(stream, max(_RECORD, 2 * len(stream) // MAX_RECORDS), _YIELD)
    bodies = [len(data).to_bytes(4) + first[:_IN_BASE], first[_IN_BASE:], *rest]
    return [body for body in bodies if body]


class FileDecoder:
    """Raises only Malformed. Its memory grows with the records that come, up to MAX_FILE."""

    def __init__(self, base: bytes) -> None:
        self.size = int.from_bytes(base[:4])
        if len(base) < 4 or self.size > MAX_FILE:
            raise Malformed("a file's size is missing or past the limit")
        self._inflater = Inflater(self.size, _YIELD)
        self._pieces = [self._inflater.add(base[4:])]

    def refine(self, body: bytes) -> None:
        self._pieces.append(self._inflater.add(body))

    @property
    def complete(self) -> bool:
        return self._inflater.finished

    def data(self) -> bytes:
        """The whole file. Raises Malformed until it is complete."""
        if not self.complete:
            raise Malformed("a file is cut short")
        self._pieces = [b"".join(self._pieces)]
        return self._pieces[0]


def decode_file(bodies: Sequence[bytes]) -> bytes:
    decoder = FileDecoder(bodies[0])
    for body in bodies[1:]:
        decoder.refine(body)
    return decoder.data()
