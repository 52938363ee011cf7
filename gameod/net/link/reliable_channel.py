"""Reliable, ordered messages of any size, cut into numbered chunks that ride in datagrams.

A chunk's data is a MessagePack array of *pieces*. Each piece ends a message, but for the last: that
is part of a message which a later chunk ends, and is often empty. So one call of the decoder finds
all the messages in a chunk.
"""

from collections import deque
from typing import Annotated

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


class Sender:
    """Cuts messages into chunks, and keeps each until it is acknowledged."""

    __slots__ = "_copies", "_next", "resend", "unacked", "unsent", "unsent_bytes"

    def __init__(self, first: int = 0) -> None:
        self.unsent: deque[bytes | memoryview] = deque()
        """Messages that wait for their first datagram. The first may be the rest of one."""
        self.unsent_bytes = 0
        """Theirs, each with its `PIECE_OVERHEAD`."""
        self._next = first
        self.unacked: dict[int, bytes] = {}
        self._copies: dict[int, int] = {}
        self.resend: set[int] = set()

    def put(self, message: bytes) -> None:
        self.unsent.append(message)
        self.unsent_bytes += len(message) + PIECE_OVERHEAD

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
        is_worth_it = room >= self.unsent_bytes or room >= SMALLEST - ARRAY_OVERHEAD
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
        pieces: list[bytes | memoryview] = []
        unsent, left = self.unsent, room
        while unsent:
            message = unsent.popleft()
            size = len(message) + PIECE_OVERHEAD
            if size > left:
                view = memoryview(message)  # whose rest is then not copied for each chunk
                pieces.append(view[:left])
                unsent.appendleft(view[left:])
                self.unsent_bytes -= room - left + len(pieces[-1])
                return pieces
            pieces.append(message)
            left -= size
        self.unsent_bytes = 0
        pieces.append(b"")
        return pieces

    def delivered(self, number: int) -> None:
        if self.unacked.pop(number, None) is not None:
            del self._copies[number]
            self.resend.discard(number)

    def lost(self, number: int) -> None:
        if number in self.unacked:
            self.resend.add(number)


class Receiver:
    """Puts chunks in order. A message may have up to `limit` bytes."""

    __slots__ = "_early", "_next", "_unfinished", "limit"

    def __init__(self, limit: int, first: int = 0) -> None:
        self.limit = limit
        self._unfinished = bytearray()
        self._next = first
        self._early: dict[int, bytes] = {}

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
