"""Whether memory grows while people come and go. Real processes on loopback; needs Linux.

    python -m benchmarks.soak [--minutes M] [--warm-up M] [--quick]

Three mirrors race a bot each, with a master relay and a relay below it. Two more run Hamlet,
which saves its world and its players' profiles, and has a master too. That relay and one of
Hamlet's mirrors are behind a gateway.

This process keeps bots and spectators there, some of them on WebSockets, as a browser is.
Each stays for some seconds and is replaced by another, and one bot in five vanishes without a
farewell. Some go to a room whose name changes all the time, so rooms open and close. Some stream
the arena. A real Chromium, if there is one, loads the page and plays every five minutes.

Memory is anonymous RSS, and its slope is fitted after the warm-up. To show what any growth is made
of, each daemon's objects are counted after the warm-up and at the end.
"""

import argparse
import itertools
import json
import os
import random
import shutil
import signal
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.support import census
from benchmarks.support.processes import cpu, megabytes, temporary_machine
from gameod.broadcast.viewer.spectator import Spectator
from gameod.catalog import find_game
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.connections.connection import connect, watch
from gameod.content.pack.file import write_pack
from gameod.net.address import Address
from gameod.runtime.ports import free_ports
from gameod.runtime.reactor import run_reactor
from tests import processes
from tests.content.scenes import crowd
from tests.gateway.homes import invite
from tests.processes import SECRET, until
from tests.web.raw_browser import BrowserDriver

ROOT = Path(__file__).parents[1]
GAMES = {"racing": "racing", "hamlet": str(ROOT / "clients" / "hamlet.py")}
RULES = "round_seconds=15", "countdown_seconds=1", "pause_seconds=1", "lobby_seconds=0"
TWISTD = (*census.TWISTD, "-n", "--pidfile=")
ROOM_SECONDS, VISIT_SECONDS = 120, 20
"""A new room is opened so often, and visited for so long. It closes 30 s after that."""
LENT_PORT = 20_001
SAMPLE_SECONDS = 5
PATIENCE = 300
"""Seconds. Nine daemons that start together on a busy machine take longer than a test waits."""
CHROMIUM_SECONDS = 300
CHROMIUM = """
import sys
from tests.web.browsers import Tab, chromium
with chromium() as browser:
    tab = Tab(browser.new_page(viewport={"width": 320, "height": 240}))
    tab.page.goto(sys.argv[1])
    tab.wait_for("playing")
"""


class Place(NamedTuple):
    """Where one visitor after another goes, and how."""

    target: str
    websocket: bool = False
    new_rooms: bool = False


PLACES = (
    Place("racing", websocket=True),
    Place("racing"),
    Place("racing", new_rooms=True),
    Place("hamlet"),
    Place("hamlet", websocket=True, new_rooms=True),
    Place("relays"),
    Place("relays", websocket=True),
)


class Visit(NamedTuple):
    client: Client | Spectator
    driver: object
    ends_at: float


class Visitors:
    def __init__(self, addresses):
        self._addresses = addresses
        self._games = {target: find_game(game) for target, game in GAMES.items()}
        self._random, self._numbers = random.Random(1), itertools.count()
        self._visits = {}
        self.counters = Counter()

    def turn(self, now):
        for place in PLACES:
            visit = self._visits.get(place)
            if visit and now < visit.ends_at:
                list(visit.client.news())
                continue
            if visit:
                self._leave(place, self._visits.pop(place))
            if not place.new_rooms or now % ROOM_SECONDS < VISIT_SECONDS:
                self._visits[place] = self._come(place, now)

    def _come(self, place, now):
        number = next(self._numbers)
        address = self._random.choice(self._addresses[place.target])
        stay = self._random.uniform(3, 12)
        if place.target == "relays":
            kind, join, options = Spectator, watch, {"multicast": False}
            stay *= 2
        else:
            kind, join = Client, connect
            game = self._games[place.target]
            options = {"name": f"v{number}", "ready": True, "skill": 1, "roam": False}
            options["games"] = lambda _: game
        if place.new_rooms:
            room = f"room{now // ROOM_SECONDS:.0f}"
            address = Address(address.host, address.port, room, address.fingerprint)
        if place.websocket:
            driver = BrowserDriver(address.fingerprint)
            client = kind(address, driver.now(), random=random.SystemRandom(), **options)
            driver.start(client)
            return Visit(client, driver, ends_at=now + stay)
        connection = join(address, content=number % 3 == 0, cache_mb=0, **options)
        return Visit(connection.client, connection._driver, ends_at=now + stay)

    def _leave(self, place, visit):
        kind = place.target + " by WebSocket" * place.websocket
        served = visit.client.status is Status.PLAYING
        self.counters[kind if served else f"{kind} not served ({visit.client.problem})"] += 1
        if place.target == "relays" or self._random.random() > 0.2:
            visit.client.leave()
        visit.driver.stop()


def start(machine):
    """The daemons by their names."""
    (machine.folder / "secret").write_text(SECRET)
    write_pack(crowd(10, 4), machine.folder / "arena.pack")

    def daemon(kind, name, *options):
        own = "--interface=127.0.0.1", f"--state-dir={name}"
        return machine.run(*TWISTD, f"gameod-{kind}", *own, *options)

    daemons = {"gateway": daemon("gateway", "gateway", "--port=0", "--ports=20000-29999")}
    gateway = "--gateway", invite(daemons["gateway"])
    racing = "--bots=1", "--content=arena.pack", *(f"--set={rule}" for rule in RULES)
    racing_ports, (first, second) = free_ports(3), free_ports(2)

    def mirror(name, port, peers, *options):
        game, _, letter = name.partition("-")
        words = [f"--name={letter}", f"--port={port}", f"--match-log={name}.jsonl"]
        words += [f"--peer=127.0.0.1:{peer}" for peer in peers if peer != port]
        words += ["--secret-file=secret", "--web", f"--game={GAMES[game]}"]
        daemons[name] = daemon("server", name, *words, *options)

    for letter, port in zip("abc", racing_ports, strict=True):
        mirror(f"racing-{letter}", port, racing_ports, *racing)
    mirror("hamlet-a", first, [LENT_PORT])
    mirror("hamlet-b", second, [first], *gateway, f"--gateway-port={LENT_PORT}")
    daemons["racing-a"].expect(r"view \d+: \w+, \w+, \w+")
    daemons["hamlet-a"].expect(r"view \d+: \w+, \w+")
    servers = [invite(daemons[f"racing-{letter}"]) for letter in "abc"]
    master = "--server", *servers, "--secret-file=secret", "--delay=10"
    daemons["relays-a"] = daemon("relay", "master", "--port=0", "--web", *master)
    below = "--upstream", invite(daemons["relays-a"]), *gateway
    daemons["relays-b"] = daemon("relay", "relay", "--port=0", "--web", *below)
    hamlets = [invite(daemons[f"hamlet-{letter}"]) for letter in "ab"]
    master = "--server", *hamlets, "--secret-file=secret", f"--game={GAMES['hamlet']}"
    daemons["village"] = daemon("relay", "village", "--port=0", *master)
    return daemons


def take_census(machine, daemons):
    """One daemon at a time, so that the counting starves nobody."""
    counts = {}
    for name, process in daemons.items():
        path = census.census_file(machine.folder, process.popen.pid)
        process.popen.send_signal(signal.SIGUSR2)
        until(path.exists, f"the census of {name}", pause=run_reactor)
        counts[name] = Counter(json.loads(path.read_text()))
        path.unlink()
    return counts


def print_row(title, cells):
    print(f"{title:12}", *(f"{cell:>9}" for cell in cells), flush=True)


def soak(machine, minutes, warm_up, chromium):
    daemons = start(machine)
    addresses = defaultdict(list)
    for name, process in daemons.items():
        addresses[name.partition("-")[0]].append(invite(process))
    visitors = Visitors(addresses)
    links = itertools.cycle(each.link("http") for each in reversed(addresses["racing"]))
    browsers, samples, warm = [], [], None
    began, spent = time.monotonic(), [cpu(process) for process in daemons.values()]
    print_row("kB at minute", daemons)
    while (now := time.monotonic() - began) <= 60 * minutes:
        visitors.turn(now)
        run_reactor(0.2)
        if chromium and now >= len(browsers) * CHROMIUM_SECONDS:
            link = next(links).replace("#", "?name=chromium#")
            browsers.append(machine.run(sys.executable, "-c", CHROMIUM, link))
        if now >= len(samples) * SAMPLE_SECONDS:
            kilobytes = [round(1000 * megabytes(each, files=False)) for each in daemons.values()]
            if len(samples) * SAMPLE_SECONDS % 60 == 0:
                print_row(f"{now / 60:.0f}", kilobytes)
            samples.append((now / 60, *kilobytes))
        if warm is None and now >= 60 * warm_up:
            warm = take_census(machine, daemons)

    times, *columns = zip(*(row for row in samples if row[0] >= warm_up), strict=True)
    slopes = (statistics.linear_regression(times, column).slope for column in columns)
    print_row("kB a minute", (f"{slope:.1f}" for slope in slopes))
    used = (cpu(each) - before for each, before in zip(daemons.values(), spent, strict=True))
    print_row("of a core", (f"{seconds / now:.3f}" for seconds in used))
    print("grew most after the warm-up:")
    for name, counts in take_census(machine, daemons).items():
        grown = (counts - warm[name]).most_common(8)
        print(f"  {name}:", ", ".join(f"{what} +{more}" for what, more in grown))
    print("came and went:", dict(visitors.counters))
    played = sum(browser.popen.poll() == 0 for browser in browsers)
    print(f"Chromium played in {played} of {len(browsers)} visits")
    events = ": opened", ": closed, since", "Traceback"
    print({event: sum(each.out.count(event) for each in daemons.values()) for event in events})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--warm-up", type=float, default=10)
    parser.add_argument("--quick", action="store_true", help="half a minute, without Chromium")
    args = parser.parse_args()
    minutes, warm_up = (0.5, 0.1) if args.quick else (args.minutes, args.warm_up)
    chromium = not args.quick and shutil.which("chromium") is not None
    processes.PATIENCE = PATIENCE
    with temporary_machine() as machine:
        os.environ["GAMEOD_HOME"] = str(machine.folder)
        os.environ["PYTHONPATH"] = str(ROOT)
        soak(machine, minutes, warm_up, chromium)


if __name__ == "__main__":
    main()
