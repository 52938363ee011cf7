"""Reliable, ordered messages of any size, cut into numbered chunks that ride in datagrams."""

from gameod.net.framing import Frames
from gameod.net.message import Malformed

Chunk = tuple[int, bytes]

CHUNK_OVERHEAD = 13
"""The most bytes that MessagePack adds to a chunk's data."""
SMALLEST = 64
"""A message is not cut into smaller chunks, which would be mostly overhead."""
WINDOW = 512
"""How far, in chunks, the sender may run ahead of the oldest that is not acknowledged."""
COPIES = 4
"""How often a small chunk is sent unasked, where the link has room."""


class Sender:
    """Cuts a stream of frames into chunks, and keeps each until it is acknowledged."""

    def __init__(self, first: int = 0) -> None:
        self.unsent = bytearray()
        """Frames that wait for their first datagram."""
        self._next = first
        self.unacked: dict[int, bytes] = {}
        self._copies: dict[int, int] = {}
        self.resend: set[int] = set()

    @property
    def waiting(self) -> bool:
        return bool(self.resend) or (bool(self.unsent) and self._window_open)

    @property
    def _window_open(self) -> bool:
        return self._next - next(iter(self.unacked), self._next) < WINDOW

    def take(self, space: int, spare: int) -> list[Chunk]:
        """Lost chunks, then a new one, in `space` bytes; and repeats, if all stays in `spare`."""
        room = space - CHUNK_OVERHEAD
        if not self.unacked and len(self.unsent) <= room:
            return [self._take_new(room)] if self.unsent else []
        if len(self.unsent) > room >= SMALLEST and not self.resend and self._window_open:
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
        size = min(len(self.unsent), space - used - CHUNK_OVERHEAD)
        if self.unsent and self._window_open and size >= min(len(self.unsent), SMALLEST):
            number, data = self._take_new(size)
            chosen[number] = data
            used += size + CHUNK_OVERHEAD
        if not self.unsent:
            for number, copies in self._copies.items():
                if copies < COPIES:
                    choose(number, min(space, spare))
        return list(chosen.items())

    def _take_new(self, size: int) -> Chunk:
        number, data = self._next, bytes(self.unsent[:size])
        del self.unsent[:size]
        self.unacked[number] = data
        self._copies[number] = 1
        self._next += 1
        return number, data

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
        self._frames = Frames(limit)
        self._next = first
        self._early: dict[int, bytes] = {}

    def take(self, chunks: list[Chunk]) -> list[bytes]:
        """The messages that these chunks complete."""
        for number, data in chunks:
            if number >= self._next + WINDOW:
                raise Malformed("a chunk is beyond the window")
            if number >= self._next:
                self._early[number] = data
        while self._next in self._early:
            self._frames.feed(self._early.pop(self._next))
            self._next += 1
        return self._frames.take_all()
