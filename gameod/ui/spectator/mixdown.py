"""A speaker for a film: it keeps the game's sounds, to be taken picture by picture."""

from collections.abc import Mapping

import numpy as np

from gameod.ui.render.camera import Floats
from gameod.ui.toolkit.sound import Hum, Speaker


class Mixdown(Speaker):
    def __init__(self) -> None:
        super().__init__()
        self._ringing = np.zeros((0, 2))
        self._humming: Mapping[int, Hum] = {}

    @property
    def audible(self) -> bool:
        return bool(self.volume)

    def hum(self, hums: Mapping[int, Hum]) -> None:
        self._humming = hums

    def take(self, count: int) -> Floats:
        """So many pairs of samples, which begin with the picture just drawn."""
        sound = _added(self._ringing, self._glide(self._humming, count))
        self._ringing, self._humming = sound[count:], {}
        self.next_frame()
        return sound[:count]

    def _begin(self, stereo: Floats) -> None:
        self._ringing = _added(self._ringing, stereo)


def _added(a: Floats, b: Floats) -> Floats:
    longer, shorter = sorted((a, b), key=len, reverse=True)
    return np.concatenate([longer[: len(shorter)] + shorter, longer[len(shorter) :]])
