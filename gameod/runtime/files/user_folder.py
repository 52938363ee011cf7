"""The folder where a client keeps its files, and the servers that it has met."""

import logging
import os
from collections import UserDict
from pathlib import Path
from typing import Annotated

import msgspec
import platformdirs

from gameod.errors import ServiceError, explained
from gameod.net.address import Address
from gameod.net.certificate_pinning import store_key
from gameod.runtime.files import disk
from gameod.runtime.files.versioned import VersionedFile


def home() -> Path:
    """`GAMEOD_HOME`, or the platform's folder for a user's data. It may not exist yet."""
    chosen = os.environ.get("GAMEOD_HOME") or platformdirs.user_data_path("gameod", appauthor=False)
    return Path(chosen).expanduser().absolute()


class _KnownFile(VersionedFile):
    """The layout of the file of known servers' fingerprints."""

    servers: dict[str, Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]]


own_fingerprints: set[str] = set()
"""Of the servers that this process runs for itself. Others will take their ports."""


class KnownServers(UserDict[str, str]):
    """The fingerprint last verified at each `host:port`. Raises ServiceError for a damaged file.

    It is kept in a daemon's state `folder`, or else in the client's home.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.path = (folder or home()) / "known_servers.json"
        self.data = self._read()
        self._unsaved: dict[str, str] = {}

    def __setitem__(self, address: str, fingerprint: str) -> None:
        if fingerprint not in own_fingerprints:
            self.data[address] = self._unsaved[address] = fingerprint
            self._save()

    def __delitem__(self, address: str) -> None:
        del self.data[address]
        self._unsaved[address] = ""
        self._save()

    def _read(self) -> dict[str, str]:
        with explained(f"cannot read {self.path}"):
            servers = _KnownFile.read(self.path).servers if self.path.exists() else {}
        return {_respelt(address): fingerprint for address, fingerprint in servers.items()}

    def _save(self) -> None:
        """Read again first, to keep what other clients have added. A failure must not end play."""
        try:
            before = self._read()
            merged = before | self._unsaved
            after = {address: seen for address, seen in merged.items() if seen}
            if after != before:
                with explained(f"cannot write {self.path}"):
                    _KnownFile(version=1, servers=after).write(self.path)
        except ServiceError as error:
            if "known_servers" not in disk.failures:
                logging.getLogger("gameod").warning("this server will not be remembered: %s", error)
            disk.failed("known_servers", error.__cause__ or error, retry=self._save)
        else:
            self._unsaved = {}
            disk.written("known_servers")


def _respelt(address: str) -> str:
    """A file may have a host as it was typed."""
    try:
        parsed = Address.parse(address)
    except ValueError:
        return address
    return store_key(parsed.host, parsed.port)
