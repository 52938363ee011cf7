"""A director's pictures, which travel in `Layers.image` a piece at a time."""

import hashlib
import io
import warnings
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta
from PIL import Image

from gameod.net.message import Malformed, Message, decoder, encode

MAX_IMAGE = 32_000
MAX_SIDE = 640
MAX_LOGO, MAX_LOGO_SIDE = 6400, 256
"""A logo is sent again and again, for those who tune in."""
PIECE = 800
MAX_PIECES = MAX_IMAGE // PIECE
KEPT_IMAGES = 64
NAME_BYTES = 16


class _ImagePiece(Message, frozen=True):
    name: Annotated[bytes, Meta(min_length=NAME_BYTES, max_length=NAME_BYTES)]
    part: Annotated[int, Meta(ge=0, lt=MAX_PIECES)]
    parts: Annotated[int, Meta(ge=1, le=MAX_PIECES)]
    data: Annotated[bytes, Meta(max_length=PIECE)]


_read = decoder(_ImagePiece)


def name_of(file: bytes) -> bytes:
    """What a cue calls a picture."""
    return hashlib.sha256(file).digest()[:NAME_BYTES]


def pieces(file: bytes) -> list[bytes]:
    name, starts = name_of(file), range(0, len(file), PIECE)
    return [
        encode(_ImagePiece(name, at // PIECE, len(starts), file[at : at + PIECE])) for at in starts
    ]


def is_fit(file: bytes) -> bool:
    """Whether it is a PNG or a WebP within the limits, so that it is safe to decode."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(io.BytesIO(file), formats=("PNG", "WEBP")) as image,
        ):
            return len(file) <= MAX_IMAGE and max(image.size) <= MAX_SIDE
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


class Images:
    """Gathers pieces in any order, and keeps the last pictures sent that pass the `check`."""

    def __init__(self, check: Callable[[bytes], bool] = is_fit) -> None:
        self._check = check
        self._held: dict[bytes, bytes | dict[int, bytes]] = {}

    def add(self, data: bytes) -> None:
        """Takes a chunk's `Layers.image`, and ignores whatever is not a piece."""
        try:
            piece: _ImagePiece = _read(data)
        except Malformed:
            return
        held = self._held[piece.name] = self._held.pop(piece.name, {})
        if isinstance(held, dict):
            held[piece.part] = piece.data
            if all(part in held for part in range(piece.parts)):
                file = b"".join(held[part] for part in range(piece.parts))
                is_sound = name_of(file) == piece.name and self._check(file)
                self._held[piece.name] = file if is_sound else {}
        if len(self._held) > KEPT_IMAGES:
            del self._held[next(iter(self._held))]

    def get(self, name: bytes) -> bytes | None:
        """The bytes of a PNG or WebP file, once all of it has come."""
        held = self._held.get(name)
        return held if isinstance(held, bytes) else None
