"""Reliable, ordered messages of any size, cut into numbered chunks that ride in datagrams.

A chunk's data is a MessagePack array of *pieces*. Each piece ends a message, but for the last: that
is part of a message which a later chunk ends, and is often empty. So one call of the decoder finds
all the messages in a chunk.
"""

import bisect
from typing import Annotated

from attrs import Factory, define
from msgspec import Meta

from gameod.net.message import Malformed, decoder, encode

Chunk = tuple[int, bytes]

CHUNK_OVERHEAD = 13
"""The most bytes that MessagePack adds to a chunk's data."""
PIECE_OVERHEAD, ARRAY_OVERHEAD = 3, 6
"""The most that it adds to a piece, and to a chunk's pieces for their array and the last one."""
SMALLEST = 64
"""A message is not cut into smaller chunks, which would be mostly overhead."""
WINDOW = 512
"""How far, in chunks, the sender may run ahead of the oldest that is not acknowledged."""
COPIES = 4
"""How often a small chunk is sent unasked, where the link has room."""

_read_pieces = decoder(Annotated[list[bytes], Meta(min_length=1)])


def size_of(chunks: list[Chunk]) -> int:
    """The most bytes that they take in a packet."""
    return sum(len(data) + CHUNK_OVERHEAD for _, data in chunks)


@define(eq=False)
class Sender:
    """Cuts messages into chunks, and keeps each until it is acknowledged."""

    _next: int = 0
    unsent: list[bytes | memoryview] = Factory(list)
    """Empty unless a message waits. Those before `_first` have gone, and that one may in part."""
    _first: int = 0
    _ends: list[int] = Factory(list)
    """For each of `unsent`, what `_put_bytes` was after it."""
    _put_bytes: int = 0
    _cut_bytes: int = 0
    """Of all messages so far, each with its `PIECE_OVERHEAD`."""
    largest: int = 0
    """The size of the largest message since nothing waited."""
    unacked: dict[int, bytes] = Factory(dict)
    _copies: dict[int, int] = Factory(dict)
    resend: set[int] = Factory(set)

    def put(self, message: bytes) -> None:
        size = len(message)
        if size > self.largest:
            self.largest = size
        self._put_bytes = end = self._put_bytes + size + PIECE_OVERHEAD
        self._ends.append(end)
        self.unsent.append(message)

    @property
    def unsent_bytes(self) -> int:
        return self._put_bytes - self._cut_bytes

    @property
    def waiting(self) -> bool:
        return bool(self.resend or (self.unsent and self._is_window_open()))

    def _is_window_open(self) -> bool:
        return self._next - next(iter(self.unacked), self._next) < WINDOW

    def take(self, space: int) -> list[Chunk]:
        """Lost chunks, and then a new one, in `space` bytes."""
        chunks: list[Chunk] = []
        if self.resend:
            space = self._add_again(chunks, sorted(self.resend), space)
        room = space - CHUNK_OVERHEAD - ARRAY_OVERHEAD
        is_worth_it = room >= SMALLEST - ARRAY_OVERHEAD or room >= self.unsent_bytes
        if self.unsent and is_worth_it and self._is_window_open():
            number = self._next
            self._next += 1
            self.unacked[number] = data = encode(self._cut(room))
            self._copies[number] = 1
            chunks.append((number, data))
        return chunks

    def add_repeats(self, chunks: list[Chunk], space: int) -> None:
        """Add chunks that are still on their way, so that all take no more than `space` bytes."""
        taken = dict(chunks)
        numbers = [n for n, copies in self._copies.items() if copies < COPIES and n not in taken]
        self._add_again(chunks, numbers, space - size_of(chunks))

    def _add_again(self, chunks: list[Chunk], numbers: list[int], space: int) -> int:
        """Those that fit. Returns the space that is left."""
        for number in numbers:
            data = self.unacked[number]
            if len(data) + CHUNK_OVERHEAD <= space:
                space -= len(data) + CHUNK_OVERHEAD
                chunks.append((number, data))
                self.resend.discard(number)
                self._copies[number] += 1
        return space

    def _cut(self, room: int) -> list[bytes | memoryview]:
        """The next pieces: as many messages as fit, and the start of the one that does not."""
        unsent, ends, first = self.unsent, self._ends, self._first
        limit = self._cut_bytes + room
        last = bisect.bisect_right(ends, limit, first)
        pieces = unsent[first:last]
        if pieces:
            self._cut_bytes = ends[last - 1]
        start: bytes | memoryview = b""
        if last < len(unsent):
            message = memoryview(unsent[last])  # whose rest is then not copied for each chunk
            left = limit - self._cut_bytes
            start, unsent[last] = message[:left], message[left:]
            self._cut_bytes += len(start)
        else:
            self.largest = 0
        pieces.append(start)
        if 2 * last >= len(unsent):  # any sooner, and a long queue would be moved for each chunk
            del unsent[:last], ends[:last]
            last = 0
        self._first = last
        return pieces

    def delivered(self, number: int) -> None:
        if self.unacked.pop(number, None) is not None:
            del self._copies[number]
            self.resend.discard(number)

    def lost(self, number: int) -> None:
        if number in self.unacked:
            self.resend.add(number)


@define(eq=False)
class Receiver:
    """Puts chunks in order. A message may have up to `limit` bytes."""

    limit: int
    _next: int = 0
    _unfinished: bytearray = Factory(bytearray)
    _early: dict[int, bytes] = Factory(dict)

    def take(self, chunks: list[Chunk]) -> list[bytes]:
        """The messages that these chunks complete."""
        for number, data in chunks:
            if number >= self._next + WINDOW:
                raise Malformed("a chunk is beyond the window")
            if number >= self._next:
                self._early[number] = data
        messages = []
        while self._next in self._early:
            messages += self._messages_of(self._early.pop(self._next))
            self._next += 1
        return messages

    def _messages_of(self, data: bytes) -> list[bytes]:
        """Those that the next chunk ends."""
        pieces: list[bytes] = _read_pieces(data)
        unfinished, last = self._unfinished, pieces.pop()
        may_be_too_long = len(unfinished) + len(data) > self.limit
        if pieces and unfinished:
            unfinished += pieces[0]
            pieces[0] = bytes(unfinished)
            unfinished.clear()
        unfinished += last
        if may_be_too_long and max(map(len, (unfinished, *pieces))) > self.limit:
            raise Malformed(f"a message is over the limit of {self.limit} bytes")
        return pieces
