"""A server's process, as the program that has started it sees it."""

import contextlib
import io
import os
import subprocess
import sys
import threading
import time

import msgspec

from gameod.daemons.hosting.pipe import READY, ChildSettings, HostReport, Order
from gameod.runtime.frozen import files_folder, module_command

STOP_SECONDS = 8.0
"""Before a child is killed: longer than it may take for its last save and to close its streams."""


def launch_module(name: str) -> subprocess.Popen[bytes]:
    """Run a module in a child that imports what this process can, with pipes to and from it."""
    return subprocess.Popen(
        module_command(name),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # In a built program, Windows' own handle for it is stale once `dup2` has replaced it.
        stderr=2 if files_folder() else None,
        bufsize=0,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        # Ctrl-C is for the parent alone, which then stops its children.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def parent_pipes() -> tuple[io.FileIO, io.FileIO]:
    """In a child of `launch_module`: the pipes from its parent and to it.

    Whatever a game prints then goes to standard error. They are unbuffered, since Python cannot
    exit while a thread waits in a buffered read.
    """
    to_parent = io.FileIO(os.dup(1), "wb")
    os.dup2(2, 1)
    return io.FileIO(os.dup(0), "rb"), to_parent


class Child:
    """One mirror's process, which is given its settings through a pipe."""

    def __init__(self) -> None:
        self.name = ""
        self.answer: str | None = None
        self.report = HostReport()
        self.process = launch_module("gameod.daemons.child")
        self._talk: threading.Thread | None = None

    def instruct(self, settings: ChildSettings) -> None:
        """Until this is called, the process waits without having loaded the game."""
        if self._talk is None:
            self.name = settings.name
            self._talk = threading.Thread(target=self._instruct, args=[settings], daemon=True)
            self._talk.start()

    def _instruct(self, settings: ChildSettings) -> None:
        assert self.process.stdout
        self.send(settings)
        with self.process.stdout as pipe:
            self.answer = pipe.readline().decode().strip()
            for line in pipe:
                with contextlib.suppress(msgspec.DecodeError):  # it was killed within a line
                    self.report = msgspec.json.decode(line, type=HostReport)

    def send(self, message: ChildSettings | Order) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # it has ended, or is being stopped
            self.process.stdin.write(msgspec.json.encode(message) + b"\n")

    def dismiss(self) -> None:
        assert self.process.stdin
        if self.answer != READY:
            self.process.kill()
        self.process.stdin.close()
        if self._talk is None and self.process.stdout:
            self.process.stdout.close()

    def reap(self, deadline: float) -> None:
        try:
            self.process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
