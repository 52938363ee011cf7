"""What racing's bots cost: a real server's own, and the real clients of `gameod bots`."""

import signal
import time

from benchmarks.support.processes import cpu, megabytes, temporary_machine
from benchmarks.support.table import Row
from tests.processes import until

COUNTDOWN = 2
WARM_UP = 3
"""Seconds of driving, after which the cars have left their starting places."""
RULES = "round_seconds=3600", f"countdown_seconds={COUNTDOWN}"
ROOM_SEATS = 16
TARGET = 500


def _cores(process, server, rooms, seconds):
    """The share of a core that a process takes, once every room's round is under way."""
    until(lambda: len(server.outcomes("round_start")) >= rooms, "the rounds did not start")
    time.sleep(COUNTDOWN + WARM_UP)
    began, used = time.monotonic(), cpu(process)
    time.sleep(seconds)
    return (cpu(process) - used) / (time.monotonic() - began)


def _driving(server):
    """The cars that are left in each room's newest round. A bot that has crashed costs less."""
    cars = {}
    for line in server.outcomes():
        if line["type"] == "round_start":
            cars[line["room"]] = len(line["players"])
        elif line["type"] == "crash":
            cars[line["room"]] -= 1
    return sum(cars.values())


def own_bots(count, seconds):
    """The server's cores, and whether it let every bot think as often as it should."""
    with temporary_machine() as machine:
        options = "--bots", count, "--max-players", count
        server = machine.server(*options, rules=[*RULES, f"min_players={count}"])
        return _cores(server, server, 1, seconds), "overloaded" not in server.out


def network_bots(count, seats, seconds):
    """One process of bots: its cores, its megabytes, how many still drive, and its report."""
    with temporary_machine() as machine:
        rooms = [f"room-{number}" for number in range(count // seats)]
        options = ["--max-players", seats, "--max-per-address", 2 * count]
        options += [f"--room={room}" for room in rooms]
        server = machine.server(*options, rules=[*RULES, f"min_players={seats}"])
        server.expect("view 1")
        addresses = [f"{server.address}/{room}" for room in rooms]
        bots = machine.bots(*addresses, "--count", count, "--skill", 1)
        cores, memory = _cores(bots, server, len(rooms), seconds), megabytes(bots)
        driving = _driving(server)
        bots.end(signal.SIGINT)
        return cores, memory, driving, bots.report()


def _network_rows(count, seats, seconds):
    cores, memory, driving, report = network_bots(count, seats, seconds)
    what = "Network bots in " + ("one arena" if seats == count else f"rooms of {seats}")
    kept_up = report["connected_at_end"] == count and report["sur"] >= 8 and not report["saturated"]
    measured = f"{count} on {cores:.2f} of a core" + ("" if kept_up else ", falling behind")
    yield Row(what, measured, str(TARGET), kept_up) if count >= TARGET else Row(what, measured)
    playing = f"{report['connected_at_end']}; {driving}; {report['sur']:.1f}; {memory:.0f} MB"
    yield Row("  playing at the end; driving; mean SUR; memory", playing)


def rows(quick):
    seconds = 4 if quick else 12
    (few, _), (many, all_thought) = (own_bots(count, seconds) for count in (TARGET // 2, TARGET))
    measured = f"{TARGET} on {many:.2f} of a core" + ("" if all_thought else ", thinking less")
    yield Row("A server's own bots", measured, "0.7", many <= 0.7 and all_thought)
    ratio = many / (2 * few)
    met = ratio < 1.15 and all_thought
    yield Row("  cost of one, beside half as many", f"{ratio:.2f} x", "under 1.15 x", met)
    yield from _network_rows(200, 200, seconds)
    yield from _network_rows(16 * ROOM_SEATS, ROOM_SEATS, seconds)
    if not quick:
        yield from _network_rows(TARGET, TARGET, seconds)
        yield from _network_rows(32 * ROOM_SEATS, ROOM_SEATS, seconds)
