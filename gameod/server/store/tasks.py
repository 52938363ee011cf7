"""Work that waits for disks, written as generators and carried on by each tick."""

import math
from collections.abc import Generator
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from gameod.protocol.store import Failed

T = TypeVar("T")
Steps = Generator[float, None, T]
"""Yields the seconds that it would wait, or 0 while it awaits an answer."""

POLL_SECONDS = 0.005
"""A disk's thread cannot wake the logic, which looks for answers this often."""


class Unavailable(Exception):
    """Too few disks have answered. Trying again may help."""


class Contended(Exception):
    """Another has written the record, or has taken its lease, since it was read."""


class Unreadable(Exception):
    """A save is damaged, or is of a later version. The message names it, and it is left alone."""


class Task(Generic[T]):
    """One piece of such work, which ends with a `result` or an `error`."""

    def __init__(self, steps: Steps[T]) -> None:
        self._steps = steps
        self.due = -math.inf
        self.done = False
        self.result: T | None = None
        self.error: Exception | None = None

    def poll(self, now: float) -> None:
        if self.done or now < self.due:
            return
        try:
            self.due = now + next(self._steps)
        except StopIteration as stop:
            self.result, self.done = stop.value, True
        except Exception as error:  # the game's classes are at work in it too
            self.error, self.done = error, True

    def cancel(self) -> None:
        """Safe at any point, as a crash is."""
        self._steps.close()
        self.done = True


def answer_of(asked: Future[Any]) -> Steps[Any]:
    """Raises Unavailable."""
    while not asked.done():
        yield 0
    answer = asked.result()
    if isinstance(answer, Failed):
        raise Unavailable(answer.reason)
    return answer
