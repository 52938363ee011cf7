"""Opens a recording for a command."""

import sys
from pathlib import Path

from gameod.broadcast.format.recording import Recording, read_recording
from gameod.cli.failure import Failure
from gameod.errors import explained, one_line


def open_recording(path: Path, password: str) -> Recording:
    try:
        with explained(f"cannot read {path}"), path.open("rb") as file:
            return read_recording(file, password)
    except ValueError as error:
        raise Failure(f"{path}: {error}") from error


def check_playable(recording: Recording, path: Path | str) -> None:
    """Fails if none of it is, and warns if only some is."""
    if not recording.seconds:
        raise Failure(f"{path}: {recording.flaw or 'nothing was broadcast'}: no frame is whole")
    if recording.flaw:
        said = f"{path}: {recording.flaw}; it plays for {recording.seconds:.1f} s"
        print(f"gameod: {one_line(said)}", file=sys.stderr)
