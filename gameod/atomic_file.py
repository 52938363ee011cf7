"""Writes a file so that a reader finds the old one or the new one, whatever happens meanwhile."""

import functools
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def draft_beside(path: Path) -> Path:
    """A hidden name on the same file system, which no other writer picks."""
    return path.with_name(f".gameod-{secrets.token_hex(4)}.part")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. A link is followed."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise OSError("it is a folder or a device")
    draft = draft_beside(path)
    try:
        with open(draft, "xb", opener=functools.partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
