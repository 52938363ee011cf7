"""The match log's file: appended as outcomes happen, whole across restarts and a full disk."""

import contextlib
import os
from collections import OrderedDict
from pathlib import Path

import msgspec

from gameod.errors import ServiceError, explained
from gameod.net.node import MatchLogEntry
from gameod.runtime.driver import note, warn
from gameod.runtime.files import disk

MAX_UNWRITTEN = 16 << 20
"""Bytes kept for a disk that is full. Later lines are lost, which shows as a gap in `seq`."""
MAX_MATCHES = 20_000
"""Whose last line is remembered: the newest, and many times as many as a server has rooms."""


class _Line(msgspec.Struct):
    """The fields that give a line's place in its match."""

    match: str
    seq: int


_decode = msgspec.json.Decoder(_Line).decode


class MatchLogFile:
    """Appends each line of each match once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._newest: OrderedDict[str, int] = OrderedDict()
        """The number of each match's last line. The longest silent match comes first."""
        self._unwritten = bytearray()
        self._written = 0
        """Bytes of the first unwritten line that a full disk did take."""
        self._failing = False
        with explained(f"cannot use {path} as the match log"):
            if path.is_file():
                self._resume()
            self._file = path.open("ab", buffering=0)

    def _resume(self) -> None:
        """Learn what the file has. A line cut short is removed, to be written again whole."""
        with self._path.open("r+b") as file:
            start = 0
            for text in file:
                try:
                    line = _decode(text)
                except (ValueError, msgspec.DecodeError):
                    line = None
                if line:
                    self._remember(line.match, line.seq)
                    if not text.endswith(b"\n"):
                        self._unwritten += b"\n"
                elif not text.endswith(b"\n") and (self._newest or _begins_line(text)):
                    file.truncate(start)
                elif text.strip() and not self._newest:
                    raise ServiceError(f"{self._path} is not a match log; name another file")
                start += len(text)

    def _remember(self, match: str, number: int) -> None:
        self._newest[match] = max(number, self._newest.pop(match, number))
        if len(self._newest) > MAX_MATCHES:
            self._newest.popitem(last=False)

    def append(self, entry: MatchLogEntry) -> None:
        if entry.number <= self._newest.get(entry.match, -1):
            return
        self._remember(entry.match, entry.number)
        if len(self._unwritten) > MAX_UNWRITTEN:
            self.flush()
        if len(self._unwritten) <= MAX_UNWRITTEN:
            self._unwritten += entry.line + b"\n"
            self.flush()

    def flush(self) -> None:
        try:
            while self._unwritten:
                self._written += self._file.write(self._unwritten[self._written :])
                whole_lines = self._unwritten.rfind(b"\n", 0, self._written) + 1
                del self._unwritten[:whole_lines]
                self._written -= whole_lines
        except OSError as error:
            if not self._failing:
                warn(f"cannot write {self._path}: {error.strerror}; lines wait in memory")
            self._failing = True
            disk.failed("match_log", error, retry=self.flush)
        else:
            if self._failing:
                note(f"{self._path} is being written again")
                disk.written("match_log")
            self._failing = False

    def reopen(self) -> None:
        """After the file was renamed. A line that was cut short there is written again whole."""
        try:
            new = self._path.open("ab", buffering=0)
        except OSError as error:
            warn(f"cannot reopen {self._path}: {error.strerror}; the old file is written")
            return
        old, self._file = self._file, new
        if not os.path.sameopenfile(old.fileno(), new.fileno()):
            self._written = 0
        with contextlib.suppress(OSError):
            old.close()
        self.flush()

    def close(self) -> None:
        self.flush()
        disk.written("match_log")
        if self._unwritten:
            lost = self._unwritten.count(b"\n")
            warn(f"{lost} lines never reached {self._path}")
        with contextlib.suppress(OSError):
            self._file.close()


def _begins_line(text: bytes) -> bool:
    """Whether this is the start of a JSON object and no more; a power cut may leave zeros."""
    try:
        msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError):
        return text.startswith((b"{", b"\0"))
    return False
