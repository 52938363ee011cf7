"""Turns a shot into a viewpoint, from frame to frame.

A viewpoint follows from the cue, the actors and a little smoothing, which forgets within a second
or two. So all spectators see the same, whatever their frame rates and whenever they came.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from gameod.broadcast.director.springs import Heading, Tracker
from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.space.viewpoint import Viewpoint, shortest_turn

FOV = 46.0
REACH, PITCH = 20, 24
"""Of a shot that gives neither: in the subject's radii, and in degrees."""
STANDOFF = {Framing.FIXED: 1.7, Framing.ZOOM: 2.3, Framing.OVERHEAD: 3.0}
"""These cameras are so many times as far away as the others."""
OVERHEAD_PITCH = 62
SHOULDER = 35
"""The most that a two-shot looks aside from its actors' line, and still holds both at any gap."""
ORBIT_RATE = 24
"""Degrees a second."""
RISE_SECONDS = 1.1
SMALLEST_RADIUS = 0.4
EYE_LEVEL = 0.6
"""How high the middle of a body is, in its radii."""
JUMP_SECONDS = 1.0
TOP_SPEED = 150
"""Metres a second. A body that seems faster has been put somewhere else."""
JUMP_RADII = 5
"""What a body may move beyond that speed, in its radii, as when its path is corrected."""
SURROUND_RADII, EDGE_RADII = 12, 2
"""The margin of an overview, in the bodies' radii: as a rule, and at least."""
OVERVIEW_LAG = 0.8
"""The time constant, in seconds, with which an overview follows the bodies."""
OVERVIEW_SLOWNESS = 6
"""An overview of a place turns so many times more slowly than an orbit."""
AIM_SLACK_DIVISOR = 7
"""The aim may trail the subject by the camera's distance over this, which keeps it in view."""
DEFAULT_BEARING = 40
"""Degrees from the subject's facing: a three-quarter view."""
SPAN = 3.5
"""What a flat picture shows of the ground, from top to bottom, in the camera's distances."""
EASE_SECONDS = 2
"""How long a zoom takes, and when a dolly passes its shot's bearing."""
DOLLY_BACK, DOLLY_SECONDS, DOLLY_DEGREES = 0.4, 1.5, 18
"""A dolly starts this share further away, closes with this time constant, and swings so far."""
FIXED_WIDTH, ZOOM_WIDTH, ZOOM_NARROWING, MAX_WIDENING = 1.25, 2.2, 1.2, 10
"""A standing camera's field of view, in those that match a moving camera's: a fixed one's, a zoom's
at first, and what the zoom takes off. It is never more than so many degrees wider than `FOV`."""
TWO_SHOT_TILT, TWO_SHOT_WIDENING = 30, 6
"""Degrees: the most difference in pitch that a two-shot splits, and what it adds to its view."""
CHASE_HEADROOM, HEADROOM = 0.17, 0.1
"""The share of the field of view by which a camera looks up, to show what lies beyond."""

Point = tuple[float, float]


class Actor(NamedTuple):
    """A body, in metres and degrees."""

    x: float
    y: float
    facing: float
    radius: float

    @property
    def size(self) -> float:
        """The measure of a shot of it. A game need not give a radius."""
        return max(self.radius, SMALLEST_RADIUS)


def direction(start: Point, end: Point) -> float:
    return math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))


def mark_at(x: float, y: float) -> tuple[int, int]:
    """A place in metres, as a shot's `mark`."""
    return round(10 * x), round(10 * y)


def surround(actors: Mapping[int, Actor]) -> Actor:
    """A circle about them all."""
    xs, ys, _, _ = zip(*actors.values(), strict=True)
    radius = max(max(xs) - min(xs), max(ys) - min(ys)) / 2
    radius += SURROUND_RADII * max(actor.size for actor in actors.values())
    return Actor((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, 90, radius)


def reach_to_hold(radius: float, pitch: float) -> float:
    """How far a camera must be from the middle of a circle on the ground to see its near edge."""
    return radius * math.sin(math.radians(pitch + FOV / 2)) / math.sin(math.radians(FOV / 2))


class CameraRig:
    """One camera, with the smoothing that it carries from frame to frame."""

    def __init__(self) -> None:
        self._shot: CameraShot | None = None
        self._position = self._shown = 0.0
        self._everyone = Actor(0, 0, 90, 50)
        self._subject: Actor | None = None
        """Where it was last seen: the camera stays on the place where it vanished."""
        self._cut()

    def viewpoint(self, cue: Cue, position: float, actors: Mapping[int, Actor]) -> Viewpoint:
        """`position` is the broadcast's, and `actors` are as of `cue.shown(position)`."""
        shot, shown = cue.shot, cue.shown(position)
        seconds, played = (position - self._position) * CHUNK_SECONDS, shown - self._shown
        played = abs(played) * CHUNK_SECONDS
        if shot != self._shot or not 0 <= seconds <= JUMP_SECONDS or played > JUMP_SECONDS:
            self._subject, seconds = None, 0
            self._cut()
        self._shot, self._position, self._shown = shot, position, shown
        age = max(position - (cue.since if shot.start is None else shot.start), 0) * CHUNK_SECONDS
        subject = self._find(shot, actors, played)
        if not subject:
            return self._overview(shot, actors, seconds, age)
        other = actors.get(shot.actors[1]) if len(shot.actors) > 1 else None
        return self._frame(shot, subject, other, seconds, age)

    def _cut(self) -> None:
        self._aim, self._heading = Tracker(), Heading()
        self._first: Actor | None = None
        self._other: Point | None = None
        self._radius: float | None = None

    def _find(self, shot: CameraShot, actors: Mapping[int, Actor], played: float) -> Actor | None:
        """A subject that is put elsewhere is followed there, unless the shot is of a place."""
        last = self._subject
        if shot.actors and (subject := actors.get(shot.actors[0])):
            if not last or _has_jumped(last, subject, played):
                if last and shot.mark:
                    return last
                self._cut()
            self._subject = subject
        elif shot.actors and shot.mark and not last:
            size = shot.reach / 10 / REACH / STANDOFF.get(shot.framing, 1)
            return Actor(shot.mark[0] / 10, shot.mark[1] / 10, 0, size)
        return self._subject

    def _overview(
        self, shot: CameraShot, actors: Mapping[int, Actor], seconds: float, age: float
    ) -> Viewpoint:
        """Of the marked place, turning slowly; or else of everyone, with the y axis up."""
        pitch, yaw = _within(shot.pitch or OVERHEAD_PITCH), 90.0
        if shot.mark and shot.reach > 0:
            aim, reach = (shot.mark[0] / 10, shot.mark[1] / 10), shot.reach / 10
            yaw = (shot.bearing or 0) + shot.sweep * age * ORBIT_RATE / OVERVIEW_SLOWNESS
        else:
            x, y, _, radius = surround(actors) if actors else self._everyone
            share, old = 1 - math.exp(-seconds / OVERVIEW_LAG), self._everyone
            if self._radius is not None:
                x, y = old.x + (x - old.x) * share, old.y + (y - old.y) * share
                off = (
                    max(abs(f.x - x), abs(f.y - y)) + EDGE_RADII * f.size for f in actors.values()
                )
                radius = max([self._radius + (radius - self._radius) * share, *off])
            self._everyone, self._radius = Actor(x, y, 90, radius), radius
            aim, reach = (x, y), reach_to_hold(radius, pitch)
        eye = _behind(aim, 0, yaw, pitch, reach)
        return Viewpoint(eye, yaw, -pitch, FOV, aim, 2 * reach * math.tan(math.radians(FOV / 2)))

    def _frame(
        self, shot: CameraShot, subject: Actor, other: Actor | None, seconds: float, age: float
    ) -> Viewpoint:
        framing, first = shot.framing, self._first or subject
        self._first, standoff = first, STANDOFF.get(framing, 1)
        reach = abs(shot.reach) / 10 or REACH * subject.size * standoff
        pitch = _pitch(shot, age)
        near, level = reach / standoff, EYE_LEVEL * subject.size
        aim = stand = self._aim.follow(subject[:2], seconds, near / AIM_SLACK_DIVISOR)
        bearing = first.facing + DEFAULT_BEARING if shot.bearing is None else shot.bearing
        fov = FOV
        span = SPAN * near * standoff**0.5
        match framing:
            case Framing.CHASE:
                bearing = self._heading.follow(subject.facing, seconds) + (shot.bearing or 0)
            case Framing.TWO_SHOT:
                self._other = other[:2] if other else self._other
                aside = SHOULDER if shot.bearing is None else shot.bearing
                bearing = self._line(subject, seconds, reach) + aside
            case Framing.ORBIT:
                bearing += shot.sweep * ORBIT_RATE * age
            case Framing.DOLLY:
                back = 1 + DOLLY_BACK * math.exp(-age / DOLLY_SECONDS)
                reach, span = reach * back, span * back
                bearing += shot.sweep * DOLLY_DEGREES * math.tanh(age / EASE_SECONDS - 1)
            case Framing.FIXED | Framing.ZOOM:
                stand = (shot.mark[0] / 10, shot.mark[1] / 10) if shot.mark else first[:2]
        eye = _behind(stand, level, bearing, pitch, reach)
        distance = math.dist(eye, (*aim, level))
        if framing in (Framing.FIXED, Framing.ZOOM):
            tight = 2 * math.degrees(math.atan(math.tan(math.radians(FOV / 2)) * near / distance))
            zoomed = ZOOM_WIDTH - ZOOM_NARROWING * _smoothly(age / EASE_SECONDS)
            loose = FIXED_WIDTH if framing is Framing.FIXED else zoomed
            fov = min(tight * loose, FOV + MAX_WIDENING)
            span = SPAN * near * loose
        yaw, down = _towards(eye, aim, level)
        if framing is Framing.TWO_SHOT and self._other:
            other_yaw, other_down = _towards(eye, self._other, level)
            yaw += max(-SHOULDER, min(shortest_turn(yaw, other_yaw), SHOULDER)) / 2
            down += max(-TWO_SHOT_TILT, min(other_down - down, TWO_SHOT_TILT)) / 2
            fov += TWO_SHOT_WIDENING
        elif framing is not Framing.OVERHEAD:
            down -= fov * (CHASE_HEADROOM if framing is Framing.CHASE else HEADROOM)
        return Viewpoint(eye, yaw, -down, fov, aim, span)

    def _line(self, subject: Actor, seconds: float, reach: float) -> float:
        """From the subject to the other actor. It whips round as they pass, so then it waits."""
        if not self._other:
            return self._heading.follow(subject.facing, seconds)
        urgency = min(math.dist(subject[:2], self._other) / reach, 1) ** 2
        return self._heading.follow(direction(subject[:2], self._other), 2 * seconds * urgency)


def _has_jumped(last: Actor, now: Actor, seconds: float) -> bool:
    return math.dist(last[:2], now[:2]) > TOP_SPEED * seconds + JUMP_RADII * last.size


def _pitch(shot: CameraShot, age: float) -> float:
    pitch = shot.pitch or (OVERHEAD_PITCH if shot.framing is Framing.OVERHEAD else PITCH)
    top, since, until = shot.rise or (pitch, 0, 0)
    away = max(since * CHUNK_SECONDS - age, age - until * CHUNK_SECONDS)
    return _within(top + (pitch - top) * _smoothly(away / RISE_SECONDS))


def _within(pitch: float) -> float:
    return max(1, min(pitch, 89))


def _behind(
    aim: Point, level: float, bearing: float, pitch: float, reach: float
) -> tuple[float, float, float]:
    yaw, tilt = math.radians(bearing), math.radians(pitch)
    back = reach * math.cos(tilt)
    x, y = aim[0] - back * math.cos(yaw), aim[1] - back * math.sin(yaw)
    return x, y, level + reach * math.sin(tilt)


def _towards(eye: tuple[float, float, float], aim: Point, level: float) -> tuple[float, float]:
    """The yaw, and the degrees downwards."""
    down = math.atan2(eye[2] - level, math.dist(eye[:2], aim))
    return direction(eye[:2], aim), math.degrees(down)


def _smoothly(share: float) -> float:
    share = max(0, min(share, 1))
    return share * share * (3 - 2 * share)
