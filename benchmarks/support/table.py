"""What the speed benchmarks share: the rows of their table, and the way they are compared."""

import statistics
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None
    """None for a figure that has no target."""


def interleaved(rounds: int, *trials: Callable[[], float]) -> list[float]:
    """Each trial's median over rounds in which all take a turn, so that drift falls on each."""
    results = [[trial() for trial in trials] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]
