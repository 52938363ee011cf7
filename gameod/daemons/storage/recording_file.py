"""A recording's file, which outlasts a full disk for a while."""

import contextlib
import itertools
from pathlib import Path

from gameod.errors import explained
from gameod.runtime.driver import note, warn
from gameod.runtime.files import disk

MAX_UNWRITTEN = 64 << 20
"""Bytes kept for a disk that is full: some hours of a race."""


class RecordingFile:
    """Never overwrites: beside `match.rec` it makes `match-2.rec`.

    It never leaves out a part either, so a file that lacks anything also lacks its seal.
    """

    def __init__(self, path: Path) -> None:
        with explained(f"cannot record to {path}"):
            for count in itertools.count(1):
                self.path = path.with_stem(f"{path.stem}-{count}") if count > 1 else path
                if not self.path.is_file() or not self.path.stat().st_size:
                    break
            self._file = self.path.open("wb", buffering=0)
        self._unwritten = bytearray()
        self._failing = False

    def write(self, data: bytes) -> None:
        if not self._file.closed:
            self._unwritten += data
            self._flush()

    def close(self) -> None:
        self._flush()
        self._end()

    def _flush(self) -> None:
        if self._file.closed:
            return
        try:
            while self._unwritten:
                del self._unwritten[: self._file.write(self._unwritten)]
        except OSError as error:
            if not self._failing:
                warn(f"cannot write {self.path}: {error.strerror}; it waits in memory")
            self._failing = True
            disk.failed("recording", error, retry=self._flush)
            if len(self._unwritten) > MAX_UNWRITTEN:
                self._end()
        else:
            if self._failing:
                note(f"{self.path} is being written again")
            self._failing = False
            disk.written("recording")

    def _end(self) -> None:
        if self._unwritten:
            warn(f"the recording {self.path} is cut short, since it could not be written")
        self._unwritten.clear()
        with contextlib.suppress(OSError):
            self._file.close()
