"""Motion timers: one player drives a path, and another's screen is held against the reference."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

from attrs import frozen
from matplotlib.figure import Figure

from gameod.client.client import Client
from gameod.client.smoothing import Smoother
from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import mean
from gameod.experiments.harness.options import number, one_of, option, several, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column, where
from gameod.experiments.harness.workers import Workers
from gameod.game import TICK_RATE
from gameod.games.racing.crossings import Staged
from gameod.games.racing.state import MAX_SPEED, METRE, MIN_SPEED, Car, Drive
from gameod.space.geometry import UNIT
from gameod.testing import Cluster, Conditions, Violation
from gameod.testing.network import Host

FRAMES = 7 * TICK_RATE
"""A frame is drawn on each tick."""
HELD_FRAMES = 12
"""Changes that are heard closer together than this come from one held key."""
JUMP = 3
"""A step on screen of more than this many of the car's own is a jump. Timers alone give two."""


@frozen
class Path:
    """What the driving player does."""

    speed: int
    commands: dict[int, Drive]
    """By frame."""


PATHS = {
    "straight": Path(
        MIN_SPEED,
        dict.fromkeys(range(30, 120), Drive(0, 1)) | dict.fromkeys(range(240, 285), Drive(0, -1)),
    ),
    "zig-zag": Path(MAX_SPEED, {30 + 90 * n: Drive(90 * (-1) ** n) for n in range(4)}),
    "circle": Path(MAX_SPEED, {30 + 30 * n: Drive(30) for n in range(11)}),
}


@frozen
class Parameters:
    paths: tuple[str, ...] = option(tuple(PATHS), several(one_of(PATHS)), "what the car drives")
    latencies: tuple[float, ...] = option(
        (0.64, 10.0, 160.0), several(number(0, 500)), "ms, one way, for each player"
    )
    seeds: int = option(10, whole_number(1, 1000), "trials of each case")


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    cases = list(itertools.product(parameters.paths, parameters.latencies, range(parameters.seeds)))
    trials = workers.map(trial, cases, "Driving")
    rows = [row for frames in trials for row in frames]
    findings = []
    for path, latency in itertools.product(parameters.paths, parameters.latencies):
        runs = [
            frames
            for case, frames in zip(cases, trials, strict=True)
            if case[:2] == (path, latency)
        ]
        worst = max(map(settling_seconds, runs))
        on, off = (
            mean([math.fsum(map(abs, column(frames, name))) / FRAMES for frames in runs])
            for name in ("difference_on_ms", "difference_off_ms")
        )
        case = f"{path}, {latency:g} ms"
        findings += [
            Finding(f"{case}: in step after", f"{worst:.2f} s at worst", "1 s", worst <= 1),
            Finding("  mean difference, ms", f"on {on:.1f}, off {off:.1f}"),
        ]
    step, bare = max(column(rows, "step_on")), max(column(rows, "step_predictor"))
    findings += [
        Finding("Largest step on screen, in the car's own", f"{step:.1f}", f"{JUMP}", step <= JUMP),
        Finding("  drawing the predictor as it is", f"{bare:.1f}"),
    ]
    return ExperimentResult(rows, findings, partial(_plot, parameters, rows))


def settling_seconds(frames: Sequence[Row]) -> float:
    """The longest time from a turn, or the release of a key, until the timer is within a frame.

    It runs from the driver's hand, so it includes the time that the news takes.
    """
    longest, changes = 0.0, column(frames, "newest_change")
    for heard, change in enumerate(changes[:-HELD_FRAMES]):
        if heard and changes[heard - 1] != change == changes[heard + HELD_FRAMES]:
            later = frames[heard:]
            close = (f["seconds"] for f in later if abs(f["difference_on_ms"]) < 1000 / TICK_RATE)
            longest = max(longest, next(close, math.inf) - change)
    return longest


def trial(case: tuple[str, float, int]) -> list[Row]:
    path, latency, seed = case
    game = Staged([Car(1000 * METRE, 1000 * METRE, 0, speed=PATHS[path].speed)])
    cluster = Cluster(
        game,
        1,
        seed=seed,
        rules=["arena_size=2000", "countdown_seconds=0", "min_players=1"],
        conditions=Conditions(latency / 1000, jitter=latency / 10_000),
    )
    driver = _join(cluster, True, seed)
    watcher = _join(cluster, False, seed)
    head = {"path": path, "latency_ms": latency, "seed": seed}
    return [{**head, **frame} for frame in _frames(cluster, driver, watcher, PATHS[path])]


def _join(cluster: Cluster, ready: bool, seed: int) -> Host[Client]:
    """Connect, and wait until the car is in sight and the client's clock has settled."""
    host, random = cluster.join("a", ready=ready), Random(seed)
    if not cluster.network.run_until(lambda: host.node.picture().bodies, 20):
        raise Violation("the round did not start")
    cluster.run(1 + random.random() / 10)
    return host


def _frames(
    cluster: Cluster, driver: Host[Client], watcher: Host[Client], path: Path
) -> Iterator[Row]:
    """With timers off, a correction moves the timer as ever, but nothing brings it back."""
    game, me, nearby = cluster.game, driver.node.me, watcher.node.nearby
    assert me and nearby
    off, before, began = None, None, 0.0
    for frame in range(-TICK_RATE, FRAMES):
        cluster.run(1 / TICK_RATE)
        cluster.network.poll(driver)
        if command := path.commands.get(frame):
            driver.node.command(command)
        cluster.network.poll(watcher)
        picture, track = watcher.node.picture(), nearby.tracks[me]
        if off is None:
            off = Smoother(game, track, picture.tick, step=lambda difference, frame: frame)
            began = picture.tick - frame
        on, tick = picture.bodies[me], math.floor(picture.tick)
        a, b = (complex(*track.at(at).position) for at in (tick, tick + 1))
        shown, predicted = complex(on.x, on.y), a + (b - a) * (picture.tick - tick)
        unaided = off.show(track, picture.tick)
        if before and frame >= 0:
            own_step = max(on.body.speed, before[2]) * UNIT
            yield {
                "seconds": frame / TICK_RATE,
                "difference_on_ms": 1000 * (on.tick - picture.tick) / TICK_RATE,
                "difference_off_ms": 1000 * (unaided.tick - picture.tick) / TICK_RATE,
                "newest_change": (track.states[-1][0] - began) / TICK_RATE,
                "off_course_metres": abs(shown - predicted) / METRE,
                "step_on": abs(shown - before[0]) / own_step,
                "step_predictor": abs(predicted - before[1]) / own_step,
            }
        before = shown, predicted, on.body.speed


def _plot(parameters: Parameters, rows: Sequence[Row]) -> Figure:
    paths, latencies = parameters.paths, parameters.latencies
    title = "Another player's car: its motion timer less the reference's"
    figure, grid = plots.panels(title, len(paths), len(latencies), sharex=True, sharey="row")
    seconds, frame = [frame / TICK_RATE for frame in range(FRAMES)], 1000 / TICK_RATE
    for path, line in zip(paths, grid, strict=True):
        line[0].set_ylabel("difference (ms)")
        for latency, axes in zip(latencies, line, strict=True):
            frames = where(rows, path=path, latency_ms=latency)
            axes.axhspan(-frame, frame, color=plots.GREY, alpha=0.15, lw=0, label="one frame")
            for state, colour in (("off", plots.COLOURS[1]), ("on", plots.COLOURS[0])):
                values = column(frames, f"difference_{state}_ms")
                means = [mean(values[index::FRAMES]) for index in range(FRAMES)]
                plots.curve(axes, seconds, means, colour, f"timers {state}", marker="", lw=1.2)
            axes.set_title(f"{path}, {latency:g} ms")
    for axes in grid[-1]:
        axes.set_xlabel("seconds")
    plots.legend(figure)
    return figure
