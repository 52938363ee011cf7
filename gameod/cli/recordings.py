"""Opens a recording for a command."""

from pathlib import Path

from gameod.broadcast.recording import Recording, read_recording
from gameod.cli.failure import Failure
from gameod.services.errors import explained


def open_recording(path: Path, password: str) -> Recording:
    try:
        with explained(f"cannot read {path}"), path.open("rb") as file:
            return read_recording(file, password)
    except ValueError as error:
        raise Failure(f"{path}: {error}") from error
