"""One node's UDP sockets, and which of them each datagram leaves by."""

import contextlib
import errno
import socket
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from gameod.errors import ServiceError, explained
from gameod.net.address import numeric
from gameod.net.node import Place
from gameod.runtime.datagrams import Addressed, DatagramSocket, Deliver, bound
from gameod.runtime.hosts import family, own_hosts
from gameod.runtime.loops import Loop
from gameod.runtime.multicast import Multicast

EVERYWHERE = {socket.AF_INET: "0.0.0.0", socket.AF_INET6: "::"}
_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_MULTICAST_SENDER = "multicast"
MAX_ROUTES = 100_000
MAX_OWN_ADDRESSES = 256
"""Each takes a socket. Past this, the one that was dialled longest ago gives up its own."""
_NO_IPV6 = errno.EAFNOSUPPORT, errno.EPROTONOSUPPORT, errno.EADDRNOTAVAIL


def lacks_ipv6(host: str, error: OSError) -> bool:
    """Whether listening on all addresses failed only because this machine has no IPv6."""
    return host == EVERYWHERE[socket.AF_INET6] and error.errno in _NO_IPV6


class Sockets:
    """A stateful firewall lets an answer in only from the address that was dialled.

    A socket bound to all addresses sends from the one that the routing table prefers. So a node
    that listens everywhere also has a socket for each of its addresses, and answers each place by
    the socket that last heard from it. Unlike IP_PKTINFO, that is the same on every system.
    """

    def __init__(self, deliver: Deliver, multicast: Multicast, loop: Loop) -> None:
        self.source: str | None = None
        """The one address to use, if the node was given one."""
        self._open = partial(DatagramSocket, deliver=deliver, loop=loop)
        self._deliver, self._multicast = deliver, multicast
        self._sockets: dict[str | Place, DatagramSocket] = {}
        self._routes: dict[str, DatagramSocket] = {}
        self._by_address: dict[str, DatagramSocket] = {}
        self._in_use: set[DatagramSocket] = set()
        """Those of `_by_address` at which something has arrived."""
        self._heard_by: dict[Place, DatagramSocket] = {}

    def bind(self, host: str, port: int) -> None:
        self._sockets[host] = self._open(bound(host, port))

    def answer_at_every_address(self) -> None:
        """Call after `bind`. Does nothing for a node that was given one address."""
        for host in own_hosts()[:MAX_OWN_ADDRESSES]:
            self.answer_at(host)

    def answer_at(self, host: str) -> None:
        """Others dial this address of the machine, which may be new."""
        if host in self._by_address:
            self._by_address[host] = self._by_address.pop(host)
            return
        if not (everywhere := self._sockets.get(EVERYWHERE[family(host)])):
            return
        try:
            udp = self._open(everywhere.bind_beside(host))
        except OSError:  # not usable yet, or no longer
            return
        udp.deliver = partial(self._arrived, udp)
        udp.rest, udp.rest_after = everywhere.rest, everywhere.rest_after
        self._by_address[host] = udp
        if len(self._by_address) > MAX_OWN_ADDRESSES:
            oldest = self._by_address.pop(next(iter(self._by_address)))
            self._in_use.discard(oldest)
            oldest.close()

    def _arrived(self, udp: DatagramSocket, arrivals: list[Addressed]) -> None:
        self._in_use.add(udp)
        heard_by = self._heard_by
        if len(heard_by) > MAX_ROUTES:
            heard_by.clear()
        for _, source in arrivals:
            heard_by[source] = udp
        self._deliver(arrivals)

    def gather(self, seconds: float, after: int = 1) -> None:
        """Once so many have come together, let the next wait so long, at the open sockets."""
        for udp in [*self._sockets.values(), *self._by_address.values()]:
            udp.rest, udp.rest_after = seconds, after

    def open_multicast(self, group: Place) -> None:
        """Only a node that has done this sends to any group. Raises ServiceError."""
        with explained(f"cannot multicast to {group[0]}"):
            with self._multicast.sender(group[0]) as trial:
                trial.connect(group)  # sends nothing, but fails without a route
            sender = self._multicast.sender(group[0])
        self._sockets[_MULTICAST_SENDER] = self._open(sender)

    def listen(self, group: Place, join: bool) -> None:
        if listener := self._sockets.pop(group, None):
            listener.close()
        if join:
            with contextlib.suppress(OSError, ServiceError):
                self._sockets[group] = self._open(self._multicast.listener(group))

    def send(self, datagrams: Iterable[Addressed]) -> None:
        by_socket: defaultdict[DatagramSocket | None, list[Addressed]] = defaultdict(list)
        heard_by, routes = self._heard_by, self._routes
        for datagram in datagrams:
            place = datagram[1]
            udp = heard_by.get(place) or routes.get(place[0]) or self._route(place[0])
            by_socket[udp].append(datagram)
        for udp, batch in by_socket.items():
            if udp:
                for datagram in udp.send(batch):
                    self._send_again(datagram, failed=udp)

    def _send_again(self, datagram: Addressed, failed: DatagramSocket) -> None:
        """By the routing table, since the address that a place last dialled may be gone."""
        host = datagram[1][0]
        udp = self._routes.get(host) or self._route(host)
        if udp and udp is not failed:
            udp.send([datagram])

    def read(self) -> None:
        for udp in [*self._sockets.values(), *self._in_use]:
            udp.doRead()

    def close(self) -> None:
        for udp in [*self._sockets.values(), *self._by_address.values()]:
            udp.close()
        self._sockets, self._routes = {}, {}
        self._by_address, self._in_use, self._heard_by = {}, set(), {}

    def _route(self, host: str) -> DatagramSocket | None:
        if not (ip := numeric(host)):  # sendto would look a name up, and block
            return None
        local = _MULTICAST_SENDER if ip.is_multicast else self.source or EVERYWHERE[family(host)]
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
