"""The look that the plots share. Nothing here opens a window."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gameod.experiments.harness.intervals import Interval
from gameod.experiments.harness.results import ExperimentResult

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
GREY = "#666666"

_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "font.size": 9,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "text.parse_math": False,
}


def save_plot(result: ExperimentResult, path: Path) -> None:
    with rc_context(_STYLE):
        result.plot().savefig(path, dpi=110)


def panels(title: str, rows: int, columns: int, **sharing: Any) -> tuple[Figure, list[list[Axes]]]:
    """A figure and its axes, row by row. `sharing` is matplotlib's `sharex` and `sharey`."""
    size = max(7, min(3.4 * columns, 11)), 1.2 + 2.3 * rows
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title)
    return figure, [list(row) for row in figure.subplots(rows, columns, squeeze=False, **sharing)]


def curve(
    axes: Axes, xs: Sequence[float], ys: Sequence[Interval], colour: str, label: str, **line: Any
) -> None:
    """A line in the band of its confidence interval."""
    values, lows, highs = zip(*ys, strict=True)
    axes.plot(xs, values, color=colour, label=label, **{"marker": "o", **line})
    axes.fill_between(xs, lows, highs, color=colour, alpha=0.18, linewidth=0)


def bars(axes: Axes, labels: Sequence[str], lengths: Sequence[Interval], spec: str) -> None:
    """Horizontal bars from the top down, with whiskers, and values in the format `spec`."""
    places = range(0, -len(labels), -1)
    values, lows, highs = np.array(lengths).T
    whiskers = np.nan_to_num([values - lows, highs - values]).clip(0)
    drawn = axes.barh(places, values, 0.6, xerr=whiskers, color=COLOURS, ecolor=GREY, capsize=3)
    axes.bar_label(drawn, [format(value, spec) for value in values], padding=4)
    axes.set_yticks(places, labels)
    axes.grid(axis="y", visible=False)
    axes.margins(x=0.2)
    axes.set_xlim(left=0)


def threshold(axes: Axes, y: float, label: str) -> None:
    axes.axhline(y, color=GREY, linestyle=":", linewidth=1.2, label=label)


def legend(figure: Figure) -> None:
    """One legend below all the panels, with each label once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 5))
