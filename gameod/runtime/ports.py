"""Ports that nothing on this machine uses."""

import contextlib
import socket

from gameod.errors import explained
from gameod.runtime.datagrams import bound
from gameod.runtime.hosts import family


def free_ports(count: int, host: str = "127.0.0.1") -> list[int]:
    """Different port numbers that are free just now, for both TCP and UDP."""
    ports: list[int] = []
    with explained("cannot find a free port"), contextlib.ExitStack() as held:
        while len(ports) < count:
            tcp = held.enter_context(socket.socket(family(host)))
            tcp.bind((host, 0))
            port = tcp.getsockname()[1]
            with contextlib.suppress(OSError), bound(host, port):
                ports.append(port)
    return ports
