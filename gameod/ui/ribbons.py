"""Draws thousands of upright, glowing walls of one height in perspective.

Along any line of sight, whatever is nearer is also nearer to the eye's height. So the walls are
drawn in level tiers, those farthest from that height first, and long or touching walls come out
in order without a depth buffer. Far walls need fewer tiers, and within a tier far pieces go first.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pygame

from gameod.ui.camera import Camera, Floats, Indices
from gameod.ui.drawing import mapped, pairs
from gameod.ui.sky import HAZE
from gameod.ui.world import View

PIECE = 0.3
"""The length of a piece of wall, as a share of its distance."""
FAR = 150.0
"""Beyond this distance a wall is a few pixels high, and is drawn as one line."""
RANGES = ((75.0, FAR, 1), (42.0, 75.0, 2), (0.0, 42.0, 6))
"""From and to what distance walls have how many tiers."""

Prop = tuple[float, Callable[[], None]]
"""Something lower than the walls that stands among them: its distance, and how to draw it."""
_NOTHING = View()


class Ribbons:
    """The walls on the floor from `a` to `b`, as one camera sees them."""

    def __init__(self, camera: Camera, a: Floats, b: Floats, colours: Floats, height: float):
        self._camera, self._height = camera, height
        a, b, kept = camera.clip(a, b, height)
        a, b, source = _cut(a, b, camera.position)
        distance = np.linalg.norm((a + b) / 2 - camera.position, axis=1)
        order = np.argsort(-distance)
        self._a, self._b, self._distance = a[order], b[order], distance[order]
        self._colours = colours[kept[source[order]]]
        along = np.abs(self._b - self._a) + 1e-9
        self._shade = (0.78 + 0.22 * along[:, 0] / (along[:, 0] + along[:, 1]))[:, None]
        self._fog = (0.8 - 0.8 * np.exp(-((self._distance / 230) ** 2)))[:, None]

    def draw_reflections(self, surface: pygame.Surface, floor: Sequence[int]) -> None:
        near = self._within(0, 55)
        fade = np.minimum(2.5 - self._distance[near, None] / 22, 1)
        for low, high, share in ((-1, -0.45, 0.06), (-0.45, 0, 0.13)):
            colours = self._colours[near] * share * fade + np.array(floor)
            self._fill(surface, self._edge(near, low), self._edge(near, high), colours)

    def draw(
        self, surface: pygame.Surface, props: Sequence[Prop] = (), view: View = _NOTHING
    ) -> None:
        """The content in `view` is put among the walls, if the camera is above them."""
        eye, top = self._camera.position[2] / self._height, self._height
        view.redraw(surface, (-np.inf, top), (FAR, np.inf))
        self._draw_far(surface, self._within(FAR, np.inf))
        for distance, draw in props:
            if distance >= FAR:
                draw()
        for nearest, farthest, count in RANGES:
            part, done = self._within(nearest, farthest), -np.inf
            edges = [self._edge(part, level / count) for level in range(count + 1)]
            tiers = [((k + 0.5) / count, *pair) for k, pair in enumerate(pairwise(edges))]
            tiers.sort(key=lambda tier: -abs(tier[0] - eye))
            for index, (level, low, high) in enumerate(tiers):
                if index == count * 5 // 6:
                    for distance, draw in sorted(props, key=lambda prop: -prop[0]):
                        if nearest <= distance < farthest:
                            draw()
                view.redraw(surface, (done, done := level * top), (nearest, farthest))
                shine = self._shade[part] * (0.36 + 0.3 * level + 0.25 * level**3)
                self._fill(surface, low, high, self._fogged(part, self._colours[part] * shine))
            view.redraw(surface, (done, top), (nearest, farthest))
            self._crown(surface, part, edges[-1])
        view.redraw(surface, (top, np.inf))

    def _draw_far(self, surface: pygame.Surface, part: slice) -> None:
        colours = mapped(surface, self._fogged(part, self._colours[part] * 0.75 + 25))
        widths = (self._camera.focal * self._height / self._distance[part] * 0.7 + 1).astype(int)
        draw, edge = pygame.draw.line, self._edge(part, 0.5)
        for colour, start, end, width in zip(colours, *edge, widths.tolist(), strict=True):
            draw(surface, colour, start, end, width)

    def _within(self, nearest: float, farthest: float) -> slice:
        return slice(*np.searchsorted(-self._distance, (-farthest, -nearest), "right"))

    def _fogged(self, part: slice, colours: Floats) -> Floats:
        fogged: Floats = colours + (np.array(HAZE) - colours) * self._fog[part]
        return fogged

    def _edge(self, part: slice, level: float) -> list[list[tuple[float, float]]]:
        rise = 0, 0, level * self._height
        return [list(pairs(self._camera.project(end[part] + rise))) for end in (self._a, self._b)]

    @staticmethod
    def _fill(
        surface: pygame.Surface,
        low: list[list[tuple[float, float]]],
        high: list[list[tuple[float, float]]],
        colours: Floats,
    ) -> None:
        draw = pygame.draw.polygon
        quads = zip(low[0], low[1], high[1], high[0], strict=True)
        for colour, quad in zip(mapped(surface, colours), quads, strict=True):
            draw(surface, colour, quad)

    def _crown(
        self, surface: pygame.Surface, part: slice, edge: list[list[tuple[float, float]]]
    ) -> None:
        """The bright top edge, which is all there is to see of a wall that runs at the camera."""
        colours = mapped(surface, self._fogged(part, self._colours[part] * 0.75 + 90))
        widths = np.clip(self._camera.focal * 0.13 / self._distance[part] + 0.4, 1, 12).astype(int)
        draw = pygame.draw.line
        for colour, start, end, width in zip(colours, *edge, widths.tolist(), strict=True):
            draw(surface, colour, start, end, width)


def _cut(a: Floats, b: Floats, eye: Floats) -> tuple[Floats, Floats, Indices]:
    """Pieces whose length grows with their distance, cut at the same places in parallel walls."""
    length = np.linalg.norm(b - a, axis=1) + 1e-9
    along = (b - a) / length[:, None]
    start = ((a - eye) * along).sum(axis=1)
    foot = a - along * start[:, None]
    gap = np.linalg.norm(foot - eye, axis=1) + 0.1
    first, last = (np.arcsinh(at / gap) / PIECE for at in (start, start + length))
    counts = (np.floor(last) - np.floor(first)).astype(np.intp) + 1
    source = np.repeat(np.arange(len(a)), counts)
    step = np.floor(first)[source] + np.arange(len(source)) - (np.cumsum(counts) - counts)[source]
    near, far = (
        foot[source] + along[source] * (gap[source] * np.sinh(PIECE * at))[:, None]
        for at in (np.maximum(step, first[source]), np.minimum(step + 1, last[source]))
    )
    return near, far, source
