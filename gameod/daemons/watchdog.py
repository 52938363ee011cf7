"""Interrupts a game's method that does not return, so that only its room ends.

A timer samples the main thread's stack. Nothing is added to the calls that do return.
"""

import _thread
import atexit
import inspect
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from types import CodeType, FrameType
from typing import NamedTuple

from gameod.game import AnyGame, Step
from gameod.server.room_context import Stuck

SAMPLE_SECONDS = 0.1
STUCK_SECONDS = 1.4
"""With the sampling and the farewells, a stuck room has ended within two seconds."""
START_SECONDS = 10.0
"""For `Game.start`, which may build a large world."""
DRAW_SECONDS = 3.0
"""For a sketch or a painter, whose first frame may load fonts and pictures."""
SCENERY_SECONDS = 5.0
"""Of CPU time, for a `step` that keeps changing other items of scenery: enough for 64 MiB."""
MIN_SHARE = 0.1
"""Such a step is charged at least this share of a core, so that one which sleeps ends too."""

if sys.platform == "win32":
    _SIGNAL = signal.SIGABRT  # one of the few that Windows has, and nothing else here uses it
else:
    _SIGNAL = signal.SIGALRM


class _Watched(NamedTuple):
    name: str
    """As the error tells of it."""
    seconds: float


def _methods(kind: type, owner: str, seconds: float) -> dict[CodeType, _Watched]:
    return {
        function.__code__: _Watched(
            f"the {owner}'s {name}()", START_SECONDS if name in ("start", "__init__") else seconds
        )
        for name, function in inspect.getmembers(kind, inspect.isfunction)
    }


def _scenery_progress(call: FrameType) -> tuple[int, int] | None:
    """For a call of `step`, a value that changes as it puts or removes further items."""
    for value in call.f_locals.values():
        if isinstance(value, Step):
            return len(value.scenery), len(value.scenery._changed)
    return None


class Watchdog:
    """Start and stop it in the main thread, which is the only one that Python can interrupt."""

    def __init__(self, game: AnyGame) -> None:
        self._methods = _methods(type(game), "game", STUCK_SECONDS)
        self._stopped = threading.Event()
        self._call: FrameType | None = None
        self._seconds = self._scenery_seconds = self._cpu = 0.0
        self._progress: tuple[int, int] | None = None
        self._line: tuple[CodeType, int] | None = None

    def watch_drawing(self, kind: type, owner: str) -> None:
        """Watch the methods of a sketch's or a painter's class too."""
        self._methods |= _methods(kind, owner, DRAW_SECONDS)

    def watch_loading(self, functions: Iterable[Callable[..., object]]) -> None:
        """Watch these too, which import the game's files."""
        for function in functions:
            self._methods[function.__code__] = _Watched("loading the game", START_SECONDS)

    def start(self) -> None:
        signal.signal(_SIGNAL, self._sample)
        atexit.register(self.stop)  # Python drops its handlers as it exits, and the signal kills
        if sys.platform == "win32":
            threading.Thread(target=self._keep_time, daemon=True).start()
        else:
            signal.setitimer(signal.ITIMER_REAL, SAMPLE_SECONDS, SAMPLE_SECONDS)

    def stop(self) -> None:
        self._stopped.set()
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _keep_time(self) -> None:
        while not self._stopped.wait(SAMPLE_SECONDS):
            _thread.interrupt_main(_SIGNAL)

    def _sample(self, _: int, frame: FrameType | None) -> None:
        stack = []
        while frame:
            stack.append(frame)
            frame = frame.f_back
        call = next((each for each in reversed(stack) if each.f_code in self._methods), None)
        cpu = time.thread_time()
        line = (stack[0].f_code, stack[0].f_lineno) if stack else None
        progress = _scenery_progress(call) if call else None
        if call is not self._call:
            self._seconds = self._scenery_seconds = 0
        elif progress != self._progress and self._scenery_seconds < SCENERY_SECONDS:
            self._scenery_seconds += max(cpu - self._cpu, MIN_SHARE * SAMPLE_SECONDS)
        else:
            # A call that moves on is charged its CPU time, since a starved process is not stuck.
            self._seconds += SAMPLE_SECONDS if line == self._line else cpu - self._cpu
        self._call, self._cpu, self._line, self._progress = call, cpu, line, progress
        if call:
            name, limit = self._methods[call.f_code]
            if self._seconds >= limit:
                raise Stuck(f"{name} has not returned in {limit:g} s")
