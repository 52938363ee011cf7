"""Measures how long a driver works, which is a server's load."""

from collections.abc import Callable


class WorkTimer:
    """Runs within `with`, which may nest. Waiting for a core counts, since it delays as much."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._depth = 0
        self._began = self._total = 0.0

    def __enter__(self) -> None:
        if not self._depth:
            self._began = self._now()
        self._depth += 1

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._total += self._now() - self._began

    def seconds(self) -> float:
        return self._total + self._now() - self._began if self._depth else self._total
