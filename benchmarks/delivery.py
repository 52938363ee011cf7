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
import gc
import os
import tempfile
import time
import tracemalloc
from collections import Counter, deque
from pathlib import Path
from statistics import fmean, median, quantiles

from benchmarks.support.line import FAR, PORT, carrying, enter_namespace, open_line, serving
from gameod.client.picture import Status
from gameod.connections.connection import connect
from gameod.content.delivery.library import Library
from gameod.content.delivery.messages import Look
from gameod.content.delivery.pack_index import PackIndex
from gameod.content.delivery.pack_server import PackServer
from gameod.content.delivery.schedule import Method, Schedule
from gameod.content.delivery.sender import Channel
from gameod.experiments.workloads.gallery import Gallery, walk
from gameod.experiments.workloads.late_join import BROADBAND, FRAME, MODEM
from gameod.games.racing import arena
from tests.processes import GAMEOD, PATIENCE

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


def show(label, times):
    print(f"{label}: median {median(times):.2f} s, {min(times):.2f} to {max(times):.2f}")


def sockets(folder, repeats, seconds):
    tun = open_line()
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
    args = parser.parse_args()
    if args.part == "scale":
        return scale()
    enter_namespace()
    with tempfile.TemporaryDirectory() as folder:
        return sockets(Path(folder), args.repeats, args.seconds)


if __name__ == "__main__":
    main()
