"""Draws thousands of upright, glowing walls of one height in perspective.

Along any line of sight, whatever is nearer is also nearer to the eye's height. So the walls are
drawn in level tiers, those farthest from that height first, and long or touching walls come out
in order without a depth buffer. Far walls need fewer tiers, and within a tier far pieces go first.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from gameod.ui.render.camera import Camera, Floats, Indices
from gameod.ui.render.sky import HAZE
from gameod.ui.render.software import line_drawing
from gameod.ui.render.software.models import View
from gameod.ui.render.software.shapes import mapped, pairs

PIECE = 0.3
"""The length of a piece of wall, as a share of its distance."""
FAR = 150.0
"""Beyond this distance a wall is a few pixels high, and is drawn as a plain band."""
MIDDLE = 75.0
"""Beyond this it is a band with a bright edge, and has no tiers."""
RANGES = ((42.0, MIDDLE, 2, 2), (0.0, 42.0, 6, 4))
"""From and to what distance walls have how many tiers, without and with thrift."""

Prop = tuple[float, Callable[[], None]]
"""Something lower than the walls that stands among them: its distance, and how to draw it."""
Points = NDArray[np.complex128]
"""On the floor, measured from under the camera."""
Edge = tuple[list[tuple[float, float]], list[tuple[float, float]]]
"""The pixels of the starts and of the ends of some pieces, at one height."""
_NOTHING = View()


class Ribbons:
    """The walls on the floor from `a` to `b`, as one camera sees them."""

    def __init__(self, camera: Camera, a: Floats, b: Floats, colours: Floats, height: float):
        self._camera, self._height = camera, height
        a, b, kept = camera.clip(a, b, height)
        eye, up = complex(*camera.position[:2]), camera.position[2]
        starts, ends, source = _cut(a[:, 0] + 1j * a[:, 1] - eye, b[:, 0] + 1j * b[:, 1] - eye, up)
        distance = np.sqrt(np.abs(starts + ends) ** 2 / 4 + up * up)
        order = np.argsort(-distance)
        self._distance, both = distance[order], np.array([starts[order], ends[order]]) + eye
        self._ends = np.zeros((2, 3, len(order)))
        self._ends[:, 0], self._ends[:, 1] = both.real, both.imag
        self._colours = colours.take(kept[source[order]], 0)
        fog = (0.8 - 0.8 * np.exp(-((self._distance / 230) ** 2)))[:, None]
        self._clear, self._haze = 1 - fog, fog @ np.array([HAZE], float)

    def draw_reflections(
        self, surface: pygame.Surface, floor: Sequence[int], thrifty: bool = False
    ) -> None:
        near = self._within(0, 55)
        if near.start == near.stop:
            return
        colours = self._colours[near] * np.minimum(2.5 - self._distance[near, None] / 22, 1)
        levels, shares = ((-0.7, 0), [0.12]) if thrifty else ((-1, -0.45, 0), [0.06, 0.13])
        edges = self._edges(near, np.array(levels))
        for k, share in enumerate(shares):
            _fill(surface, edges[k], edges[k + 1], mapped(surface, colours * share + floor))

    def draw(
        self,
        surface: pygame.Surface,
        props: Sequence[Prop] = (),
        view: View = _NOTHING,
        thrifty: bool = False,
    ) -> None:
        """The content in `view` is put among the walls, if the camera is above them."""
        view.redraw(surface, (-np.inf, self._height), (FAR, np.inf))
        self._draw_far(surface, self._within(FAR, np.inf))
        props = sorted(props, key=lambda prop: -prop[0])
        for distance, draw in props:
            if distance >= MIDDLE:
                draw()
        view.redraw(surface, (-np.inf, self._height / 2), (MIDDLE, FAR))
        self._draw_middle(surface, self._within(MIDDLE, FAR))
        view.redraw(surface, (self._height / 2, self._height), (MIDDLE, FAR))
        for nearest, farthest, *counts in RANGES:
            among = [draw for distance, draw in props if nearest <= distance < farthest]
            self._draw_range(surface, (nearest, farthest), int(counts[thrifty]), among, view)
        view.redraw(surface, (self._height, np.inf))

    def _draw_range(
        self,
        surface: pygame.Surface,
        span: tuple[float, float],
        count: int,
        props: Sequence[Callable[[], None]],
        view: View,
    ) -> None:
        part, top, done = self._within(*span), self._height, -np.inf
        if part.start == part.stop:
            for draw in props:
                draw()
            view.redraw(surface, (done, top), span)
            return
        edges = self._edges(part, np.arange(count + 1) / count)
        levels = [(k + 0.5) / count for k in range(count)]
        shines = np.multiply.outer([_shine(level) for level in levels], self._shade(part))
        paints = line_drawing.words(
            surface, self._fogged(part, self._colours[part] * shines[..., None])
        )
        eye = self._camera.position[2] / top
        for index, k in enumerate(sorted(range(count), key=lambda k: -abs(levels[k] - eye))):
            if index == count * 5 // 6:
                for draw in props:
                    draw()
            view.redraw(surface, (done, done := levels[k] * top), span)
            _fill(surface, edges[k], edges[k + 1], paints[k].tolist())
        view.redraw(surface, (done, top), span)
        self._crown(surface, part, edges[-1])

    def _draw_far(self, surface: pygame.Surface, part: slice) -> None:
        if part.start == part.stop:
            return
        colours = line_drawing.words(surface, self._fogged(part, self._colours[part] * 0.75 + 25))
        heights = self._camera.focal * self._height * 0.7 / self._distance[part] + 1
        a, b = self._camera.columns(self._ends[..., part] + [[0], [0], [0.25 * self._height]])
        line_drawing.upright(surface, a, b, colours, heights.astype(np.intp))

    def _draw_middle(self, surface: pygame.Surface, part: slice) -> None:
        if part.start == part.stop:
            return
        feet, tops = self._project(part, np.array([0, 1]))
        colours = self._colours[part]
        body, crown = colours * (_shine(0.5) * self._shade(part))[:, None], colours * 0.75 + 90
        body_paint, crown_paint = line_drawing.words(
            surface, self._fogged(part, np.array([body, crown]))
        )
        heights = ((feet - tops)[:, 1].sum(0) / 2 + 0.9).astype(np.intp)
        order = heights.argsort(kind="stable")
        a, b = feet.take(order, 2)
        line_drawing.upright(surface, a, b, body_paint[order], heights[order])
        line_drawing.solid(
            surface, tops[0], tops[1], crown_paint, max(1, surface.get_height() // 700)
        )

    def _shade(self, part: slice) -> Floats:
        along = np.abs(self._ends[1, :2, part] - self._ends[0, :2, part]) + 1e-9
        shade: Floats = 0.78 + 0.22 * along[0] / (along[0] + along[1])
        return shade

    def _within(self, nearest: float, farthest: float) -> slice:
        return slice(*(-self._distance).searchsorted((-farthest, -nearest), "right").tolist())

    def _fogged(self, part: slice, colours: Floats) -> Floats:
        fogged: Floats = colours * self._clear[part] + self._haze[part]
        return fogged

    def _project(self, part: slice, levels: Floats) -> Floats:
        """(levels, start and end, x and y, pieces)"""
        points = self._ends[None, :, :, part].repeat(len(levels), 0)
        points[:, :, 2] = levels[:, None, None] * self._height
        return self._camera.columns(points)

    def _edges(self, part: slice, levels: Floats) -> list[Edge]:
        return [(list(pairs(a)), list(pairs(b))) for a, b in self._project(part, levels)]

    def _crown(self, surface: pygame.Surface, part: slice, edge: Edge) -> None:
        """The bright top edge, which is all there is to see of a wall that runs at the camera."""
        colours = mapped(surface, self._fogged(part, self._colours[part] * 0.75 + 90))
        widths = (self._camera.focal * 0.13 / self._distance[part] + 0.4).clip(1, 12).astype(int)
        draw = pygame.draw.line
        for colour, start, end, width in zip(colours, *edge, widths.tolist(), strict=True):
            draw(surface, colour, start, end, width)


def _shine(level: float) -> float:
    return 0.36 + 0.3 * level + 0.25 * level**3


def _fill(surface: pygame.Surface, low: Edge, high: Edge, colours: list[int]) -> None:
    draw = pygame.draw.polygon
    for colour, quad in zip(colours, zip(*low, high[1], high[0], strict=True), strict=True):
        draw(surface, colour, quad)


def _cut(a: Points, b: Points, up: float) -> tuple[Points, Points, Indices]:
    """Pieces whose length grows with their distance, cut at the same places in parallel walls.

    Also which wall each is from. A wall that is far and short stays whole.
    """
    length, distance = np.abs(b - a) + 1e-9, np.abs(a)
    small = (distance > MIDDLE) & (length < PIECE / 2 * distance)
    whole, long = np.flatnonzero(small), np.flatnonzero(~small)
    along = (b[long] - a[long]) / length[long]
    start = (a[long] * along.conj()).real
    foot = a[long] - along * start
    gap = np.sqrt(np.abs(foot) ** 2 + up * up) + 0.1
    first, last = np.arcsinh(np.array([start, start + length[long]]) / gap) / PIECE
    counts = (np.floor(last) - np.floor(first)).astype(np.intp) + 1
    source = np.arange(len(long)).repeat(counts)
    step = (np.floor(first) - counts.cumsum() + counts)[source] + np.arange(len(source))
    steps = np.array([np.maximum(step, first[source]), np.minimum(step + 1, last[source])])
    near, far = foot[source] + (along * gap)[source] * np.sinh(PIECE * steps)
    return np.append(a[whole], near), np.append(b[whole], far), np.append(whole, long[source])
