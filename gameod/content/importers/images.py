"""Reads an image of any mode and colour space as 8-bit RGBA, in sRGB."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from gameod.content.codecs.shapes import Pixels
from gameod.content.importers.colour import (
    SRGB_CHROMATICITIES,
    linear_to_srgb,
    srgb_to_linear,
    to_srgb_primaries,
)

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".webp"})
_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "TIFF", "GIF", "TGA")
_SRGB_GAMMA = 1 / 2.2
"""What PNG files declare for sRGB. Viewers show these unchanged."""
_SAME_SPACE = 0.005
"""How far a gamma or a chromaticity may be from sRGB's, for the rounding in a file."""
_ROWS_AT_ONCE = 256
"""A whole image as floats would take 24 bytes a pixel."""
_PIXEL_ART_AREA = 1024 * 1024
"""A larger image with a palette is more likely a photograph whose colours were reduced."""
_PIXEL_ART_COLOURS = 256
_PIXEL_ART_GREYS = 64
"""Fewer, since any black-and-white photograph has at most 256."""


def is_pixel_art(pixels: Pixels) -> bool:
    """Whether it has so few colours that each pixel was probably chosen."""
    if pixels[..., 0].size > _PIXEL_ART_AREA:
        return False
    grey = (pixels[..., :3] == pixels[..., :1]).all()
    most = _PIXEL_ART_GREYS if grey else _PIXEL_ART_COLOURS
    return Image.fromarray(pixels).getcolors(most) is not None


def read_image(path: Path, warn: Callable[[str], None] = lambda _: None) -> Pixels:
    """Raises ValueError with one line, which names the file and the cause."""
    try:
        with path.open("rb") as file:
            return decode_image(file, lambda problem: warn(f"{path}: {problem}"))
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def decode_image(file: IO[bytes], warn: Callable[[str], None], managed: bool = True) -> Pixels:
    """The image as a viewer shows it. Raises ValueError with the cause.

    If not `managed`, its numbers are taken as sRGB, whatever colour space it declares.
    """
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(file, formats=_FORMATS) as image,
        ):
            if getattr(image, "is_animated", False) and image.format != "MPO":
                warn("not kept: the frames after the first")
            upright = ImageOps.exif_transpose(image)
            pixels = _to_rgba(upright)
            if managed:
                _convert_to_srgb(pixels, upright)
            return pixels
    except UnidentifiedImageError as error:
        raise ValueError("not a PNG, JPEG or WebP image") from error
    except (Image.DecompressionBombWarning, Image.DecompressionBombError) as error:
        raise ValueError("the image is too large; scale it down") from error
    except (OSError, SyntaxError, ValueError) as error:
        if "out of memory" in str(error):
            raise MemoryError from error
        if "could not create decoder" in str(error):  # all that WebP's library says of either
            raise ValueError("the image is damaged, or memory ran out") from error
        raise ValueError(f"the image is damaged ({error})") from error


def _to_rgba(image: Image.Image) -> Pixels:
    if not image.mode.startswith("I"):
        return np.array(image.convert("RGBA"))
    # Pillow would clip 16-bit grey to 255, not scale it.
    deep = np.asarray(image).astype(np.int32)
    pixels = np.empty((*deep.shape, 4), np.uint8)
    pixels[..., :3] = ((deep.clip(0, 65535) + 128) // 257)[..., None]
    pixels[..., 3] = (deep != image.info.get("transparency", -1)) * 255
    return pixels


def _convert_to_srgb(pixels: Pixels, image: Image.Image) -> None:
    """In place. Like viewers, this passes over a profile or a chunk that makes no sense."""
    try:
        if image.info.get("icc_profile"):
            _apply_profile(pixels, image)
        elif "srgb" not in image.info:
            _apply_png_chunks(pixels, image.info)
    except (ImageCms.PyCMSError, OSError, ValueError):
        pass


def _apply_profile(pixels: Pixels, image: Image.Image) -> None:
    profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
    if image.mode != "CMYK":
        grey = profile.profile.xcolor_space == "GRAY"
        image = Image.fromarray(pixels[..., 0] if grey else pixels[..., :3])
    srgb = ImageCms.createProfile("sRGB")
    converted = np.asarray(ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB"))
    # The many sRGB profiles differ only by rounding, which must not alter pixel art.
    rgb = pixels[..., :3]
    if (np.maximum(converted, rgb) - np.minimum(converted, rgb)).max() > 1:
        rgb[:] = converted


def _apply_png_chunks(pixels: Pixels, info: dict[Any, Any]) -> None:
    gamma = info.get("gamma") or _SRGB_GAMMA
    levels = np.arange(256) / 255
    if abs(gamma - _SRGB_GAMMA) <= _SAME_SPACE:
        linear = srgb_to_linear(levels)
    else:
        linear = levels ** (1 / gamma)
    chromaticities = info.get("chromaticity", SRGB_CHROMATICITIES)
    if not np.allclose(chromaticities, SRGB_CHROMATICITIES, atol=_SAME_SPACE):
        with np.errstate(all="ignore"):
            matrix = to_srgb_primaries(chromaticities)
    elif abs(gamma - _SRGB_GAMMA) > _SAME_SPACE:
        matrix = np.eye(3)
    else:
        return
    if not np.isfinite(matrix).all():
        return
    for top in range(0, len(pixels), _ROWS_AT_ONCE):
        rgb = pixels[top : top + _ROWS_AT_ONCE, :, :3]
        rgb[:] = np.rint(255 * linear_to_srgb(linear[rgb] @ matrix.T))
