"""`pygame.image`: files that the browser can decode, and raw pixels."""

import zlib
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from ._batch import batch, error
from .surface import Surface

_FORMATS = "RGB", "BGR", "RGBX", "RGBA", "ARGB", "BGRA"


def _key(data: bytes) -> str:
    return f"{len(data)}:{zlib.crc32(data)}"


def _decode(data: bytes) -> Awaitable[None]:
    """A browser decodes only in the background, so this must be done before `load` is called."""
    decoded: Awaitable[None] = batch.binding.decodeImage(_key(data), data)
    return decoded


def _forget(data: bytes) -> None:
    batch.binding.forgetImage(_key(data))


def _bytes_of(file: Any) -> bytes:
    return bytes(file.read()) if hasattr(file, "read") else Path(file).read_bytes()


def load(file: Any, namehint: str = "") -> Surface:
    key = _key(_bytes_of(file))
    if not (size := batch.binding.imageSize(key)):
        raise error("Unsupported image format, or an image that did not come with the game")
    width, height = size
    surface = Surface._blank(width, height, transparent=True)
    batch.flush().putImage(surface._pixels.number, key)
    return surface


def frombytes(data: Any, size: Any, format: str, flipped: bool = False) -> Surface:
    width, height = map(int, size)
    data = bytes(data)
    if format not in _FORMATS:
        raise ValueError("Unrecognized type of format")
    if len(data) != width * height * len(format):
        raise ValueError("Bytes length does not equal format and resolution size")
    surface = Surface._blank(width, height, transparent="A" in format)
    if data:
        rgba = _reordered(data, format, "RGBA")
        rgba = _upside_down(rgba, height) if flipped else rgba
        batch.flush().putPixels(surface._pixels.number, rgba)
    return surface


def frombuffer(buffer: Any, size: Any, format: str) -> Surface:
    """Unlike pygame's, the surface does not follow later changes to the buffer."""
    return frombytes(buffer, size, format)


def tobytes(surface: Surface, format: str, flipped: bool = False) -> bytes:
    if format not in _FORMATS:
        raise ValueError("Unrecognized type of format")
    data = _reordered(surface._read(0, 0, *surface.get_size()), "RGBA", format)
    return _upside_down(data, surface.get_height()) if flipped and data else data


fromstring = frombytes
tostring = tobytes


def _reordered(data: bytes, order: str, wanted: str) -> bytes:
    if order == wanted:
        return data
    made = bytearray(b"\xff") * (len(data) // len(order) * len(wanted))
    for place, channel in enumerate(wanted):
        if channel in order:
            made[place :: len(wanted)] = data[order.index(channel) :: len(order)]
    return bytes(made)


def _upside_down(data: bytes, height: int) -> bytes:
    pitch = len(data) // height
    return b"".join(data[row * pitch : (row + 1) * pitch] for row in reversed(range(height)))
