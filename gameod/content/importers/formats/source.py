"""A model file, and the files that it names. These are only ever looked for on the disk."""

import io
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from gameod.content.codecs.shapes import Pixels
from gameod.content.importers.images import decode_image
from gameod.content.importers.root import Root

MAX_FILE_BYTES = 2**30
_ELSEWHERE = {".bin", ".mtl", ".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff", ".webp"}
"""What may lie outside the model's folder. However wide the root, a key file is no buffer."""


class Refusal(ValueError):
    """A fault that is already put in the user's terms."""


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Around the reading of a file. A parser raises whatever it happened to trip on."""
    try:
        yield
    except (Refusal, OSError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:120].rstrip(": ")
        raise Refusal(f"it is cut short, damaged or not {kind} ({cause})") from error


class Source:
    def __init__(self, path: Path, root: Root, warn: Callable[[str], None]) -> None:
        self.path = path
        self.dropped: set[str] = set()
        """The features of the model that a pack does not keep. The user is told of them."""
        self._root = root
        self._warn = warn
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

    def exists(self, name: str, beside: Path | None = None) -> bool:
        """Whether there is such a file, even one that may not be packed."""
        return any(self._candidates(name, beside))

    def find(self, name: str, beside: Path | None = None) -> Path:
        """Raises Refusal with the end of a sentence that begins with the name."""
        refusals = []
        for path in self._candidates(name, beside):
            if not (refusal := self._refusal(path)):
                return path
            refusals.append(refusal)
        raise Refusal(f"is left out: {refusals[0]}" if refusals else "is missing")

    def texture(self, name: str, beside: Path | None = None, managed: bool = True) -> Pixels | None:
        try:
            return self.image(self.read(self.find(name, beside)), name, managed)
        except Refusal as refusal:
            self.warn(f"the texture {name!r} {refusal}")
        except OSError as error:
            self.warn(f"the texture {name!r} is left out: {error.strerror}")
        return None

    def image(self, data: bytes, name: str, managed: bool = True) -> Pixels | None:
        """Equal bytes give the same array, so that materials can be told to be the same."""

        def warn(problem: str) -> None:
            self.warn(f"the texture {name!r}: {problem}")

        if data not in self._images:
            try:
                self._images[data] = decode_image(io.BytesIO(data), warn, managed)
            except ValueError as error:
                self._images[data] = None
                self.warn(f"the texture {name!r} is left out: {error}")
        return self._images[data]

    def _candidates(self, name: str, beside: Path | None) -> Iterator[Path]:
        """As Windows would, and failing that by its last part: exporters write their own paths."""
        name = name.strip().strip('"')
        given = PureWindowsPath(name)
        routes: list[tuple[str, ...]] = []
        if not given.anchor:
            routes.append(given.parts)
        elif Path(name).is_absolute() and not given.drive.startswith("\\\\"):  # not another host
            routes.append(Path(name).parts)
        routes += [(given.name,), ("textures", given.name)]
        for route in routes:
            if path := _follow((beside or self.path).parent, route):
                yield path

    def _refusal(self, path: Path) -> str | None:
        real = path.resolve()
        inside = real.is_relative_to(self.path.parent.resolve())
        if not inside and real.suffix.lower() not in _ELSEWHERE:
            return "outside the model's folder, only images, .bin and .mtl files are read"
        return self._root.refusal(path)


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
