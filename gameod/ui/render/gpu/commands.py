"""Gathers a picture's commands and its data, to hand both to the device at once."""

from enum import IntEnum

import numpy as np

from gameod.ui.render.gpu.device import (
    DATA_WIDTH,
    Block,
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


def target_row(target: int, viewport: tuple[int, int, int, int], clear: bool) -> Row:
    return Command.TARGET, target, *viewport, clear, 0, 0, 0, 0


def draw_row(
    program: int,
    mesh: int,
    records: tuple[int, int],
    variant: int,
    state: int,
    textures: tuple[int, int, int, int],
) -> Row:
    """`records` are the first texel, and how many there are. The mesh has COPIES copies."""
    first, count = records
    instances = -(-count // COPIES)
    variant += _VARIANTS * count
    return Command.DRAW, program, mesh, instances, first, variant, state, *textures


class CommandBuffer:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._rows: list[Row] = []
        """Those since the last block."""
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
        self._rows.append(target_row(target, viewport, clear))

    def resolve(self, source: int, destination: int) -> None:
        self._rows.append((Command.RESOLVE, source, destination, 0, 0, 0, 0, 0, 0, 0, 0))

    def draw(
        self,
        program: int,
        mesh: int,
        records: tuple[int, int],
        variant: int,
        state: int,
        textures: tuple[int, int, int, int],
    ) -> None:
        """As `draw_row`, if there are any records."""
        if records[1]:
            self._rows.append(draw_row(program, mesh, records, variant, state, textures))

    def add(self, block: Block) -> None:
        if block.rows:
            self._end_block()
            self._blocks.append(block)

    def clear(self) -> None:
        self._blocks = []
        self._rows = []
        self._texels = 0

    def run(self, device: Device, uniforms: Floats32) -> None:
        used = max(1, -(-self._texels // DATA_WIDTH)) * DATA_WIDTH
        self._end_block()
        device.run(uniforms, self._data[:used], self._blocks)

    def _end_block(self) -> None:
        if self._rows:
            self._blocks.append(Block(self._rows))
            self._rows = []
