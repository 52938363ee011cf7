"""The content as one camera sees it, to be drawn among what a game draws for itself."""

import math
from itertools import product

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
        wanted = (high > low).all(0)
        if focus is not None and camera.sees(focus):
            point, depth = camera.project(focus)[:, None], camera.depth(focus)
            margin = CLEARING * camera.focal / depth
            in_line = ((low < point + margin) & (high > point - margin)).all(0)
            wanted &= faces.own | ~in_line | (faces.corners[2].max(0) > depth)
        shown = np.flatnonzero(wanted)
        faces = faces.only(shown)
        covered = scan(faces.corners, low[:, shown], high[:, shown], camera)
        self.triangles, self.pixels, spans = len(shown), covered.pixels * zoom**2, covered.spans
        right, bottom = (
            int((spans.x + spans.length).max(initial=0)),
            int(spans.y.max(initial=-1)) + 1,
        )
        self._left, self._top = int(spans.x.min(initial=right)), int(spans.y.min(initial=bottom))
        self._cells: Cells = np.empty((bottom - self._top, right - self._left), np.int64)
        self._cells[:] = self._ground()[:, None]
        world = (camera.axes.T[:2] @ faces.corners.reshape(3, -1)).reshape(2, 3, -1)
        marks = np.where(self._within(world.min(1), world.max(1)), INNER, OUTER).astype(np.uint32)
        Raster(self._cells, (self._left, self._top), sheet).fill(faces, covered, marks)
        self._colours: Words = self._cells.astype(np.uint32)
        self._find_inner(behind)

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
        pixels = pygame.surfarray.pixels2d(surface)
        x, y, colours = self._x[chosen], self._y[chosen], self._inner[chosen]
        for dx, dy in product(range(self._zoom), repeat=2):
            part = pixels[dx :: self._zoom, dy :: self._zoom]
            part[np.minimum(x, part.shape[0] - 1), np.minimum(y, part.shape[1] - 1)] = colours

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

    def _find_inner(self, behind: "Layer | None") -> None:
        camera, colours = self._camera, self._colours.reshape(-1)
        index = np.flatnonzero(colours >= INNER)
        y, x = np.divmod(index, max(self._colours.shape[1], 1))
        x, y, nearness = x + self._left, y + self._top, self._cells.reshape(-1)[index] >> 32
        shown = nearness > behind._nearness(x, y) if behind else nearness > 0
        colours[index[~shown]] = 0
        depth = NEARNESS / nearness
        across = depth / camera.focal
        seen = (x + (1 - camera.size[0]) / 2) * across, (y + (1 - camera.size[1]) / 2) * across
        world = camera.axes.T @ np.array([*seen, depth])
        kept = np.flatnonzero(shown & self._within(world, world))
        kept = kept[world[2, kept].argsort()]
        self._x, self._y, self._inner = x[kept], y[kept], colours[index[kept]]
        self._heights = world[2, kept] + camera.position[2]
        self._ranges = np.sqrt((world * world).sum(0))[kept]
        self._reach = self._ranges.min(initial=np.inf), self._ranges.max(initial=0)

    def _nearness(self, x: Cells, y: Cells) -> Cells:
        """At the camera's own pixels."""
        x, y = x // self._zoom - self._left, y // self._zoom - self._top
        rows, columns = self._cells.shape
        inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        nearness = np.zeros(len(x), np.int64)
        cells = self._cells[y[inside], x[inside]]
        nearness[inside] = (cells >> 32) * (cells & OUTER > 0)
        return nearness
