"""One real relay and a crowd, on loopback. Needs Linux.

    python -m benchmarks.relay [--quick]

A mirror races 16 bots of the highest skill, and a master relay broadcasts it. Each of the crowd is
a UDP socket that takes a lease, renews it at a moment of its own, and checks that no packet is
missing. Three more spectators are `gameod watch`, which decode, and whose outcomes are compared
with the match log. A round is one renewal by everyone; then a bare `sendto` loop sends every
fifth, one by one, the packets that the relay sent to one of them in that round.
"""

import contextlib
import multiprocessing
import resource
import signal
import socket
import statistics
import time
from collections.abc import Iterator

from benchmarks.support.lease_holder import LeaseHolder
from benchmarks.support.processes import cpu, megabytes, temporary_machine
from benchmarks.support.table import Row, interleaved, parser_for, print_rows
from gameod.broadcast.format.packets import unbundled
from gameod.broadcast.format.subscription_protocol import ASK_SECONDS
from gameod.net.address import Address
from gameod.net.link.congestion_control import IP_HEADERS
from gameod.runtime import mmsg
from tests.broadcast.shows import public
from tests.daemons.test_broadcast import relay, watch
from tests.processes import SECRET, until

SPECTATORS, MOST_RATIO = 20_000, 2
PER_PROCESS, PER_ADDRESS = 10_000, 200
SAMPLE_STEP = 5
LEAST_SLEEP = 0.001
"""Shorter ones would cost the crowd more than its reading does."""
RULES = "round_seconds=20", "match_points=1000000", "lobby_seconds=0", "countdown_seconds=0"


class Listener(LeaseHolder):
    def __init__(self, host, relay_place):
        super().__init__()
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind((host, 0))
        self.socket.setblocking(False)
        self._relay_place = relay_place

    def read(self):
        """What has come from the relay."""
        receive = mmsg.batched_calls(socket.AF_INET).receive
        arrivals = batch = receive(self.socket.fileno())
        while len(batch) == mmsg.BATCH:
            batch = receive(self.socket.fileno())
            arrivals += batch
        packets = [data for data, source in arrivals if source == self._relay_place]
        for data in packets:
            self.take(data)
        return packets

    def renew(self):
        self.socket.sendto(self.renewal(), self._relay_place)


class Section:
    """A part of the crowd. Each has a process, since one may open only so many sockets."""

    def __init__(self, numbers, relay_place):
        hosts = (f"127.0.1.{1 + number // PER_ADDRESS}" for number in numbers)
        self._listeners = [Listener(host, relay_place) for host in hosts]

    def places(self):
        return [listener.socket.getsockname() for listener in self._listeners]

    def attend(self):
        """Each has a turn. Returns what came to the first of them meanwhile."""
        first, count = self._listeners[0], len(self._listeners)
        first.read()
        began = time.monotonic()
        for index, listener in enumerate(self._listeners):
            if (early := began + ASK_SECONDS * index / count - time.monotonic()) > LEAST_SLEEP:
                time.sleep(early)
            listener.read()
            listener.renew()
        return first.read()

    def newest(self):
        self._listeners[0].read()
        return self._listeners[0].seq

    def admitted(self):
        return sum(listener.admitted for listener in self._listeners)

    def served(self, due):
        for listener in self._listeners:
            listener.read()
        return sum(listener.has_all(due) for listener in self._listeners)


def run_section(pipe, numbers, relay_place):
    section = Section(numbers, relay_place)
    while call := pipe.recv():
        method, *arguments = call
        pipe.send(getattr(section, method)(*arguments))


class Crowd:
    def __init__(self, count, master):
        address = Address.parse(master.address)
        self._pipes, self._processes = [], []
        for first in range(0, count, PER_PROCESS):
            numbers = range(first, min(first + PER_PROCESS, count))
            here, there = multiprocessing.Pipe()
            arguments = there, numbers, (address.host, address.port)
            process = multiprocessing.Process(target=run_section, args=arguments, daemon=True)
            process.start()
            there.close()
            self._pipes.append(here)
            self._processes.append(process)
        self._places = [place for places in self.ask_all("places") for place in places]
        self.cores, self.rates = [], []
        """In each round: the relay's share of a core, and the bytes a second to one listener."""
        self._master, self._packets = master, []

    def ask_all(self, *call):
        for pipe in self._pipes:
            pipe.send(call)
        return [pipe.recv() for pipe in self._pipes]

    def attend(self):
        """The relay's seconds of CPU, while each has a turn."""
        used, began = cpu(self._master), time.monotonic()
        self._packets = self.ask_all("attend")[0]
        used, seconds = cpu(self._master) - used, time.monotonic() - began
        self.cores.append(used / seconds)
        self.rates.append(sum(len(data) + IP_HEADERS for data in self._packets) / seconds)
        return used

    def bare_loop(self):
        """No lease is renewed meanwhile, so it is timed for a sample of the crowd."""
        packets = [packet for data in self._packets for packet in unbundled(data)]
        with socket.socket(type=socket.SOCK_DGRAM) as sock:
            began = time.thread_time()
            for data in packets:
                for place in self._places[::SAMPLE_STEP]:
                    sock.sendto(data, place)
            return SAMPLE_STEP * (time.thread_time() - began)

    def close(self):
        for process in self._processes:
            process.terminate()
            process.join()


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
    with temporary_machine() as machine:
        (machine.folder / "secret").write_text(SECRET)
        secret = "--secret-file", "secret"
        server = machine.server("--bots", 16, "--bot-skill", 3, *secret, rules=RULES)
        seats = "--max-spectators", SPECTATORS + 3
        master = relay(machine, "--server", server.address, "--delay", 0, *secret, *seats)
        sample = [watch(machine, master.address) for _ in range(1 if quick else 3)]
        until(lambda: any(each["type"] == "round_start" for each in server.outcomes()))
        empty, alone = megabytes(master), share_of(server, time.sleep, 1 if quick else 20)[0]
        with contextlib.closing(Crowd(SPECTATORS, master)) as crowd:
            until(lambda: crowd.attend() and sum(crowd.ask_all("admitted")) == SPECTATORS)
            del crowd.cores[:], crowd.rates[:]
            trials = 3 if quick else 15, crowd.attend, crowd.bare_loop
            watched, (ours, bare) = share_of(server, interleaved, *trials)
            memory, due = megabytes(master), max(crowd.ask_all("newest"))
            reports = [report_of(spectator) for spectator in sample]
            served = sum(crowd.ask_all("served", due))
        log = server.outcomes()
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
    print_rows(rows(parser_for(__doc__).parse_args().quick))
