"""One real relay and a crowd, on loopback. Needs Linux.

    python benchmarks/relay.py [--spectators N] [--seconds S]

A mirror races 16 bots of the highest skill, and a master relay broadcasts it. Each of the crowd is
a UDP socket that takes a lease, renews it and counts what comes; three more are `gameod watch`,
whose outcomes are compared with the match log. CPU time is measured with no audience and then with
the crowd, beside a bare `sendto` loop of as many packets to the same sockets.
"""

import argparse
import contextlib
import os
import resource
import socket
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from gameod.broadcast.packets import Kind
from gameod.broadcast.words import ASK_SECONDS, Ask, Cookie, read_word, write_word
from gameod.wire.address import Address
from gameod.wire.pacing import IP_HEADERS
from tests.processes import SECRET, Machine
from tests.services.test_broadcast import relay, verdict, watch


class Listener:
    def __init__(self, place):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        self._place, self._cookie = place, bytes(8)
        self.bytes = self.chunks = 0

    def turn(self):
        with contextlib.suppress(BlockingIOError):
            while data := self.socket.recv(2048):
                self.bytes += len(data) + IP_HEADERS
                self.chunks += data[0] == Kind.CHUNK and data[11:13] == b"\0\0"
                if data[0] == Kind.WORD and isinstance(word := read_word(data), Cookie):
                    self._cookie = word.cookie
        self.socket.sendto(write_word(Ask(bytes(8), self._cookie, True)), self._place)


def attend(crowd, seconds):
    """Each has its turn once in a lease's renewal time."""
    began = time.monotonic()
    for turn in range(round(seconds / ASK_SECONDS)):
        for index, listener in enumerate(crowd):
            early = began + ASK_SECONDS * (turn + index / len(crowd)) - time.monotonic()
            if early > 0.005:
                time.sleep(early)
            listener.turn()
    time.sleep(max(began + seconds - time.monotonic(), 0))


def cpu(process):
    fields = Path(f"/proc/{process.popen.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cores(processes, work):
    before, began = [cpu(process) for process in processes], time.monotonic()
    work()
    passed = time.monotonic() - began
    return [(cpu(p) - earlier) / passed for p, earlier in zip(processes, before, strict=True)]


def bare_loop(crowd, size):
    places, data = [listener.socket.getsockname() for listener in crowd], bytes(size)
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        began = time.process_time()
        for _ in range(10):
            for place in places:
                sock.sendto(data, place)
        return (time.process_time() - began) / 2  # ten packets each are two seconds' worth


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--spectators", type=int, default=5000)
    parser.add_argument("--seconds", type=int, default=30)
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder)) as machine:
        (machine.folder / "secret").write_text(SECRET)
        secret, rules = ("--secret-file", "secret"), ["round_seconds=20", "match_points=1000000"]
        server = machine.server("--bots", 16, "--bot-skill", 3, *secret, rules=rules)
        seats = "--max-spectators", args.spectators + 3, "--max-per-address", args.spectators + 3
        master = relay(machine, "--server", server.address, "--delay", 0, *secret, *seats)
        address = Address.parse(master.address)
        server.expect("view 1")
        alone = cores([server, master], lambda: time.sleep(args.seconds))
        crowd = [Listener((address.host, address.port)) for _ in range(args.spectators)]
        sample = [watch(machine, master.address, "--no-peers") for _ in range(3)]
        attend(crowd, 3 * ASK_SECONDS)
        for listener in crowd:
            listener.bytes = listener.chunks = 0
        began = time.monotonic()
        loaded = cores([server, master], lambda: attend(crowd, args.seconds))
        seconds = time.monotonic() - began
        reports = [verdict(server, spectator) for spectator in sample]
    rate = sum(listener.bytes for listener in crowd) / len(crowd) / seconds
    fewest, bare = (
        min(each.chunks for each in crowd),
        bare_loop(crowd, round(rate / 5) - IP_HEADERS),
    )
    frames, frozen = (sum(report[key] for report in reports) for key in ("frames", "frozen_frames"))
    print(f"{len(crowd)} spectators, each {rate:.0f} B/s with headers")
    print(f"the worst served had {fewest} chunks of about {5 * seconds:.0f}")
    print(f"relay: {loaded[1]:.2f} of a core, {loaded[1] / bare:.1f} times a bare sendto loop")
    print(f"mirror: {loaded[0]:.3f} of a core, and {alone[0]:.3f} with no audience")
    print(f"sample: the outcomes are the log's; {frozen} of {frames} frames froze")
    print(f"first picture after at most {max(r['seconds_to_picture'] for r in reports):.2f} s")


if __name__ == "__main__":
    main()
