"""The file in a client's folder that holds the player's key."""

import contextlib
import secrets
from pathlib import Path
from typing import Annotated

import msgspec

from gameod.atomic_file import draft_beside
from gameod.errors import explained
from gameod.net.player_key import SEED_BYTES
from gameod.runtime.files.private import write_private
from gameod.runtime.files.user_folder import home
from gameod.runtime.files.versioned import VersionedFile


class _KeyFile(VersionedFile):
    """The layout of a key's file, kept or exported."""

    seed: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]


def key_path() -> Path:
    return home() / "player_key.json"


def read_key(path: Path) -> bytes:
    """Raises ServiceError."""
    with explained(f"cannot read {path}"):
        return bytes.fromhex(_KeyFile.read(path).seed)


def write_key(path: Path, seed: bytes) -> None:
    """Raises OSError, and FileExistsError rather than overwrite."""
    write_private(path, _KeyFile(version=1, seed=seed.hex()).encoded())


def own_key() -> bytes:
    """The key is made if there is none. Raises OSError, or ServiceError for a damaged file."""
    path = key_path()
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = draft_beside(path)
        write_key(draft, secrets.token_bytes(SEED_BYTES))
        try:
            with contextlib.suppress(FileExistsError):  # of clients that start together, one wins
                path.hardlink_to(draft)
        except OSError:  # the file system has no hard links
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
    return read_key(path)
