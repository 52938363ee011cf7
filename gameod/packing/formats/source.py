"""A model file, and the files that it names. These are only ever looked for on the disk."""

import io
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from PIL import Image

from gameod.content.shapes import Pixels
from gameod.packing.images import to_pixels

MAX_FILE_BYTES = 2**30
_IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "TIFF", "GIF", "TGA")
_TOO_LARGE = Image.DecompressionBombWarning, Image.DecompressionBombError
_ELSEWHERE = {".bin", ".mtl", ".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff", ".webp"}
"""What may lie outside the model's folder. A downloaded model must not get a key file packed."""


class Refusal(ValueError):
    """A fault that is already put in the user's terms."""


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Around the reading of a file. trimesh raises whatever its parser happened to trip on."""
    try:
        yield
    except (Refusal, OSError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:120].rstrip(": ")
        raise Refusal(f"it is cut short, damaged or not {kind} ({cause})") from error


class Source:
    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self.path, self._warn = path, warn
        self._warned: set[str] = set()
        self._images: dict[bytes, Pixels | None] = {}

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(f"{self.path}: {message}")

    def read(self, path: Path | None = None) -> bytes:
        """The model itself, or a file from `find`."""
        if (path or self.path).stat().st_size > MAX_FILE_BYTES:
            raise Refusal(f"{(path or self.path).name} has more than {MAX_FILE_BYTES:,} bytes")
        if path:
            return path.read_bytes()
        if not (data := self.path.read_bytes()):
            raise Refusal("the file is empty")
        return data

    def find(self, name: str, beside: Path | None = None) -> Path | None:
        """As Windows would, and failing that by its last part: exporters write their own paths."""
        given, home = PureWindowsPath(name.strip().strip('"')), self.path.parent
        routes: list[tuple[str, ...]] = [] if given.anchor else [given.parts]
        routes += [(given.name,), ("textures", given.name)]
        for route in routes:
            path = _follow(beside.parent if beside else home, route)
            real = path.resolve() if path else None
            if real and (real.is_relative_to(home.resolve()) or real.suffix.lower() in _ELSEWHERE):
                return path
        return None

    def texture(self, name: str, beside: Path | None = None) -> Pixels | None:
        if path := self.find(name, beside):
            try:
                return self.image(self.read(path), name)
            except OSError as error:
                self.warn(f"the texture {name!r} is left out: {error.strerror}")
                return None
        self.warn(f"the texture {name!r} is missing")
        return None

    def image(self, data: bytes, name: str) -> Pixels | None:
        """Equal bytes give the same array, so that materials can be told to be the same."""
        if data not in self._images:
            try:
                with (
                    warnings.catch_warnings(action="error", category=_TOO_LARGE[0]),
                    Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS) as image,
                ):
                    self._images[data] = to_pixels(image)
            except (OSError, SyntaxError, ValueError, *_TOO_LARGE) as error:
                self._images[data] = None
                cause = "too large" if isinstance(error, _TOO_LARGE) else "damaged, or not an image"
                self.warn(f"the texture {name!r} is left out: it is {cause}")
        return self._images[data]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _follow(path: Path, route: tuple[str, ...]) -> Path | None:
    try:
        for name in route:
            if (path / name).exists():
                path = path / name
            else:
                path = min(
                    entry for entry in path.iterdir() if _folded(entry.name) == _folded(name)
                )
        return path if path.is_file() else None
    except (OSError, ValueError):
        return None
