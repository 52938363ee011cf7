"""Meshes and images as arrays: what encoders take, and decoders give."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""(height, width, 4): RGBA, not premultiplied, the top row first."""


@frozen(eq=False)
class Mesh:
    """Triangles."""

    positions: NDArray[np.float64]
    """(vertices, 3)"""
    faces: NDArray[np.int32]
    """(triangles, 3), anticlockwise from outside."""
    uv: NDArray[np.float64] | None = None
    """(vertices, 2), from the image's top left, as in glTF. Outside 0 to 1 the image repeats."""
    colours: NDArray[np.uint8] | None = None
    """(vertices, 4), RGBA."""
