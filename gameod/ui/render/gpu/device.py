"""What the GPU renderer asks of OpenGL 3.3 or WebGL 2. `opengl.py` is the binding to the first.

Everything on the GPU is named by a handle above 0. Arrays are contiguous. Apart from uploads of
content, a picture is one call of `run`.
"""

from enum import IntEnum, IntFlag
from typing import Any, Protocol

import numpy as np
from attrs import define
from numpy.typing import NDArray

Floats32 = NDArray[np.float32]

ATTRIBUTES = {"position": 3, "normal": 3, "uv": 2, "colour": 4, "joints": 4, "weights": 4}
"""The floats of a vertex, in order. That is also the order of their locations, from 0."""
VERTEX_FLOATS = sum(ATTRIBUTES.values())
SAMPLERS = "image0", "image1", "image2", "shadow_map", "data"
"""The uniform that reads each texture unit, from 0. A program need not have them all."""
DATA_WIDTH = 1024
"""Texels in a row of `data`, an RGBA32F texture without filtering."""
MOST_SAMPLES = 4
SCREEN = 0
"""The target that is shown."""
COMMAND_WIDTH = 11
Row = tuple[int, ...]
"""A command, of COMMAND_WIDTH numbers."""


@define(eq=False)
class Block:
    """Commands in a row. They do not change once run, and later pictures may run them again."""

    rows: list[Row]
    prepared: Any = None
    """For the device to keep what it has made of them."""


class Command(IntEnum):
    """The first number of a row of commands. The others follow as listed, and then zeros."""

    TARGET = 1
    """target, x, y, width, height, clear: draw to this viewport, measured from the bottom left.
    If `clear` is 1, first fill the whole target with transparent black and the depth 1."""
    DRAW = 2
    """program, mesh, instances, first, variant, state, and a texture for each of the units 0 to 3,
    or 0 to leave it. `first` and `variant` are the program's `uniform ivec2 draw`, if it has
    one."""
    RESOLVE = 3
    """source, destination: copy the colours of a multisampled target to another of its size."""


class State(IntFlag):
    """How a draw treats what is there. The depth test is "less or equal"."""

    DEPTH_TEST = 1
    DEPTH_WRITE = 2
    BLEND = 4
    """Colour by (ONE, ONE_MINUS_SRC_ALPHA), and alpha by (ZERO, ONE_MINUS_SRC_ALPHA)."""
    ADD = 8
    """Both by (ONE, ONE)."""
    CULL_BACK = 16
    CULL_FRONT = 32


class Target(IntEnum):
    """What can be drawn to. All but MULTISAMPLED are textures too, linear and clamped."""

    COLOUR = 1
    """RGBA8."""
    COLOUR_AND_DEPTH = 2
    """RGBA8, with a depth buffer of 24 bits."""
    MULTISAMPLED = 3
    """The same with up to MOST_SAMPLES samples."""
    SHADOW = 4
    """Only a depth texture of 24 bits, which is sampled by comparing "less or equal"."""


class DeviceError(Exception):
    """The context is lost, or the driver cannot do what is asked. Any method may raise it."""


class Device(Protocol):
    def create_program(self, vertex: str, fragment: str) -> int:
        """The binding puts its `#version` line before each, and in WebGL the precisions, all highp.

        The uniform block `Uniforms` is bound to what `run` is given.
        """

    def create_mesh(self, vertices: int, indices: NDArray[np.uint32]) -> int:
        """Triangles, with room for so many vertices."""

    def write_mesh(self, mesh: int, first: int, vertices: Floats32) -> None:
        """Rows of VERTEX_FLOATS, from the vertex `first` on."""

    def create_texture(
        self, width: int, height: int, repeat_u: bool, repeat_v: bool, nearest: bool
    ) -> int:
        """RGBA8, trilinear and anisotropic. `nearest` is for magnification."""

    def write_texture(self, texture: int, first: int, rows: NDArray[np.uint8]) -> None:
        """Of shape (rows, width, 4). Writing the last row also makes the mipmaps."""

    def create_target(self, width: int, height: int, kind: Target) -> int: ...

    def release(self, handle: int) -> None: ...

    def run(self, uniforms: Floats32, data: Floats32, commands: list[Block]) -> None:
        """`data` is whole rows of that texture."""
