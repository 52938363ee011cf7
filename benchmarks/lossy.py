"""Content over a lossy line, beside a plain TCP download on the same line.

    python -m benchmarks.lossy [--quick] [--loss PERCENT] [--congestion-control NAME]

A player joins a race over 20 Mbit/s with a round trip of 40 ms, and is sent a large file of the
pack. Each download is timed from its first byte, by the wall clock, so use an idle machine. Needs
Linux, and runs in a network namespace of its own.
"""

import argparse
import contextlib
import os
import socket
import tempfile
import threading
import time
from pathlib import Path
from statistics import fmean, median, quantiles

from benchmarks.support.line import FAR, NEAR, PORT, carrying, enter_namespace, open_line, serving
from gameod.connections.connection import connect
from gameod.content.pack.builder import PackBuilder
from gameod.experiments.workloads.late_join import FRAME, AccessLink

LINE = AccessLink(20_000)
CONGESTION_CONTROL = Path("/proc/sys/net/ipv4/tcp_congestion_control")


def pack_for(seconds):
    """With more than the line can carry in that time."""
    builder = PackBuilder()
    builder.name("large", builder.file(os.urandom(round(1.1 * LINE.rate * seconds))))
    builder.preload("large")
    return builder.build()


def by_tcp(seconds):
    """Bytes a second."""

    def serve(listener):
        with listener.accept()[0] as stream, contextlib.suppress(OSError):
            stream.sendall(bytes(round(2 * LINE.rate * seconds)))

    with socket.create_server((NEAR, PORT)) as listener:
        server = threading.Thread(target=serve, args=(listener,))
        server.start()
        with socket.create_connection((FAR, PORT), timeout=10) as stream:
            count, began = len(stream.recv(1 << 16)), time.monotonic()
            while (elapsed := time.monotonic() - began) < seconds:
                count += len(stream.recv(1 << 16))
        server.join()
    return count / elapsed


def by_gameod(folder, seconds, content):
    """Bytes of records a second."""
    os.environ["GAMEOD_HOME"] = tempfile.mkdtemp(dir=folder)
    with connect(f"{FAR}:{PORT}", name="ada", ready=True, skill=2, content=content) as connection:
        client = connection.client
        while not (client.content.setting if content else client.nearby):
            assert not client.problem, client.problem
            connection.poll(0.001)
        began = time.monotonic()
        while (elapsed := time.monotonic() - began) < seconds:
            assert not client.problem, client.problem
            if content:
                client.content.look(0, 0, 0)
            connection.poll(FRAME)
        return client.content.bytes_received / elapsed if content else 0


def compare(folder, loss, rounds, seconds):
    tun, plain, ours, delays = open_line(), [], [], {False: [], True: []}
    for _ in range(rounds):
        with carrying(tun, LINE, loss):
            plain.append(by_tcp(seconds))
    with serving(folder, pack_for(seconds)):
        for content in (False, *[True] * rounds):
            with carrying(tun, LINE, loss) as answer:
                rate = by_gameod(folder, seconds, content)
            ours += [rate] * content
            delays[content] += answer[1]
    print(f"{LINE}, {loss:.1%} lost each way, {CONGESTION_CONTROL.read_text().strip()}")
    for name, rates in ("plain TCP", plain), ("content", ours):
        each = ", ".join(f"{rate / 1000:,.0f}" for rate in rates)
        print(f"{name}: median {median(rates) / 1000:,.0f} KB/s of {each}")
    print(f"content beside plain TCP: {median(ours) / median(plain):.0%}")
    for content, name in (False, "without content"), (True, "beside content"):
        mean, worst = fmean(delays[content]), quantiles(delays[content], n=100)[98]
        print(f"delay of play {name}: mean {mean:.1f} ms, 99th percentile {worst:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="one round of 10 s, not five of 20")
    parser.add_argument("--loss", type=float, default=1, help="per cent, each way (default: 1)")
    parser.add_argument("--congestion-control", help="TCP's (default: the system's)")
    args = parser.parse_args()
    enter_namespace()
    if args.congestion_control:  # each namespace has its own
        CONGESTION_CONTROL.write_text(args.congestion_control)
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), args.loss / 100, *((1, 10) if args.quick else (5, 20)))


if __name__ == "__main__":
    main()
