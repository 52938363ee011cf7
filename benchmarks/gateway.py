"""One real gateway and 1,000 players, beside a bare forwarding loop, on loopback. Needs Linux.

    python -m benchmarks.gateway [--quick]

Each player is a UDP socket that has connected by TCP, and sends 20 datagrams a second at moments of
its own. Each host has a real lease, and answers every datagram. In turn, the same players send to
their hosts directly, through the bare loop, and through the gateway.
"""

import contextlib
import re
import select
import socket
import statistics
import struct
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.support.forwarding import LOOPBACK
from benchmarks.support.processes import cpu, megabytes, temporary_machine
from benchmarks.support.table import Row, parser_for, print_rows
from gameod.runtime.shortages import allow_many_files
from tests.gateway.homes import daemon, invite, metrics
from tests.processes import until

PLAYERS, RATE = 1000, 20
MOST_RATIO, MOST_ADDED_MS, MOST_LOST = 2, 2, 0.001
COMMAND_BYTES = 60
LAST_ANSWER_SECONDS = 0.2
HELPER = sys.executable, "-m", "benchmarks.support.forwarding"
ENVIRONMENT = {"PYTHONPATH": str(Path(__file__).parents[1])}
_SENT_AT = struct.Struct(f"d{COMMAND_BYTES - 8}x")


class Round(NamedTuple):
    cores: float
    median_ms: float
    worst_ms: float
    """The 99th percentile."""
    lost: float


class Players(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self._poll = self.enter_context(select.epoll())
        self._sockets = {}
        for _ in range(PLAYERS):
            sock = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            sock.bind((LOOPBACK, 0))
            self._poll.register(sock, select.EPOLLIN)
            self._sockets[sock.fileno()] = sock

    def play(self, ports, seconds, forwarder=None):
        places = [(LOOPBACK, ports[index % len(ports)]) for index in range(PLAYERS)]
        sockets, trips = list(self._sockets.values()), []
        total, sent = int(seconds * RATE * PLAYERS), 0
        while self._read([], wait=LAST_ANSWER_SECONDS):  # left by a round that fell behind
            pass
        used, began = cpu(forwarder) if forwarder else 0, time.perf_counter()
        while sent < total:
            due = min(int((time.perf_counter() - began) * RATE * PLAYERS), sent + RATE, total)
            for index in range(sent, due):
                stamp = _SENT_AT.pack(time.perf_counter())
                sockets[index % PLAYERS].sendto(stamp, places[index % PLAYERS])
            self._read(trips, wait=0 if due == sent + RATE else 0.001)
            sent = due
        while len(trips) < total and self._read(trips, wait=LAST_ANSWER_SECONDS):
            pass
        cores = (cpu(forwarder) - used) / seconds if forwarder else 0
        worst = statistics.quantiles(trips, n=100)[-1]
        return Round(cores, 1000 * statistics.median(trips), 1000 * worst, 1 - len(trips) / total)

    def _read(self, trips, wait):
        ready = self._poll.poll(wait)
        for number, _ in ready:
            (sent_at,) = _SENT_AT.unpack_from(self._sockets[number].recv(2048))
            trips.append(time.perf_counter() - sent_at)
        return bool(ready)


def connect_all(players, gateway, ports):
    for index in range(PLAYERS):
        stream = socket.create_connection((LOOPBACK, ports[index % len(ports)]))
        players.enter_context(stream).send(b"\x16")
    until(lambda: metrics(gateway)["gateway_connections_total"] == PLAYERS)


def measure(machine, count, quick) -> Iterator[Row]:
    options = "--port=0", f"--interface={LOOPBACK}", "--http-port=0", "--ports=20000-29999"
    gateway = daemon(machine, "gateway", *options)
    hosts = machine.run(*HELPER, "hosts", count, invite(gateway).invite, env=ENVIRONMENT)
    until(lambda: hosts.out.count("\n") == count, lambda: hosts.err)
    own, lent = zip(
        *(map(int, pair) for pair in re.findall(r"(\d+) (\d+)", hosts.out)), strict=True
    )
    bare = machine.run(*HELPER, "bare", *own, env=ENVIRONMENT)
    forwarded = [int(word) for word in bare.expect(r"ports (.*)\n")[1].split()]
    with Players() as players:
        connect_all(players, gateway, lent)
        players.play(lent, 0.5)
        trials = (own, None), (forwarded, bare), (lent, gateway)
        rounds = [
            [players.play(ports, 1 if quick else 3, process) for ports, process in trials]
            for _ in range(3 if quick else 7)
        ]
    direct, plain, ours = (
        Round(*map(statistics.median, zip(*column, strict=True)))
        for column in zip(*rounds, strict=True)
    )
    what = f"{PLAYERS:,} players of {count} host{'s' * (count > 1)} at one gateway"
    ratio, added = ours.cores / plain.cores, ours.median_ms - direct.median_ms
    cost = f"{ours.cores:.2f} of a core, {megabytes(gateway):.0f} MB, {ours.lost:.2%} lost"
    met = ratio < MOST_RATIO and ours.lost < MOST_LOST
    yield Row(what, f"{cost}; {ratio:.2f} x a bare loop", f"< {MOST_RATIO} x", met)
    trips = (
        f"{added:.2f} ms to {direct.median_ms:.2f} (bare loop: {plain.median_ms:.2f} in all); "
        f"99th percentile {ours.worst_ms:.1f} against {direct.worst_ms:.1f}"
    )
    yield Row("  added to a round trip", trips, f"< {MOST_ADDED_MS} ms", abs(added) < MOST_ADDED_MS)


def rows(quick: bool) -> Iterator[Row]:
    allow_many_files()
    for count in 1, 16:
        with temporary_machine() as machine:
            yield from measure(machine, count, quick)


if __name__ == "__main__":
    print_rows(rows(parser_for(__doc__).parse_args().quick))
