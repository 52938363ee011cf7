"""The file in which a mirror keeps its bans from one start to the next."""

from pathlib import Path
from urllib.parse import quote

import msgspec

from gameod.services.driver import note
from gameod.services.errors import explained
from gameod.services.stored import Stored
from gameod.wire.mirroring import Ban, BanList


class _Row(msgspec.Struct):
    subject: str
    version: int
    active: bool = True
    reason: str = ""
    lifted_with: str = ""


class _File(Stored):
    bans: list[_Row]


class BanFile:
    """Named after the mirror, since several may share a state folder."""

    def __init__(self, folder: Path, mirror: str) -> None:
        self._path = folder / f"bans-{quote(mirror, safe='')}.json"

    def read(self) -> list[Ban]:
        with explained(f"cannot read {self._path}"):
            rows = _File.read(self._path).bans if self._path.exists() else []
        return [Ban(*msgspec.structs.astuple(row)) for row in rows]

    def write(self, bans: BanList) -> None:
        rows = [_Row(*msgspec.structs.astuple(ban)) for ban in bans.bans]
        try:
            _File(_File.NEWEST, rows).write(self._path)
        except OSError as error:
            note(f"cannot write {self._path}: {error.strerror}; a restart may forget bans", True)
