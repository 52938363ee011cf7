"""Twisted's reactor, on a clock that never steps, and run for a while at a time if need be."""

import functools
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from twisted.internet.defer import Deferred

if sys.platform == "win32":
    from gameod.runtime import windows

UNPOLLED_SECONDS = 0.03
"""A program that has not polled for two frames may be held up by the drag of its window."""


@functools.cache
def steady_reactor() -> Any:
    """The global reactor, whose `seconds()` from now on goes forward at a steady rate.

    Twisted times everything by the wall clock, so a step back would stop not only our ticks but
    its own dialling and closing too. Timers that are already set keep their meaning.
    """
    from twisted.internet import reactor as installed

    reactor: Any = installed
    if sys.platform == "win32":
        windows.lift_socket_limit()
    # Before Python 3.13, time.monotonic moves in steps of 16 ms on Windows.
    offset = reactor.seconds() - time.perf_counter()
    reactor.seconds = lambda: time.perf_counter() + offset
    return reactor


@functools.cache
def _pausable_reactor() -> Any:
    reactor = steady_reactor()
    # The reactor is only ever paused, so nothing would end the threads that look up names.
    reactor.getThreadPool().threadFactory = functools.partial(threading.Thread, daemon=True)
    return reactor


def run_reactor(seconds: float) -> None:
    """`crash` is Twisted's word for leaving the loop with all connections and timers intact."""
    if steady_reactor().running:
        raise RuntimeError("the reactor is running, so nothing can be polled: use join or spectate")
    reactor = _pausable_reactor()
    pause = reactor.callLater(max(seconds, 0), reactor.crash)
    with signals_held(lambda: reactor.callFromThread(lambda: pause.active() and pause.reset(0))):
        reactor.run(installSignalHandlers=False)
    if sys.platform == "win32" and _on_main_thread() and reactor.getDelayedCalls():
        _drag_timer.set(UNPOLLED_SECONDS)


def _run_during_drag() -> None:
    if not steady_reactor().running:
        run_reactor(0)


if sys.platform == "win32":
    _drag_timer = windows.MessageTimer(_run_during_drag)


def cancel_drag_timer() -> None:
    """For a program that polls from another thread meanwhile. It holds until the next poll."""
    if sys.platform == "win32":
        _drag_timer.cancel()


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def run_until_fired(*deferreds: Deferred[None]) -> None:
    while not all(deferred.called for deferred in deferreds):
        run_reactor(0.002)


@contextmanager
def signals_held(hurry: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Put off the program's signal handlers, where what they raise would be swallowed or harm."""
    caught: list[int] = []

    def hold(number: int, _: object) -> None:
        caught.append(number)
        hurry()

    handlers = {}
    if _on_main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(signal.getsignal(number)):
                handlers[number] = signal.signal(number, hold)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for held in caught:
            signal.raise_signal(held)
