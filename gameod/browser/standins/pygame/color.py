"""pygame's `Color`, and the reading of whatever pygame takes for one."""

import colorsys
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

Channels = tuple[int, int, int, int]


def channels_of(value: Any) -> Channels:
    """Raises ValueError. A number is 0xRRGGBBAA."""
    if isinstance(value, str):
        return _named(value)
    if isinstance(value, int):
        if not 0 <= value < 2**32:
            raise ValueError("invalid color argument (integer out of acceptable range)")
        return value >> 24, value >> 16 & 255, value >> 8 & 255, value & 255
    try:
        red, green, blue, alpha = map(int, value if len(value) == 4 else (*value, 255))
    except (TypeError, ValueError):
        raise ValueError("invalid color argument") from None
    if (red | green | blue | alpha) & ~255:
        raise ValueError("invalid color argument")
    return red, green, blue, alpha


def packed(value: Any) -> int:
    """A colour to draw with, as 0xRRGGBBAA. A number given for one is a pixel, 0xAARRGGBB."""
    if isinstance(value, int):
        return (value & 0xFFFFFF) << 8 | value >> 24 & 255
    return _packed(value if isinstance(value, str | tuple) else tuple(value))


@lru_cache(4096)
def _packed(value: str | tuple[float, ...]) -> int:
    return int.from_bytes(channels_of(value))


def _named(name: str) -> Channels:
    if name.startswith(("#", "0x")):
        digits = name.removeprefix("#").removeprefix("0x")
        if len(digits) not in (6, 8):
            raise ValueError("invalid color name")
        return channels_of(bytes.fromhex(digits))
    from .colordict import THECOLORS  # here, since many games name no colour

    try:
        return THECOLORS[name.replace(" ", "").lower()]
    except KeyError:
        raise ValueError("invalid color name") from None


def _channel(index: int) -> Any:
    def write(colour: "Color", value: int) -> None:
        colour[index] = value

    return property(lambda colour: colour[index], write)


def _each(operation: Callable[[int, int], int]) -> Callable[..., Any]:
    def apply(left: "Color", right: Any) -> Any:
        if not isinstance(right, Color):
            return NotImplemented
        return Color([max(0, min(each, 255)) for each in map(operation, left, right)])

    return apply


def _shares(values: Sequence[float]) -> tuple[float, float, float, float]:
    """A hue in degrees and two or three percentages, each from 0 to 1."""
    hue, *rest = values if len(values) == 4 else (*values, 0)
    if not (0 <= hue <= 360 and all(0 <= each <= 100 for each in rest)):
        raise ValueError("invalid hue, or a percentage that is not from 0 to 100")
    return hue / 360, rest[0] / 100, rest[1] / 100, rest[2] / 100


class Color:
    __slots__ = ("_channels",)

    def __init__(self, *args: Any) -> None:
        self._channels = list(channels_of(args[0] if len(args) == 1 else args))

    r = _channel(0)
    g = _channel(1)
    b = _channel(2)
    a = _channel(3)

    def update(self, *args: Any) -> None:
        self._channels = list(Color(*args))

    def __len__(self) -> int:
        return 4

    def __iter__(self) -> Iterator[int]:
        return iter(self._channels)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self._channels)[index]

    def __setitem__(self, index: int, value: int) -> None:
        if not (isinstance(value, int) and 0 <= value <= 255):
            raise ValueError("color exceeds allowed range")
        self._channels[index] = value

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, Color | tuple) and tuple(self) == channels_of(other)
        except ValueError:
            return False

    def __int__(self) -> int:
        return int.from_bytes(self._channels)

    def __repr__(self) -> str:
        return repr(tuple(self))

    def __invert__(self) -> "Color":
        return Color([255 - each for each in self])

    __add__ = _each(operator.add)
    __sub__ = _each(operator.sub)
    __mul__ = _each(operator.mul)
    __floordiv__ = _each(lambda a, b: a // b if b else 0)
    __mod__ = _each(lambda a, b: a % b if b else 0)

    def lerp(self, color: Any, amount: float) -> "Color":
        if not 0 <= amount <= 1:
            raise ValueError("Argument 2 must be in range [0, 1]")
        pairs = zip(self, channels_of(color), strict=True)
        return Color([int(a * (1 - amount) + b * amount + 0.5) for a, b in pairs])

    def grayscale(self) -> "Color":
        grey = int(0.299 * self.r + 0.587 * self.g + 0.114 * self.b)
        return Color(grey, grey, grey, self.a)

    def normalize(self) -> tuple[float, ...]:
        return tuple(each / 255 for each in self)

    @property
    def hsva(self) -> Sequence[float]:
        *rgb, alpha = self.normalize()
        hue, saturation, value = colorsys.rgb_to_hsv(*rgb)
        return hue * 360, saturation * 100, value * 100, alpha * 100

    @hsva.setter
    def hsva(self, values: Sequence[float]) -> None:
        hue, saturation, value, alpha = _shares(values)
        self.update([255 * each for each in (*colorsys.hsv_to_rgb(hue, saturation, value), alpha)])

    @property
    def hsla(self) -> Sequence[float]:
        *rgb, alpha = self.normalize()
        hue, lightness, saturation = colorsys.rgb_to_hls(*rgb)
        return hue * 360, saturation * 100, lightness * 100, alpha * 100

    @hsla.setter
    def hsla(self, values: Sequence[float]) -> None:
        hue, saturation, lightness, alpha = _shares(values)
        rgb = colorsys.hls_to_rgb(hue, lightness, saturation)
        self.update([255 * each for each in (*rgb, alpha)])
