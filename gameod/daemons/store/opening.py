"""Opens a server's store, and names its group."""

import hashlib
import socket
from collections.abc import Callable
from pathlib import Path

import attrs

from gameod.daemons.store import files, results
from gameod.daemons.store.database import Database, Refused, StoreError
from gameod.daemons.store.threaded_disk import ThreadedDisk
from gameod.errors import ServiceError, explained
from gameod.runtime.driver import note, warn
from gameod.server.disk import DEFAULT_GROUP, ReadResults, needs_store
from gameod.server.results import MAX_LISTED, Record
from gameod.server.settings import ServerSettings

POSTGRES_SCHEMES = "postgresql://", "postgres://"
MAX_NAMESAKES = 64
"""Servers of one name that run at once from one state folder."""


def postgres(url: str, create: bool = True) -> Database:
    """Raises ValueError, which has no part of the URL."""
    if not url.startswith(POSTGRES_SCHEMES):
        raise ValueError("a store's URL begins with postgresql://")
    from gameod.daemons.store.postgres import Postgres  # an optional dependency

    return Postgres(url, create)


def with_store(
    settings: ServerSettings, state: Path, url: str = "", group: str = ""
) -> ServerSettings:
    """With a `ThreadedDisk` that is not yet started. Raises ServiceError and ValueError."""
    if url:
        database = postgres(url.strip())
        earlier = _earlier_results(database, settings)
        group, release = (group, lambda: None) if group else _default_group(settings, state)
        disk = ThreadedDisk(database, settings.game_name, on_close=release)
        note(f"saves and results go to {database.name}, as the group {group}")
    elif group:
        raise ValueError("--group is for a --store that several groups share")
    else:
        try:
            path, lock = _claim(settings, state)
            database = files.open_store(path)
        except Refused as error:
            raise Refused(f"{error}: it is left as it is. Restore it, or move it away") from None
        except ServiceError as error:
            if needs_store(settings.game):
                raise
            warn(f"{error}: results will be in the log alone, and no match will resume")
            return settings
        earlier = _earlier_results(database, settings)
        disk = ThreadedDisk(database, settings.game_name, on_close=lock.close)
    return _with_disk(settings, disk, earlier, group or DEFAULT_GROUP)


def with_file(settings: ServerSettings, path: Path) -> ServerSettings:
    """For a worker, whose parent holds the lock. SQLite lets the workers write in turn."""
    database = files.open_store(path)
    earlier = _earlier_results(database, settings)
    return _with_disk(settings, ThreadedDisk(database, settings.game_name), earlier, DEFAULT_GROUP)


def _with_disk(
    settings: ServerSettings, disk: ThreadedDisk, earlier: list[Record], group: str
) -> ServerSettings:
    return attrs.evolve(
        settings,
        disk=disk,
        group=group,
        results=earlier,
        keep_result=disk.add_result,
    )


def _claim(settings: ServerSettings, state: Path) -> tuple[Path, files.FileLock]:
    """Where only results are at stake, a server whose file is in use takes another."""
    for number in range(1, MAX_NAMESAKES + 1):
        name = settings.name if number == 1 else f"{settings.name}~{number}"
        try:
            return _claim_as(name, settings, state)
        except files.InUse:
            if needs_store(settings.game):
                raise
    raise files.InUse(f"too many servers are named {settings.name}")


def _claim_as(name: str, settings: ServerSettings, state: Path) -> tuple[Path, files.FileLock]:
    """Where only results are at stake, one that cannot tell which file it left begins a new one."""
    alone = not settings.peers
    try:
        path, lock = files.claim_store(state, settings.game_name, name, alone)
    except files.Ambiguous:
        if needs_store(settings.game):
            raise
        path, lock = files.claim_store(state, settings.game_name, name, alone=False)
    files.mark(path, alone)
    return path, lock


def _earlier_results(database: Database, settings: ServerSettings) -> list[Record]:
    """Those in a shared store are other groups' too. One that is down does not stop the server."""
    found = []
    try:
        database.begin(snapshot=True)
        if not database.shared:
            found = results.read(database, ReadResults(settings.game_name, MAX_LISTED))
    except Refused:
        raise
    except StoreError as error:
        warn(f"the store cannot be reached yet: {error}")
    database.rollback()
    return found


def _default_group(settings: ServerSettings, state: Path) -> tuple[str, Callable[[], None]]:
    """It is kept in a file, whose lock the function releases."""
    path = files.store_path(state, settings.game_name, settings.name).with_suffix(".group")
    try:
        release = files.lock_own(path).close
    except files.InUse as error:
        if needs_store(settings.game):
            raise files.InUse(f"{error}: give this one a --group") from None
        return _derived_group(settings), lambda: None
    with explained(f"cannot keep the group's name in {path}"):
        if not path.exists():
            try:
                _keep_group(settings, path)
            except files.Ambiguous:
                release()
                raise
        return _read_group(path), release


def _read_group(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig").strip()


def _derived_group(settings: ServerSettings) -> str:
    """The same at each mirror of a group, even one with an empty disk."""
    ports = sorted({settings.port, *(peer.port for peer in settings.peers)})
    host = "" if settings.peers else socket.gethostname()
    text = repr((settings.secret, ports, host)).encode()
    return hashlib.scrypt(text, salt=b"gameod group", n=1 << 14, r=8, p=1, dklen=6).hex()


def _keep_group(settings: ServerSettings, path: Path) -> None:
    """A server whose name has changed with its host or port goes on in the group that it had."""
    group = _derived_group(settings)
    with files.unused_like(path) as unused:
        left = sorted({_read_group(each) for each in unused})
        if len(left) > 1 and group not in left and needs_store(settings.game):
            raise files.Ambiguous(
                f"{path.parent} has the names of several groups ({', '.join(left)}): "
                "give this server's as --group"
            )
        takes_over = len(left) == 1 and group not in left
        path.write_text(left[0] if takes_over else group, encoding="utf-8")
        for each in unused if takes_over else ():
            each.unlink()
