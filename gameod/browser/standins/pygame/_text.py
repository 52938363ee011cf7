"""Measures and draws text in the browser's fonts."""

import json
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ._batch import batch
from .color import packed
from .image import _bytes_of, _key
from .surface import Surface

DEFAULT_FILE = "freesansbold.ttf"
DEFAULT_FAMILY = 'FreeSans, Helvetica, Arial, "Liberation Sans", "Nimbus Sans", sans-serif'
"""All have the widths of pygame's own font."""
_GENERIC = {"mono": "monospace", "courier": "monospace", "consol": "monospace", "times": "serif"}


class Measures(NamedTuple):
    """In pixels from the pen's place on the baseline, to the right and upwards."""

    advance: float
    left: float
    right: float
    top: float
    bottom: float
    ascent: float
    descent: float


class Face(NamedTuple):
    family: str = DEFAULT_FAMILY
    heavy: bool = True
    """Whether its normal weight is bold, as that of pygame's own font is."""

    @classmethod
    def of_file(cls, file: Any) -> "Face":
        if file in (None, DEFAULT_FILE):
            return cls()
        return cls(_installed(_bytes_of(file)), heavy=False)

    @classmethod
    def of_names(cls, names: str | Iterable[str] | None) -> "Face":
        if not names:
            return cls()
        listed = names.split(",") if isinstance(names, str) else list(names)
        plain = [re.sub(r"[^\w ]", "", name).strip() for name in listed]
        generic = [kind for part, kind in _GENERIC.items() if part in " ".join(plain).lower()]
        return cls(", ".join([*(f'"{name}"' for name in plain), *generic, DEFAULT_FAMILY]), False)

    def css(self, pixels: float, bold: bool, italic: bool) -> str:
        style = "italic " if italic else ""
        weight = "bold " if bold or self.heavy else ""
        return f"{style}{weight}{pixels:g}px {self.family}"


@cache
def _installed(data: bytes) -> str:
    family = "font-" + _key(data).replace(":", "-")
    batch.binding.addFont(family, data)
    return family


@lru_cache(2048)
def measure(font: str, text: str) -> Measures:
    return Measures(*json.loads(batch.binding.measure(font, text)))


def rendered(
    font: str, text: str, size: tuple[int, int], pen: tuple[int, int], colour: Any, background: Any
) -> Surface:
    surface = Surface._blank(*size, transparent=background is None)
    if background is not None:
        surface.fill(background)
    if text and all(size):
        surface._draw("text", packed(colour), font, text, *pen)
    return surface
