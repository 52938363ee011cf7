"""What one server of `gameod play --reload` leaves for the next: the match, and why it failed."""

import os
import secrets
from pathlib import Path
from typing import Any, NoReturn

import msgspec
from twisted.internet.task import LoopingCall

from gameod.game import AnyGame
from gameod.protocol.events import SEED_BITS
from gameod.runtime.files.game_sources import GameError, GameSources
from gameod.server.room import Room
from gameod.server.simulation.checkpoint import Checkpoint, checkpoint_of, resume
from gameod.server.simulation.settled_timeline import SettledTimeline

SNAPSHOT_SECONDS = 0.2
"""An exception may leave the world half changed, so the match goes back by up to this much."""


class Handover(msgspec.Struct, frozen=True):
    """The files by which it is done, in a `folder` that only this user can read."""

    folder: str
    sources: str
    """The folder of the game's own files."""

    def resumed(self, game: AnyGame, rules: Any) -> SettledTimeline | None:
        """The last server's match, if it left one."""
        checkpoint = self._read("checkpoint", Checkpoint)
        if checkpoint is None:
            return None
        timeline, losses = resume(game, rules, secrets.randbits(SEED_BITS), checkpoint)
        self._write("losses", losses)
        return timeline

    def leave_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._write("checkpoint", checkpoint)

    def discard_checkpoint(self) -> None:
        Path(self.folder, "checkpoint").unlink(missing_ok=True)

    def leave_error(self, error: BaseException) -> None:
        self._write("error", GameSources(Path(self.sources)).describe(error))

    def take_error(self) -> GameError | None:
        error: GameError | None = self._take("error", GameError)
        return error

    def take_losses(self) -> tuple[str, ...]:
        return self._take("losses", tuple[str, ...]) or ()

    def _write(self, name: str, value: object) -> None:
        partial = Path(self.folder, f"{name}.partial")
        partial.write_bytes(msgspec.msgpack.encode(value))
        partial.replace(Path(self.folder, name))

    def _read(self, name: str, kind: Any) -> Any:
        path = Path(self.folder, name)
        return msgspec.msgpack.decode(path.read_bytes(), type=kind) if path.exists() else None

    def _take(self, name: str, kind: Any) -> Any:
        value = self._read(name, kind)
        Path(self.folder, name).unlink(missing_ok=True)
        return value


class Checkpointer:
    """Keeps a room's last good state, and ends this process with that if the game raises."""

    def __init__(self, handover: Handover, game: AnyGame, room: Room) -> None:
        self._handover = handover
        self._game = game
        self._room = room
        self._snapshot: bytes | None = None

    def start(self) -> None:
        LoopingCall(self._review).start(SNAPSHOT_SECONDS)

    def hand_over(self) -> NoReturn:
        """End without a farewell or a result: the match goes on in the next server."""
        try:
            self._take_snapshot()
            if self._snapshot:
                self._handover.leave_checkpoint(checkpoint_of(self._game, self._snapshot))
            if fault := self._room.context.fault:
                self._handover.leave_error(fault)
        except Exception as error:  # the game's classes are the author's code
            self._handover.leave_error(error)
        finally:
            os._exit(0)

    def _review(self) -> None:
        self._take_snapshot()
        if self._room.context.fault:
            self.hand_over()

    def _take_snapshot(self) -> None:
        room = self._room
        if room.timeline and not room.context.fault:
            try:
                self._snapshot = room.timeline.snapshot()
            except Exception as error:  # such as a field that holds what it must not
                room.context.fault = error
