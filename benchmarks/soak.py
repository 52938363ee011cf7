"""Whether memory grows while people come and go. Real processes on loopback; needs Linux.

    python -m benchmarks.soak [--minutes M] [--warm-up M]

Three mirrors race a bot each, with a master relay and a relay below it. This process keeps six
network bots and two spectators there. Each stays for some seconds and is replaced by another of a
new name, and one bot in five vanishes without a farewell. Half of the bots go to the main room and
half to a room whose name changes every 45 s, so rooms open and close all the time. Some stream the
arena. Memory is anonymous RSS, and the slope is fitted after the warm-up.
"""

import argparse
import itertools
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.support.processes import megabytes
from gameod.client.picture import Status
from gameod.connections.connection import connect, watch
from gameod.content.pack.file import write_pack
from gameod.runtime.reactor import run_reactor
from tests.content.scenes import crowd
from tests.daemons.test_broadcast import relay
from tests.processes import SECRET, Machine

BOTS, SPECTATORS = 6, 2
ROOM_SECONDS = 45
SAMPLE_SECONDS = 5
RULES = "round_seconds=15", "countdown_seconds=1", "pause_seconds=1", "lobby_seconds=0"


class Visitors:
    def __init__(self, mirrors, relays):
        self._mirrors, self._relays = mirrors, relays
        self._random, self._numbers = random.Random(1), itertools.count()
        self._present = {}
        self.counters = Counter()

    def turn(self, now):
        for place in range(BOTS + SPECTATORS):
            connection, until = self._present.get(place, (None, 0))
            if now < until:
                connection.news()
                continue
            if connection:
                self._leave(connection, "bots" if place < BOTS else "spectators")
            stay = self._random.uniform(3, 12) * (1 if place < BOTS else 3)
            self._present[place] = self._come(place, now), now + stay

    def _come(self, place, now):
        number = next(self._numbers)
        options = {"content": number % 3 == 0, "cache_mb": 0}
        if place >= BOTS:
            return watch(self._relays[place % 2].address, multicast=False, **options)
        room = f"/room{now // ROOM_SECONDS:.0f}" * (place % 2)
        address = self._random.choice(self._mirrors).address + room
        return connect(address, name=f"v{number}", ready=True, skill=1, roam=False, **options)

    def _leave(self, connection, kind):
        served = connection.client.status is Status.PLAYING
        self.counters[kind if served else f"{kind} not served ({connection.client.problem})"] += 1
        if served and kind == "bots" and self._random.random() < 0.2:
            connection._driver.stop()
        else:
            connection.close()


def start(machine):
    (machine.folder / "secret").write_text(SECRET)
    write_pack(crowd(10, 4), machine.folder / "arena.pack")
    mirrors = machine.mirrors("--bots", 1, "--content", "arena.pack", rules=RULES)
    for mirror in mirrors:
        mirror.expect_members(3)
    servers = [mirror.address for mirror in mirrors]
    master = relay(machine, "--server", *servers, "--secret-file", "secret", "--delay", 10)
    return mirrors, [master, relay(machine, "--upstream", master.address)]


def soak(machine, minutes, warm_up):
    mirrors, relays = start(machine)
    daemons = dict(zip(("a", "b", "c", "master", "relay"), mirrors + relays, strict=True))
    visitors, samples, began = Visitors(mirrors, relays), [], time.monotonic()
    print(f"{'kB at minute':12}", *(f"{name:>8}" for name in daemons), "   load")
    while len(samples) * SAMPLE_SECONDS <= 60 * minutes:
        visitors.turn(now := time.monotonic() - began)
        run_reactor(0.2)
        if now >= len(samples) * SAMPLE_SECONDS:
            kilobytes = (round(1000 * megabytes(each, files=False)) for each in daemons.values())
            samples.append((now / 60, *kilobytes))
            if (len(samples) - 1) * SAMPLE_SECONDS % 60 == 0:
                sizes = (f"{size:8}" for size in samples[-1][1:])
                print(f"{now / 60:12.0f}", *sizes, f"{os.getloadavg()[0]:7.1f}", flush=True)
    times, *columns = zip(*(row for row in samples if row[0] >= warm_up), strict=True)
    slopes = (statistics.linear_regression(times, column).slope for column in columns)
    print(f"{'kB a minute':12}", *(f"{slope:8.1f}" for slope in slopes))
    print("came and went:", dict(visitors.counters))
    events = ": opened", ": closed, since", "Traceback"
    print({e: sum(each.out.count(e) for each in daemons.values()) for e in events})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--warm-up", type=float, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder)) as machine:
        os.environ["GAMEOD_HOME"] = folder
        soak(machine, args.minutes, args.warm_up)


if __name__ == "__main__":
    main()
