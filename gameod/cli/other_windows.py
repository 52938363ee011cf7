"""The windows of `gameod play --players N` after the first, each a process of its own.

One reads a `WindowSettings` from its standard input, so that no password is in the process list,
and then each `ServerState`. It lives as long as that input. It writes a line to restart the match.
"""

import contextlib
import subprocess
import sys
import threading
from collections.abc import Iterable
from typing import IO, Any, Self

import msgspec

from gameod.connections.bad_link import BadLink
from gameod.daemons.hosting.child_process import STOP_SECONDS, launch_module, parent_pipes
from gameod.daemons.reloading import ServerState
from gameod.errors import ServiceError, explained, one_line
from gameod.runtime.files.user_folder import own_fingerprints
from gameod.ui.app.app import App
from gameod.ui.app.reloading_app import ReloadingApp
from gameod.ui.toolkit.window import Tile

WAIT_SECONDS = 0.02


class WindowSettings(msgspec.Struct, kw_only=True):
    game: str
    view: str
    renderer: str
    tile: Tile
    reload: bool
    own_server: bool
    link: BadLink | None
    options: dict[str, Any]
    """The rest of those of `connect`."""


class OtherWindows:
    """`with` opens and closes them. They join once they are told the server's address."""

    def __init__(self, windows: Iterable[WindowSettings]) -> None:
        self._windows = list(windows)
        self._processes: list[subprocess.Popen[bytes]] = []
        self.restart_wanted = threading.Event()

    def __enter__(self) -> Self:
        for settings in self._windows:
            with explained("cannot open another window"):
                process = launch_module(__name__)
            self._processes.append(process)
            _send(process, settings)
            threading.Thread(target=self._listen, args=[process.stdout], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            assert process.stdin
            process.stdin.close()
        for process in self._processes:
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def tell(self, state: ServerState) -> None:
        for process in self._processes:
            _send(process, state)

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe:
            for _ in pipe:
                self.restart_wanted.set()


def _send(process: subprocess.Popen[bytes], message: object) -> None:
    assert process.stdin
    with contextlib.suppress(OSError):  # its player has closed it
        process.stdin.write(msgspec.json.encode(message) + b"\n")


class _FirstWindow:
    """The other end of the pipes."""

    def __init__(self, lines: IO[bytes], requests: IO[bytes]) -> None:
        self._lines = lines
        self._requests = requests
        self._state = ServerState()
        self.closed = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def poll(self) -> ServerState:
        return self._state

    def restart(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.write(b"restart\n")

    def _listen(self) -> None:
        for line in self._lines:
            self._state = msgspec.json.decode(line, type=ServerState)
        self.closed.set()


def _play(settings: WindowSettings, first: _FirstWindow) -> str:
    """Returns the problem that ended it, if any."""
    kind = ReloadingApp if settings.reload else App
    options = {**settings.options, "link": settings.link}
    with kind(
        settings.game,
        menus=False,
        view=settings.view,
        tile=settings.tile,
        renderer=settings.renderer,
    ) as app:
        if isinstance(app, ReloadingApp):
            app.follow(first, **options)
        else:
            while not (address := first.poll().address):
                if first.closed.wait(WAIT_SECONDS):
                    return ""
            if settings.own_server:
                own_fingerprints.add(address.fingerprint)
            app.join(address, **options)
        app.run(until=first.closed.is_set)
        return "" if first.closed.is_set() else app.problem


def main() -> None:
    lines, requests = parent_pipes()
    if not (line := lines.readline()):
        return
    settings = msgspec.json.decode(line, type=WindowSettings)
    try:
        problem = _play(settings, _FirstWindow(lines, requests))
    except (ValueError, ServiceError) as error:
        problem = str(error)
    if problem:
        sys.exit(f"gameod: {settings.tile.title}: {one_line(problem)}")


if __name__ == "__main__":
    main()
