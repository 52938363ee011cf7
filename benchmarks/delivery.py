"""Content delivery at ten times the scene, and over real sockets.

    python -m benchmarks.delivery scale
    python -m benchmarks.delivery sockets [--repeats N] [--seconds S]

`scale` sends the experiments' gallery, and one with ten times the objects on the same ground, from
a pack server straight to a library. It gives CPU time, and the memory that Python allocates.

`sockets` checks the simulated experiments with real processes, TCP, TLS and a disk cache. It needs
Linux, and runs in a network namespace of its own, where a TUN device holds each packet as a line
of that speed and round trip would. Its times are by the wall clock, so use an idle machine.
"""

import argparse
import contextlib
import gc
import heapq
import multiprocessing
import os
import select
import struct
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import Counter, deque
from pathlib import Path
from statistics import fmean, median, quantiles

sys.path.insert(0, str(Path(__file__).parents[1]))

from gameod.client.picture import Status
from gameod.connections.connection import connect
from gameod.content.delivery.library import Library
from gameod.content.delivery.messages import Look
from gameod.content.delivery.pack_index import PackIndex
from gameod.content.delivery.pack_server import PackServer
from gameod.content.delivery.schedule import Method, Schedule
from gameod.content.delivery.sender import Channel
from gameod.content.pack.file import write_pack
from gameod.experiments.workloads.gallery import Gallery, walk
from gameod.experiments.workloads.late_join import BOTS, BROADBAND, FRAME, MODEM, RULES
from gameod.games.racing import arena
from tests.processes import GAMEOD, PATIENCE, Machine, until

NEAR, FAR, PORT = "10.77.0.1", "10.77.0.2", 7460
"""The namespace's own address, and the one that leads back to it through the line."""
TUNSETIFF, TUN_WITHOUT_HEADER, UDP = 0x400454CA, 0x1001, 17


# Ten times the scene


def send_all(pack):
    """The pack server, the library, and the seconds that each took."""
    spent, down, up, now = Counter(), deque(), deque(), 0.0

    def timed(who, work, *args):
        began = time.process_time()
        result = work(*args)
        spent[who] += time.process_time() - began
        return result

    pack_server, library = timed("server", PackServer, pack, Method.PRIORITISED, True), Library()
    library.attach(up.append, begun=True)
    library.look(*walk(0, 0))
    hear = timed("server", pack_server.open, None, Channel(down.append, 0.005, eager=True), now)
    while not library.finished:
        now += 0.005
        for _ in range(len(down)):
            timed("client", library.received, down.popleft(), now)
        for _ in range(len(up)):
            timed("server", hear, up.popleft(), now)
        timed("server", pack_server.tick, now, now)
    assert library.bytes_received == sum(len(r) for u in pack.units.values() for r in u.records)
    return (pack_server, hear), library, spent


def plan_time(pack):
    """Of the dearest plan: one that goes through all in scope, and finds nothing to send."""
    schedule, times = Schedule(PackIndex(pack), Method.PRIORITISED, False), []
    schedule.cleared.update(pack.units)
    for _ in range(10):
        began = time.process_time()
        deque(schedule.plan(Look(10_000, 0, 90), False, BROADBAND.rate, 0), 0)
        times.append(time.process_time() - began)
    return median(times)


def costs(pack):
    spent = send_all(pack)[2]
    tracemalloc.start()
    server, library, _ = send_all(pack)
    both = tracemalloc.get_traced_memory()[0]
    del library
    gc.collect()
    alone = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del server
    return {
        "server: one plan, ms": 1000 * plan_time(pack),
        "server: sending it all, s": spent["server"],
        "server: memory beside the pack, MB": alone / 1e6,
        "client: receiving it all, s": spent["client"],
        "client: memory, MB": (both - alone) / 1e6,
    }


def scale():
    small, large = (costs(Gallery(objects).pack(0)) for objects in (150, 1500))
    print(f"{'objects':36}{150:9}{1500:9}    ratio")
    for name, value in small.items():
        print(f"{name:36}{value:9.2f}{large[name]:9.2f}{large[name] / value:9.1f}")


# Real sockets


def carry(tun, line, pipe):
    """Hand each packet back with its addresses swapped, which keeps its checksums right.

    Once told to stop, it answers with the bytes to the player, and the delays of those datagrams.
    """
    held, free_at, count, delays = [], [0, 0], 0, []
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
            heapq.heappush(held, (free_at[down] + line.round_trip / 2, now, down, packet))
        while held and held[0][0] <= now:
            _, sent, down, packet = heapq.heappop(held)
            os.write(tun, packet)
            count += down * len(packet)
            delays += [1000 * (now - sent)] * (down and packet[9] == UDP)


@contextlib.contextmanager
def carrying(tun, line):
    """The list gets the answer of `carry` at the end."""
    (ours, theirs), answer = multiprocessing.Pipe(), []
    process = multiprocessing.get_context("fork").Process(target=carry, args=(tun, line, theirs))
    process.start()
    try:
        yield answer
    finally:
        ours.send(None)
        answer += ours.recv()
        process.join()


def late_join(folder, seed, done, content=True, busy=0):
    """The seconds from connecting until `done(client, seconds)`, and the mean age of its scene."""
    os.environ["GAMEOD_HOME"] = tempfile.mkdtemp(dir=folder)
    began, ages = time.monotonic(), []
    with connect(f"{FAR}:{PORT}", name="ada", ready=True, skill=2, content=content) as connection:
        client = connection.client
        while not done(client, seconds := time.monotonic() - began):
            assert not client.problem, client.problem
            assert seconds < PATIENCE + 600, "the scene did not come"
            connection.poll(FRAME - busy)
            if client.nearby:
                ages.append(client.figures.age_ms)
                if content:
                    client.content.look(*walk(seed, 0), busy=busy)
            time.sleep(busy)
        return seconds, fmean(ages)


def started(client, seconds):
    return client.status is Status.PLAYING and client.content.covered


@contextlib.contextmanager
def serving(folder, pack):
    with Machine(folder) as machine:
        write_pack(pack, path := folder / "scene.pack")
        options = "--bots", BOTS, "--content", path
        server = machine.server(*options, port=PORT, host=NEAR, rules=RULES)
        until(lambda: server.outcomes("round_start"), lambda: server.out + server.err)
        time.sleep(5)
        yield machine


def show(label, times):
    print(f"{label}: median {median(times):.2f} s, {min(times):.2f} to {max(times):.2f}")


def sockets(folder, repeats, seconds):
    import fcntl

    tun = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH", b"line", TUN_WITHOUT_HEADER))
    for command in (f"addr add {NEAR} peer {FAR} dev line", "link set line up", "link set lo up"):
        subprocess.run(["ip", *command.split()], check=True)
    with serving(folder, Gallery().pack(0)):
        for line in (BROADBAND, MODEM):
            with carrying(tun, line):
                times = [late_join(folder, seed, started)[0] for seed in range(repeats)]
            show(f"start, gallery, {line}", times)
        print(f"{BROADBAND}: busy ms  content  link used  delay ms: mean   p99  age ms")
        for busy, content in ((0, False), (0, True), (12, False), (12, True)):
            with carrying(tun, BROADBAND) as answer:
                age = late_join(folder, 0, lambda _, t: t > seconds, content, busy / 1000)[1]
            used, delays = answer[0] / seconds / BROADBAND.rate, answer[1]
            figures = busy, str(content), used, fmean(delays), quantiles(delays, n=100)[98], age
            print("{:19} {:>8} {:10.0%} {:15.1f} {:5.1f} {:7.1f}".format(*figures))
    with serving(folder, arena.make()) as machine, carrying(tun, MODEM):
        times = []
        for _ in range(2):
            home = {"GAMEOD_HOME": tempfile.mkdtemp(dir=folder)}
            env = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", **home}
            play = machine.run(*GAMEOD, "play", f"{FAR}:{PORT}", "--seconds=7", "--json", env=env)
            times.append(play.report()["seconds_to_playable"] or float("inf"))
        show(f"start, default arena drawn by gameod play, {MODEM}", times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("scale", "sockets"))
    parser.add_argument("--repeats", type=int, default=5, help="starts at each speed")
    parser.add_argument("--seconds", type=float, default=15, help="of each measure of delay")
    parser.add_argument("--left", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.part == "scale":
        return scale()
    namespace = str(Path("/proc/self/ns/net").readlink())
    if args.left in (None, namespace):
        os.execvp("unshare", ["unshare", "-rn", sys.executable, *sys.argv, "--left", namespace])
    with tempfile.TemporaryDirectory() as folder:
        return sockets(Path(folder), args.repeats, args.seconds)


if __name__ == "__main__":
    main()
