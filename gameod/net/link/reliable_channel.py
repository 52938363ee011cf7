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


class Sender:
    """Cuts messages into chunks, and keeps each until it is acknowledged."""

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
        return bool(self.resend) or (bool(self.unsent) and self._window_open)

    @property
    def _window_open(self) -> bool:
        return self._next - next(iter(self.unacked), self._next) < WINDOW

    def take(self, space: int, spare: int) -> list[Chunk]:
        """Lost chunks, then a new one, in `space` bytes; and repeats, if all stays in `spare`."""
        room = space - CHUNK_OVERHEAD
        fits = self.unsent_bytes + ARRAY_OVERHEAD <= room
        if fits and not self.unacked:
            return [self._take_new(room)] if self.unsent else []
        if not fits and room >= SMALLEST and not self.resend and self._window_open:
            return [self._take_new(room)]
        if spare <= 0 and not (self.unsent or self.resend):
            return []
        return self._choose(space, spare)

    def _choose(self, space: int, spare: int) -> list[Chunk]:
        chosen: dict[int, bytes] = {}
        used = 0

        def choose(number: int, limit: int) -> None:
            nonlocal used
            size = len(self.unacked[number]) + CHUNK_OVERHEAD
            if used + size <= limit and number not in chosen:
                chosen[number] = self.unacked[number]
                used += size
                self.resend.discard(number)
                self._copies[number] += 1

        for number in sorted(self.resend):
            choose(number, space)
        room = space - used - CHUNK_OVERHEAD
        least = min(self.unsent_bytes + ARRAY_OVERHEAD, SMALLEST)
        if self.unsent and self._window_open and room >= least:
            number, data = self._take_new(room)
            chosen[number] = data
            used += len(data) + CHUNK_OVERHEAD
        if not self.unsent:
            for number, copies in self._copies.items():
                if copies < COPIES:
                    choose(number, min(space, spare))
        return list(chosen.items())

    def _take_new(self, room: int) -> Chunk:
        number, data = self._next, encode(self._cut(room - ARRAY_OVERHEAD))
        self.unacked[number] = data
        self._copies[number] = 1
        self._next += 1
        return number, data

    def _cut(self, room: int) -> list[bytes | memoryview]:
        """The next pieces: as many messages as fit, and the start of the one that does not."""
        unsent, pieces, left = self.unsent, [], room
        while unsent and (size := len(unsent[0]) + PIECE_OVERHEAD) <= left:
            pieces.append(unsent.popleft())
            left -= size
        start: bytes | memoryview = b""
        if unsent:
            message = memoryview(unsent[0])  # whose rest is then not copied for each chunk
            start, unsent[0] = message[:left], message[left:]
        pieces.append(start)
        self.unsent_bytes -= room - left + len(start)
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
