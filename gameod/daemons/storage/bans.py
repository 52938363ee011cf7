"""The files in which mirrors keep their bans from one start to the next."""

import contextlib
import functools
from pathlib import Path
from urllib.parse import quote

import msgspec

from gameod.errors import explained
from gameod.protocol.mirror_mirror import Ban, BanList
from gameod.runtime.driver import warn
from gameod.runtime.files import disk
from gameod.runtime.files.versioned import VersionedFile


class _Row(msgspec.Struct):
    """One ban as it is stored."""

    subject: str
    version: int
    active: bool = True
    reason: str = ""
    lifted_with: str = ""


class _File(VersionedFile):
    """The layout of a file of bans."""

    bans: list[_Row]


class BanFile:
    """Each mirror writes its own, since several may share a state folder, and reads them all.

    So bans do not depend on the mirror's name, which by default changes with its port.
    """

    def __init__(self, folder: Path, mirror: str) -> None:
        self._path = folder / f"bans-{quote(mirror, safe='')}.json"

    def read(self) -> list[Ban]:
        rows = []
        for path in sorted(self._path.parent.glob("bans-*.json")):
            with explained(f"cannot read {path}"):
                rows += _File.read(path).bans
        return [Ban(*msgspec.structs.astuple(row)) for row in rows]

    def write(self, bans: BanList) -> None:
        """Raises OSError. The daemon is then unhealthy, and tries again until it succeeds."""
        rows = [_Row(*msgspec.structs.astuple(ban)) for ban in bans.bans]
        try:
            _File(_File.NEWEST, rows).write(self._path)
        except OSError as error:
            if "bans" not in disk.failures:
                warn(f"cannot write {self._path}: {error.strerror}; bans wait in memory")
            disk.failed("bans", error, retry=functools.partial(self._retry, bans))
            raise
        disk.written("bans")

    def _retry(self, bans: BanList) -> None:
        with contextlib.suppress(OSError):
            self.write(bans)
