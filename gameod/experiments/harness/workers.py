"""Runs an experiment's trials on several cores, behind a progress bar."""

import functools
import gc
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from attrs import frozen
from rich.console import Console
from rich.progress import track

Case = TypeVar("Case")
T = TypeVar("T")


def _uncollected(trial: Callable[[Case], T], case: Case) -> T:
    """A trial keeps every event to its end, so looking for garbage sooner wastes a third of it."""
    gc.disable()
    try:
        return trial(case)
    finally:
        gc.enable()


@frozen
class Workers:
    """Maps a trial over cases in up to `jobs` processes."""

    jobs: int = 1

    def map(self, trial: Callable[[Case], T], cases: Sequence[Case], label: str) -> list[T]:
        """The result of each case, in order. Trials, cases and results must pickle."""
        console, quiet = Console(stderr=True), not sys.stderr.isatty()
        results = self._results(functools.partial(_uncollected, trial), cases)
        return list(track(results, label, len(cases), console=console, disable=quiet))

    def _results(self, trial: Callable[[Case], T], cases: Sequence[Case]) -> Iterator[T]:
        jobs = min(self.jobs, len(cases))
        if jobs <= 1:
            return map(trial, cases)
        # On Ctrl-C the workers end at once and say nothing. They start here, before the bar's
        # thread, since a process with threads cannot safely fork.
        pool = ProcessPoolExecutor(
            jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL)
        )
        results = pool.map(trial, cases)

        def gather() -> Iterator[T]:
            try:
                yield from results
            finally:
                pool.shutdown(cancel_futures=True)

        return gather()
