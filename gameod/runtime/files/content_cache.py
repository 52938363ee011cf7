"""A client's records on disk, by hash, within a size limit.

A unit is one file, `cache/1/HASH`: for each record, two bytes of size and the record. The 1 is the
format's version. Whoever reads checks every hash, so a file that is cut short or damaged costs
only the records from the damage on. A record is always written at the same place, so clients can
share the folder.
"""

import contextlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from gameod.runtime.files.user_folder import home

LIMIT_MB = 500
BLOCK = 4096
"""What a file is taken to cost beyond its size."""


class DiskCache:
    """Past `limit` bytes, the units that were used longest ago go. No failure here ends play."""

    def __init__(self, limit: int = LIMIT_MB * 10**6) -> None:
        self._folder, self._limit = home() / "cache" / "1", limit
        self._size: int | None = None
        self._warned = False

    @property
    def empty(self) -> bool:
        with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
            return not any(entries)
        return True

    def load(self, name: bytes) -> Iterator[bytes]:
        path = self._folder / name.hex()
        with contextlib.suppress(OSError), path.open("rb") as file:
            with contextlib.suppress(OSError):
                os.utime(path)
            while size := file.read(2):
                yield file.read(int.from_bytes(size))

    def save(self, name: bytes, index: int, offset: int, record: bytes) -> None:
        path = self._folder / name.hex()
        try:
            self._count(len(record) + 2 + (0 if index else BLOCK))
            if not index:
                path.touch()
            with contextlib.suppress(FileNotFoundError), path.open("r+b") as file:  # or evicted
                file.seek(offset + 2 * index)
                file.write(len(record).to_bytes(2) + record)
        except OSError as error:
            if not self._warned:
                logging.getLogger("gameod").warning("content will not be cached: %s", error)
            self._warned = True
            return
        if self._size is not None and self._size > self._limit:
            self._trim()

    def _count(self, size: int) -> None:
        if self._size is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._size = sum(size for _, size, _ in self._files())
        self._size += size

    def _trim(self) -> None:
        """Down to nine tenths, so that the folder is seldom listed."""
        files = sorted(self._files())
        self._size = sum(size for _, size, _ in files)
        for _, size, path in files:
            if self._size <= 0.9 * self._limit:
                break
            with contextlib.suppress(OSError):
                path.unlink()
                self._size -= size

    def _files(self) -> Iterator[tuple[int, int, Path]]:
        for path in self._folder.iterdir():
            with contextlib.suppress(OSError):  # another client may have removed it
                status = path.stat()
                yield status.st_mtime_ns, status.st_size + BLOCK, path
