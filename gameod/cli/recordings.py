"""Opens a recording for a command."""

from pathlib import Path

from gameod.broadcast.format.recording import Recording, read_recording
from gameod.cli.failure import Failure, bad_input, tell
from gameod.errors import explained


def open_recording(path: Path, password: str) -> Recording:
    with bad_input(path), explained(f"cannot read {path}"), path.open("rb") as file:
        return read_recording(file, password)


def check_playable(recording: Recording, path: Path | str) -> None:
    """Fails if none of it is, and warns if only some is."""
    if not recording.seconds:
        raise Failure(f"{path}: {recording.flaw or 'nothing was broadcast'}: no frame is whole")
    if recording.flaw:
        tell(f"{path}: {recording.flaw}; it plays for {recording.seconds:.1f} s")
