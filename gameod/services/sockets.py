"""One node's UDP sockets, and which of them each datagram leaves by."""

import contextlib
import socket
from collections.abc import Sequence
from functools import partial

from gameod.services.datagrams import DatagramSocket, Deliver, bound
from gameod.services.errors import ServiceError, explained
from gameod.services.hosts import family
from gameod.services.loops import Loop
from gameod.services.multicast import Multicast
from gameod.wire.address import numeric
from gameod.wire.node import Place

EVERYWHERE = {socket.AF_INET: "0.0.0.0", socket.AF_INET6: "::"}
_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_CASTING = "casting"
MAX_ROUTES = 100_000


class Sockets:
    def __init__(self, deliver: Deliver, multicast: Multicast, loop: Loop) -> None:
        self.source: str | None = None
        """The one address to use, if the node was given one."""
        self._open = partial(DatagramSocket, deliver=deliver, loop=loop)
        self._multicast = multicast
        self._sockets: dict[str | Place, DatagramSocket] = {}
        self._routes: dict[str, DatagramSocket] = {}

    def bind(self, host: str, port: int) -> None:
        self._sockets[host] = self._open(bound(host, port))

    def gather(self, seconds: float, after: int = 1) -> None:
        """Once so many have come together, let the next wait so long, at the open sockets."""
        for udp in self._sockets.values():
            udp.rest, udp.rest_after = seconds, after

    def prepare_to_cast(self, group: Place) -> None:
        """Only a node that has done this sends to any group. Raises ServiceError."""
        with explained(f"cannot multicast to {group[0]}"):
            with self._multicast.sender(group[0]) as trial:
                trial.connect(group)  # sends nothing, but fails without a route
            sender = self._multicast.sender(group[0])
        self._sockets[_CASTING] = self._open(sender)

    def listen(self, group: Place, join: bool) -> None:
        if listener := self._sockets.pop(group, None):
            listener.close()
        if join:
            with contextlib.suppress(OSError, ServiceError):
                self._sockets[group] = self._open(self._multicast.listener(group))

    def send_one(self, data: bytes, place: Place) -> None:
        if udp := self._routes.get(place[0]) or self._route(place[0]):
            udp.send(data, place)

    def send(self, data: bytes, places: Sequence[Place]) -> None:
        routes = self._routes
        for place in places:
            if udp := routes.get(place[0]) or self._route(place[0]):
                udp.send(data, place)

    def read(self) -> None:
        for udp in list(self._sockets.values()):
            udp.doRead()

    def close(self) -> None:
        for udp in self._sockets.values():
            udp.close()
        self._sockets, self._routes = {}, {}

    def _route(self, host: str) -> DatagramSocket | None:
        if not (ip := numeric(host)):  # sendto would look a name up, and block
            return None
        local = _CASTING if ip.is_multicast else self.source or EVERYWHERE[family(host)]
        # A client of this machine opens no port to the network, so no firewall asks about it.
        if local not in self._sockets and host == _LOOPBACK[family(host)]:
            local = host
        if local not in self._sockets and not ip.is_multicast:
            with contextlib.suppress(OSError):
                self.bind(local, 0)
        if len(self._routes) > MAX_ROUTES:
            self._routes.clear()
        if udp := self._sockets.get(local):
            self._routes[host] = udp
        return udp
