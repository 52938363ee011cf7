"""The content that one room serves: whichever arena its match is in."""

import functools
from collections.abc import Mapping

from gameod.content.depot import Depot
from gameod.content.supplier import Channel
from gameod.mirror.plaque import Plaque
from gameod.wire.link import Link
from gameod.wire.switchboard import Call


class Supply:
    """`depots` are the server's, by the arena's name. The first arena's is ""."""

    def __init__(self, plaque: Plaque, depots: Mapping[str, Depot]) -> None:
        self._plaque, self._depots = plaque, depots
        self._arena = ""
        self._depot = depots[""].branch() if "" in depots else None
        self._links: set[Link] = set()
        """Those that were opened in this arena."""

    @property
    def scene(self) -> bytes:
        return self._depot.scene if self._depot else b""

    @property
    def busy(self) -> bool:
        return bool(self._depot and self._depot.busy)

    def open(self, call: Call, link: Link, eager: bool, now: float) -> None:
        self._links.add(link)
        if self._depot:
            write = functools.partial(self._plaque.board.pour, call)
            channel = Channel(write, link.timing.rtt, link.pacer, eager)
            call.tap = self._depot.open(link, channel, now)

    def close(self, link: Link) -> None:
        self._links.discard(link)
        if self._depot:
            self._depot.close(link)

    def outdated(self, link: Link) -> bool:
        return link not in self._links

    def tick(self, arena: str, now: float, seconds: float) -> None:
        if arena != self._arena:
            self._arena = arena
            if arena in self._depots or not arena:
                self._depot = self._depots[arena].branch() if arena in self._depots else None
                self._links = set()
            else:
                self._plaque.note(f"this mirror has no --arena {arena}, so it keeps the last", True)
        if self._depot:
            self._depot.tick(now, seconds)
