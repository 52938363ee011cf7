"""The file in which a gateway keeps whose each port is, from one start to the next."""

import functools
from pathlib import Path

from gameod.errors import explained
from gameod.gateway.reservations import Reservation
from gameod.runtime.driver import warn
from gameod.runtime.files import disk
from gameod.runtime.files.versioned import VersionedFile


class _File(VersionedFile):
    """The layout of a file of leases."""

    leases: list[Reservation]
    """The least recently used first."""


class LeaseFile:
    """Named after the gateway's port, since several may share a state folder."""

    def __init__(self, folder: Path, port: int) -> None:
        self._path = folder / f"leases-{port}.json"

    def read(self) -> list[Reservation]:
        with explained(f"cannot read {self._path}"):
            return _File.read(self._path).leases if self._path.exists() else []

    def write(self, leases: list[Reservation]) -> None:
        """After a failure the daemon is unhealthy, and tries again until it succeeds."""
        try:
            _File(_File.NEWEST, leases).write(self._path)
        except OSError as error:
            if "leases" not in disk.failures:
                warn(f"cannot write {self._path}: {error.strerror}; leases wait in memory")
            disk.failed("leases", error, retry=functools.partial(self.write, leases))
        else:
            disk.written("leases")
