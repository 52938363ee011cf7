"""What a picture is drawn to on its way to the screen."""

from collections import deque
from typing import NamedTuple

from gameod.ui.render.gpu.device import Block, Device, Target

GLOW_ROWS = 270
"""Of the finest level of the glow, so that it spreads equally far at every size."""
LEAST_GLOW_ROWS = 12
KEPT_PICTURES = 5
"""A window may show pictures of several sizes in turn. Those of so many are kept."""


class Sized(NamedTuple):
    """A target, and the viewport that is all of it."""

    handle: int
    viewport: tuple[int, int, int, int]


class PictureTargets:
    """For pictures of one size."""

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        def target(share: float, kind: Target) -> Sized:
            width, height = (max(1, round(side * share)) for side in size)
            return Sized(device.create_target(width, height, kind), (0, 0, width, height))

        self.multisampled = target(1, Target.MULTISAMPLED)
        self.resolved = target(1, Target.COLOUR)
        self.mirror = target(0.5, Target.COLOUR_AND_DEPTH)
        self.glow: list[Sized] = []
        """Each half as large as the one before."""
        rows = min(GLOW_ROWS, size[1] / 2)
        while rows >= LEAST_GLOW_ROWS or not self.glow:
            self.glow.append(target(rows / size[1], Target.COLOUR))
            rows /= 2
        self.glowing: Block | None = None
        """The commands that make the glow, which are the same for every picture."""

    def release(self, device: Device) -> None:
        for target in self.multisampled, self.resolved, self.mirror, *self.glow:
            device.release(target.handle)


class Targets:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._pictures: dict[tuple[int, int], PictureTargets] = {}
        self._recent: deque[tuple[int, int]] = deque(maxlen=KEPT_PICTURES)
        self._shadow_maps: dict[int, Sized] = {}

    def picture(self, size: tuple[int, int]) -> PictureTargets:
        self._recent.append(size)
        for stale in self._pictures.keys() - self._recent:
            self._pictures.pop(stale).release(self._device)
        if size not in self._pictures:
            self._pictures[size] = PictureTargets(self._device, size)
        return self._pictures[size]

    def shadow_map(self, side: int) -> Sized:
        if side not in self._shadow_maps:
            handle = self._device.create_target(side, side, Target.SHADOW)
            self._shadow_maps[side] = Sized(handle, (0, 0, side, side))
        return self._shadow_maps[side]
