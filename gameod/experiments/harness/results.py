"""What an experiment hands back: rows for the CSV, findings for the table, and its plot."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen
from matplotlib.figure import Figure

Row = Mapping[str, Any]
"""One line of the CSV, usually one trial: its case, its seed and what was measured."""


@frozen
class Finding:
    """A measured value, beside its target if it has one."""

    what: str
    measured: str
    target: str = ""
    met: bool | None = None


@frozen
class ExperimentResult:
    """All that one run of an experiment found."""

    rows: Sequence[Row]
    findings: Sequence[Finding]
    plot: Callable[[], Figure]
    """Begins with `plots.panels`."""
    notes: Sequence[str] = ()
    """Lines to print below the table."""

    def write_csv(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(k for row in self.rows for k in row)))
            writer.writeheader()
            for row in self.rows:
                writer.writerow(
                    {k: f"{v:.6g}" if isinstance(v, float) else v for k, v in row.items()}
                )


def where(rows: Iterable[Row], **values: object) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in values.items())]


def column(rows: Iterable[Row], name: str, **values: object) -> list[Any]:
    """One column of the rows that have these values."""
    return [row[name] for row in where(rows, **values)]
