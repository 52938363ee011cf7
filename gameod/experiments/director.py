"""The crashes that the automatic director shows, beside following the leader and chance."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from random import Random

from attrs import frozen
from matplotlib.figure import Figure

from gameod.broadcast.director.director import make_director
from gameod.broadcast.director.schedule import chunks
from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.master.delay_buffer import MAX_HOLD
from gameod.broadcast.settings import ShotChooser
from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import Interval, share
from gameod.experiments.harness.options import number, option, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads.contact_sheet import pictures
from gameod.experiments.workloads.race_footage import STILLS_A_CHUNK, Footage, footage_of, race
from gameod.experiments.workloads.shot_judge import (
    LINGER_SECONDS,
    STILL_SECONDS,
    Take,
    decoded_cues,
    judge,
    takes_of,
)
from gameod.experiments.workloads.story_judge import judge_story

WAYS = "the director", "with no delay", "following the leader", "choosing at random"
SHARES = {
    "Lone crashes live": ("lone_live", "lone_crashes", 80),
    "Lone crashes live or in replay": ("lone_shown", "lone_crashes", 95),
    "All crashes live": ("live", "crashes", None),
    "All crashes live or in replay": ("shown", "crashes", None),
    "Takedowns live": ("takedown_live", "takedown_crashes", None),
    "Takedowns live or in replay": ("takedown_shown", "takedown_crashes", None),
    "Rounds with a shot of the whole arena": ("wide", "rounds", 100),
    "Rounds with one after walls have grown": ("territory", "rounds", None),
    "Winners on screen": ("winners_seen", "winners", 100),
    "Duels with both cars in frame": ("duels_seen", "duels", None),
    "Live crashes in plain view throughout": ("plain", "live", None),
    "Live crashes from under 30 degrees": ("low", "live", None),
    "Live crashes with both actors in frame": ("both", "pairs", None),
}
SHEET_COLUMNS = 4


@frozen
class Parameters:
    cars: int = option(16, whole_number(2, 64), "bots, of mixed skill")
    rounds: int = option(10, whole_number(1, 100), "in a row, for each seed")
    seeds: int = option(10, whole_number(1, 1000), "broadcasts")
    first_seed: int = option(100, whole_number(0), "the others follow it")
    delay: float = option(30.0, number(0, 3600), "seconds")
    pictures: int = option(20, whole_number(0, 60), "of consecutive shots, on the contact sheet")


class ChaseDirector:
    """A chase of the car that `pick` names. It moves on at once from a crash."""

    def __init__(self, pick: Callable[[Cue, int], int | None]) -> None:
        self._pick = pick
        self._cue = Cue(0, CameraShot(Framing.OVERHEAD))

    def cue(self, frame_store: FrameStore, number: int, cut: int) -> Cue:
        car = self._pick(self._cue, number)
        shot = CameraShot(Framing.OVERHEAD) if car is None else CameraShot(Framing.CHASE, (car,))
        if shot != self._cue.shot:
            self._cue = Cue(number, shot)
        return self._cue


def _by_chance(footage: Footage, random: Random, cue: Cue, number: int) -> int | None:
    cars, actors = footage.stills[number * STILLS_A_CHUNK].cars, cue.shot.actors
    if actors and actors[0] in cars and number < cue.since + chunks(4):
        return actors[0]
    return random.choice(sorted(cars.keys() - set(actors)) or [*cars] or [None])


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    seeds = range(parameters.first_seed, parameters.first_seed + parameters.seeds)
    trials = workers.map(partial(trial, parameters), seeds, "Racing")
    rows = [row for rows, _, _ in trials for row in rows]
    crashes, lone = (_total(rows, WAYS[0], name) for name in ("crashes", "lone_crashes"))
    note = f"{crashes:.0f} crashes, of which {lone:.0f} are lone: no other is within 4 s."
    findings = [finding for way in WAYS for finding in _findings(rows, way)]
    return ExperimentResult(rows, findings, partial(_plot, rows, *trials[0][1:]), [note])


def trial(parameters: Parameters, seed: int) -> tuple[list[Row], FrameStore, list[Take]]:
    """A row for each way, and what the contact sheet needs."""
    frame_store = race(parameters.cars, parameters.rounds, seed)
    footage, rows, sheet = footage_of(frame_store, parameters.rounds), list[Row](), list[Take]()
    directors: list[tuple[ShotChooser, int]] = [
        (make_director("racing", print), chunks(max(parameters.delay - MAX_HOLD, 0))),
        (make_director("racing", print), 0),
        (ChaseDirector(lambda cue, number: footage.stills[number * STILLS_A_CHUNK].leader), 0),
        (ChaseDirector(partial(_by_chance, footage, Random(seed))), 0),
    ]
    for way, (director, ahead) in zip(WAYS, directors, strict=True):
        cues, size = decoded_cues(frame_store, director, ahead)
        takes, rate = takes_of(footage, cues), size / (len(cues) * CHUNK_SECONDS)
        counts = judge(footage, takes) | judge_story(footage, takes)
        rows.append({"way": way, "seed": seed, **counts, "bytes_per_second": rate})
        sheet = sheet or _one_of_each_shot(takes[: footage.end], footage)
    last = next((i for i, take in enumerate(sheet) if take.still > _first_end(footage)), len(sheet))
    return rows, frame_store, sheet[max(last + 3 - parameters.pictures, 0) :][: parameters.pictures]


def _first_end(footage: Footage) -> int:
    """The still of the first round's last crash."""
    return max(max(c.stills) for c in footage.crashes if c.outcome.details["round"] == 1)


def _one_of_each_shot(takes: Sequence[Take], footage: Footage) -> list[Take]:
    """Just before its subject crashes, or else its middle."""
    chosen = []
    for shot, group in itertools.groupby(takes, lambda take: take.cue.shot):
        run = list(group)
        alive = [t for t in run if set(shot.actors[:1]) <= footage.stills[t.still].cars.keys()]
        chosen.append(alive[-3] if 3 <= len(alive) < len(run) else run[len(run) // 2])
    return chosen


def _total(rows: Sequence[Row], way: str, name: str) -> float:
    return float(sum(column(rows, name, way=way)))


def _percent(rows: Sequence[Row], way: str, part: str, whole: str) -> Interval:
    some, total = (round(_total(rows, way, name)) for name in (part, whole))
    return Interval(*(100 * value for value in share(some, max(total, 1))))


def _findings(rows: Sequence[Row], way: str) -> list[Finding]:
    def finding(what: str, measured: str, target: str = "", met: bool | None = None) -> Finding:
        if way != WAYS[0]:  # only the director has targets
            return Finding(f"{what}: {way}", measured)
        return Finding(f"{what}: {way}", measured, target, met)

    findings = []
    for what, (part, whole, least) in SHARES.items():
        percent = _percent(rows, way, part, whole)
        goal = (f"at least {least} %", percent.value >= least) if least else ("", None)
        findings.append(finding(what, f"{percent:.1f} %", *goal))
    seconds, shots, lingering = (_total(rows, way, n) for n in ("seconds", "shots", "lingering"))
    overhead, replay = (100 * _total(rows, way, n) / seconds for n in ("from_above", "replay"))
    stray = _total(rows, way, "stray_replay")
    shortest = min(column(rows, "shortest", way=way))
    stay = max(column(rows, "longest_on_dead", way=way))
    return [
        *findings,
        finding("Overhead", f"{overhead:.1f} % of the time", "under 20 %", overhead < 20),
        finding("Replays", f"{replay:.1f} % of the time", "under 20 %", replay < 20),
        finding(
            "Replays over a countdown or of an earlier round", f"{stray:.1f} s", "none", not stray
        ),
        finding(
            "Shortest shot",
            f"{shortest:.1f} s; the mean is {seconds / shots:.1f}",
            "at least 2 s",
            shortest > 2 - STILL_SECONDS / 2,
        ),
        finding(
            f"Shots over {LINGER_SECONDS} s on a dead car",
            f"{lingering:.0f} of {shots:.0f}; the longest is {stay:.1f} s",
            "none",
            not lingering,
        ),
        finding("Cues", f"{max(column(rows, 'bytes_per_second', way=way)):.0f} B/s"),
    ]


def _plot(rows: Sequence[Row], frame_store: FrameStore, takes: Sequence[Take]) -> Figure:
    lines = math.ceil(len(takes) / SHEET_COLUMNS)
    figure = Figure(figsize=(13, 2 + 2.05 * lines), layout="constrained")
    grid = figure.add_gridspec(2, 1, height_ratios=[2, 2.05 * lines + 0.01])
    top, sheet = (figure.add_subfigure(grid[row]) for row in range(2))
    for axes, (what, (part, whole, _)) in zip(
        top.subplots(1, 4, sharey=True), SHARES.items(), strict=False
    ):
        plots.bars(axes, WAYS, [_percent(rows, way, part, whole) for way in WAYS], ".0f")
        axes.set(title=f"{what} (%)", xlim=(0, 118))
    for take, pixels in pictures(frame_store, takes) if takes else ():
        axes = sheet.add_subplot(lines, SHEET_COLUMNS, takes.index(take) + 1)
        name = take.cue.shot.framing.name.lower().replace("_", "-")
        axes.set_title(f"{takes.index(take) + 1}. {name}" + ", in replay" * bool(take.cue.clip))
        axes.imshow(pixels)
        axes.set_axis_off()
    return figure
