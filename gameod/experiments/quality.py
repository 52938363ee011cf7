"""Perceived quality along a circular walk, for each way of sending: the GameOD paper's figure 7.

Quality is the share of the required bytes that the player can draw. For every method alike, what
is required is each object in view up to P_opti, at the link's true bandwidth.
"""

import itertools
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from attrs import frozen
from matplotlib.figure import Figure

from gameod.content.delivery.pack_server import PackServer
from gameod.content.delivery.schedule import Method
from gameod.content.delivery.viewer_scope import optimal
from gameod.content.pack.file import Pack
from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import mean
from gameod.experiments.harness.options import number, option, several, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column, where
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads.gallery import LAP_SECONDS, Gallery, WalkerPose, size, walk
from gameod.experiments.workloads.late_join import AccessLink, LateJoin

METHODS = {
    Method.PRIORITISED: "gameod",
    Method.WHOLE_OBJECTS: "whole objects",
    Method.UNORDERED: "no priorities",
    Method.UNORDERED_IN_VIEW: "no priorities, only in view",
    Method.BASES_ONLY: "bases only",
}
AIM = 20
"""Points of lead over B and C."""
SMOOTHING = 5
"""Seconds that make one point of the plot."""


@frozen
class Parameters:
    speeds: tuple[float, ...] = option((56.0, 1500.0), several(number(28, 100_000)), "kbit/s")
    objects: int = option(150, whole_number(1, 1500), "in the scene")
    kilobytes: float = option(124.0, number(2, 1000), "of the mean object")
    seconds: int = option(LAP_SECONDS, whole_number(1, 3600), f"a lap takes {LAP_SECONDS}")
    seeds: int = option(3, whole_number(1, 1000), "scenes and walks")

    @property
    def gallery(self) -> Gallery:
        return Gallery(self.objects, self.kilobytes)


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    p = parameters
    weight = sum(map(size, p.gallery.pack(0).units.values())) / p.objects / 1000
    cases = list(itertools.product(p.speeds, METHODS, range(p.seeds)))
    rows = list(itertools.chain(*workers.map(partial(trial, p), cases, "Walking")))
    findings = []
    for speed in p.speeds:
        scores = {m: _by_seed(where(rows, kilobits=speed, method=m.value)) for m in METHODS}
        for method, label in METHODS.items():
            what = f"{AccessLink(speed)}: quality of {method.value}, {label}"
            findings.append(Finding(what, f"{mean(scores[method]):.2f} %"))
        ours = scores.pop(Method.PRIORITISED)
        leads = fmean(ours) > max(map(fmean, scores.values()))
        findings.append(Finding("  A leads all", "yes" if leads else "no", "yes", leads))
        for method, theirs in scores.items():
            lead = mean([a - b for a, b in zip(ours, theirs, strict=True)])
            aim = AIM if method in (Method.WHOLE_OBJECTS, Method.UNORDERED) else 0
            what = f"  A's lead over {method.value}"
            verdict = (f"{aim} points", lead.value >= aim) if aim else ()
            findings.append(Finding(what, f"{lead:.2f} points", *verdict))
        best = mean(_by_seed(where(rows, kilobits=speed, method="A"), "ceiling"))
        findings.append(Finding("  Were every byte that A received in view", f"{best:.1f} %"))
    seen = column(rows, "in_view")
    note = (
        f"{p.objects} objects of {weight:.1f} KB on average; "
        f"{fmean(seen):.0f} in view on average, from {min(seen)} to {max(seen)}."
    )
    return ExperimentResult(rows, findings, partial(_plot, p, rows), [note])


def trial(parameters: Parameters, case: tuple[float, Method, int]) -> list[Row]:
    """A row for each second since the player began to connect."""
    speed, method, seed = case
    pack, link = parameters.gallery.pack(seed), AccessLink(speed)
    late_join = LateJoin(pack, link, seed, make_pack_server=partial(PackServer, method=method))
    rows: list[Row] = []
    for second in range(1, parameters.seconds + 1):
        for _ in late_join.steps(1, 0.1):
            late_join.look(walk(seed, late_join.seconds))
        scores = _score(late_join, pack, link, method, walk(seed, second))
        rows.append(
            {"kilobits": speed, "method": method.value, "seed": seed, "second": second, **scores}
        )
    return rows


def _score(
    late_join: LateJoin, pack: Pack, link: AccessLink, method: Method, pose: WalkerPose
) -> Row:
    things, required, drawn = late_join.in_view(pose), 0, 0
    for sight, names in things:
        units = [pack.units[name] for name in names]
        whole = all(late_join.held(unit.name) == len(unit.records) for unit in units)
        for unit in units:
            records = optimal(len(unit.records), sight, link.rate, capacity=1)
            required += size(unit, records)
            if whole or method is not Method.WHOLE_OBJECTS:
                drawn += size(unit, min(records, late_join.held(unit.name)))
    received = late_join.library.bytes_received
    return {
        "quality": 100 * drawn / required if required else 100.0,
        "ceiling": min(100 * received / required, 100.0) if required else 100.0,
        "in_view": len(things),
        "required_bytes": required,
        "content_bytes": received,
    }


def _by_seed(rows: Sequence[Row], name: str = "quality") -> list[float]:
    return [fmean(column(rows, name, seed=seed)) for seed in sorted(set(column(rows, "seed")))]


def _plot(parameters: Parameters, rows: Sequence[Row]) -> Figure:
    """Walks look different ways at one moment, so only their means are given intervals."""
    title = "Perceived quality along a circular walk, from an empty cache"
    figure, grid = plots.panels(title, 2, len(parameters.speeds), height_ratios=(2, 1))
    figure.set_size_inches(10, 6)
    for above, below, speed in zip(*grid, parameters.speeds, strict=True):
        means = []
        for (method, label), colour in zip(METHODS.items(), plots.COLOURS, strict=False):
            own = where(rows, kilobits=speed, method=method.value)
            spans = [
                [row for row in own if 0 < row["second"] - start <= SMOOTHING]
                for start in range(0, parameters.seconds, SMOOTHING)
            ]
            xs, ys = ([fmean(column(s, name)) for s in spans] for name in ("second", "quality"))
            width = 2.6 if method is Method.PRIORITISED else 1.2
            above.plot(xs, ys, color=colour, linewidth=width, label=f"{method.value}: {label}")
            means.append(mean(_by_seed(own)))
        above.set(
            title=str(AccessLink(speed)), xlabel="seconds", ylabel="quality (%)", ylim=(0, None)
        )
        plots.bars(below, [method.value for method in METHODS], means, ".1f")
        below.set_xlabel("mean quality (%), with its 95 % interval")
    plots.legend(figure)
    return figure
