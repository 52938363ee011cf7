"""The content as one camera sees it, to be drawn among what a game draws for itself."""

import math

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray

from gameod.ui.camera import Camera, Floats
from gameod.ui.world.faces import Faces
from gameod.ui.world.raster import NEARNESS, Cells, Raster
from gameod.ui.world.scan import boxes, scan
from gameod.ui.world.sheet import Sheet, Words

Span = tuple[float, float]

OUTER, INNER = 0xFE << 24, 0xFF << 24
"""The marks of what is beyond the field of play, and of what may hide some of it."""
CLEARING = 1.5
"""Metres around the focus that nothing may hide."""
EDGE = 0.02
"""Metres by which something may reach into the field, and still be behind it."""
INNER_COST = 3
"""What a pixel in the field costs beyond any other, in pixels."""
GROUND = -0.03
"""Metres. Nothing shows below this height."""


class Layer:
    """Coarser than the camera's picture by `zoom`, and without what is `behind` another layer.

    `field` and `focus` are as for `Content.render`.
    """

    def __init__(
        self,
        faces: Faces,
        camera: Camera,
        sheet: Sheet,
        field: Span,
        focus: ArrayLike | None,
        zoom: int = 1,
        behind: "Layer | None" = None,
    ) -> None:
        if zoom > 1:
            size = -(-camera.size[0] // zoom), -(-camera.size[1] // zoom)
            fov = 2 * math.degrees(math.atan(size[1] / 2 * zoom / camera.focal))
            camera = Camera(size, camera.position, camera.yaw, camera.pitch, fov)
        self._camera, self._zoom, self._field = camera, zoom, field
        low, high = boxes(faces.corners, camera)
        shown = np.flatnonzero((high > low).all(0) & ~_hiding(faces, low, high, camera, focus))
        faces = faces.only(shown)
        covered = scan(faces.corners, low[:, shown], high[:, shown], camera)
        spans = covered.spans
        right = int((spans.x + spans.length).max(initial=0))
        bottom = int(spans.y.max(initial=-1)) + 1
        self._left, self._top = int(spans.x.min(initial=right)), int(spans.y.min(initial=bottom))
        self._cells: Cells = np.empty((bottom - self._top, right - self._left), np.int64)
        self._cells[:] = self._ground()[:, None]
        world = (camera.axes.T @ faces.corners.reshape(3, -1)).reshape(3, 3, -1)
        least, most = world.min(1), world.max(1)
        inner = self._within(least, most) & (most[2] + camera.position[2] > EDGE)
        marks = np.where(inner | (behind is not None), INNER, OUTER).astype(np.uint32)
        Raster(self._cells, (self._left, self._top), sheet).fill(faces, covered, marks)
        self._colours: Words = self._cells.astype(np.uint32)
        # What is above the horizon is higher than the camera, and so than the game's shapes.
        first = 0 if behind else max(int(camera.horizon) - self._top, 0)
        found = self._find_inner(first if behind or inner.any() else len(self._cells), behind)
        self.triangles, self.pixels = len(shown), (covered.pixels + INNER_COST * found) * zoom**2

    def draw(self, surface: pygame.Surface) -> None:
        """All of it."""
        if self._colours.size:
            image = pygame.image.frombuffer(self._colours.data, self._colours.shape[::-1], "BGRA")
            image = pygame.transform.scale_by(image, self._zoom) if self._zoom > 1 else image
            surface.blit(image, (self._left * self._zoom, self._top * self._zoom))

    def redraw(self, surface: pygame.Surface, heights: Span, distances: Span) -> None:
        """What is in the field, within these heights and distances from the camera."""
        if distances[0] > self._reach[1] or distances[1] <= self._reach[0]:
            return
        band = slice(*self._heights.searchsorted(heights))
        ranges = self._ranges[band]
        chosen = band.start + ((ranges >= distances[0]) & (ranges < distances[1])).nonzero()[0]
        if not len(chosen):
            return
        pixels, zoom = pygame.surfarray.pixels2d(surface), self._zoom
        x, y, colours = self._x[chosen], self._y[chosen], self._inner[chosen]
        if zoom > 1:  # the last block of a row or a column may be cut short
            x = np.minimum(x * zoom + np.arange(zoom)[:, None, None], pixels.shape[0] - 1)
            y = np.minimum(y * zoom + np.arange(zoom)[:, None], pixels.shape[1] - 1)
        pixels[x, y] = colours

    def _ground(self) -> Cells:
        """The ground's depth in each row, with no colour."""
        camera = self._camera
        rows = self._top + np.arange(len(self._cells)) + 0.5 - camera.size[1] / 2
        fall = -(camera.forward[2] + camera.axes[1, 2] * rows / camera.focal)
        nearness = fall * NEARNESS / max(camera.position[2] - GROUND, 1e-3)
        cells: Cells = nearness.clip(1, 2**30).astype(np.int64) << 32
        return cells

    def _within(self, low: Floats, high: Floats) -> NDArray[np.bool_]:
        """Whether boxes, measured from the camera, are not wholly behind the field."""
        inside = np.full(low.shape[1], self._field[0] <= self._field[1])
        for axis in (0, 1):
            least, most = (side - self._camera.position[axis] for side in self._field)
            inside &= (high[axis] > least + EDGE) | (least > 0)
            inside &= (low[axis] < most - EDGE) | (most < 0)
        return inside

    def _find_inner(self, first: int, behind: "Layer | None") -> int:
        """Lists the pixels in the field from a row on, lowest first. Returns how many it tried."""
        camera, colours, width = self._camera, self._colours.reshape(-1), self._colours.shape[1]
        index = first * width + np.flatnonzero(colours[first * width :] >= INNER)
        y = index // max(width, 1)
        x, y = index - y * width + self._left, y + self._top
        nearness = self._cells.reshape(-1)[index] >> 32
        depth = (NEARNESS / nearness).astype(np.float32)
        seen = np.array([x, y, x], np.float32)
        seen[:2] += (1 - np.array(camera.size, np.float32)[:, None]) / 2
        seen[2] = camera.focal
        world = (camera.axes.T / camera.focal).astype(np.float32) @ seen * depth
        shown = self._within(world, world)
        if behind:
            hidden = nearness <= behind._nearness(x, y)
            colours[index[hidden]] = 0
            shown &= ~hidden
        kept = np.flatnonzero(shown)
        steps = ((world[2, kept] + camera.position[2]) / EDGE).clip(0, 2**15 - 1).astype(np.int16)
        order = steps.argsort(kind="stable")
        kept, self._heights = kept[order], steps[order] * EDGE
        self._x, self._y, self._inner = x[kept], y[kept], colours[index[kept]]
        self._ranges = np.sqrt((world * world).sum(0))[kept]
        self._reach = self._ranges.min(initial=np.inf), self._ranges.max(initial=0)
        return len(index)

    def _nearness(self, x: Cells, y: Cells) -> Cells:
        """At the camera's own pixels."""
        x, y = x // self._zoom - self._left, y // self._zoom - self._top
        rows, columns = self._cells.shape
        inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        nearness = np.zeros(len(x), np.int64)
        cells = self._cells[y[inside], x[inside]]
        nearness[inside] = (cells >> 32) * (cells & OUTER > 0)
        return nearness


def _hiding(
    faces: Faces, low: Floats, high: Floats, camera: Camera, focus: ArrayLike | None
) -> NDArray[np.bool_]:
    """The things' triangles that are wholly nearer than the focus, and about in line with it."""
    if focus is None or not camera.sees(focus):
        return np.zeros_like(faces.own)
    point, depth = camera.project(focus)[:, None], camera.depth(focus)
    margin = CLEARING * camera.focal / depth
    in_line = ((low < point + margin) & (high > point - margin)).all(0)
    return np.asarray(in_line & ~faces.own & (faces.corners[2].max(0) < depth))
