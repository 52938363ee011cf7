"""The newest lines of a match log. They are seldom read again, so most of them are deflated."""

import zlib
from collections import deque
from typing import NamedTuple

import msgspec

HISTORY_BYTES = 512 << 10
"""How much of the log is kept for mirrors that join."""
BLOCK_BYTES = 16 << 10
"""Lines repeat one another, so this many bytes of them deflate nearly as well as all would."""


class Line(NamedTuple):
    """One line of the match log."""

    text: bytes
    digest: bytes
    """Of the log up to and including it."""
    details: bytes
    """Those that players were given, as JSON."""


class _Block(NamedTuple):
    """Consecutive lines."""

    first: int
    last: int
    text_bytes: int
    deflated: bytes


_decode_lines = msgspec.msgpack.Decoder(list[Line]).decode


class LineHistory:
    """The lines from number `first` to number `last`."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.last = first - 1
        self._blocks: deque[_Block] = deque()
        self._text_bytes = 0
        self._newest: list[Line] = []
        """Those that are in no block yet."""
        self._newest_bytes = 0
        self._inflated: tuple[_Block, list[Line]] | None = None
        """The block that was last made or read, since lines are read in order."""

    def __getitem__(self, number: int) -> Line:
        if not self.first <= number <= self.last:
            raise IndexError(number)
        if self.last - number < len(self._newest):
            return self._newest[number - self.last - 1]
        block = next(block for block in reversed(self._blocks) if block.first <= number)
        if self._inflated is None or self._inflated[0] is not block:
            self._inflated = block, _decode_lines(zlib.decompress(block.deflated))
        return self._inflated[1][number - block.first]

    def after(self, number: int) -> list[Line]:
        """Those that are kept, of the lines with a higher number."""
        return [self[each] for each in range(max(number + 1, self.first), self.last + 1)]

    def append(self, line: Line) -> None:
        self.last += 1
        self._newest.append(line)
        self._newest_bytes += len(line.text)
        self._text_bytes += len(line.text)
        if self._newest_bytes >= BLOCK_BYTES:
            self._deflate_newest()

    def _deflate_newest(self) -> None:
        lines = self._newest
        block = _Block(
            first=self.last - len(lines) + 1,
            last=self.last,
            text_bytes=self._newest_bytes,
            deflated=zlib.compress(msgspec.msgpack.encode(lines)),
        )
        self._blocks.append(block)
        self._inflated = block, lines
        self._newest, self._newest_bytes = [], 0

    def trim(self, needed_after: int) -> None:
        """Keep at least `HISTORY_BYTES`, and all lines whose number is over `needed_after`."""
        while self._blocks and (oldest := self._blocks[0]).last <= needed_after:
            if self._text_bytes - oldest.text_bytes < HISTORY_BYTES:
                break
            self._blocks.popleft()
            self._text_bytes -= oldest.text_bytes
            self.first = oldest.last + 1
