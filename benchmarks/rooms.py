"""What rooms cost in which nothing is happening, on real servers with real clients.

    python -m benchmarks.rooms idle
    python -m benchmarks.rooms sleeping [--rooms N] [--mirrors N] [--quick]

`idle` has 16 racing rooms on three mirrors: empty, and then with a player in each lobby.
`sleeping` seats two players in each room of a turn-based game with secrets. It measures while all
of them think, and then while some room has a move five times a second. `move` is the time from an
action until the other player has its result.
"""

import argparse
import gc
import statistics
import time
from random import Random

from benchmarks.support.processes import cpu, megabytes, temporary_machine
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.games.racing import Racing
from gameod.net.address import Address
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import run_reactor, steady_reactor
from gameod.runtime.shortages import allow_many_files
from tests.processes import until
from tests.server import turns

IDLE_ROOMS = 16
OPENING_LINKS = 120
"""A room is awake for its first seconds, so only rooms with so many links are opened at a time."""
SETTLING_SECONDS = 5
MOVE_SECONDS = 0.2


class Player:
    """A real client. So that thousands fit one process, it is not ticked while its link sleeps."""

    def __init__(self, mirror, room, name, game):
        self.driver = Driver()
        self.driver._udp.source = f"127.0.1.{1 + room % 250}"  # an address has its share of rooms
        self.client = Client(
            Address("127.0.0.1", mirror.port, room=f"table {room}"),
            self.driver.now(),
            name=name,
            random=Random(f"{name} {room}"),
            games=lambda _: game,
            roam=False,
        )
        self._tick, self.client.tick = self.client.tick, self._tick_lazily
        self.driver.start(self.client)

    @property
    def link(self):
        return self.client._failover.home.link

    @property
    def is_seated(self):
        assert not self.client.problem, self.client.problem
        return self.client.status is Status.PLAYING

    @property
    def is_asleep(self):
        return self.is_seated and self.link.sleep.asleep

    def _tick_lazily(self, now):
        due = self._tick(now)
        if not self.is_asleep or self.client.unsettled_actions():
            return due
        self.link.sleep.on_wake = lambda _: steady_reactor().callLater(0, self.driver.tick)
        return max(due, self.link.flush_at + 0.001)


def cores(mirrors, work):
    """The share of a core that each took while `work` ran."""
    began, before = time.monotonic(), [cpu(mirror) for mirror in mirrors]
    work()
    seconds = time.monotonic() - began
    shares = [(cpu(mirror) - was) / seconds for mirror, was in zip(mirrors, before, strict=True)]
    return " ".join(f"{share:.3f}" for share in shares)


def start(machine, count, *options, rules=()):
    mirrors = machine.mirrors(*options, count=count, rules=rules)
    for mirror in mirrors:
        mirror.expect_members(count)
    return mirrors


def idle(machine, seconds):
    mirrors = start(machine, 3, *(f"--room=table {room}" for room in range(IDLE_ROOMS)))
    for mirror in mirrors:
        until(lambda out=mirror: out.out.count(": a, b, c") > IDLE_ROOMS)
    time.sleep(SETTLING_SECONDS)
    print(f"{IDLE_ROOMS} empty rooms, cores:", cores(mirrors, lambda: time.sleep(seconds)))
    players = [Player(mirrors[room % 3], room, "ada", Racing()) for room in range(IDLE_ROOMS)]
    until(lambda: all(player.is_seated for player in players), pause=run_reactor)
    run_reactor(SETTLING_SECONDS)
    print("with a player in each, cores:", cores(mirrors, lambda: run_reactor(seconds)))


def seat(mirrors, rooms):
    """Returns the two players of each room."""
    game, tables, opening = turns.SecretTurns(), [], []
    most = OPENING_LINKS // (2 * len(mirrors) ** 2)

    def has_place():
        opening[:] = [pair for pair in opening if not all(each.is_asleep for each in pair)]
        return len(opening) < most

    for room in range(rooms):
        until(has_place, pause=run_reactor)
        homes = (mirrors[(room + place) % len(mirrors)] for place in range(2))
        names = zip(homes, ("ada", "bob"), strict=True)
        tables.append([Player(home, room, name, game) for home, name in names])
        opening.append(tables[-1])
        run_reactor(0.005)
    until(lambda: has_place() and not opening, pause=run_reactor)
    return tables


def play(tables, seconds):
    """Returns the milliseconds that each move took. A room's turn comes only after all others'."""
    times, end = [], time.monotonic() + seconds
    for mover, other in tables:
        if (began := time.monotonic()) > end:
            break
        mover.driver.tick()
        mover.client.act(turns.Play(7))
        mover.driver.tick()
        seen = other.client.nearby
        until(lambda seen=seen: seen.world.played, pause=lambda _: run_reactor(0.005))
        times.append(1000 * (time.monotonic() - began))
        run_reactor(began + MOVE_SECONDS - time.monotonic())
    return times


def reconnections(players):
    return sum(player.client.figures.failovers for player in players)


def sleeping(machine, seconds, rooms, count):
    options = "--game", f"{turns.__file__}:SecretTurns", "--max-rooms", 1000
    mirrors = start(machine, count, *options, rules=["turn_seconds=600"])
    began = time.monotonic()
    tables = seat(mirrors, rooms)
    spent = " ".join(f"{cpu(mirror):.1f}" for mirror in mirrors)
    print(f"seated in {time.monotonic() - began:.0f} s, with CPU seconds: {spent}", flush=True)
    players = [player for pair in tables for player in pair]
    print("reconnections so far:", reconnections(players))
    run_reactor(SETTLING_SECONDS)
    print(f"{rooms} rooms of two, cores:", cores(mirrors, lambda: run_reactor(seconds)))
    print("MB:", *(round(megabytes(mirror)) for mirror in mirrors))
    times = []
    print("with moves, cores:", cores(mirrors, lambda: times.extend(play(tables, seconds))))
    print(f"{len(times)} moves, ms: median {statistics.median(times):.0f}, most {max(times):.0f}")
    seated = sum(player.is_seated for player in players)
    print(f"seated: {seated} of {len(players)}; reconnections so far: {reconnections(players)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("idle", "sleeping"))
    parser.add_argument("--rooms", type=int, help="1,000, or with --quick 30")
    parser.add_argument("--mirrors", type=int, default=1)
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    seconds = 5 if args.quick else 20
    allow_many_files()
    gc.disable()  # or its pauses would silence thousands of clients
    with temporary_machine() as machine:
        if args.part == "idle":
            idle(machine, seconds)
        else:
            sleeping(machine, seconds, args.rooms or (30 if args.quick else 1000), args.mirrors)


if __name__ == "__main__":
    main()
