"""The car-racing paper's figure: the scene update rate (SUR), with pruning and without."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from attrs import frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import Interval, mean
from gameod.experiments.harness.options import (
    number,
    one_of,
    option,
    policy_name,
    several,
    whole_number,
)
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column, where
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads.capped_race import Capped, record, replay
from gameod.experiments.workloads.races import WORKLOADS, Entrants

PLAYABLE = 8
"""The paper's floor."""
TARGET_CAPS = {"held-key": 85, "bots": 75}
BANDWIDTH_GAIN, SUR_GAIN = 1.4, 2


@frozen
class Parameters:
    mirrors: tuple[int, ...] = option(
        (4,),
        several(whole_number(2, 26)),
        "the paper has 4,5,6,7; all but the first run only at a workload's target cap",
    )
    caps: tuple[int, ...] = option(
        (150, 120, 55, 40),
        several(whole_number(10, 10_000)),
        "% of what an unpruned sender needs, beside each workload's target cap",
    )
    workloads: tuple[str, ...] = option(
        tuple(WORKLOADS), several(one_of(WORKLOADS)), "how the cars are driven"
    )
    prune_policy: str = option("envelope", policy_name, "a name, or module:attribute")
    bots: int = option(16, whole_number(1, 64), "on each mirror")
    loss: float = option(2.0, number(0, 50), "% of datagrams")
    seconds: float = option(5.0, number(0.5, 80), "measured in each trial")
    seeds: int = option(3, whole_number(1, 1000), "races for each point")


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    p = parameters
    races = [
        Entrants(workload, mirrors, p.bots, seed)
        for mirrors in sorted(p.mirrors, reverse=True)  # the slowest first, to keep workers busy
        for workload, seed in itertools.product(p.workloads, range(p.seeds))
    ]
    cases = [
        Capped(reference, policy, cap, p.loss / 100)
        for reference in workers.map(partial(record, seconds=p.seconds), races, "Recording")
        for cap in _caps(p, reference.entrants)
        for policy in dict.fromkeys((p.prune_policy, "none"))
    ]
    return summary(p, workers.map(replay, cases, "Racing"))


def _caps(parameters: Parameters, entrants: Entrants) -> list[int]:
    swept = parameters.caps if entrants.mirrors == parameters.mirrors[0] else ()
    return sorted({*swept, TARGET_CAPS[entrants.workload]})


def summary(parameters: Parameters, rows: Sequence[Row]) -> ExperimentResult:
    findings: list[Finding] = []
    for workload in parameters.workloads:
        findings += _findings(parameters, workload, where(rows, workload=workload))
    troubles = [
        f"{r['workload']}, {r['mirrors']} mirrors, {r['policy']} at {r['cap_percent']} %, "
        f"seed {r['seed']}: {r['trouble']}"
        for r in rows
        if r["trouble"]
    ]
    same = f"{len(rows) - len(troubles)} of {len(rows)}, {sum(column(rows, 'outcomes')):,} outcomes"
    findings.append(Finding("Trials that equal the unpruned replay", same, "all", not troubles))
    return ExperimentResult(rows, findings, partial(_plot, parameters, rows), troubles[:3])


def _findings(parameters: Parameters, workload: str, rows: Sequence[Row]) -> Iterator[Finding]:
    policy, cap = parameters.prune_policy, TARGET_CAPS[workload]
    for mirrors in parameters.mirrors:
        at_cap = where(rows, mirrors=mirrors, cap_percent=cap)
        on, off = (_sur(at_cap, "mirrors", policy=name) for name in (policy, "none"))
        what, measured = f"{workload}, {mirrors} mirrors, {cap} % cap: SUR", f"{on:.1f}"
        if workload == "held-key":
            yield Finding(what, measured, f"{PLAYABLE}", on.value >= PLAYABLE)
        else:
            least = SUR_GAIN * off.value
            yield Finding(what, measured, f"{SUR_GAIN} x unpruned", on.value >= least)
        yield Finding("  unpruned", f"{off:.1f}")
        on, off = (_sur(at_cap, "players", policy=name) for name in (policy, "none"))
        yield Finding("  at players; unpruned", f"{on:.1f}; {off:.1f}")
    swept = where(rows, mirrors=parameters.mirrors[0])
    yield _bandwidth(workload, where(swept, policy=policy), where(swept, policy="none"))
    pruned = where(rows, policy=policy, cap_percent=cap)
    rate, turns = (fmean(column(pruned, n)) for n in ("events_per_car_second", "turn_share"))
    driving = fmean(row["cars_driving"] / row["mirrors"] / row["bots"] for row in pruned)
    yield Finding("  events a second from a car", f"{rate:.1f}, of which {turns:.1%} are turns")
    yield Finding(f"  dropped at the {cap} % cap", f"{mean(column(pruned, 'dropped_share')):.0%}")
    yield Finding("  cars driving", f"{driving:.0%}")
    yield Finding("  a link's need", f"{fmean(column(pruned, 'need_bytes_per_second')):,.0f} B/s")


def _sur(rows: Sequence[Row], place: str, **values: object) -> Interval:
    return mean(column(rows, f"sur_{place}", **values))


def playable_caps(rows: Sequence[Row]) -> tuple[float, float]:
    """Bounds on the cap from which SUR stays playable: equal if two measured caps enclose it."""
    caps = sorted(set(column(rows, "cap_percent")), reverse=True)
    points = [(cap, _sur(rows, "mirrors", cap_percent=cap).value) for cap in caps]
    if points[0][1] < PLAYABLE:
        return caps[0], float("inf")
    for (wide, good), (narrow, bad) in itertools.pairwise(points):
        if bad < PLAYABLE:
            cap = narrow + (wide - narrow) * (PLAYABLE - bad) / (good - bad)
            return cap, cap
    return 0, caps[-1]


def _bandwidth(workload: str, pruned: Sequence[Row], unpruned: Sequence[Row]) -> Finding:
    def text(low: float, high: float) -> str:
        return f"{low:.0f} %" if low == high else f"over {low} %" if low else f"under {high} %"

    on, off = playable_caps(pruned), playable_caps(unpruned)
    what = f"{workload}: cap for SUR {PLAYABLE}; unpruned"
    measured, gain = f"{text(*on)}; {text(*off)}", off[0] / on[1]
    if gain:
        measured += f": {'' if on[0] == on[1] and off[0] == off[1] else 'over '}{gain:.1f} x"
    if workload != "held-key":
        return Finding(what, measured)
    undecided = gain < BANDWIDTH_GAIN and off[1] >= BANDWIDTH_GAIN * on[0]  # by these caps
    met = None if undecided else gain >= BANDWIDTH_GAIN
    return Finding(what, measured, f"{BANDWIDTH_GAIN} x", met)


def _plot(parameters: Parameters, rows: Sequence[Row]) -> Figure:
    p, by_mirrors = parameters, len(parameters.mirrors) > 1
    title = f"Scene update rate with {p.bots} bots on each mirror, at {p.loss:g} % loss"
    figure, grid = plots.panels(title, len(p.workloads), 2 + by_mirrors, sharey=True)
    for workload, line in zip(p.workloads, grid, strict=True):
        own, cap = where(rows, workload=workload), TARGET_CAPS[workload]
        for axes, place in zip(line, ("mirrors", "players"), strict=False):
            _arms(axes, p.prune_policy, where(own, mirrors=p.mirrors[0]), "cap_percent", place)
            axes.set_title(f"{workload}, {p.mirrors[0]} mirrors: at {place}")
            axes.set_xlabel("cap (% of an unpruned sender's need)")
        if by_mirrors:
            for place in ("mirrors", "players"):
                _arms(line[2], p.prune_policy, where(own, cap_percent=cap), "mirrors", place)
            line[2].set(title=f"{workload}, {cap} % cap", xlabel="mirrors", xticks=p.mirrors)
        for axes in line:
            plots.threshold(axes, PLAYABLE, f"playable ({PLAYABLE})")
        line[0].set_ylabel("updates a second")
    top = max(*column(rows, "sur_mirrors"), *column(rows, "sur_players"), PLAYABLE)
    grid[0][0].set_ylim(0, 1.15 * top)
    plots.legend(figure)
    return figure


def _arms(axes: Axes, policy: str, rows: Sequence[Row], x: str, place: str) -> None:
    xs = sorted(set(column(rows, x)))
    for name, colour in zip(dict.fromkeys((policy, "none")), plots.COLOURS, strict=False):
        rates = [_sur(rows, place, policy=name, **{x: value}) for value in xs]
        label = f"{'unpruned' if name == 'none' else name}, at {place}"
        plots.curve(axes, xs, rates, colour, label, linestyle="--" if place == "players" else "-")
