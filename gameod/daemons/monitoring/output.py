"""Where a daemon's lines go. No reader, and no full disk, ever holds up the one who writes."""

import abc
import atexit
import contextlib
import io
import os
import select
import stat
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import IO, Any

from gameod.runtime.files import disk

MAX_QUEUED_BYTES = 1 << 20
"""For a reader that is slow: some 10,000 lines. More are dropped until it has caught up."""
DRAIN_SECONDS = 1.0
"""How long a process that is ending waits for its reader."""
_STANDARD = {"stdout": 1, "stderr": 2}

outputs: list["Output"] = []
"""All of this process."""


def dropped_lines() -> int:
    return sum(output.dropped for output in outputs)


def dropped_notice(count: int) -> str:
    return f"{count} lines were dropped here, since they could not be written"


class Output(io.RawIOBase):
    """Takes whole lines, and says how many it dropped as soon as it can write again."""

    def __init__(self) -> None:
        self.dropped = 0
        self._reported = 0
        self._cut = False
        """Whether what was last taken ends in the middle of a line."""
        self.notice: Callable[[int], str] = lambda count: dropped_notice(count) + "\n"
        outputs.append(self)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """It outlasts the text streams around it."""

    def text(self) -> io.TextIOWrapper:
        file: Any = self
        return io.TextIOWrapper(file, "utf-8", "backslashreplace", line_buffering=True)

    def drain(self) -> None:
        """The process is ending: from now on wait a little for each line to be written."""

    def reopen(self) -> None:
        """Take up the file that now has its name."""

    @abc.abstractmethod
    def write(self, data: Any) -> int: ...

    def _notice_line(self) -> bytes:
        return b"\n" * self._cut + self.notice(self.dropped - self._reported).encode()

    def _drop(self, data: bytes) -> None:
        self.dropped += data.count(b"\n")


class FileOutput(Output):
    """A file on disk. `put` writes to it, and returns how many bytes it took."""

    def __init__(self, put: Callable[[bytes], int]) -> None:
        super().__init__()
        self._put = put
        self._failing = False
        self._lock = threading.RLock()

    def write(self, data: Any) -> int:
        lines = bytes(data)
        with self._lock:
            try:
                self._write_notice()
                self._write_all(lines)
            except OSError as error:
                self._drop(lines)
                self._failing = True
                disk.failed("log", error, retry=lambda: self.write(b""))
        return len(lines)

    def _write_notice(self) -> None:
        if self._failing:
            self._write_all(self._notice_line())
            self._reported = self.dropped
            self._failing = False
            disk.written("log")

    def _write_all(self, data: bytes) -> None:
        while data:
            written = self._put(data)
            self._cut = not data[:written].endswith(b"\n")
            data = data[written:]


class PipeOutput(Output):
    """A pipe, a socket or a terminal, which a thread of its own waits for."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file = file
        self._queue: deque[bytes] = deque()
        self._queued_bytes = 0
        self._overflowing = False
        self._draining = False
        self._changed = threading.Condition()
        threading.Thread(target=self._pump, name="output", daemon=True).start()

    def write(self, data: Any) -> int:
        lines = bytes(data)
        with self._changed:
            if self._overflowing or self._queued_bytes > MAX_QUEUED_BYTES:
                self._overflowing = True
                self._drop(lines)
            else:
                self._enqueue(lines[:MAX_QUEUED_BYTES])
        if self._draining:
            self.drain()
        return len(lines)

    def drain(self) -> None:
        with self._changed:
            self._draining = self._changed.wait_for(lambda: not self._queue, DRAIN_SECONDS)

    def _enqueue(self, data: bytes) -> None:
        self._queue.append(data)
        self._queued_bytes += len(data)
        self._cut = not data.endswith(b"\n")
        self._changed.notify_all()

    def _pump(self) -> None:
        """Takes all that waits at once, since a busy daemon gives this thread few turns."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue)
                count, data = len(self._queue), b"".join(self._queue)
            unwritten = self._write_all(data)
            with self._changed:
                self._drop(unwritten)
                for _ in range(count):
                    self._queued_bytes -= len(self._queue.popleft())
                if self._overflowing and not self._queue:
                    self._overflowing = False
                    self._enqueue(self._notice_line())
                    self._reported = self.dropped
                self._changed.notify_all()

    def _write_all(self, data: bytes) -> bytes:
        """Returns what is left when the reader has gone."""
        with contextlib.suppress(OSError):
            while data:
                written = self._file.write(data)
                if written is None:  # whoever made the pipe made it non-blocking
                    select.select([], [self._file], [])
                data = data[written or 0 :]
        return data


def guard_standard_streams() -> dict[str, Output]:
    """Put an `Output` behind stdout and stderr, by those names. The process must not fork after."""
    guarded: dict[str, Output] = {}
    by_file: dict[object, Output] = {}
    for name, descriptor in _STANDARD.items():
        try:
            status = os.fstat(descriptor)
        except OSError:  # it is closed
            continue
        place = (status.st_dev, status.st_ino) if status.st_ino else name
        if place not in by_file:  # after 2>&1 the lines of both keep their order
            by_file[place] = _output_for(descriptor, status.st_mode)
        output = guarded[name] = by_file[place]
        if stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode):
            _capture(descriptor, output)
        setattr(sys, name, _StandardStream(output, descriptor))
    atexit.register(drain)
    return guarded


def drain() -> None:
    for output in outputs:
        output.drain()


class _StandardStream(io.TextIOWrapper):
    """Replaces stdout or stderr, and keeps its file descriptor."""

    def __init__(self, output: Any, descriptor: int) -> None:
        super().__init__(output, "utf-8", "backslashreplace", line_buffering=True)
        self._descriptor = descriptor

    def fileno(self) -> int:
        return self._descriptor


def _output_for(descriptor: int, mode: int) -> Output:
    file = os.fdopen(os.dup(descriptor), "wb", buffering=0)
    return FileOutput(file.write) if stat.S_ISREG(mode) else PipeOutput(file)


def _capture(descriptor: int, output: Output) -> None:
    """For what does not go through `sys.stdout`: a C library, a subprocess, `os.write`."""
    reading, writing = os.pipe()
    os.dup2(writing, descriptor)
    os.close(writing)

    def forward() -> None:
        while data := os.read(reading, 1 << 16):
            output.write(data)

    threading.Thread(target=forward, name="capture", daemon=True).start()
