"""Gathers a picture's commands and its data, to hand both to the device at once."""

from enum import IntEnum

import numpy as np

from gameod.ui.render.gpu.device import (
    DATA_WIDTH,
    Command,
    Device,
    DeviceError,
    Floats32,
    Row,
)

COPIES = 64
"""Of a small shape in its mesh, as in `vertex.glsl`."""
MOST_TEXELS = 2048 * DATA_WIDTH
"""Every driver allows a texture of so many rows."""


class Variant(IntEnum):
    """From where something is drawn, as in `common.glsl`."""

    MAIN = 0
    MIRROR = 1
    SHADOW = 2
    FRONT = 3
    """As MAIN, but nearer than all else."""


_VARIANTS = len(Variant)


class CommandBuffer:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._data: Floats32 = np.zeros((16 * DATA_WIDTH, 4), np.float32)
        self._texels = 0

    def reserve(self, count: int, texels: int) -> tuple[int, Floats32]:
        """The first texel of so many records, and their rows, to fill before the next call."""
        first = self._texels
        self._texels += count * texels
        if self._texels > MOST_TEXELS:
            raise DeviceError("a picture has more shapes than a GPU takes")
        if self._texels > len(self._data):
            more = -(-self._texels // DATA_WIDTH) * DATA_WIDTH
            self._data = np.vstack([self._data, np.zeros((more, 4), np.float32)])
        return first, self._data[first : self._texels].reshape(count, 4 * texels)

    def target(self, target: int, viewport: tuple[int, int, int, int], clear: bool) -> None:
        self.rows.append((Command.TARGET, target, *viewport, clear, 0, 0, 0, 0))

    def resolve(self, source: int, destination: int) -> None:
        self.rows.append((Command.RESOLVE, source, destination, 0, 0, 0, 0, 0, 0, 0, 0))

    def draw(
        self,
        program: int,
        mesh: int,
        records: tuple[int, int],
        variant: int,
        state: int,
        textures: tuple[int, int, int, int],
    ) -> None:
        """`records` are the first texel, and how many there are. The mesh has COPIES copies."""
        first, count = records
        if count:
            instances = -(-count // COPIES)
            variant += _VARIANTS * count
            self.rows.append(
                (Command.DRAW, program, mesh, instances, first, variant, state, *textures)
            )

    def clear(self) -> None:
        self.rows = []
        self._texels = 0

    def run(self, device: Device, uniforms: Floats32) -> None:
        used = max(1, -(-self._texels // DATA_WIDTH)) * DATA_WIDTH
        device.run(uniforms, self._data[:used], self.rows)
