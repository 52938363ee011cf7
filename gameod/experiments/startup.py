"""The time to start playing from an empty cache, and a session: the paper's figures 6 and 5."""

import functools
import itertools
import math
from collections.abc import Sequence
from functools import partial
from random import Random
from statistics import fmean

from attrs import frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import mean
from gameod.experiments.harness.options import number, one_of, option, several, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column, where
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads.gallery import Gallery, WalkerPose, size, walk
from gameod.experiments.workloads.late_join import BOTS, AccessLink, LateJoin
from gameod.experiments.workloads.walkthrough import session
from gameod.games.racing.arena import plan
from gameod.testing import Violation

SCENES = {
    "along": "gallery, looking along the path",
    "across": "gallery, looking across it all",
    "arena": "default arena, from its edge",
}
TARGETS = {("along", 56): 7, ("along", 1500): 0.5, ("arena", 56): 5}
"""Seconds, by scene and kbit/s."""
PAPER = {56: 30, 1500: 5}
SPEEDS = 56.0, 128.0, 512.0, 1500.0, 10_000.0
PATIENCE = 300
SMOOTHING = 5
"""Seconds that make one point of the session's plots."""

_arena = functools.cache(plan.make)


@frozen
class Parameters:
    speeds: tuple[float, ...] = option(SPEEDS, several(number(28, 100_000)), "kbit/s")
    scenes: tuple[str, ...] = option(tuple(SCENES), several(one_of(SCENES)), "where to start")
    objects: int = option(150, whole_number(1, 1500), "in the gallery")
    kilobytes: float = option(124.0, number(2, 1000), "of its mean object")
    bots: int = option(BOTS, whole_number(0, 31), "in the race that is joined")
    seeds: int = option(8, whole_number(1, 1000), "starts at each speed")
    sessions: int = option(3, whole_number(0, 1000), "walks that are drawn, at 1.5 Mbit/s")
    seconds: int = option(135, whole_number(1, 3600), "of each session")

    @property
    def gallery(self) -> Gallery:
        return Gallery(self.objects, self.kilobytes)


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    p = parameters
    weight = sum(map(size, p.gallery.pack(0).units.values())) / p.objects / 1000
    cases = list(itertools.product(p.scenes, p.speeds, range(p.seeds)))
    rows = workers.map(partial(trial, p), cases, "Joining")
    findings, notes = [], [f"The gallery has {p.objects} objects of {weight:.1f} KB on average."]
    for scene in p.scenes:
        for speed in p.speeds:
            times = column(rows, "seconds", scene=scene, kilobits=speed)
            most = TARGETS.get((scene, round(speed)))
            target = (f"{most:g} s", fmean(times) <= most) if most else ()
            measured = f"{mean(times):.2f} s; longest {max(times):.2f}"
            findings.append(Finding(f"{SCENES[scene]}: {AccessLink(speed)}", measured, *target))
        seen = column(rows, "in_view", scene=scene)
        notes.append(f"In view, {scene}: {fmean(seen):.0f} objects, {min(seen)} to {max(seen)}.")
    for walked in workers.map(partial(session, p.gallery, p.seconds), range(p.sessions), "Drawing"):
        rows += walked
    if last := where(where(rows, scene="session"), second=p.seconds):
        drawn = mean(column(last, "drawn_seconds"))
        rates = column(rows, "frames_a_second", scene="session")
        findings += [
            Finding("Session: all in view also decoded and drawn", f"{drawn:.2f} s"),
            Finding("  Frames a second of CPU", f"{fmean(rates):.0f}; least {min(rates):.0f}"),
        ]
    return ExperimentResult(rows, findings, partial(_plot, p, rows), notes)


def trial(parameters: Parameters, case: tuple[str, float, int]) -> Row:
    """From the first packet until the player has a seat, the race, and every base in view."""
    scene, speed, seed = case
    pack = _arena() if scene == "arena" else parameters.gallery.pack(seed)
    late_join = LateJoin(pack, AccessLink(speed), seed, parameters.bots)
    pose, seated = _pose(scene, seed), math.inf
    preloaded = [late_join.units(unit) for unit in pack.scene.setting.preload.values()]
    checked = -1
    for _ in late_join.steps(PATIENCE, 0.005):
        late_join.look(pose)
        if not late_join.playing or late_join.library.bytes_received == checked:
            continue
        checked = late_join.library.bytes_received
        seated = min(seated, late_join.seconds)
        things = [units for _, units in late_join.in_view(pose)]
        if all(map(late_join.held, itertools.chain(*things, *preloaded))):
            return {
                "scene": scene,
                "kilobits": speed,
                "seed": seed,
                "round_trip_ms": 1000 * AccessLink(speed).round_trip,
                "seconds": late_join.seconds,
                "seated_seconds": seated,
                "bytes": late_join.received,
                "in_view": len(things),
            }
    raise Violation(f"the scene did not come within {PATIENCE} s at {AccessLink(speed)}")


def _pose(scene: str, seed: int) -> WalkerPose:
    if scene == "arena":
        angle, half = Random(seed).uniform(0, math.tau), plan.SIDE / 2
        x, y = half * (1 - math.cos(angle)), half * (1 - math.sin(angle))
        return WalkerPose(x, y, math.degrees(angle), fov=105)  # the chase view's
    pose = walk(seed, 0)
    return pose._replace(facing=pose.facing + 90 * (scene == "across"))


def _plot(parameters: Parameters, rows: Sequence[Row]) -> Figure:
    p = parameters
    figure, [[axes, *others]] = plots.panels("From an empty cache", 1, 3 if p.sessions else 1)
    figure.set_size_inches(11, 4.2)
    speeds = sorted(p.speeds)
    for scene, colour in zip(p.scenes, plots.COLOURS, strict=False):
        times = [mean(column(rows, "seconds", scene=scene, kilobits=speed)) for speed in speeds]
        plots.curve(axes, speeds, times, colour, SCENES[scene])
        for speed in speeds:
            if most := TARGETS.get((scene, round(speed))):
                axes.plot(speed, most, "_", color=colour, markersize=16, markeredgewidth=1.5)
    axes.plot([], [], "_", color=plots.GREY, markersize=16, markeredgewidth=1.5, label="target")
    axes.plot(list(PAPER), list(PAPER.values()), "x", color="black", ms=6, label="the paper's game")
    axes.set(xscale="log", yscale="log", xlabel="link (kbit/s)", ylabel="seconds")
    axes.set_title("Until play starts, with every base in view")
    axes.set_xticks(speeds, [f"{speed:g}" for speed in speeds])
    axes.set_yticks(ticks := (0.2, 0.5, 1, 2, 5, 10, 30), map(str, ticks))
    axes.minorticks_off()
    if others:
        walked = where(rows, scene="session")
        _plot_session(others[0], walked, "received_kilobits", "Data rate", "kbit/s")
        _plot_session(others[1], walked, "frames_a_second", "Frame rate", "frames a second of CPU")
    plots.legend(figure)
    return figure


def _plot_session(axes: Axes, rows: Sequence[Row], name: str, title: str, unit: str) -> None:
    times, points = [], []
    for start in range(0, rows[-1]["second"], SMOOTHING):
        some = [row for row in rows if 0 < row["second"] - start <= SMOOTHING]
        times.append(fmean(column(some, "second")))
        points.append(mean([fmean(column(some, name, seed=s)) for s in set(column(some, "seed"))]))
    plots.curve(axes, times, points, plots.COLOURS[0], "", marker="")
    axes.set(title=f"{title} of a walk at 1.5 Mbit/s", xlabel="seconds", ylabel=unit)
    axes.set_ylim(0, 1.3 * max(point.value for point in points))
