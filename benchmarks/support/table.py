"""What the speed benchmarks share: their options, the rows of their table, and how they compare."""

import argparse
import statistics
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None
    """None for a figure that has no target."""


def parser_for(doc: str) -> argparse.ArgumentParser:
    """With `--quick`. `doc` is the benchmark's docstring."""
    parser = argparse.ArgumentParser(
        description=doc, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="fewer and shorter rounds")
    return parser


def print_rows(rows: Iterable[Row]) -> None:
    for row in rows:
        verdict = {True: "met", False: "MISSED", None: ""}[row.met]
        target = f" (target {row.target}: {verdict})" if verdict else ""
        print(f"{row.what}: {row.measured}{target}", flush=True)


def interleaved(rounds: int, *trials: Callable[[], float]) -> list[float]:
    """Each trial's median over rounds in which all take a turn, so that drift falls on each."""
    results = [[trial() for trial in trials] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]
