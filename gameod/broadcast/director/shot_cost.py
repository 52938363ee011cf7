"""What is wrong with a shot, as a cost: the camera rig films it, and each picture is judged."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gameod.broadcast.director.camera import EYE_LEVEL, Actor, CameraRig
from gameod.broadcast.director.obstacles import Floats, Obstacles
from gameod.broadcast.director.taste import LensRules
from gameod.broadcast.format.cues import Cue, Framing
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.space.viewpoint import Viewpoint, shortest_turn

LEAST_SIZE = 0.055
"""Of the subject, as a share of the picture's height."""
ASPECT = 4 / 3
"""The narrowest window that is catered for."""
HIDDEN = 3000
"""The cost of the cube of the share of a body, beyond a third, that is hidden at a moment."""
SMALL_AT_MOMENT, SMALL, OUTSIDE, EACH_MISSING = 40, 4, 4, 0.3
"""Costs: a subject too small at the moment, or throughout; a camera outside where bodies have
been, where unknown things may stand; and each of up to three bodies that is not in the picture."""
CALM_SWING = 30
"""Degrees a second that a camera may turn without cost."""
SWING_PER_COST = 10
"""Each so many degrees a second beyond that cost 1."""
SURELY_HIDDEN, MAYBE_HIDDEN = 8, 3
"""Costs of a subject that is hidden throughout: by any scenery, or only if the scenery is high."""
PARTED_AT_MOMENT, PARTED = 8, 2
"""Costs of a second actor who is out of the picture: at the moment, or in a shot that has none."""
HARMLESS_HIDING, CLEAR_HIDING = 1 / 3, 0.5
"""Shares of a body that may be hidden at a moment: at no cost, and for it to count as seen."""
SAFE_AREA = 0.9
"""The share of the picture's width and height that counts as well inside."""
OUTSIDE_RADII = 10
"""How far outside a camera must be, in the subject's radii, to cost all of `OUTSIDE`."""
COMPANY, COMPANY_SIZE = 3, LEAST_SIZE / 4
"""How many bodies a picture should hold, and the least size at which one counts."""
_BODY = (np.linspace(-1.2, 1.6, 3)[:, None] + np.linspace(-0.9j, 0.9j, 3)).ravel()
"""Points over a body, which may be longer than it is wide: forwards and left, in its radii."""


class ShotSample(NamedTuple):
    """One instant of a shot."""

    cue: int
    position: float
    shown: float
    actors: dict[int, Actor]
    subject: Actor
    crucial: bool
    """Whether it is in the last second before the shot's moment."""


class Review(NamedTuple):
    """The judgement of one shot."""

    cost: float
    """About 1 for a blemish, and over 10 for a moment that cannot be seen."""
    clear: bool
    """Whether most of the subject can be seen all through the moment."""


def size_in(view: Viewpoint, actor: Actor) -> float:
    """Its width as a share of the picture's height; 0 if it is not well inside the picture."""
    (x, y, z), yaw, pitch = view.position, math.radians(view.yaw), math.radians(view.pitch)
    x, y, z = actor.x - x, actor.y - y, EYE_LEVEL * actor.size - z
    ahead, aside = x * math.cos(yaw) + y * math.sin(yaw), x * math.sin(yaw) - y * math.cos(yaw)
    half = (ahead * math.cos(pitch) + z * math.sin(pitch)) * math.tan(math.radians(view.fov / 2))
    up = z * math.cos(pitch) - ahead * math.sin(pitch)
    return actor.size / half if max(abs(up), abs(aside) / ASPECT) < SAFE_AREA * half else 0


class ShotCost:
    """Of one subject. `ground` has two corners of where bodies have been."""

    def __init__(
        self,
        samples: Sequence[ShotSample],
        everyone: Sequence[Actor],
        obstacles: Obstacles,
        ground: Floats,
        lens: LensRules,
    ) -> None:
        self._samples, self._everyone, self._obstacles = samples, everyone, obstacles
        self._ground, self._lens = ground, lens
        self._crucial = np.array([sample.crucial for sample in samples])
        x, y, facing, size = np.array([(*b.subject[:3], b.subject.size) for b in samples]).T
        points = (x + 1j * y)[:, None] + (size * np.exp(1j * np.radians(facing)))[:, None] * _BODY
        self._rays, spots = np.nonzero(self._crucial[:, None] | (abs(_BODY) < 0.4))
        """The sample of each line of sight: one to the middle or, if crucial, to each point."""
        ends = points[self._rays, spots]
        self._targets = np.column_stack([ends.real, ends.imag, EYE_LEVEL * size[self._rays]])
        self._shown = np.array([sample.shown for sample in samples])[self._rays]

    def review(self, cues: Sequence[Cue]) -> Review:
        rig, samples, shot = CameraRig(), self._samples, cues[0].shot
        views = [rig.viewpoint(cues[b.cue], b.position, b.actors) for b in samples]
        eyes, crucial = np.array([view.position for view in views]), self._crucial
        sizes = np.array([size_in(view, b.subject) for view, b in zip(views, samples, strict=True)])
        small = (1 - sizes / LEAST_SIZE).clip(0)
        cost, clear = self._hiding(eyes)
        cost += SMALL_AT_MOMENT * small.max(where=crucial, initial=0)
        cost += SMALL * small.mean() * (shot.framing is not Framing.OVERHEAD)
        cost += sum(self._parting(views, other) for other in shot.actors[1:])
        swing = sum(abs(shortest_turn(a.yaw, b.yaw)) for a, b in pairwise(views))
        seconds = (samples[-1].position - samples[0].position + 1) * CHUNK_SECONDS
        cost += max(swing / seconds - CALM_SWING, 0) / SWING_PER_COST
        low, high = self._ground
        outside = np.maximum(low - eyes[:, :2], eyes[:, :2] - high).max(1)
        cost += OUTSIDE * (outside / (OUTSIDE_RADII * samples[0].subject.size)).clip(0, 1).mean()
        company = sum(size_in(views[len(views) // 2], f) > COMPANY_SIZE for f in self._everyone)
        cost += EACH_MISSING * max(min(len(self._everyone), COMPANY) - company, 0)
        return Review(float(cost), clear)

    def _hiding(self, eyes: Floats) -> Review:
        rays, lens = self._rays, self._lens
        heights = self._obstacles.clearance(eyes[rays], self._targets, self._shown)
        counts = np.bincount(rays)
        surely = np.bincount(rays, heights < lens.low_scenery) / counts
        maybe = np.bincount(rays, heights < lens.high_scenery) / counts
        worst = surely.max(where=self._crucial, initial=0)
        cost = SURELY_HIDDEN * surely.mean() + MAYBE_HIDDEN * maybe.mean()
        cost += HIDDEN * max(worst - HARMLESS_HIDING, 0) ** 3
        return Review(cost, bool(worst < CLEAR_HIDING))

    def _parting(self, views: Sequence[Viewpoint], other: int) -> float:
        """For losing the second actor from the picture."""
        climactic = self._crucial.any()
        lost = [
            other in sample.actors and not size_in(view, sample.actors[other])
            for view, sample in zip(views, self._samples, strict=True)
            if sample.crucial == climactic
        ]
        return (PARTED_AT_MOMENT if climactic else PARTED) * sum(lost) / len(lost)
