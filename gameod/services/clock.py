"""Twisted's reactor, on a clock that never steps."""

import functools
import time
from typing import Any


@functools.cache
def steady_reactor() -> Any:
    """The global reactor, whose `seconds()` from now on goes forward at a steady rate.

    Twisted times everything by the wall clock, so a step back would stop not only our ticks but
    its own dialling and closing too. Timers that are already set keep their meaning.
    """
    from twisted.internet import reactor as installed

    reactor: Any = installed
    # Before Python 3.13, time.monotonic moves in steps of 16 ms on Windows.
    offset = reactor.seconds() - time.perf_counter()
    reactor.seconds = lambda: time.perf_counter() + offset
    return reactor
