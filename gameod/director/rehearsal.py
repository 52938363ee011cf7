"""Chooses how to film a subject: tries shots with the real crane on what is to come.

A shot's cost is its dislike, plus what is wrong with it. Shots are tried in order of dislike, so
most need never be tried.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np
from attrs import frozen
from msgspec.structs import replace

from gameod.broadcast.cues import Cue, Framing, Shot
from gameod.broadcast.frames import CHUNK_SECONDS
from gameod.director.crane import (
    EYE_LEVEL,
    OVERHEAD_PITCH,
    SHOULDER,
    STANDOFF,
    Crane,
    Figure,
    direction,
)
from gameod.director.scout import Life, Scout
from gameod.director.staging import mark_at
from gameod.director.steadying import turn
from gameod.director.taste import Likes, Taste
from gameod.space.viewpoint import Viewpoint

CLIMAX_CHUNKS = 5.5
"""The time before a moment in which nothing may be wrong. It is looked at more finely."""
FINE_STEPS = 4
TRIES = {False: 12, True: 40}
"""At most, without a moment and with one."""
LEAST_SIZE = 0.055
"""Of the subject, as a share of the picture's height."""
ASPECT = 4 / 3
"""The narrowest window that is catered for."""
STEEPER = 22
ON_THE_LINE = 15
"""A camera within these degrees of the line of action is on neither side."""
FORBIDDEN = 100.0


@frozen
class Scene:
    """What is to be filmed. The cues give its timing, and their shot is to be chosen."""

    cues: Sequence[Cue]
    end: int
    cast: tuple[Life, ...]
    likes: Likes
    drama: float = 0
    """From 0 to 1."""
    climax: float | None = None
    """The position of its moment in the match."""


class Previous(NamedTuple):
    """How the shot before ended."""

    cue: Cue
    viewpoint: Viewpoint


class _Beat(NamedTuple):
    cue: int
    position: float
    shown: float
    figures: dict[int, Figure]
    subject: Figure
    crucial: bool


def size_in(view: Viewpoint, figure: Figure) -> float:
    """Its width as a share of the picture's height; 0 if it is not well inside the picture."""
    (x, y, z), yaw, pitch = view.position, math.radians(view.yaw), math.radians(view.pitch)
    x, y, z = figure.x - x, figure.y - y, EYE_LEVEL * figure.size - z
    ahead, aside = x * math.cos(yaw) + y * math.sin(yaw), x * math.sin(yaw) - y * math.cos(yaw)
    half = (ahead * math.cos(pitch) + z * math.sin(pitch)) * math.tan(math.radians(view.fov / 2))
    up = z * math.cos(pitch) - ahead * math.sin(pitch)
    return figure.size / half if max(abs(up), abs(aside) / ASPECT) < 0.9 * half else 0


class Rehearsal:
    def __init__(self, scout: Scout, taste: Taste, random: Random) -> None:
        self._scout, self._taste, self._random = scout, taste, random
        self._recent: deque[Framing] = deque(maxlen=3)
        self._ground = np.array([[math.inf] * 2, [-math.inf] * 2])
        """The corners of where bodies have been. What stands outside them is unknown."""

    def best(self, scene: Scene, previous: Previous | None) -> Shot:
        """Raises Blind."""
        beats, scout = list(self._beats(scene)), self._scout
        middle = beats[len(beats) // 2]
        extras = [scout.figure(life, middle.shown) for life in scout.alive(*[middle.shown] * 2)]
        places = np.array([*(f[:2] for f in extras), *(beat.subject[:2] for beat in beats)])
        low, high = self._ground
        self._ground = np.array([np.minimum(low, places.min(0)), np.maximum(high, places.max(0))])
        shots = sorted(self._shots(scene, beats), key=lambda pair: pair[0])
        least, chosen, tries = math.inf, shots[0][1], TRIES[scene.climax is not None]
        for dislike, shot in shots:
            if least < dislike + 1 or not tries:
                break
            cues = [replace(cue, shot=shot) for cue in scene.cues]
            if previous and self._jars(cues[0], beats, previous):
                cost = FORBIDDEN + dislike
            else:
                cost, tries = dislike + self._faults(scene, cues, beats, extras), tries - 1
            if cost < least:
                least, chosen = cost, shot
        self._recent.append(chosen.framing)
        return chosen

    def _beats(self, scene: Scene) -> Iterator[_Beat]:
        scout, climax = self._scout, math.inf if scene.climax is None else scene.climax
        ends = [*(cue.since for cue in scene.cues[1:]), scene.end]
        for index, (cue, end) in enumerate(zip(scene.cues, ends, strict=True)):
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
                    cast = [(life, scout.figure(life, at)) for life in scene.cast]
                    figures = {life.player: f for life, f in cast if at <= life.end + 1e-6}
                    crucial = -1e-6 <= climax - at <= CLIMAX_CHUNKS
                    yield _Beat(index, position, at, figures, cast[0][1], crucial)

    def _shots(self, scene: Scene, beats: list[_Beat]) -> Iterator[tuple[float, Shot]]:
        """Each with its dislike."""
        random, lens, drama = self._random, self._taste.camera, scene.drama
        at = next(
            (beat for beat in reversed(beats) if beat.crucial), beats[len(beats) // 2]
        ).subject
        distance = at.size * (lens.calm_distance * (1 - drama) + lens.drama_distance * drama)
        pitch = round(lens.calm_pitch * (1 - drama) + lens.drama_pitch * drama)
        actors, start = tuple(life.player for life in scene.cast), scene.cues[0].since
        for framing, dislike in self._dislikes(scene):
            first, reach = random.randrange(360), round(10 * distance * STANDOFF.get(framing, 1))
            bearings = {
                Framing.CHASE: [-50, -25, -12, 12, 25, 50],
                Framing.TWO_SHOT: [-SHOULDER, -22, 22, SHOULDER],
            }.get(framing) or [(first + 45 * step) % 360 for step in range(8)]
            pitches = {OVERHEAD_PITCH: 0} if framing is Framing.OVERHEAD else {pitch: 0}
            pitches.setdefault(min(pitch + STEEPER, OVERHEAD_PITCH), 2)
            for bearing in bearings:
                for down, steep in pitches.items():
                    sweep = random.choice((-1, 1))
                    shot = Shot(
                        framing, actors, bearing, down, reach, mark_at(*at[:2]), sweep, start
                    )
                    yield dislike + steep + 1.5 * random.random(), shot

    def _dislikes(self, scene: Scene) -> Iterator[tuple[Framing, float]]:
        """With Gumbel's noise, the least dislike falls to each framing as often as it is liked."""
        for framing, like in scene.likes.items():
            dislike = math.log(self._random.expovariate(1) + 1e-3) - math.log(like)
            worn = sum(0.5**age for age, f in enumerate(reversed(self._recent)) if f is framing)
            unfit = (framing is Framing.TWO_SHOT and len(scene.cast) < 2) or (
                framing in (Framing.FIXED, Framing.ZOOM)
                and scene.cues[-1].shown(scene.end) > self._scout.end + 5
            )
            yield framing, dislike + 3 * self._taste.cuts.variety * worn + 20 * unfit

    def _jars(self, cue: Cue, beats: list[_Beat], previous: Previous) -> bool:
        """Whether the cut would be a jump cut, or cross the line."""
        rules, first, (before, view) = self._taste.cuts, beats[0], previous
        if cue.shot.actors[0] not in before.shot.actors:
            return False
        yaw = Crane().viewpoint(cue, first.position, first.figures).yaw
        if abs(turn(view.yaw, yaw)) < rules.least_turn:
            return True
        if not rules.keep_line or cue.clip or before.clip:
            return False
        if len(first.figures) == 2 and set(cue.shot.actors) == set(before.shot.actors):
            line = direction(*(figure[:2] for figure in first.figures.values()))
        elif (here := first.subject[:2]) != (there := beats[1].subject[:2]):
            line = direction(here, there)
        else:
            line = first.subject.facing
        sides = [math.sin(math.radians(each - line)) for each in (view.yaw, yaw)]
        return min(sides) < -(edge := math.sin(math.radians(ON_THE_LINE))) and max(sides) > edge

    def _faults(
        self, scene: Scene, cues: list[Cue], beats: list[_Beat], extras: list[Figure]
    ) -> float:
        crane, height = Crane(), self._taste.camera.scenery_height
        views = [crane.viewpoint(cues[b.cue], b.position, b.figures) for b in beats]
        eyes, crucial = np.array([v.position for v in views]), np.array([b.crucial for b in beats])
        targets = np.array([(*b.subject[:2], EYE_LEVEL * b.subject.size) for b in beats])
        positions = np.array([beat.shown for beat in beats])
        hidden = self._scout.obstacles.hiding(eyes, targets, positions, height)
        sizes = np.array([size_in(view, b.subject) for view, b in zip(views, beats, strict=True)])
        small = (1 - sizes / LEAST_SIZE).clip(0)
        cost = (
            12 * hidden.mean()
            + (4 if cues[0].shot.framing is not Framing.OVERHEAD else 0) * small.mean()
        )
        if crucial.any():
            cost += 25 * hidden[crucial].max() + 40 * small[crucial].max()
        if len(scene.cast) > 1:
            other, watched = scene.cast[1].player, crucial if crucial.any() else ~crucial
            lost = [
                other in beat.figures and not size_in(view, beat.figures[other])
                for view, beat, counts in zip(views, beats, watched, strict=True)
                if counts
            ]
            cost += (8 if crucial.any() else 2) * sum(lost) / len(lost)
        swings = (abs(turn(a.yaw, b.yaw)) for a, b in pairwise(views))
        cost += max(sum(swings) / ((scene.end - cues[0].since) * CHUNK_SECONDS) - 30, 0) / 10
        low, high = self._ground
        outside = np.maximum(low - eyes[:, :2], eyes[:, :2] - high).max(1)
        cost += 4 * (outside / (10 * beats[0].subject.size)).clip(0, 1).mean()
        company = sum(size_in(views[len(views) // 2], f) > LEAST_SIZE / 4 for f in extras)
        return float(cost + 0.4 * max(min(len(extras), 4) - company, 0))
