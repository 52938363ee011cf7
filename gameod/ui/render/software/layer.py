"""The content as one camera sees it, to be drawn among what a game draws for itself."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray

from gameod.ui.render.camera import Camera, Floats
from gameod.ui.render.software.faces import Faces, cross
from gameod.ui.render.software.raster import NEARNESS, Cells, Raster
from gameod.ui.render.software.scanlines import Rows, boxes, scan
from gameod.ui.render.software.texture_atlas import TextureAtlas, Words, widened

Span = tuple[float, float]

OUTER, INNER = 0xFE << 24, 0xFF << 24
"""The marks of what is beyond the field of play, and of what may hide some of it."""
CLEARING = 1.5
"""Metres around the focus that nothing may hide."""
_SIGHT_LINES = CLEARING * np.array([[0, 0, 0], [-1, 0, 0], [1, 0, 0], [0, -1, 0]])
"""Where they end in the picture: at the focus, to each side of it, and above it."""
EDGE = 0.02
"""Metres by which something may reach into the field, and still be behind it."""
INNER_COST = 3
"""What a pixel in the field costs beyond any other, in pixels."""
SLACK = 1.04
"""A point is hidden only by what is nearer by this factor, and so not by a wall that it is on."""
GROUND = -0.03
"""Metres. Nothing shows below this height."""


class Layer:
    """Coarser than the camera's picture by `zoom`, and without what is `behind` another layer.

    `field` and `focus` are as for `Content.render`. If `thrifty`, and not zoomed, what is above
    the horizon has half as many rows.
    """

    def __init__(
        self,
        faces: Faces,
        camera: Camera,
        atlas: TextureAtlas,
        field: Span,
        focus: ArrayLike | None,
        zoom: int = 1,
        behind: "Layer | None" = None,
        thrifty: bool = False,
    ) -> None:
        if zoom > 1:
            size = -(-camera.size[0] // zoom), -(-camera.size[1] // zoom)
            fov = 2 * math.degrees(math.atan(size[1] / 2 * zoom / camera.focal))
            camera = Camera(size, camera.position, camera.yaw, camera.pitch, fov)
        self._camera, self._zoom, self._field = camera, zoom, field
        low, high = boxes(faces.corners, camera)
        shown = np.flatnonzero((high > low).all(0) & ~_hiding(faces, low, high, camera, focus))
        faces = faces.only(shown)
        low, high, horizon = low.take(shown, 1), high.take(shown, 1), int(camera.horizon)
        coarse = min(max(horizon, 0), camera.size[1]) // 2 * 2 if thrifty and zoom == 1 else 0
        covered = scan(faces.corners, low, high, camera, coarse)
        spans = covered.spans
        rows = self._rows = Rows(spans, camera.size, coarse)
        world = (camera.axes.T @ faces.corners.reshape(3, -1)).reshape(3, 3, -1)
        least, most = world.min(1), world.max(1)
        inner = self._within(least, most) & (most[2] + camera.position[2] > EDGE)
        inner |= behind is not None and field[0] <= field[1]
        marks = np.where(inner, INNER, OUTER).astype(np.uint32)
        self._cells: Cells = _ground(camera, rows)
        Raster(self._cells, rows, atlas).fill(faces, covered, marks)
        self._colours: Words = self._cells.astype(np.uint32)
        if behind:
            self._hide(behind)
        self._reach, found = (math.inf, 0.0), 0
        if inner.any():
            # What is above the horizon is higher than the camera, and so than the game's shapes.
            found = self._find_inner(0 if behind else rows.above(horizon))
        spared = int(spans.length[spans.row < horizon].sum()) // 2 if thrifty and zoom > 1 else 0
        self.triangles = len(shown)
        self.pixels = (covered.pixels - spared + INNER_COST * found) * zoom**2
        """What there would be to fill at a zoom of 1."""

    def draw(self, surface: pygame.Surface) -> None:
        """All of it. Its marks make a colour greater than any of the surface's."""
        zoom, pixels = self._zoom, pygame.surfarray.pixels2d(surface).T
        for cells, top, height, left, width in self._rows.bands:
            colours, tall = (
                widened(self._colours[cells], zoom).reshape(-1, width * zoom),
                height * zoom,
            )
            box = pixels[top * zoom :, left * zoom :][: len(colours) * tall, : width * zoom]
            box &= 0xFFFFFF
            for row in range(tall):
                rows = box[row::tall]
                np.maximum(rows, colours[: len(rows), : rows.shape[1]], out=rows)

    def redraw(self, surface: pygame.Surface, heights: Span, distances: Span) -> None:
        """What is in the field, within these heights and distances from the camera."""
        if self._reach[0] > self._reach[1]:
            return
        if distances[0] > self._reach[1] or distances[1] <= self._reach[0]:
            return
        band = slice(*self._heights.searchsorted(heights).tolist())
        if band.start >= band.stop:
            return
        chosen: Cells | slice = band
        if distances[0] > self._reach[0] or distances[1] <= self._reach[1]:
            ranges = self._ranges[band]
            some = ((ranges >= distances[0]) & (ranges < distances[1])).nonzero()[0]
            if not len(some):
                return
            chosen = band.start + some
        pixels, zoom = pygame.surfarray.pixels2d(surface), self._zoom
        x, y, colours = self._x[chosen], self._y[chosen], self._inner[chosen]
        if zoom > 1:  # the last block of a row or a column may be cut short
            x = np.minimum(x * zoom + np.arange(zoom)[:, None, None], pixels.shape[0] - 1)
            y = np.minimum(y * zoom + np.arange(zoom)[:, None], pixels.shape[1] - 1)
        pixels[x, y] = colours

    def hides(self, points: Floats) -> NDArray[np.bool_]:
        """Which points lie behind something."""
        camera, hidden = self._camera, np.zeros(len(points), np.bool_)
        seen = np.flatnonzero(camera.sees(points))
        pixels = camera.project(points[seen]).clip(0, np.subtract(camera.size, 1))
        x, y = pixels.astype(np.int64).T * self._zoom
        hidden[seen] = self.nearness(x, y) * camera.depth(points[seen]) > NEARNESS * SLACK
        return hidden

    def _within(self, low: Floats, high: Floats) -> NDArray[np.bool_]:
        """Whether boxes, measured from the camera, are not wholly behind the field."""
        inside = np.full(low.shape[1], self._field[0] <= self._field[1])
        for axis, eye in enumerate(self._camera.position.tolist()[:2]):
            least, most = self._field[0] - eye, self._field[1] - eye
            if least <= 0:
                inside &= high[axis] > least + EDGE
            if most >= 0:
                inside &= low[axis] < most - EDGE
        return inside

    def _hide(self, behind: "Layer") -> None:
        """Clears the pixels that the other layer has something in front of."""
        index = (self._colours >= OUTER).nonzero()[0]
        theirs = behind.nearness(*self._rows.pixels(index))
        self._colours[index[self._cells.take(index) >> 32 <= theirs]] = 0

    def _find_inner(self, first: int) -> int:
        """Lists the pixels in the field from a cell on, lowest first. Returns how many it tried."""
        camera, colours = self._camera, self._colours
        index = first + (colours[first:] >= INNER).nonzero()[0]
        x, y = self._rows.pixels(index)
        depth = (NEARNESS / (self._cells.take(index) >> 32)).astype(np.float32)
        seen = np.array([x, y, x], np.float32)
        seen[:2] += (1 - np.array(camera.size, np.float32)[:, None]) / 2
        seen[2] = camera.focal
        world: NDArray[Any] = (camera.axes.T / camera.focal).astype(np.float32) @ seen * depth
        kept = self._within(world, world).nonzero()[0]
        steps = ((world[2, kept] + camera.position[2]) / EDGE).clip(0, 2**15 - 1).astype(np.int16)
        order = steps.argsort(kind="stable")
        kept, self._heights = kept[order], steps[order] * EDGE
        self._x, self._y, self._inner = x[kept], y[kept], colours[index[kept]]
        self._ranges = np.sqrt((world * world).sum(0))[kept]
        self._reach = self._ranges.min(initial=np.inf), self._ranges.max(initial=0)
        return len(index)

    def nearness(self, x: Cells, y: Cells) -> Cells:
        """At the camera's own pixels."""
        rows, x, y = self._rows, x // self._zoom, y // self._zoom
        inside = ((x >= rows.lefts.take(y)) & (x < rows.rights.take(y))).nonzero()[0]
        nearness = np.zeros(len(x), np.int64)
        cells = self._cells.take((rows.origins.take(y) + x).take(inside))
        nearness[inside] = (cells >> 32) * (cells & OUTER > 0)
        return nearness


class GlassLayer:
    """What is transparent. Of several panes in a line, only the nearest shows."""

    def __init__(
        self, faces: Faces, camera: Camera, atlas: TextureAtlas, behind: Sequence[Layer]
    ) -> None:
        low, high = boxes(faces.corners, camera)
        shown = np.flatnonzero((high > low).all(0))
        faces = faces.only(shown)
        covered = scan(faces.corners, low.take(shown, 1), high.take(shown, 1), camera, 0)
        rows = Rows(covered.spans, camera.size, 0)
        cells = _ground(camera, rows)
        marks = np.left_shift((255 * faces.opacity).astype(np.uint32), 24, dtype=np.uint32)
        Raster(cells, rows, atlas).fill(faces, covered, marks)
        index = (cells & INNER).nonzero()[0]
        x, y = rows.pixels(index)
        cells = cells[index]
        in_front = np.ones(len(index), np.bool_)
        for layer in behind:
            in_front &= cells >> 32 > layer.nearness(x, y)
        self._x, self._y = x[in_front], y[in_front]
        self._colours = cells[in_front].astype(np.uint32)
        self.triangles = len(shown)

    def draw(self, surface: pygame.Surface) -> None:
        if count := len(self._colours):
            pixels = pygame.surfarray.pixels2d(surface)
            under = pixels[self._x, self._y] | np.uint32(INNER)
            over = pygame.image.frombuffer(self._colours.data, (count, 1), "BGRA")
            pygame.image.frombuffer(under.data, (count, 1), "BGRA").blit(over, (0, 0))
            pixels[self._x, self._y] = under


def _ground(camera: Camera, rows: Rows) -> Cells:
    """The ground's depth in each cell, with no colour."""
    down = rows.y + 0.5 - camera.size[1] / 2
    fall = -(camera.forward[2] + camera.axes[1, 2] * down / camera.focal)
    nearness = fall * NEARNESS / max(camera.position[2] - GROUND, 1e-3)
    cells: Cells = nearness.clip(1, 2**30).astype(np.int64) << 32
    return cells.repeat(rows.widths)


def _hiding(
    faces: Faces, low: Floats, high: Floats, camera: Camera, focus: ArrayLike | None
) -> NDArray[np.bool_]:
    """The things' triangles that stand between the camera and the focus, or nearly so."""
    spot = None if focus is None else camera.spot(np.asarray(focus).tolist())
    if not spot:
        return np.zeros_like(faces.own)
    point, depth = np.array(spot[:2])[:, None], spot[2]
    margin = CLEARING * camera.focal / depth
    in_line = ((low < point + margin) & (high > point - margin)).all(0)
    in_line &= ~faces.own
    depths = faces.corners[2]
    hiding: NDArray[np.bool_] = in_line & (depths.max(0) < depth)
    # A roof or a long wall also reaches past the focus, and so does the road that it is on.
    reaching = np.flatnonzero(in_line & ~hiding & (depths.min(0) < depth))
    if len(reaching):
        centre = camera.axes @ (np.asarray(focus) - camera.position)
        hiding[reaching] = _blocks(faces.corners.take(reaching, 2), centre + _SIGHT_LINES)
    return hiding


def _blocks(corners: Floats, targets: Floats) -> NDArray[np.bool_]:
    """Which triangles cross the line from the camera to any of these points of its own space."""
    a, b, c = corners.swapaxes(0, 1)
    # Each target as a weighted sum of the corners, times the volume that these span.
    weights = targets @ np.array([cross(b, c), cross(c, a), cross(a, b)])
    volume = (a * cross(b, c)).sum(0)
    weights *= np.sign(volume)
    crossed = (weights >= 0).all(0) & (weights.sum(0) > np.abs(volume))
    return np.asarray(crossed.any(0))
