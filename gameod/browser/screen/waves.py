"""Takes the place of `gameod.ui.toolkit.waves` for a game that needs no numpy.

A wave here is only a recipe, which `page/waves.js` turns into samples when it is first played.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from gameod.browser.screen.stand_in import pygame

RATE = pygame.mixer.RATE


class Wave:
    """Can be added, multiplied, divided by a number and sliced, as an array of samples can."""

    def __init__(self, count: int, *recipe: Any) -> None:
        self.count = count
        self.recipe = list(recipe)

    @cached_property
    def sound(self) -> Any:
        return pygame.mixer.Sound._of(self.recipe)

    def __len__(self) -> int:
        return self.count

    def _with(self, operation: str, other: "Wave | float") -> "Wave":
        if not isinstance(other, Wave):
            other = Wave(self.count, "constant", self.count, float(other))
        if other.count != self.count:
            raise ValueError(f"waves of {self.count} and {other.count} samples cannot be combined")
        return Wave(self.count, operation, self.recipe, other.recipe)

    def __add__(self, other: "Wave | float") -> "Wave":
        return self._with("add", other)

    def __mul__(self, other: "Wave | float") -> "Wave":
        return self._with("multiply", other)

    def __neg__(self) -> "Wave":
        return self * -1

    def __sub__(self, other: "Wave | float") -> "Wave":
        return self + -other

    def __truediv__(self, number: float) -> "Wave":
        return self * (1 / number)

    __radd__ = __add__
    __rmul__ = __mul__

    def __getitem__(self, part: slice) -> "Wave":
        kept = range(self.count)[part]
        return Wave(len(kept), "slice", self.recipe, kept.start, kept.step, len(kept))


Floats = Wave


def tone(hertz: float, seconds: float, end_hertz: float | None = None) -> Wave:
    count = int(seconds * RATE)
    return Wave(count, "tone", count, float(hertz), float(end_hertz or hertz))


def melody(hertz: Iterable[float], seconds: float) -> Wave:
    notes = [tone(note, seconds) for note in hertz]
    return Wave(sum(map(len, notes)), "join", *(note.recipe for note in notes))


def noise(seconds: float, dullness: int) -> Wave:
    count = int(seconds * RATE)
    return Wave(count, "noise", count, dullness)
