"""Which file of a state folder is a mirror's store, and the lock that keeps others out of it."""

import contextlib
import glob
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from gameod.daemons.store.database import Sqlite, StoreError
from gameod.errors import explained

FOLDER = "saves"
SUFFIX = ".sqlite"

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class InUse(StoreError):
    pass


class FileLock:
    """On a file beside the store. It ends with the process, but outlasts twistd's fork."""

    def __init__(self, store: Path) -> None:
        with explained(f"cannot lock {store}"):
            self._file = store.with_suffix(".lock").open("ab")
        try:
            _lock(self._file.fileno())
        except OSError as error:
            self.close()
            raise InUse(f"{store} is in use by a server that is running") from error

    def close(self) -> None:
        self._file.close()


def store_path(state: Path, game: str, mirror: str) -> Path:
    return state / FOLDER / f"{_safe(game)}@{_safe(mirror)}{SUFFIX}"


def _safe(text: str) -> str:
    return quote(text, safe="")


def claim_store(state: Path, game: str, mirror: str, alone: bool) -> tuple[Path, FileLock]:
    """A server that is `alone` and has no file yet takes over the newest that nobody uses.

    So its saves do not depend on its name, which by default changes with its port.
    """
    own = store_path(state, game, mirror)
    with explained(f"cannot make {own.parent}"):
        own.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not alone:
        return own, FileLock(own)
    files = own.parent.glob(f"{glob.escape(_safe(game))}@*{SUFFIX}")
    others = sorted((path for path in files if not own.exists()), key=_last_written, reverse=True)
    for path in others:
        try:
            return path, FileLock(path)
        except InUse:
            continue
    return own, FileLock(own)


def _last_written(store: Path) -> float:
    return max(path.stat().st_mtime for path in store.parent.glob(glob.escape(store.name) + "*"))


def open_store(store: Path) -> Sqlite:
    """A new one is whole or not there, so a file that was cut short is never taken for new."""
    if not store.exists():
        with replacing(store):
            pass
    return Sqlite(store, create=False)


@contextlib.contextmanager
def replacing(store: Path) -> Iterator[Sqlite]:
    """Gives a new database, which then takes the place of a store that nobody uses.

    The old file may be damaged, and may be wanted again, so it is set aside unread.
    """
    partial = store.with_suffix(".partial")
    with explained(f"cannot write {store}"):
        try:
            _remove(partial)
            with contextlib.closing(Sqlite(partial)) as database:
                yield database
            _set_aside(store)
            partial.replace(store)
        finally:
            _remove(partial)


def _with_logs(store: Path) -> list[Path]:
    return [store.with_name(store.name + ending) for ending in ("", "-wal", "-shm")]


def _remove(store: Path) -> None:
    for path in _with_logs(store):
        path.unlink(missing_ok=True)


def _set_aside(store: Path) -> None:
    """A write-ahead log that stayed behind would spoil the new file."""
    names = (store.with_suffix(f".replaced-{number}") for number in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    for path, new_path in zip(_with_logs(store), _with_logs(aside), strict=True):
        if path.exists():
            path.replace(new_path)
