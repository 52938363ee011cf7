"""Sockets for multicast groups, set up directly: Twisted's calls do nothing for IPv6."""

import contextlib
import socket
import struct
import sys

import ifaddr
from attrs import frozen

from gameod.errors import ServiceError
from gameod.net.address import numeric
from gameod.net.node import Place
from gameod.runtime.hosts import addresses_of, family

_LINUX_MULTICAST_ALL = {socket.AF_INET: 49, socket.AF_INET6: 29}
_LEVEL = {socket.AF_INET: socket.IPPROTO_IP, socket.AF_INET6: socket.IPPROTO_IPV6}


@frozen
class Multicast:
    """`interface` is an adapter's name or address; without one, the system's routes choose."""

    interface: str = ""
    ttl: int = 1

    def __attrs_post_init__(self) -> None:
        """A join that fails later is passed over, so a mistyped name must be caught here."""
        if self.interface and not self._matches():
            raise ServiceError(f"this machine has no interface {self.interface}")

    def sender(self, group: str) -> socket.socket:
        """Raises ServiceError or OSError."""
        with contextlib.ExitStack() as failing:
            sock = failing.enter_context(socket.socket(family(group), socket.SOCK_DGRAM))
            level, adapter = _LEVEL[sock.family], self._adapter(group)
            if sock.family == socket.AF_INET6:
                sock.setsockopt(level, socket.IPV6_MULTICAST_HOPS, self.ttl)
                sock.setsockopt(level, socket.IPV6_MULTICAST_IF, adapter)
            else:
                sock.setsockopt(level, socket.IP_MULTICAST_TTL, self.ttl)
                sock.setsockopt(level, socket.IP_MULTICAST_IF, adapter)
            sock.bind(("", 0))
            failing.pop_all()
        return sock

    def listener(self, group: Place) -> socket.socket:
        """One that hears this group alone, beside any others on its port."""
        with contextlib.ExitStack() as failing:
            sock = failing.enter_context(socket.socket(family(group[0]), socket.SOCK_DGRAM))
            level, six = _LEVEL[sock.family], sock.family == socket.AF_INET6
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if sys.platform == "linux":
                sock.setsockopt(level, _LINUX_MULTICAST_ALL[sock.family], 0)
            elif sys.platform == "darwin":
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            # Windows cannot bind to a group. Elsewhere that keeps unicast to the port away.
            sock.bind(("" if six or sys.platform == "win32" else group[0], group[1]))
            request = socket.inet_pton(sock.family, group[0]) + self._adapter(group[0])
            sock.setsockopt(
                level, socket.IPV6_JOIN_GROUP if six else socket.IP_ADD_MEMBERSHIP, request
            )
            failing.pop_all()
        return sock

    def _adapter(self, group: str) -> bytes:
        """As the socket options want it: an index for IPv6, and an address for IPv4."""
        if not self.interface:
            return bytes(4)
        wanted = numeric(self.interface)
        for adapter in self._matches():
            if family(group) == socket.AF_INET6:
                return struct.pack("I", adapter.index)
            for ip in sorted(addresses_of(adapter), key=lambda ip: ip != wanted):
                if ip.version == 4:
                    return ip.packed
        raise ServiceError(f"this machine has no interface {self.interface} for the group {group}")

    def _matches(self) -> list[ifaddr.Adapter]:
        return [
            adapter
            for adapter in ifaddr.get_adapters()
            if self.interface in (adapter.name, adapter.nice_name)
            or numeric(self.interface) in addresses_of(adapter)
        ]
