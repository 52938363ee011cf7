"""The file of results in a state folder: one line of JSON for each match that has ended."""

import contextlib
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from gameod.errors import explained
from gameod.runtime.driver import note
from gameod.runtime.files import disk
from gameod.server.results import Record

FORMAT = 1
MAX_UNWRITTEN = 1024
"""Results that wait for a disk that is full. The daemon's log has each of them too."""


class _Row(msgspec.Struct):
    """One player's standing as it is stored."""

    place: int
    name: str
    score: int
    bot: bool
    left: bool


class _Line(msgspec.Struct):
    """One match's result as it is stored."""

    format: int
    room: str
    match: str
    tick: int
    round: int
    reason: str
    standings: list[_Row]
    time: str = ""


class ResultFile:
    """Mirrors that share the folder all append to it, each line under its own name."""

    def __init__(self, folder: Path, mirror: str) -> None:
        self._path, self._mirror = folder / "results.jsonl", mirror
        self._unwritten: deque[bytes] = deque(maxlen=MAX_UNWRITTEN)

    def read(self) -> Iterator[Record]:
        """Oldest first, without any line that a crash cut short or a later release wrote."""
        if not self._path.is_file():
            return
        with explained(f"cannot read {self._path}"), self._path.open("rb") as file:
            for text in file:
                with contextlib.suppress(ValueError, msgspec.DecodeError):
                    line = msgspec.json.decode(text, type=_Line)
                    if line.format == FORMAT:
                        yield msgspec.to_builtins(line)

    def append(self, record: Record) -> Record:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        line = {"format": FORMAT, "time": time, "mirror": self._mirror, **record}
        self._unwritten.append(msgspec.json.encode(line) + b"\n")
        self._flush()
        return line

    def _flush(self) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                torn = file.read(1) not in (b"", b"\n")
                file.write(b"\n" * torn + b"".join(self._unwritten))
        except OSError as error:
            if "results" not in disk.failures:
                note(f"cannot write {self._path}: {error.strerror}; results wait in memory", True)
            disk.failed("results", error, retry=self._flush)
        else:
            self._unwritten.clear()
            disk.written("results")
