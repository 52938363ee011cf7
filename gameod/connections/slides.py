"""Makes a picture file small enough for a broadcast."""

import io
from pathlib import Path

from PIL import Image, ImageOps

from gameod.broadcast.format.images import MAX_IMAGE, MAX_LOGO, MAX_LOGO_SIDE, MAX_SIDE
from gameod.errors import ServiceError, explained

FORMATS = "PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"
MOST_PIXELS = 64_000_000


def read_logo(path: Path) -> bytes:
    return read_slide(path, MAX_LOGO_SIDE, MAX_LOGO)


def read_slide(path: Path, side: int = MAX_SIDE, most_bytes: int = MAX_IMAGE) -> bytes:
    """A WebP within the limits, lossless if that fits. Raises ServiceError."""
    with explained(f"cannot read {path}"), path.open("rb") as file:
        try:
            with Image.open(file, formats=FORMATS) as opened:
                if opened.width * opened.height > MOST_PIXELS:
                    raise Image.DecompressionBombError
                image = ImageOps.exif_transpose(opened).convert("RGBA")
        except Image.DecompressionBombError as error:
            raise ServiceError(f"{path} has over {MOST_PIXELS // 10**6} million pixels") from error
        except (OSError, SyntaxError, ValueError) as error:
            raise ServiceError(f"{path} is damaged, or is none of {', '.join(FORMATS)}") from error
    image.thumbnail((side, side))
    data = _webp(image, lossless=True)
    while len(data) > most_bytes:
        data = _webp(image, lossless=False)
        image = image.resize(_smaller(image))
    return data


def _smaller(image: Image.Image) -> tuple[int, int]:
    return max(image.width * 4 // 5, 1), max(image.height * 4 // 5, 1)


def _webp(image: Image.Image, lossless: bool) -> bytes:
    file = io.BytesIO()
    image.save(file, "WEBP", lossless=lossless, quality=70)
    return file.getvalue()
