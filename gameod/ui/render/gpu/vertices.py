"""A mesh's vertices as the GPU takes them, at rest or in motion."""

import numpy as np

from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.codecs.shapes import Mesh
from gameod.ui.render.assets.decoding import DecodedShape
from gameod.ui.render.gpu.device import VERTEX_FLOATS, Floats32

LONGEST_SPAN = 0.2
"""Seconds over which a moving surface's normals are interpolated."""
BEFORE_KEY = 1e-6
"""Seconds. At the very time of its last key, a track has already started again."""


class Motion:
    """One level of a moving surface.

    Its points move evenly from key to key, so only the two ends of such a span are computed.
    """

    def __init__(self, shape: DecodedShape, level: int) -> None:
        self._shape, self._level = shape, level
        self._start = self._end = 0.0
        self._first: Floats32 = np.empty((0, VERTEX_FLOATS), np.float32)
        self._change: Floats32 | None = None
        """Over the whole span. It is left until a second picture falls within that."""

    def vertices(self, seconds: float) -> Floats32:
        if not self._start <= seconds < self._end:
            self._start = seconds
            self._end = seconds + min(self._shape.until_key(seconds) - BEFORE_KEY, LONGEST_SPAN)
            self._first = self._at(seconds)
            self._change = None
            return self._first
        if self._change is None:
            self._change = self._at(self._end) - self._first
        share = np.float32((seconds - self._start) / (self._end - self._start))
        return self._first + self._change * share

    def _at(self, seconds: float) -> Floats32:
        return vertices_of(self._shape.mesh_at(self._level, seconds), self._shape, slice(None))


def vertices_of(mesh: Mesh, shape: DecodedShape, some: slice) -> Floats32:
    """In the order of the device's ATTRIBUTES. A normal of zero stands for the face's own."""
    positions = (mesh.positions[some] - shape.origin) / shape.scale
    vertices = np.zeros((len(positions), VERTEX_FLOATS), np.float32)
    vertices[:, :3] = positions
    if mesh.normals is not None:
        vertices[:, 3:6] = mesh.normals[some]
    elif shape.curved:
        vertices[:, 3:6] = _smooth_normals(positions, mesh)
    if mesh.uv is not None:
        vertices[:, 6:8] = mesh.uv[some]
    vertices[:, 8:12] = 1 if mesh.colours is None else mesh.colours[some] / 255
    if mesh.joints is not None and mesh.weights is not None:
        vertices[:, 12 : 12 + mesh.joints.shape[1]] = mesh.joints[some]
        vertices[:, 16 : 16 + mesh.weights.shape[1]] = mesh.weights[some]
    return vertices


def _smooth_normals(positions: Floats, mesh: Mesh) -> Floats:
    """The work is on rows of x, y and z, which numpy takes faster than a row for each point."""
    corners = positions.T.take(mesh.faces.T, axis=1)
    # With x and y repeated after z, a cross product needs only slices.
    edges = (corners[:, 1:] - corners[:, :1]).take((0, 1, 2, 0, 1), axis=0)
    areas = edges[1:4, 0] * edges[2:, 1] - edges[2:, 0] * edges[1:4, 1]
    vertices = mesh.faces.ravel()
    sums = np.array([np.bincount(vertices, axis, len(positions)) for axis in areas.repeat(3, 1)])
    normals: Floats = sums / np.maximum(np.sqrt((sums * sums).sum(axis=0)), 1e-30)
    return normals.T
