"""A line with a speed, a delay and losses, for real sockets in a network namespace. Needs Linux.

A TUN device holds each packet as that line would. The namespace has no route out.
"""

import contextlib
import heapq
import multiprocessing
import os
import select
import struct
import subprocess
import sys
import time
from pathlib import Path
from random import Random

from gameod.content.pack.file import write_pack
from gameod.experiments.workloads.late_join import BOTS, RULES
from tests.processes import PATIENCE, Machine, until

NEAR, FAR, PORT = "10.77.0.1", "10.77.0.2", 7460
"""The namespace's own address, and the one that leads back to it through the line."""
TUNSETIFF, TUN_WITHOUT_HEADER, UDP = 0x400454CA, 0x1001, 17
_LEFT = "GAMEOD_NAMESPACE_LEFT"


def enter_namespace():
    """Run this program again in a new network namespace, unless that has been done."""
    namespace = str(Path("/proc/self/ns/net").readlink())
    if os.environ.get(_LEFT) in (None, namespace):
        os.environ[_LEFT] = namespace
        os.execvp("unshare", ["unshare", "-rn", sys.executable, *sys.orig_argv[1:]])


def open_line():
    """The TUN device, for `carrying`."""
    import fcntl

    tun = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH", b"line", TUN_WITHOUT_HEADER))
    for command in (f"addr add {NEAR} peer {FAR} dev line", "link set line up", "link set lo up"):
        subprocess.run(["ip", *command.split()], check=True)
    return tun


def carry(tun, line, loss, pipe):
    """Hand each packet back with its addresses swapped, which keeps its checksums right.

    Once told to stop, it answers with the bytes to the player, and the delays of those datagrams.
    """
    held, free_at, count, delays, random = [], [0, 0], 0, [], Random()
    while True:
        wait = max(held[0][0] - time.monotonic(), 0) if held else PATIENCE
        ready = select.select([tun, pipe], [], [], wait)[0]
        now = time.monotonic()
        if pipe in ready or not (ready or held):
            return pipe.send((count, delays))
        if tun in ready and (packet := os.read(tun, 2048))[0] == 0x45:
            down = int.from_bytes(packet[20:22]) == PORT
            free_at[down] = max(free_at[down], now) + len(packet) / line.rate
            packet = packet[:12] + packet[16:20] + packet[12:16] + packet[20:]
            if random.random() >= loss:
                heapq.heappush(held, (free_at[down] + line.round_trip / 2, now, down, packet))
        while held and held[0][0] <= now:
            _, sent, down, packet = heapq.heappop(held)
            os.write(tun, packet)
            count += down * len(packet)
            delays += [1000 * (now - sent)] * (down and packet[9] == UDP)


@contextlib.contextmanager
def carrying(tun, line, loss=0):
    """`loss` is the share lost each way. The list gets the answer of `carry` at the end."""
    (ours, theirs), answer = multiprocessing.Pipe(), []
    context = multiprocessing.get_context("fork")
    process = context.Process(target=carry, args=(tun, line, loss, theirs))
    process.start()
    try:
        yield answer
    finally:
        ours.send(None)
        answer += ours.recv()
        process.join()


@contextlib.contextmanager
def serving(folder, pack):
    """A server at the line's end, some seconds into a race of its bots."""
    with Machine(folder) as machine:
        write_pack(pack, path := folder / "scene.pack")
        options = "--bots", BOTS, "--content", path
        server = machine.server(*options, port=PORT, host=NEAR, rules=RULES)
        until(lambda: server.outcomes("round_start"), lambda: server.out + server.err)
        time.sleep(5)
        yield machine
