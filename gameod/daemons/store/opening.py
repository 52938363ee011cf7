"""Opens a server's store, and names its group."""

import hashlib
import socket
from pathlib import Path

import attrs

from gameod.daemons.store import files, results
from gameod.daemons.store.database import Database, Refused, StoreError
from gameod.daemons.store.threaded_disk import ThreadedDisk
from gameod.errors import ServiceError, explained
from gameod.runtime.driver import note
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
        disk = ThreadedDisk(database, settings.game_name)
        group = group or _default_group(settings, state)
        note(f"saves and results go to {database.name}, as the group {group}")
    elif group:
        raise ValueError("--group is for a --store that several groups share")
    else:
        try:
            path, lock = _claim(settings, state)
            database = files.open_store(path)
        except ServiceError as error:
            if isinstance(error, Refused):
                raise Refused(
                    f"{error}: it is left as it is. Restore it, or move it away"
                ) from None
            if needs_store(settings.game):
                raise
            note(f"{error}: results will be in the log alone, and no match will resume", True)
            return settings
        earlier = _earlier_results(database, settings)
        disk = ThreadedDisk(database, settings.game_name, on_close=lock.close)
    return attrs.evolve(
        settings,
        disk=disk,
        group=group or DEFAULT_GROUP,
        results=earlier,
        keep_result=disk.add_result,
    )


def _claim(settings: ServerSettings, state: Path) -> tuple[Path, files.FileLock]:
    """Where only results are at stake, a server whose file is in use takes another."""
    game, name, alone = settings.game_name, settings.name, not settings.peers
    for number in range(1, MAX_NAMESAKES):
        try:
            return files.claim_store(
                state, game, name if number == 1 else f"{name}~{number}", alone
            )
        except files.InUse:
            if needs_store(settings.game):
                raise
    raise files.InUse(f"too many servers are named {name}")


def _earlier_results(database: Database, settings: ServerSettings) -> list[Record]:
    """Those in a shared store are other groups' too. One that is down does not stop the server."""
    try:
        database.begin(snapshot=True)
        found = (
            []
            if database.shared
            else results.read(database, ReadResults(settings.game_name, MAX_LISTED))
        )
    except Refused:
        raise
    except StoreError as error:
        note(f"the store cannot be reached yet: {error}", True)
        found = []
    database.rollback()
    return found


def _default_group(settings: ServerSettings, state: Path) -> str:
    """The same at each mirror of a group, even one with an empty disk, and kept once it is made."""
    path = files.store_path(state, settings.game_name, settings.name).with_suffix(".group")
    ports = sorted({settings.port, *(peer.port for peer in settings.peers)})
    host = "" if settings.peers else socket.gethostname()
    text = repr((settings.secret, ports, host)).encode()
    with explained(f"cannot keep the group's name in {path}"):
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            digest = hashlib.scrypt(text, salt=b"gameod group", n=1 << 14, r=8, p=1, dklen=6)
            path.write_text(digest.hex(), encoding="utf-8")
        return path.read_text(encoding="utf-8-sig").strip()
