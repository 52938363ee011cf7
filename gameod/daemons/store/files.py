"""Which file of a state folder is a mirror's store, and the lock that keeps others out of it."""

import contextlib
import glob
import itertools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from gameod.daemons.store.database import Sqlite, StoreError
from gameod.errors import explained
from gameod.runtime.driver import warn

FOLDER = "saves"
SUFFIX = ".sqlite"
_MIRROR = ".mirror"

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class InUse(StoreError):
    """A server that is running has the file."""


class Ambiguous(StoreError):
    """Several files could be this server's."""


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
    """A server that is `alone` and has no file takes over one that a lone server has left.

    So its saves do not depend on its name, which by default changes with its port. Raises
    Ambiguous if there are several.
    """
    own = store_path(state, game, mirror)
    lock = lock_own(own)
    with contextlib.ExitStack() as on_failure, explained(f"cannot take {own}"):
        on_failure.callback(lock.close)
        if alone and not own.exists():
            _take_over(own)
        on_failure.pop_all()
    return own, lock


def lock_own(own: Path) -> FileLock:
    with explained(f"cannot make {own.parent}"):
        own.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(own)


def mark(store: Path, alone: bool) -> None:
    """A mirror's file is one vote of its group, so no lone server may take it."""
    with explained(f"cannot mark {store}"):
        if alone:
            store.with_suffix(_MIRROR).unlink(missing_ok=True)
        else:
            store.with_suffix(_MIRROR).touch()


@contextlib.contextmanager
def unused_like(own: Path) -> Iterator[list[Path]]:
    """The game's other files of this kind that no running server has. They stay locked."""
    game = own.name.partition("@")[0]
    with contextlib.ExitStack() as locks:
        unused = []
        for path in sorted(own.parent.glob(f"{glob.escape(game)}@*{own.suffix}")):
            with contextlib.suppress(InUse):
                locks.callback(FileLock(path).close)
                unused.append(path)
        yield [path for path in unused if path.exists()]


def _take_over(own: Path) -> None:
    with unused_like(own) as unused:
        left = [path for path in unused if not path.with_suffix(_MIRROR).exists()]
        if len(left) > 1:
            names = ", ".join(path.name for path in left)
            raise Ambiguous(
                f"{own.parent} has the saves of several servers ({names}): give --name the name "
                "of this one, or give it a --state-dir of its own"
            )
        if left:
            # The log goes first, so that after a crash in between the next start finishes the move.
            _move(reversed(_with_logs(left[0])), reversed(_with_logs(own)))
            warn(f"the saves of {left[0].name} are now this server's, as {own.name}")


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
    _move(_with_logs(store), _with_logs(aside))


def _move(paths: Iterable[Path], new_paths: Iterable[Path]) -> None:
    for path, new_path in zip(paths, new_paths, strict=True):
        if path.exists():
            path.replace(new_path)
