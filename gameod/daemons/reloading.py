"""A local server that is replaced whenever its game's files are saved, and keeps the match.

Each version of the game runs in a new process, so nothing of the last lingers. That process is
launched in advance, and has imported gameod by the time of the save.
"""

import tempfile
import threading
import time
from collections.abc import Callable
from typing import Protocol, Self

import msgspec
from msgspec.structs import replace

from gameod.daemons.handover import Handover
from gameod.daemons.local import LocalMirrors
from gameod.errors import ServiceError
from gameod.net.address import Address
from gameod.runtime.files.game_sources import GameError, GameSources, discard_bytecode

LOOK_SECONDS = 0.1
"""Between looks at the files. Two must agree, since an editor saves in several steps."""
SPARE_SECONDS = 1.0
"""The next process is launched so long after a save, when the windows no longer need the CPU."""


class ServerState(msgspec.Struct, frozen=True):
    """With neither an `address` nor an `error`, the server is starting."""

    generation: int = 0
    """Rises with each save."""
    address: Address | None = None
    error: GameError | None = None
    losses: tuple[str, ...] = ()
    """What of the match did not fit the new classes."""


class Reloading(Protocol):
    """A `ReloadingServer`, or a line to the process that has one."""

    def poll(self) -> ServerState:
        """Call it in each frame."""

    def restart(self) -> None:
        """Begin the match anew."""


class ReloadingServer:
    """`make_server` gives one mirror that is not started. `on_change` hears of each new state.

    Any thread may set `restart_wanted`.
    """

    def __init__(
        self,
        sources: GameSources,
        make_server: Callable[[Handover], LocalMirrors],
        on_change: Callable[[ServerState], object],
        restart_wanted: threading.Event,
    ) -> None:
        self._restart_wanted = restart_wanted
        self._sources = sources
        self._make_server = make_server
        self._on_change = on_change
        self._folder = tempfile.TemporaryDirectory(prefix="gameod-reload-")
        self._handover = Handover(self._folder.name, str(sources.folder))
        self._state = ServerState()
        self._loaded = self._seen = sources.stamps()
        self._looked_at = self._replaced_at = time.monotonic()
        self._server = make_server(self._handover)
        self._spare: LocalMirrors | None = None

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        if self._spare:
            self._spare.stop()
        self._folder.cleanup()

    def poll(self) -> ServerState:
        if self._restart_wanted.is_set():
            self._restart_wanted.clear()
            self._replace_server(keep_match=False)
        elif self._saved():
            self._replace_server(keep_match=True)
        if not self._state.error:
            self._follow_server()
        starting = not (self._state.address or self._state.error)
        if not (self._spare or starting) and time.monotonic() - self._replaced_at > SPARE_SECONDS:
            self._spare = self._make_server(self._handover)
            self._spare.launch()
        return self._state

    def restart(self) -> None:
        self._restart_wanted.set()

    def _saved(self) -> bool:
        if time.monotonic() - self._looked_at < LOOK_SECONDS:
            return False
        self._looked_at = time.monotonic()
        before, self._seen = self._seen, self._sources.stamps()
        if self._seen != before:
            return False
        # A file that is only now imported has not changed, and a new one matters once it is.
        changed = [path for path, old in self._loaded.items() if self._seen.get(path) != old]
        created = self._state.error and self._seen.keys() - self._loaded.keys()
        self._loaded = self._seen
        for path in changed:
            discard_bytecode(path)
        return bool(changed or created)

    def _replace_server(self, keep_match: bool) -> None:
        self._server.stop()
        self._handover.take_error()
        if not keep_match:
            self._handover.discard_checkpoint()
        self._server = self._make_server(self._handover)
        if self._spare:
            self._server.take_processes(self._spare)
        self._spare = None
        self._server.start()
        self._replaced_at = time.monotonic()
        self._change(ServerState(self._state.generation + 1))

    def _follow_server(self) -> None:
        try:
            if not self._server.ready() or self._state.address:
                return
            losses = self._handover.take_losses()
            self._change(replace(self._state, address=self._server.addresses[0], losses=losses))
        except ServiceError as failure:
            error = self._handover.take_error() or GameError(str(failure))
            self._change(replace(self._state, address=None, error=error))

    def _change(self, state: ServerState) -> None:
        self._state = state
        self._on_change(state)
