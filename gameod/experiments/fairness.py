"""Whether some starting place wins more rounds than chance allows, on each map of the race."""

import itertools
from collections import Counter
from collections.abc import Sequence
from functools import partial

from attrs import frozen
from matplotlib.figure import Figure
from scipy.stats import chisquare  # type: ignore[import-untyped]

from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import Interval, share
from gameod.experiments.harness.options import option, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads.bot_rounds import Round, bot_rounds
from gameod.games.racing.maps import Map
from gameod.games.racing.state import Rules

SIGNIFICANCE = 0.05
"""The chance that fair starts fail on any of the maps."""


@frozen
class Parameters:
    cars: int = option(4, whole_number(2, 16), "bots")
    skill: int = option(2, whole_number(1, 3), "of every bot")
    rounds: int = option(1000, whole_number(10, 100_000), "on each map")
    arena_size: int = option(80, whole_number(0, 5000), "metres, or 0 for the game's own")
    round_seconds: int = option(8, whole_number(1, 3600), "by which the rim has closed")
    seed: int = option(1, whole_number(0), "of the dice and the bots")


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    maps = Map.presets()
    rows = [row for rows in workers.map(partial(trial, parameters), maps, "Racing") for row in rows]
    least = SIGNIFICANCE / len(maps)
    findings = []
    for plan in maps:
        wins = column(rows, "wins", map=plan.name)
        chance = float(chisquare(wins).pvalue)
        measured = f"{', '.join(f'{each:.0f}' for each in wins)}; p = {chance:.2f}"
        findings.append(
            Finding(f"Wins by place: {plan.name}", measured, f"p over {least:g}", chance > least)
        )
    draws = parameters.rounds * len(maps) - sum(column(rows, "wins"))
    note = f"{draws:.0f} rounds were drawn. p is from a chi-squared test of equal shares."
    return ExperimentResult(rows, findings, partial(_plot, rows, maps), [note])


def trial(parameters: Parameters, plan: Map) -> list[Row]:
    rules = Rules(
        arena_size=parameters.arena_size,
        round_seconds=parameters.round_seconds,
        countdown_seconds=0,
        pause_seconds=0,
        match_points=1_000_000,
        map=plan,
    )
    rounds = bot_rounds(rules, [parameters.skill] * parameters.cars, parameters.seed)
    wins = Counter(map(_winning_place, itertools.islice(rounds, parameters.rounds)))
    places = range(1, parameters.cars + 1)
    return [{"map": plan.name, "place": place, "wins": wins[place]} for place in places]


def _winning_place(played: Round) -> int | None:
    """Places are numbered by how they lie to the square, which is all that sets them apart."""
    headings = {player: car.heading for player, car in played.starts.items()}
    order = sorted(headings, key=lambda player: (headings[player] % 90, headings[player]))
    return next((order.index(winner) + 1 for winner in played.outcomes[-1].actors), None)


def _plot(rows: Sequence[Row], maps: Sequence[Map]) -> Figure:
    figure = Figure(figsize=(13, 3), layout="constrained")
    for axes, plan in zip(figure.subplots(1, len(maps), sharey=True), maps, strict=True):
        wins = [round(each) for each in column(rows, "wins", map=plan.name)]
        shares = [Interval(*(100 * value for value in share(each, sum(wins)))) for each in wins]
        plots.bars(axes, [f"place {n}" for n in range(1, len(wins) + 1)], shares, ".0f")
        axes.set(title=f"{plan.name}: wins (%)")
    return figure
