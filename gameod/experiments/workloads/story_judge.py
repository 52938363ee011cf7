"""Judges whether a show tells each round's story: the whole arena, the duel and the winner."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from gameod.experiments.workloads.race_footage import FilmedRound, Footage
from gameod.experiments.workloads.shot_judge import (
    LEAST_PIXELS,
    SCREEN,
    STILL_SECONDS,
    Take,
    in_frame,
)
from gameod.ui.render.camera import Camera

SECOND = round(1 / STILL_SECONDS)
"""In stills. What is on screen for less than this has not been seen."""
WALLS_GROWN, DUEL, AROUND_THE_WIN = 5 * SECOND, 6 * SECOND, 3 * SECOND
"""After the countdown; the shortest duel that counts; and within which a winner is looked for."""
STRIDE = 3
"""Every so many stills are looked at."""

COUNTS = "rounds", "wide", "territory", "winners", "winners_seen", "duels", "duels_seen"


def judge_story(footage: Footage, takes: Sequence[Take]) -> dict[str, float]:
    """Counts of rounds, and the seconds of replays that are out of place."""
    counts = Counter(dict.fromkeys(COUNTS, 0))
    for filmed in footage.rounds:
        counts.update(_judge_round(footage, takes, filmed))
    stray = 0
    for filmed in footage.rounds:
        for index, take in enumerate(takes[filmed.start : filmed.end], filmed.start):
            stray += bool(take.cue.clip and (index < filmed.go or take.still < filmed.start))
    return {**counts, "stray_replay": stray * STILL_SECONDS}


def _judge_round(footage: Footage, takes: Sequence[Take], filmed: FilmedRound) -> dict[str, int]:
    def seen(stills: range, test: Callable[[Camera, int], bool]) -> int:
        """1 if it holds, live, for a second on end."""
        looks = (
            not takes[index].cue.clip and test(Camera.at(SCREEN, takes[index].viewpoint), index)
            for index in stills[::STRIDE]
        )
        return int(_longest_run(looks) * STRIDE >= SECOND)

    def has_arena(camera: Camera, _: int) -> bool:
        corners = itertools.product((0, filmed.size), (0, filmed.size), (0,))
        spots = [camera.spot(corner) for corner in corners]
        return all(at and 0 <= at[0] <= SCREEN[0] and 0 <= at[1] <= SCREEN[1] for at in spots)

    def has_winner(camera: Camera, index: int) -> bool:
        cars = footage.stills[index].cars
        return any(in_frame(camera, cars[p], LEAST_PIXELS) for p in filmed.winners if p in cars)

    def has_both(camera: Camera, index: int) -> bool:
        return all(in_frame(camera, car) for car in footage.stills[index].cars.values())

    racing = range(filmed.go, filmed.end)
    duel_stills = sum(len(footage.stills[index].cars) == 2 for index in racing)
    duel = range(filmed.end - duel_stills, filmed.end)
    around = range(filmed.end - AROUND_THE_WIN, filmed.end + AROUND_THE_WIN)
    return {
        "rounds": 1,
        "wide": seen(range(filmed.start, filmed.end), has_arena),
        "territory": seen(range(filmed.go + WALLS_GROWN, filmed.end), has_arena),
        "winners": int(bool(filmed.winners)),
        "winners_seen": seen(around, has_winner),
        "duels": int(len(duel) >= DUEL),
        "duels_seen": seen(duel, has_both) if len(duel) >= DUEL else 0,
    }


def _longest_run(truths: Iterable[bool]) -> int:
    return max((len(list(run)) for true, run in itertools.groupby(truths) if true), default=0)
