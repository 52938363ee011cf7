"""Ports that stay free until a test's own process takes them, and between its restarts.

They lie below those that the system hands out, and each of pytest's workers has a block to itself.
"""

import contextlib
import itertools
import os
import random
import socket

from gameod.runtime.datagrams import bound

FIRST, BLOCKS, BLOCK = 10_100, 16, 600
"""Browsers refuse port 10080, and the tests' gateways lend those from 20000."""
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_start = FIRST + _worker % BLOCKS * BLOCK
_turns = itertools.count(random.SystemRandom().randrange(BLOCK))


def _is_free(port):
    with contextlib.suppress(OSError), socket.socket() as tcp, bound("127.0.0.1", port):
        tcp.bind(("127.0.0.1", port))
        return True
    return False


def free_ports(count):
    """So many in a row, for both TCP and UDP."""
    ports = []
    for turn in itertools.islice(_turns, BLOCK):
        port = _start + turn % BLOCK
        if not _is_free(port):
            continue
        ports = [*ports, port] if port - 1 in ports else [port]
        if len(ports) == count:
            return ports
    raise OSError(f"there are no {count} free ports in a row from {_start}")
