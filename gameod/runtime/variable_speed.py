"""An event loop whose time can stand still or run fast, for a game that is played alone."""

import time
from collections.abc import Callable
from typing import Any

from gameod.runtime.loops import Timer, TwistedLoop


class _Timer:
    def __init__(self, due: float, call: Callable[[], object], timers: "set[_Timer]") -> None:
        self.due = due
        self._call = call
        self._timers = timers
        self._delayed: Any = None
        timers.add(self)

    def schedule(self, reactor: Any, now: float, speed: float) -> None:
        self._unschedule()
        if speed:
            self._delayed = reactor.callLater(max(self.due - now, 0) / speed, self._fire)

    def active(self) -> bool:
        return self in self._timers

    def cancel(self) -> None:
        self._timers.discard(self)
        self._unschedule()

    def _unschedule(self) -> None:
        if self._delayed and self._delayed.active():
            self._delayed.cancel()

    def _fire(self) -> None:
        self._timers.discard(self)
        self._call()


class VariableSpeedLoop(TwistedLoop):
    """While both ends of a link change speed together, neither sees anything but time passing."""

    def __init__(self) -> None:
        super().__init__()
        self.speed = 1.0
        self._since = time.perf_counter()
        self._time_then = self._latest = self.now()
        self._timers: set[_Timer] = set()
        self.now = self._now

    def set_speed(self, speed: float, since: float) -> None:
        """`since` is of `time.perf_counter`, which all processes of a machine share.

        A process that hears late of a change thus still comes to the same time as the others.
        """
        self._time_then = self._time_at(since)
        self._since = since
        self.speed = speed
        for timer in self._timers:
            timer.schedule(self._reactor, self.now(), speed)

    def call_later(self, seconds: float, call: Callable[[], object]) -> Timer:
        now = self.now()
        timer = _Timer(now + seconds, call, self._timers)
        timer.schedule(self._reactor, now, self.speed)
        return timer

    def _time_at(self, moment: float) -> float:
        return self._time_then + (moment - self._since) * self.speed

    def _now(self) -> float:
        """One that has run past a change waits for the others, and never steps back."""
        self._latest = max(self._latest, self._time_at(time.perf_counter()))
        return self._latest
