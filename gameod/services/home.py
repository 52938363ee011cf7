"""The folder where a client keeps its files, and the servers that it has met."""

import logging
import os
from collections import UserDict
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec
import platformdirs

from gameod.services.errors import ServiceError, explained
from gameod.services.stored import Stored


def home() -> Path:
    """`GAMEOD_HOME`, or the platform's folder for a user's data. It may not exist yet."""
    chosen = os.environ.get("GAMEOD_HOME") or platformdirs.user_data_path("gameod", False)
    return Path(chosen).expanduser().absolute()


class _KnownFile(Stored):
    servers: dict[str, Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]]


class KnownServers(UserDict[str, str]):
    """The fingerprint first seen at each `host:port`. Raises ServiceError for a damaged file."""

    def __init__(self) -> None:
        self.path = home() / "known_servers.json"
        self.data = self._read()

    def __setitem__(self, address: str, fingerprint: str) -> None:
        self.data[address] = fingerprint
        self._save({address: fingerprint})

    def __delitem__(self, address: str) -> None:
        del self.data[address]
        self._save({address: ""})

    def _read(self) -> dict[str, str]:
        with explained(f"cannot read {self.path}"):
            return _KnownFile.read(self.path).servers if self.path.exists() else {}

    def _save(self, change: Mapping[str, str]) -> None:
        """Read again first, to keep what other clients have added. A failure must not end play."""
        try:
            before = self._read()
            after = {address: seen for address, seen in {**before, **change}.items() if seen}
            if after != before:
                with explained(f"cannot write {self.path}"):
                    _KnownFile(1, after).write(self.path)
        except ServiceError as error:
            logging.getLogger("gameod").warning("this server will not be remembered: %s", error)
