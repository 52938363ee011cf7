"""Chooses how to film a subject: tries shots with the real camera rig on what is to come.

A shot's cost is its dislike, plus what is wrong with it. Shots are tried in order of dislike, so
most need never be tried.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from operator import itemgetter
from random import Random
from typing import NamedTuple

import numpy as np
from attrs import frozen
from msgspec.structs import replace

from gameod.broadcast.director.camera import (
    OVERHEAD_PITCH,
    SHOULDER,
    STANDOFF,
    CameraRig,
    direction,
    mark_at,
)
from gameod.broadcast.director.lookahead import Life, Lookahead
from gameod.broadcast.director.shot_cost import Review, ShotCost, ShotSample
from gameod.broadcast.director.taste import Likes, Taste
from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.space.viewpoint import Viewpoint, shortest_turn

CLIMAX_CHUNKS = 5.5
"""The time before a moment in which nothing may be wrong. It is looked at more finely."""
FINE_STEPS = 6
ON_THE_LINE = 15
"""A camera within these degrees of the line of action is on neither side."""
FORBIDDEN = 1e6
GOOD_ENOUGH = 1.0
"""No more shots are tried once none could be better by so much."""
BEARINGS = {
    Framing.CHASE: [-50, -25, -8, 8, 25, 50],
    Framing.TWO_SHOT: [-SHOULDER, -22, 22, SHOULDER],
}
BEARING_STEP = 45
"""Degrees that are tried. Any other framing is tried all round, in these steps."""
DISLIKE_NOISE = 2
"""The most that chance adds to a shot's dislike, so that equal shots take turns."""
RECENT_SHOTS, REPEAT_DISLIKE, REPEAT_DECAY = 3, 3, 0.5
"""A framing of so many last shots is disliked by this times the variety, less for each since."""
UNFIT_DISLIKE = 20
"""Of a two-shot of one actor, and of a standing camera whose subject's path is unknown."""
UNKNOWN_CHUNKS = 5
"""How far beyond what has been read a standing camera's shot may last."""


class _Height(NamedTuple):
    """A height from which to try shots."""

    steeper: int
    """Degrees more than the taste's pitch."""
    top: int
    """The pitch that it rises to for the moment, if it does. It sinks again afterwards."""
    dislike: float
    tries: int
    late: int = 1
    """Chunks into the last second by which it has risen."""


CALM_HEIGHTS = _Height(0, 0, 0, 6), _Height(20, 0, 2, 4)
CLIMAX_HEIGHTS = (
    _Height(0, 0, 0, 16),
    _Height(10, 45, 6, 18),
    _Height(10, 68, 13, 6, late=4),
    _Height(10, 68, 15, 6),
    _Height(10, 85, 19, 3),
)
"""The camera goes up only when it cannot see from lower down."""


@frozen
class Subject:
    """What is to be filmed. The cues give its timing, and their shot is to be chosen."""

    cues: Sequence[Cue]
    end: int
    cast: tuple[Life, ...]
    likes: Likes
    drama: float = 0
    """From 0 to 1."""
    climax: float | None = None
    """The position of its moment in the match."""
    again: bool = False
    """Its moment has been seen, so a new angle matters more than a clear one from above."""


class Previous(NamedTuple):
    """How the shot before ended."""

    cue: Cue
    viewpoint: Viewpoint


class ShotPlanner:
    def __init__(self, lookahead: Lookahead, taste: Taste, random: Random) -> None:
        self._lookahead, self._taste, self._random = lookahead, taste, random
        self._recent: deque[Framing] = deque(maxlen=RECENT_SHOTS)
        self._ground = np.array([[math.inf] * 2, [-math.inf] * 2])
        """The corners of where bodies have been. What stands outside them is unknown."""

    def best(self, subject: Subject, previous: Previous | None) -> tuple[CameraShot, bool]:
        """The shot, and whether it shows the moment clearly. Raises Blind."""
        samples, lookahead = list(self._samples(subject)), self._lookahead
        middle = samples[len(samples) // 2]
        everyone = [
            lookahead.actor(life, middle.shown) for life in lookahead.alive(*[middle.shown] * 2)
        ]
        places = np.array([*(f[:2] for f in everyone), *(sample.subject[:2] for sample in samples)])
        low, high = self._ground
        self._ground = np.array([np.minimum(low, places.min(0)), np.maximum(high, places.max(0))])
        shot_cost = ShotCost(
            samples, everyone, lookahead.obstacles, self._ground, self._taste.camera
        )
        dislikes, least = dict(self._dislikes(subject)), math.inf
        chosen = CameraShot(Framing.CHASE), False
        heights = CLIMAX_HEIGHTS[: 2 if subject.again else None]
        for height in CALM_HEIGHTS if subject.climax is None else heights:
            tries = height.tries
            if least < height.dislike + min(dislikes.values()) + GOOD_ENOUGH:
                break
            for dislike, shot in sorted(
                self._shots(subject, samples, dislikes, height), key=itemgetter(0)
            ):
                if least < dislike + GOOD_ENOUGH or not tries:
                    break
                cues = [replace(cue, shot=shot) for cue in subject.cues]
                if previous and self._jars(cues[0], samples, previous):
                    review = Review(FORBIDDEN, False)
                else:
                    review, tries = shot_cost.review(cues), tries - 1
                if dislike + review.cost < least:
                    least, chosen = dislike + review.cost, (shot, review.clear)
        self._recent.append(chosen[0].framing)
        return chosen

    def _samples(self, subject: Subject) -> Iterator[ShotSample]:
        lookahead, climax = self._lookahead, math.inf if subject.climax is None else subject.climax
        ends = [*(cue.since for cue in subject.cues[1:]), subject.end]
        for index, (cue, end) in enumerate(zip(subject.cues, ends, strict=True)):
            for chunk in range(cue.since, end):
                shown = cue.shown(chunk)
                speed = cue.shown(chunk + 1) - shown
                near = -1 <= climax - shown <= CLIMAX_CHUNKS + 1
                steps = max(round(FINE_STEPS * speed), 1) if near else 1
                positions = {chunk + step / steps for step in range(steps)}
                if speed > 0 and shown <= climax < shown + speed:
                    positions.add(chunk + (climax - shown) / speed)
                for position in sorted(positions):
                    at = cue.shown(position)
                    cast = [(life, lookahead.actor(life, at)) for life in subject.cast]
                    actors = {life.player: f for life, f in cast if at <= life.end + 1e-6}
                    crucial = -1e-6 <= climax - at <= CLIMAX_CHUNKS
                    yield ShotSample(index, position, at, actors, cast[0][1], crucial)

    def _shots(
        self,
        subject: Subject,
        samples: list[ShotSample],
        dislikes: dict[Framing, float],
        height: _Height,
    ) -> Iterator[tuple[float, CameraShot]]:
        """Each with its dislike."""
        random, lens, drama = self._random, self._taste.camera, subject.drama
        climax, start = [sample for sample in samples if sample.crucial], subject.cues[0].since
        at = (climax[-1] if climax else samples[len(samples) // 2]).subject
        distance = at.size * (lens.calm_distance * (1 - drama) + lens.drama_distance * drama)
        pitch = round(lens.calm_pitch * (1 - drama) + lens.drama_pitch * drama) + height.steeper
        rise = None
        if height.top and climax:
            since, until = (round(sample.position) - start for sample in (climax[0], climax[-1]))
            rise = height.top, since + height.late, until
        actors, mark = tuple(life.player for life in subject.cast), mark_at(*at[:2])
        for framing, dislike in dislikes.items():
            if rise and framing in STANDOFF:
                continue
            first, reach = random.randrange(360), round(10 * distance * STANDOFF.get(framing, 1))
            bearings = BEARINGS.get(framing) or [
                (first + turn) % 360 for turn in range(0, 360, BEARING_STEP)
            ]
            down = OVERHEAD_PITCH if framing is Framing.OVERHEAD else pitch
            for bearing in bearings:
                sweep = random.choice((-1, 1))
                shot = CameraShot(framing, actors, bearing, down, reach, mark, sweep, start, rise)
                yield dislike + height.dislike + DISLIKE_NOISE * random.random(), shot

    def _dislikes(self, subject: Subject) -> Iterator[tuple[Framing, float]]:
        """With Gumbel's noise, the least dislike falls to each framing as often as it is liked."""
        for framing, like in subject.likes.items():
            dislike = math.log(self._random.expovariate(1) + 1e-3) - math.log(like)
            worn = sum(
                REPEAT_DECAY**age for age, f in enumerate(reversed(self._recent)) if f is framing
            )
            unfit = (framing is Framing.TWO_SHOT and len(subject.cast) < 2) or (
                framing in (Framing.FIXED, Framing.ZOOM)
                and subject.cues[-1].shown(subject.end) > self._lookahead.end + UNKNOWN_CHUNKS
            )
            repetition = REPEAT_DISLIKE * self._taste.cuts.variety * worn
            yield framing, dislike + repetition + UNFIT_DISLIKE * unfit

    def _jars(self, cue: Cue, samples: list[ShotSample], previous: Previous) -> bool:
        """Whether the cut would be a jump cut, or cross the line."""
        rules, first, (before, view) = self._taste.cuts, samples[0], previous
        if cue.shot.actors[0] not in before.shot.actors:
            return False
        yaw = CameraRig().viewpoint(cue, first.position, first.actors).yaw
        if abs(shortest_turn(view.yaw, yaw)) < rules.least_turn:
            return True
        if not rules.keep_line or cue.clip or before.clip:
            return False
        if len(first.actors) == 2 and set(cue.shot.actors) == set(before.shot.actors):
            line = direction(*(actor[:2] for actor in first.actors.values()))
        elif (here := first.subject[:2]) != (there := samples[1].subject[:2]):
            line = direction(here, there)
        else:
            line = first.subject.facing
        sides = [math.sin(math.radians(each - line)) for each in (view.yaw, yaw)]
        return min(sides) < -(edge := math.sin(math.radians(ON_THE_LINE))) and max(sides) > edge
