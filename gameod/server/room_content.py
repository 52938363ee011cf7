"""The content that one room serves: whichever arena its match is in."""

import functools
import math
from collections.abc import Mapping

from gameod.content.delivery.pack_server import PackServer
from gameod.content.delivery.sender import Channel
from gameod.net.endpoint import TlsConnection
from gameod.net.link.link import Link
from gameod.server.room_context import RoomContext


class RoomContent:
    """`pack_servers` are the server's, by the arena's name. The first arena's is ""."""

    def __init__(self, context: RoomContext, pack_servers: Mapping[str, PackServer]) -> None:
        self._context, self._pack_servers = context, pack_servers
        self._arena = ""
        self._pack_server = pack_servers[""].branch() if "" in pack_servers else None
        self._links: set[Link] = set()
        """Those that were opened in this arena."""

    @property
    def scene(self) -> bytes:
        return self._pack_server.scene if self._pack_server else b""

    @property
    def busy(self) -> bool:
        return bool(self._pack_server and self._pack_server.busy)

    def due(self, now: float) -> float:
        return self._pack_server.due(now) if self._pack_server else math.inf

    def open(self, connection: TlsConnection, link: Link, eager: bool, now: float) -> None:
        self._links.add(link)
        if self._pack_server:
            write = functools.partial(self._context.endpoint.write_content, connection)
            channel = Channel(write, link.timing.rtt, link.congestion, eager)
            received = self._pack_server.open(link, channel, now)

            def on_content(data: bytes, now: float) -> None:
                self._context.wake(now)
                received(data, now)

            connection.on_content = on_content

    def close(self, link: Link) -> None:
        self._links.discard(link)
        if self._pack_server:
            self._pack_server.close(link)

    def outdated(self, link: Link) -> bool:
        return link not in self._links

    def tick(self, arena: str, now: float, seconds: float) -> None:
        if arena != self._arena:
            self._arena = arena
            if arena in self._pack_servers or not arena:
                source = self._pack_servers.get(arena)
                self._pack_server = source.branch() if source else None
                self._links = set()
            else:
                self._context.warn(f"this mirror has no --arena {arena}, so it keeps the last")
        if self._pack_server:
            self._pack_server.tick(now, seconds)
