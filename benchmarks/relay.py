"""One real relay and a crowd, on loopback. Needs Linux.

    python -m benchmarks.relay [--quick]

A mirror races 16 bots of the highest skill, and a master relay broadcasts it. Each of the crowd is
a UDP socket that takes a lease, renews it at a moment of its own, and checks that no packet is
missing. Three more spectators are `gameod watch`, which decode, and whose outcomes are compared
with the match log. A round is one renewal by everyone; then a bare `sendto` loop sends them all
what the relay sent to one of them in that round.
"""

import contextlib
import resource
import signal
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.processes import cpu, megabytes
from benchmarks.support.table import Row, interleaved
from gameod.broadcast.format.packets import PacketKind
from gameod.broadcast.format.subscription_protocol import (
    ASK_SECONDS,
    Answer,
    Ask,
    Cookie,
    read_control,
    write_control,
)
from gameod.net.address import Address
from gameod.net.link.congestion_control import IP_HEADERS
from tests.broadcast.shows import public
from tests.daemons.test_broadcast import relay, watch
from tests.processes import SECRET, Machine, until

SPECTATORS, MOST_RATIO = 10_000, 2
RULES = "round_seconds=20", "match_points=1000000", "lobby_seconds=0", "countdown_seconds=0"


class Listener:
    def __init__(self, place):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        self._place, self._nonce, self._cookie = place, id(self).to_bytes(8), bytes(8)
        self.admitted = False
        self.seq = self.missed = 0

    def read(self):
        """What has come from the relay."""
        packets = []
        with contextlib.suppress(BlockingIOError):
            while True:
                data, source = self.socket.recvfrom(2048)
                if source == self._place:
                    packets.append(data)
        for data in packets:
            if data[0] == PacketKind.CHUNK:
                seq = int.from_bytes(data[3:7])
                self.missed += self.seq and seq - self.seq - 1
                self.seq = seq
            elif isinstance(word := read_control(data), Cookie):
                self._cookie = word.cookie
            elif isinstance(word, Answer):
                self.admitted = word.admitted and word.nonce == self._nonce
        return packets

    def renew(self):
        self.socket.sendto(write_control(Ask(self._nonce, self._cookie, True)), self._place)


class Crowd:
    def __init__(self, count, master):
        address = Address.parse(master.address)
        self.listeners = [Listener((address.host, address.port)) for _ in range(count)]
        self.cores, self.rates = [], []
        """In each round: the relay's share of a core, and the bytes a second to one listener."""
        self._master, self._packets = master, []

    def attend(self):
        """The relay's seconds of CPU, while each has a turn."""
        first, count = self.listeners[0], len(self.listeners)
        first.read()
        used, began = cpu(self._master), time.monotonic()
        for index, listener in enumerate(self.listeners):
            if (early := began + ASK_SECONDS * index / count - time.monotonic()) > 0:
                time.sleep(early)
            listener.read()
            listener.renew()
        used, seconds, self._packets = (
            cpu(self._master) - used,
            time.monotonic() - began,
            first.read(),
        )
        self.cores.append(used / seconds)
        self.rates.append(sum(len(data) + IP_HEADERS for data in self._packets) / seconds)
        return used

    def bare_loop(self):
        places = [listener.socket.getsockname() for listener in self.listeners]
        with socket.socket(type=socket.SOCK_DGRAM) as sock:
            began = time.thread_time()
            for data in self._packets:
                for place in places:
                    sock.sendto(data, place)
            return time.thread_time() - began

    def close(self):
        for listener in self.listeners:
            listener.socket.close()


def share_of(process, work, *args):
    """How much of a core the process takes during some work, and the work's result."""
    used, began = cpu(process), time.monotonic()
    result = work(*args)
    return (cpu(process) - used) / (time.monotonic() - began), result


def report_of(spectator):
    spectator.end(signal.SIGINT)
    return spectator.report()


def true_to(log, seen):
    return bool(seen) and seen == public(log)[seen[0]["seq"] - 1 : seen[-1]["seq"]]


def rows(quick: bool) -> Iterator[Row]:
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder)) as machine:
        (machine.folder / "secret").write_text(SECRET)
        secret = "--secret-file", "secret"
        server = machine.server("--bots", 16, "--bot-skill", 3, *secret, rules=RULES)
        seats = "--max-spectators", SPECTATORS + 3, "--max-per-address", SPECTATORS + 3
        master = relay(machine, "--server", server.address, "--delay", 0, *secret, *seats)
        sample = [watch(machine, master.address) for _ in range(1 if quick else 3)]
        until(lambda: any(each["type"] == "round_start" for each in server.outcomes()))
        empty, alone = megabytes(master), share_of(server, time.sleep, 1 if quick else 20)[0]
        with contextlib.closing(Crowd(SPECTATORS, master)) as crowd:
            until(lambda: crowd.attend() and all(each.admitted for each in crowd.listeners))
            del crowd.cores[:], crowd.rates[:]
            trials = 3 if quick else 15, crowd.attend, crowd.bare_loop
            watched, (ours, bare) = share_of(server, interleaved, *trials)
            memory, due = megabytes(master), crowd.listeners[0].seq
            reports = [report_of(spectator) for spectator in sample]
            for listener in crowd.listeners:
                listener.read()
        log = server.outcomes()
    served = sum(each.admitted and not each.missed and each.seq >= due for each in crowd.listeners)
    cores = statistics.median(crowd.cores)
    yield Row(
        "Spectators of one relay who missed no packet",
        f"{served:,}, on {cores:.2f} of a core",
        f"{SPECTATORS:,} on one core",
        served >= SPECTATORS and cores < 1,
    )
    yield Row(
        "The relay's CPU time beside a bare sendto loop",
        f"{ours / bare:.2f} x",
        f"at most {MOST_RATIO} x",
        ours / bare <= MOST_RATIO and served >= SPECTATORS,
    )
    right = sum(true_to(log, report["outcomes"]) for report in reports)
    yield Row(
        "Decoding spectators whose outcomes are the log's",
        f"{right} of {len(reports)}, with {min(len(r['outcomes']) for r in reports)} or more each",
        "all",
        right == len(reports),
    )
    frames, frozen = (sum(report[key] for report in reports) for key in ("frames", "frozen_frames"))
    yield Row("Their frozen frames", f"{frozen:,} of {frames:,}")
    wait, rate = max(r["seconds_to_picture"] for r in reports), statistics.mean(crowd.rates) / 1000
    yield Row("Their first picture", f"{wait:.2f} s", "2 s", wait <= 2)
    yield Row("Bytes to a spectator, with headers", f"{rate:.1f} KB/s", "3 KB/s", rate <= 3)
    yield Row("The mirror's share of a core", f"{watched:.2f}; {alone:.2f} before the crowd came")
    yield Row("The relay's memory", f"{memory:.0f} MB; {empty:.0f} MB before the crowd came")


if __name__ == "__main__":
    for row in rows("--quick" in sys.argv):
        print(*row, sep=" | ")
