"""How much later play's datagrams arrive while content fills the player's link."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np
from attrs import frozen
from matplotlib.figure import Figure

from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import Interval, mean
from gameod.experiments.harness.options import number, option, several, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads.gallery import Gallery, walk
from gameod.experiments.workloads.late_join import BROADBAND, FRAME, AccessLink, LateJoin
from gameod.net.node import Place
from gameod.testing import Violation

PERCENTILES = 10, 25, 50, 75, 90, 95, 99
MEASURES = {
    "mean": "mean delay",
    "p99": "99th percentile",
    "later": "mean once the first view has come",
    "age": "age",
}
MOST_RISE = 20
"""Milliseconds, at 1.5 Mbit/s."""
FULL = 90
"""Per cent of the link that must be in use for a small rise to count."""


@frozen
class Parameters:
    speeds: tuple[float, ...] = option((1500.0, 56.0), several(number(28, 100_000)), "kbit/s")
    busy: tuple[float, ...] = option((0.0, 12.0), several(number(0, 16)), "ms of each frame")
    objects: int = option(150, whole_number(1, 1500), "in the scene")
    kilobytes: float = option(124.0, number(2, 1000), "of the mean object")
    seconds: float = option(30.0, number(1, 600), "from when the player is seated")
    seeds: int = option(3, whole_number(1, 1000), "races")


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    p = parameters
    Gallery(p.objects, p.kilobytes).pack(0)  # encoded once, for workers that are forked
    cases = list(itertools.product(p.speeds, p.busy, (False, True), range(p.seeds)))
    rows = workers.map(partial(trial, p), cases, "Racing")
    findings = []
    for speed, busy in itertools.product(p.speeds, p.busy):
        values = partial(column, rows, kilobits=speed, busy_ms=busy)
        judged, used = AccessLink(speed) == BROADBAND, mean(values("used_percent", content=True))
        verdict = (f"over {FULL} %", used.value > FULL) if judged else ()
        findings.append(Finding(f"{_case(speed, busy)}: link in use", f"{used:.0f} %", *verdict))
        for key, label in MEASURES.items():
            quiet, loaded = (values(f"{key}_ms", content=content) for content in (False, True))
            rise = mean([after - before for before, after in zip(quiet, loaded, strict=True)])
            what = f"  Rise in {label}, from {fmean(quiet):.1f} ms"
            verdict = (f"under {MOST_RISE} ms", rise.value < MOST_RISE) if judged else ()
            findings.append(Finding(what, f"{rise:.1f} ms", *verdict))
    note = "Age is that of the newest update at each frame, so it counts waits in the server too."
    return ExperimentResult(rows, findings, partial(_plot, p, rows), [note])


def trial(parameters: Parameters, case: tuple[float, float, bool, int]) -> Row:
    """A delay runs from the server's sending a datagram to the client's reading it."""
    p, (speed, busy, content, seed) = parameters, case
    pack = Gallery(p.objects, p.kilobytes).pack(seed) if content else None
    late_join = LateJoin(pack, AccessLink(speed), seed)
    network, client = late_join.network, late_join.player.node
    if not network.run_until(lambda: late_join.playing, 30, FRAME):
        raise Violation(f"play did not start at {AccessLink(speed)}")
    departures: dict[bytes, float] = {}
    delays, later, ages, read = [], [], [], client.datagram

    def leaves(data: bytes, source: Place, target: Place) -> bytes:
        departures[data] = network.now
        return data

    def arrives(data: bytes, source: Place, now: float) -> None:
        if data in departures:
            delays.append(1000 * (network.now - departures[data]))
            if late_join.library.covered:
                later.append(delays[-1])
        read(data, source, now)

    network.tamper, before = leaves, late_join.received
    client.datagram = arrives
    # A display is not in step with the server, so the frames drift against its ticks.
    for _ in late_join.steps(p.seconds, 1.01 * FRAME):
        late_join.look(walk(seed, late_join.seconds), busy=busy / 1000)
        network.poll(late_join.player)
        ages.append(client.figures.age_ms)
        network.pause(late_join.player, busy / 1000)
    return {
        "kilobits": speed,
        "busy_ms": busy,
        "content": content,
        "seed": seed,
        "used_percent": 100 * (late_join.received - before) / p.seconds / AccessLink(speed).rate,
        "mean_ms": fmean(delays),
        **{f"p{share}_ms": float(np.percentile(delays, share)) for share in PERCENTILES},
        "later_ms": fmean(later) if later else math.nan,
        "age_ms": fmean(ages),
        "datagrams": len(delays),
    }


def _case(speed: float, busy: float) -> str:
    return f"{AccessLink(speed)}, client " + (f"busy {busy:g} ms a frame" if busy else "idle")


def _plot(parameters: Parameters, rows: Sequence[Row]) -> Figure:
    p, title = parameters, "One-way delay of play, with and without content"
    figure, grid = plots.panels(title, len(p.speeds), len(p.busy), sharex=True, sharey="row")
    places = [float(-np.log(100 - share)) for share in PERCENTILES]
    for speed, row in zip(p.speeds, grid, strict=True):
        for busy, axes in zip(p.busy, row, strict=True):
            for content, colour in zip((True, False), plots.COLOURS, strict=False):
                values = partial(column, rows, kilobits=speed, busy_ms=busy, content=content)
                delays: list[Interval] = [mean(values(f"p{share}_ms")) for share in PERCENTILES]
                label = "content fills the link" if content else "no content"
                plots.curve(axes, places, delays, colour, label)
            axes.set_title(_case(speed, busy))
            axes.set_xticks(places[2:], map(str, PERCENTILES[2:]))
        row[0].set(ylabel="delay (ms)", ylim=(0, None))
    for axes in grid[-1]:
        axes.set_xlabel("percentile")
    plots.legend(figure)
    return figure
