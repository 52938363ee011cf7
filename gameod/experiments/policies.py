"""Pruning policies: what each drops from a backlog, and which outcomes it changes."""

from collections.abc import Sequence
from functools import partial
from random import Random

from attrs import frozen
from matplotlib.figure import Figure

from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import Interval, mean, share
from gameod.experiments.harness.options import option, policy_name, several, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column
from gameod.experiments.harness.workers import Workers
from gameod.game import TICK_RATE
from gameod.games.racing import Racing
from gameod.games.racing.crossings import STAGED_RULES, Staged, close_crossing
from gameod.games.racing.state import Rules
from gameod.server.events.pruning import UNSAFE_POLICIES, find_policy
from gameod.testing.backlog import Backlog

CARS = 8


@frozen
class Parameters:
    prune_policy: tuple[str, ...] = option(
        (*UNSAFE_POLICIES, "envelope"), several(policy_name), "names, or module:attribute"
    )
    races: int = option(44, whole_number(1, 100_000), f"rounds of {CARS} bots on two mirrors")
    seconds: int = option(15, whole_number(2, 600), "the longest that a round may last")
    crossings: int = option(1500, whole_number(1, 1_000_000), "close crossings of 2 or 3 cars")
    backlog: int = option(250, whole_number(17, 2000), "ms of events that are pruned at once")
    lag: int = option(100, whole_number(0, 2000), "ms by which news of other mirrors is late")


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    trials = workers.map(partial(race, parameters), range(parameters.races), "Races")
    trials += workers.map(partial(crossing, parameters), range(parameters.crossings), "Crossings")
    rows = [row for trial in trials for row in trial]
    findings = []
    for policy in parameters.prune_policy:
        for kind in ("race", "crossing"):
            changed = column(rows, "changed", policy=policy, kind=kind)
            text = f"{sum(changed)} of {len(changed)}: {_changed(rows, policy, kind):.1%}"
            target = ("", None) if policy in UNSAFE_POLICIES else ("0", not any(changed))
            findings.append(Finding(f"{policy}: {kind}s changed", text, *target))
        findings.append(Finding("  events dropped in races", f"{_dropped(rows, policy):.0%}"))
    return ExperimentResult(rows, findings, partial(_plot, parameters, rows))


def race(parameters: Parameters, seed: int) -> list[Row]:
    rules = Rules(round_seconds=parameters.seconds, countdown_seconds=0, pause_seconds=600)
    backlog = Backlog(Racing(), rules, [car % 2 for car in range(CARS)], seed)
    while not any(outcome.type == "round_end" for outcome in backlog.single_server):
        backlog.play(TICK_RATE)
    return _judge(parameters, backlog, "race", seed)


def crossing(parameters: Parameters, seed: int) -> list[Row]:
    close = close_crossing(Random(seed))
    backlog = Backlog(Staged(close.cars), STAGED_RULES, range(len(close.cars)))
    backlog.play(close.ticks, close.command)
    return _judge(parameters, backlog, "crossing", seed)


def _judge(parameters: Parameters, backlog: Backlog, kind: str, seed: int) -> list[Row]:
    """Any difference in an outcome counts, be it only a crash's tick or place."""
    ticks, lag = (round(ms * TICK_RATE / 1000) for ms in (parameters.backlog, parameters.lag))
    rows: list[Row] = []
    for name in parameters.prune_policy:
        outcomes = backlog.outcomes(policy=find_policy(name), ticks=ticks, lag=lag, phase=seed)
        rows.append(
            {
                "kind": kind,
                "seed": seed,
                "policy": name,
                "outcomes": len(backlog.single_server),
                "changed": int(outcomes != backlog.single_server),
                "events": backlog.events,
                "dropped": backlog.dropped,
                "dropped_share": backlog.dropped / max(backlog.events, 1),
            }
        )
    return rows


def _changed(rows: Sequence[Row], policy: str, kind: str) -> Interval:
    changed = column(rows, "changed", policy=policy, kind=kind)
    return share(sum(changed), len(changed))


def _dropped(rows: Sequence[Row], policy: str) -> Interval:
    return mean(column(rows, "dropped_share", policy=policy, kind="race"))


def _plot(parameters: Parameters, rows: Sequence[Row]) -> Figure:
    names = parameters.prune_policy
    title = f"Pruning policies with a backlog of {parameters.backlog} ms"
    figure, [line] = plots.panels(title, 1, 3, sharey=True)
    measures = {
        f"Races changed, of {parameters.races}": [_changed(rows, n, "race") for n in names],
        f"Close crossings changed, of {parameters.crossings:,}": [
            _changed(rows, name, "crossing") for name in names
        ],
        "Events dropped in races": [_dropped(rows, name) for name in names],
    }
    for axes, (heading, lengths) in zip(line, measures.items(), strict=True):
        plots.bars(axes, names, lengths, ".1%")
        axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%" if value <= 1 else "")
        axes.set_title(heading)
    return figure
