"""Reliable, ordered messages of any size, cut into numbered chunks that ride in datagrams."""

from collections.abc import Iterator

from gameod.wire.codec import Malformed
from gameod.wire.frames import Frames, frame

Chunk = tuple[int, bytes]

CHUNK_OVERHEAD = 13
WINDOW = 512
"""How far, in chunks, the sender may run ahead of the oldest that is not acknowledged."""
COPIES = 4
"""How often a small chunk is sent unasked, where the link has room."""


class Sender:
    def __init__(self, first: int = 0) -> None:
        self._unsent = bytearray()
        self._next = first
        self._unacked: dict[int, bytes] = {}
        self._copies: dict[int, int] = {}
        self._lost: set[int] = set()

    @property
    def backlog(self) -> int:
        """Bytes that wait for their first datagram."""
        return len(self._unsent)

    @property
    def waiting(self) -> bool:
        return bool(self._lost) or (bool(self._unsent) and self._window_open)

    @property
    def _window_open(self) -> bool:
        return self._next - next(iter(self._unacked), self._next) < WINDOW

    def put(self, message: bytes) -> None:
        self._unsent += frame(message)

    def take(self, space: int, spare: int) -> list[Chunk]:
        """Lost chunks, then a new one, in `space` bytes; and repeats, if all stays in `spare`."""
        if not self._unacked and not self._unsent:
            return []
        chosen: dict[int, bytes] = {}
        used = 0

        def choose(number: int, limit: int) -> None:
            nonlocal used
            size = len(self._unacked[number]) + CHUNK_OVERHEAD
            if used + size <= limit and number not in chosen:
                chosen[number] = self._unacked[number]
                used += size
                self._lost.discard(number)
                self._copies[number] += 1

        for number in sorted(self._lost):
            choose(number, space)
        size = min(len(self._unsent), space - used - CHUNK_OVERHEAD)
        if self._unsent and self._window_open and size >= min(len(self._unsent), 64):
            self._unacked[self._next], self._copies[self._next] = bytes(self._unsent[:size]), 0
            del self._unsent[:size]
            choose(self._next, space)
            self._next += 1
        if not self._unsent:
            for number, copies in self._copies.items():
                if copies < COPIES:
                    choose(number, min(space, spare))
        return list(chosen.items())

    def delivered(self, number: int) -> None:
        if self._unacked.pop(number, None) is not None:
            del self._copies[number]
            self._lost.discard(number)

    def lost(self, number: int) -> None:
        if number in self._unacked:
            self._lost.add(number)


class Receiver:
    def __init__(self, limit: int, first: int = 0) -> None:
        self._frames = Frames(limit)
        self._next = first
        self._early: dict[int, bytes] = {}

    def take(self, chunks: list[Chunk]) -> Iterator[bytes]:
        """The messages that these chunks complete."""
        for number, data in chunks:
            if number >= self._next + WINDOW:
                raise Malformed("a chunk is beyond the window")
            if number >= self._next:
                self._early[number] = data
        while self._next in self._early:
            self._frames.feed(self._early.pop(self._next))
            self._next += 1
            while (message := self._frames.take()) is not None:
                yield message
