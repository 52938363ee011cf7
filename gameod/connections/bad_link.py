"""Stands between a client and its driver, and makes the link as bad as it is told to."""

import argparse
import heapq
import itertools
import math
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from attrs import field, frozen

from gameod.net.link.congestion_control import IP_HEADERS
from gameod.net.node import Action, Close, Datagram, Dial, Fanout, Node, Place, Security, Write
from gameod.runtime.arguments import number

QUEUE_SECONDS = 2.0
"""A datagram that would wait longer for the rate cap is dropped, as by a modem."""
MAX_HELD = 8 << 20
"""Bytes each way. Past it datagrams are dropped, and a stream that brings or takes more ends."""
_STREAM_HEADERS = 34
"""What TCP and a TLS record take, beyond what UDP does."""
_GRAIN = 0.004
_RANGES = {"latency_ms": 5000, "jitter_ms": 5000, "loss_percent": 100, "rate_kbit": 10**7}


def _in_range(_: object, attribute: Any, value: float) -> None:
    if not 0 <= value <= (most := _RANGES[attribute.name]):
        raise ValueError(f"{attribute.name} must be from 0 to {most}, not {value!r}")


@frozen(kw_only=True)
class BadLink:
    """What to add to the real link's faults."""

    latency_ms: float = field(default=0, validator=_in_range)
    """Added to the round trip, half each way."""
    jitter_ms: float = field(default=0, validator=_in_range)
    """Up to this much more for each round trip. It reorders datagrams."""
    loss_percent: float = field(default=0, validator=_in_range)
    """Of the datagrams, each way."""
    rate_kbit: float = field(default=0, validator=_in_range)
    """A second each way, with IP headers, for datagrams and streams together; 0 for no cap."""


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("to feel a bad link").add_argument
    for (option, metavar, about), most in zip(
        [
            ("--latency", "MS", "add this to the round trip"),
            ("--jitter", "MS", "and up to this much more, at random"),
            ("--loss", "PERCENT", "drop this share of the datagrams, each way"),
            ("--rate", "KBIT", "carry so many kilobits a second, each way"),
        ],
        _RANGES.values(),
        strict=True,
    ):
        add(option, type=number(0, most), default=0, metavar=metavar, help=about)


def from_options(args: argparse.Namespace) -> BadLink | None:
    link = BadLink(
        latency_ms=args.latency, jitter_ms=args.jitter, loss_percent=args.loss, rate_kbit=args.rate
    )
    return None if link == BadLink() else link


class _Lane:
    """One direction, modelled as `gameod.testing.Conditions` is: a queue, and then a delay."""

    def __init__(self, link: BadLink, random: Random) -> None:
        self.delay, self._jitter = link.latency_ms / 2000, link.jitter_ms / 2000
        self._loss, self._rate = link.loss_percent / 100, link.rate_kbit * 125 or math.inf
        self._random, self._order = random, itertools.count()
        self._held: list[tuple[float, int, int, Callable[[], object]]] = []
        self._busy_until = self._stream_due = -math.inf
        self._bytes = 0

    @property
    def due(self) -> float:
        return self._held[0][0] if self._held else math.inf

    @property
    def full(self) -> bool:
        return self._bytes > MAX_HELD

    def datagram(self, size: int, now: float, arrive: Callable[[], object]) -> None:
        if self._busy_until - now <= QUEUE_SECONDS and not self.full:
            due = self._transit(size, now)
            if self._random.random() >= self._loss:
                self._hold(due, size, arrive)

    def stream(self, size: int, now: float, arrive: Callable[[], object], wait: float = 0) -> None:
        """In order, and never lost."""
        self._stream_due = max(self._stream_due, self._transit(size + _STREAM_HEADERS, now) + wait)
        self._hold(self._stream_due, size, arrive)

    def release(self, now: float) -> None:
        while self._held and self._held[0][0] <= now:
            _, _, size, arrive = heapq.heappop(self._held)
            self._bytes -= size + IP_HEADERS
            arrive()

    def _transit(self, size: int, now: float) -> float:
        self._busy_until = max(self._busy_until, now) + (size + IP_HEADERS) / self._rate
        return self._busy_until + self.delay + self._jitter * self._random.random()

    def _hold(self, due: float, size: int, arrive: Callable[[], object]) -> None:
        self._bytes += size + IP_HEADERS
        heapq.heappush(self._held, (due, next(self._order), size, arrive))


class BadLinkNode:
    """A `Node` that is `node` behind `link`."""

    def __init__(self, node: Node, link: BadLink, random: Random, now: float) -> None:
        self._node, self._now = node, now
        self._in, self._out = _Lane(link, random), _Lane(link, random)
        # A driver asks when to tick only at a tick, so none may be further off than the delay.
        holds = link.latency_ms or link.jitter_ms or link.rate_kbit
        self._step = max(self._in.delay, _GRAIN) if holds else math.inf
        self._actions: list[Action] = []
        self._overrun: set[int] = set()

    def flush(self) -> None:
        """Let all that waits go at once, before the driver stops."""
        self._collect()
        self._out.release(math.inf)

    def accept(self, now: float, host: str = "") -> int:
        return self._node.accept(now, host)

    def secured(self, stream: int, security: Security, now: float) -> None:
        self._in.stream(0, now, lambda: self._node.secured(stream, security, self._now))
        self._pass(now)

    def received(self, stream: int, data: bytes, now: float) -> None:
        if stream in self._overrun:
            return
        if self._in.full:
            self._end_overrun(stream, now)
            return
        self._in.stream(len(data), now, lambda: self._node.received(stream, data, self._now))
        self._pass(now)

    def closed(self, stream: int, reason: str, now: float) -> None:
        self._in.stream(0, now, lambda: self._node.closed(stream, reason, self._now))
        self._pass(now)

    def backpressure(self, stream: int, full: bool, now: float) -> None:
        self._node.backpressure(stream, full, now)

    def datagram(self, data: bytes, source: Place, now: float) -> None:
        self._in.datagram(len(data), now, lambda: self._node.datagram(data, source, self._now))
        self._pass(now)

    def tick(self, now: float) -> float:
        self._pass(now)
        due = self._node.tick(now)
        self._collect()
        return min(due, self._in.due, self._out.due, now + self._step)

    def held_up(self, seconds: float, now: float) -> None:
        self._node.held_up(seconds, now)

    def actions(self) -> list[Action]:
        self._collect()
        actions, self._actions = self._actions, []
        return actions

    def _end_overrun(self, stream: int, now: float) -> None:
        self._overrun.add(stream)
        self._out.stream(0, now, partial(self._let_go, Close(stream)))
        self.closed(stream, "the link cannot keep up", now)

    def _pass(self, now: float) -> None:
        self._now = now
        self._in.release(now)

    def _collect(self) -> None:
        out, now = self._out, self._now
        for action in self._node.actions():
            go = partial(self._let_go, action)
            match action:
                case Datagram(data, _):
                    out.datagram(len(data), now, go)
                case Fanout(data, places):
                    for place in places:
                        one = partial(self._let_go, Datagram(data, place))
                        out.datagram(len(data), now, one)
                case Write(stream, _) if stream in self._overrun:
                    pass
                case Write(stream, _) if out.full:
                    self._end_overrun(stream, now)
                case Write(_, data):
                    out.stream(len(data), now, go)
                case Dial():  # the handshakes take two round trips; the lanes give the other
                    out.stream(0, now, go, wait=2 * out.delay)
                case Close():
                    out.stream(0, now, go)
                case _:
                    go()
        out.release(now)

    def _let_go(self, action: Action) -> None:
        self._actions.append(action)
