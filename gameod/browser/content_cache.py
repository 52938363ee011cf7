"""The worker's side of the content cache, which page/session/content_cache.js keeps."""

from collections.abc import Iterator
from typing import Any

from gameod.browser.ports import Port


class PageCache:
    """`kept` is a JavaScript Map from each unit's name, in hex, to its records."""

    def __init__(self, system: Port, kept: Any) -> None:
        self._system, self._kept = system, kept
        self._unsent: list[tuple[str, int, bytes]] = []

    @property
    def empty(self) -> bool:
        return not self._kept.size

    def load(self, name: bytes) -> Iterator[bytes]:
        for record in self._kept.get(name.hex()) or ():
            yield record.to_bytes()

    def save(self, name: bytes, index: int, offset: int, record: bytes) -> None:
        self._unsent.append((name.hex(), index, record))

    def flush(self) -> None:
        """Each message is one transaction, which costs far more than a record does."""
        if self._unsent:
            self._system.send("save", records=self._unsent)
            self._unsent = []
