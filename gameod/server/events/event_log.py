"""One mirror's events, as far as another has them."""

from msgspec.structs import replace

from gameod.game import TICK_RATE
from gameod.net.message import Malformed
from gameod.protocol.events import Event, Halt, Member, Move, Range, Reseat

MAX_RANGE = 120
"""Ticks in a range that travels in a datagram."""
MAX_LEAP = 120 * TICK_RATE
"""No true decision or snapshot spans more, and a room would never end going through one."""
MAX_WAITING = 256
"""Ranges that came early or in part. Past this the oldest is forgotten, and sent again."""


def _check_leap(start: int, end: int) -> None:
    """It comes to light with a view half installed, so this ends the room and not just a link."""
    if end - start > MAX_LEAP:
        raise OverflowError(f"another mirror claims a leap from tick {start} to {end}")


class EventLog:
    """Holds all that matters up to `frontier`. No span crosses it, so positions there are exact."""

    def __init__(self, frontier: int) -> None:
        self.frontier = self.floor = frontier
        self.ends: int | None = None
        """For a lost mirror, the tick after which its log has nothing more to say."""
        self._forgotten = -1
        self._events: dict[int, list[Event]] = {}
        self._spans: dict[int, list[Move]] = {}
        self._waiting: dict[tuple[int, int, int], dict[int, list[Event]]] = {}

    def events(self, tick: int) -> list[Event]:
        return self._events.get(tick, [])

    def spans(self, tick: int) -> list[Move]:
        """The replacements whose bodies rest in this tick."""
        return self._spans.get(tick, [])

    def next_busy(self, after: int) -> int:
        """The first later tick that has an event or a span, or else the one after the frontier."""
        ticks = (tick for tick in (*self._events, *self._spans) if tick > after)
        return min(ticks, default=self.frontier + 1)

    def between(self, lo: int, hi: int) -> Range:
        if lo < min(self._forgotten, hi):  # a range with a hole in it would change outcomes
            raise LookupError(f"the events up to tick {self._forgotten} have been forgotten")
        ticks = range(max(lo, self.floor) + 1, hi + 1)
        return Range(lo, hi, [event for tick in ticks for event in self._events.get(tick, ())])

    def offer(self, piece: Range) -> None:
        """Keep a range from the network, until `take_ready` can join it on."""
        lo, hi = piece.lo, piece.hi
        if not (0 < hi - lo <= MAX_RANGE and 0 <= piece.part < piece.parts):
            raise Malformed("a range has impossible bounds")
        if not all(lo < event.tick <= hi for event in piece.events):
            raise Malformed("an event lies outside its range")
        if hi > self.frontier:
            self._waiting.setdefault((lo, hi, piece.parts), {})[piece.part] = piece.events
            if len(self._waiting) > MAX_WAITING:
                del self._waiting[next(iter(self._waiting))]

    def take_ready(self) -> list[Event]:
        """Move the frontier as far as the offered ranges allow, and return the new events."""
        new: list[Event] = []
        for key in sorted(self._waiting):
            lo, hi, parts = key
            if lo > self.frontier:
                break
            if len(self._waiting[key]) == parts:
                events = [event for part in self._waiting.pop(key).values() for event in part]
                new += self.merge(Range(lo, hi, events))
            elif hi <= self.frontier:
                del self._waiting[key]
        return new

    def merge(self, whole: Range) -> list[Event]:
        """Join on the part of a range that is past the frontier, and return its events."""
        if whole.lo > self.frontier:
            raise Malformed("a range leaves a gap in its log")
        known = self.frontier
        _check_leap(known, whole.hi)
        new = [self._keep(event, known) for event in whole.events if event.tick > known]
        self.frontier = max(known, whole.hi)
        return new

    def overwrite(self, whole: Range) -> None:
        """Put another mirror's version of the log in place of this one, up to `whole.hi`."""
        _check_leap(whole.lo, self.frontier)
        later = self.between(whole.hi, self.frontier).events
        self._events, self._spans, self.floor, self._forgotten = {}, {}, whole.lo, whole.lo
        for event in whole.events:
            self._keep(event, whole.lo)
        for event in later:
            self._keep(event, whole.hi)

    def cut(self, at: int, survivors: list[Member]) -> None:
        """End a lost mirror's log at its frontier, for a view that begins at tick `at`."""
        self.merge(Range(self.frontier, at, [Halt(self.frontier + 1), Reseat(at, survivors)]))
        self.ends = at
        self._waiting.clear()

    def forget(self, tick: int) -> None:
        """Drop what lies at or before `tick`."""
        while self.floor < tick:
            self.floor = self._forgotten = self.floor + 1
            self._events.pop(self.floor, None)
            self._spans.pop(self.floor, None)

    def _keep(self, event: Event, known: int) -> Event:
        if isinstance(event, Move) and event.span:
            # The ticks up to `known` came in another version; part of a clear span is clear too.
            if event.tick - event.span <= known:
                event = replace(event, span=event.tick - known - 1)
            for tick in range(event.tick - event.span, event.tick):
                self._spans.setdefault(tick, []).append(event)
        self._events.setdefault(event.tick, []).append(event)
        return event
