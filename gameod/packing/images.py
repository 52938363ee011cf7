"""Reads an image of any mode as 8-bit RGBA."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from gameod.content.shapes import Pixels

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg"})
_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "TIFF", "GIF", "TGA")


def to_pixels(image: Image.Image) -> Pixels:
    """The image as a viewer shows it: turned as its EXIF data says, with its transparency."""
    image = ImageOps.exif_transpose(image)
    if not image.mode.startswith("I"):
        return np.array(image.convert("RGBA"))
    # Pillow would clip 16-bit grey to 255, not scale it.
    deep = np.asarray(image).astype(np.int32)
    pixels = np.empty((*deep.shape, 4), np.uint8)
    pixels[..., :3] = ((deep.clip(0, 65535) + 128) // 257)[..., None]
    pixels[..., 3] = (deep != image.info.get("transparency", -1)) * 255
    return pixels


def read_image(path: Path) -> Pixels:
    """Raises ValueError with one line, which names the file and the cause."""
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as image,
        ):
            return to_pixels(image)
    except UnidentifiedImageError as error:
        raise ValueError(f"{path}: not a PNG or JPEG image") from error
    except (Image.DecompressionBombWarning, Image.DecompressionBombError) as error:
        raise ValueError(f"{path}: the image is too large; scale it down") from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"the image is damaged ({error})"
        raise ValueError(f"{path}: {cause}") from error
