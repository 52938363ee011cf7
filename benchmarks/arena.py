"""A real server on one core and a crowd on another, beside a bare echo of the same packets."""

import contextlib
import gc
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.support import bare
from benchmarks.support.crowd import PER_MOMENT, PER_SOCKET, Cache, Crowd
from benchmarks.support.pair import run_until
from benchmarks.support.processes import cpu, megabytes, temporary_machine
from benchmarks.support.routes import plough, roam
from benchmarks.support.table import Row
from gameod.client.net_stats import NetStats
from gameod.content.pack.file import write_pack
from gameod.game import TICK_RATE
from gameod.games.racing import arena
from gameod.net.address import Address
from gameod.net.link.cipher import OVERHEAD
from gameod.net.link.congestion_control import IP_HEADERS
from gameod.net.link.link import SEND_INTERVAL
from gameod.online import connect
from gameod.runtime.ports import free_ports
from gameod.runtime.reactor import run_reactor, steady_reactor

ROOT = Path(__file__).parents[1]
TARGET = 1000
SIZES = 200, 300, 400, 500, 700, TARGET
"""Tried in turn, until the server or the crowd cannot keep up."""
ROOM_SEATS = 16
PLANNED_A_SECOND = 60
"""Routes that the crowd can plan during the countdown, beside its packets."""
WARM_UP, LONG_ROUND = 3, 120
"""Seconds."""
ROUNDS = 3


class Spell(NamedTuple):
    """Some seconds of a round. Rates are for each player and second."""

    cores: float
    megabytes: float
    driving: float
    fresh: float
    """The share of the players with a SUR of 8 or more."""
    sur: float
    updates: float
    sent: float
    turns: float
    commands: float
    bytes_down: float
    bytes_up: float
    """These two without IP and UDP headers."""
    in_scope: float
    walls: float
    checks: float
    faults: float
    own_cores: float

    @property
    def served(self):
        lively = min(self.updates, self.sent) >= 19.5 and self.driving >= 0.9
        return lively and self.fresh >= 0.99 and self.cores < 1 and not self.faults

    @property
    def wire(self):
        return self.bytes_down + IP_HEADERS * self.updates


def _totals(crowd):
    links = [racer.link for racer in crowd.racers if racer.link]
    each = [(k.cipher.newest, k.cipher.counter, k.bytes_received, k.bytes_sent) for k in links]
    return [sum(column) for column in zip(*each, strict=True)]


def _spell(server, crowd, seconds):
    clock, counts, racers = steady_reactor().seconds, crowd.counts, crowd.racers
    counts.clear()
    for racer in racers:
        racer.net_stats = NetStats()
    began, used, own, before = clock(), cpu(server), time.process_time(), _totals(crowd)
    while clock() < began + seconds:
        run_reactor(0.25)
        crowd.audit()
    now = clock()
    cores, own = (cpu(server) - used) / (now - began), (time.process_time() - own) / (now - began)
    each = (now - began) * len(racers)
    updates, sent, down, up = ((b - a) / each for a, b in zip(before, _totals(crowd), strict=True))
    surs = [racer.net_stats.mean_rate(now) for racer in racers]
    return Spell(
        cores,
        megabytes(server),
        len(crowd.driving) / len(racers),
        sum(sur >= 8 for sur in surs) / len(surs),
        statistics.median(surs),
        updates,
        sent,
        counts["turns"] / each,
        counts["commands"] / each,
        down,
        up,
        counts["cars in scope"] / max(counts["audits"], 1),
        crowd.walls,
        counts["known"] + counts["confirmed"],
        counts["unknown"] + counts["surprised"] + counts["dropped"],
        own,
    )


@contextlib.contextmanager
def _machine():
    gc.collect()
    gc.disable()  # a pause of the crowd's would count against the server
    try:
        with temporary_machine() as machine:
            yield machine
    finally:
        gc.enable()


@contextlib.contextmanager
def race(count, seats, planner, pack=None):
    """A server and its crowd, some seconds into a round."""
    with _machine() as machine:
        options = "--max-players", seats, "--max-per-address", 2 * count
        if pack:
            write_pack(pack, machine.folder / "arena.pack")
            options += "--content", "arena.pack"
        countdown = max(count // PLANNED_A_SECOND, 5)
        rules = "round_seconds=3600", f"countdown_seconds={countdown}", f"min_players={seats}"
        server = machine.server(*options, rules=rules)
        server.expect("view 1")
        crowd = Crowd(Address.parse(server.address), count, seats, pack and Cache(pack))
        with contextlib.closing(crowd):
            run_until(crowd.arrive)
            rested = time.monotonic()
            for _ in crowd.plan(planner):
                if time.monotonic() - rested > 0.02:
                    run_reactor(0.005)
                    rested = time.monotonic()
            if any(racer.tick >= racer.go for racer in crowd.racers):
                raise TimeoutError("the routes were not ready in time: is the machine busy?")
            run_until(lambda: all(r.tick > r.go + WARM_UP * TICK_RATE for r in crowd.racers))
            yield server, crowd


def roaming(count, seats, seconds, pack=None):
    with race(count, seats, roam, pack) as (server, crowd):
        return _spell(server, crowd, seconds)


def most_served(seconds):
    """The largest size that this machine serves, and its spell."""
    served = SIZES[0], roaming(SIZES[0], SIZES[0], seconds)
    for count in SIZES[1:]:
        try:
            spell = roaming(count, count, seconds)
        except TimeoutError:
            break
        if not spell.served:
            break
        served = count, spell
    return served


def long_round(count, seconds):
    """Its first spell and its last."""
    with race(count, count, plough) as (server, crowd):
        first = _spell(server, crowd, 10)
        run_reactor(seconds - 20 - WARM_UP)
        return first, _spell(server, crowd, 10)


def among_bots(seconds):
    """Bytes a second to one of 16 cars that the game's own bots drive, who are never still."""
    with _machine() as machine:
        server = machine.server("--bots", 15, rules=["min_players=16", "countdown_seconds=0"])
        server.expect("view 1")
        with connect(server.address, name="ada", skill=3) as connection:
            client = connection.client
            run_until(lambda: client.nearby and client.nearby.tracks)
            before = client.figures.bytes_received + IP_HEADERS * client.updates
            run_reactor(seconds)
            return (client.figures.bytes_received + IP_HEADERS * client.updates - before) / seconds


class _Pinger(bare.Sealed):
    def __init__(self):
        self.answers, self._timers = 0, {}

    def opened(self, plain, source):
        self.answers += 1

    def ping(self, group, size, to, due):
        for _ in range(PER_MOMENT):
            self.send(bytes(size - OVERHEAD), to)
        reactor, due = steady_reactor(), due + SEND_INTERVAL
        wait = max(due - reactor.seconds(), 0)
        self._timers[group] = reactor.callLater(wait, self.ping, group, size, to, due)

    def stop(self):
        for timer in self._timers.values():
            timer.cancel()
        self.transport.stopListening()


def echoing(count, like, seconds):
    """The cores that a bare echo takes, for packets of a spell's sizes at the crowd's moments."""
    with _machine() as machine, contextlib.ExitStack() as stack:
        (port,), clock = free_ports(1), steady_reactor().seconds
        size = round(like.bytes_down / like.updates)
        echo = machine.run(
            sys.executable, "-m", bare.__name__, port, size, env={"PYTHONPATH": ROOT}
        )
        echo.expect("listening")
        pingers = [_Pinger() for _ in range(count // PER_SOCKET)]
        for pinger in pingers:
            pinger.listen()
            stack.callback(pinger.stop)
        began, size_up = clock(), round(like.bytes_up / like.sent)
        for first in range(0, count, PER_MOMENT):
            due = began + SEND_INTERVAL * first / count
            pingers[first // PER_SOCKET].ping(first, size_up, ("127.0.0.1", port), due)
        run_reactor(1)
        used, before = cpu(echo), sum(pinger.answers for pinger in pingers)
        run_reactor(seconds)
        answers = sum(pinger.answers for pinger in pingers) - before
        return (cpu(echo) - used) / answers * count / SEND_INTERVAL


def _held(what, count, spell):
    yield Row(what, f"{count} on {spell.cores:.2f} of a core", "all served", spell.served)
    yield Row("  SUR of 8 or more; the median", f"{spell.fresh:.1%}; {spell.sur:.1f}")
    yield Row("  packets a second, down; up", f"{spell.updates:.1f}; {spell.sent:.1f}")
    yield Row("  driving at the end; walls", f"{spell.driving:.0%}; {spell.walls:,.0f}")
    yield Row("  a second: commands; turns", f"{spell.commands:.1f}; {spell.turns:.1f}")
    yield Row("  checks failed; passed", f"{spell.faults:.0f}; {spell.checks:,.0f}")
    yield Row(
        "  server's memory; crowd's cores", f"{spell.megabytes:.0f} MB; {spell.own_cores:.2f}"
    )


def _median(spells):
    """Of each figure, but for the faults: none of those is overlooked."""
    middle = Spell(*map(statistics.median, zip(*spells, strict=True)))
    return middle._replace(
        faults=sum(s.faults for s in spells), checks=sum(s.checks for s in spells)
    )


def _ratio(what, ratio, limit, served):
    return Row(what, f"{ratio:.2f} x", f"under {limit} x", served and ratio < limit)


def _bytes_down(what, rate, limit):
    return Row(what, f"{rate / 1000:.2f} KB/s", f"{limit} KB/s", rate <= 1000 * limit)


def _other_rows(count, large, seconds):
    seated = count // ROOM_SEATS * ROOM_SEATS
    small, rooms = (
        _median([roaming(players, seats, seconds) for _ in range(ROUNDS)])
        for players, seats in ((SIZES[0], SIZES[0]), (seated, ROOM_SEATS))
    )
    growth = large.cores / count / (small.cores / SIZES[0])
    yield _ratio(f"Cost of a player, {count} beside {SIZES[0]}", growth, 1.25, large.served)
    yield from _held(f"Players in rooms of {ROOM_SEATS}", seated, rooms)
    yield _bytes_down("  bytes down", rooms.wire, 4)
    first, last = long_round(count, LONG_ROUND)
    growth = last.cores / first.cores
    yield _ratio(f"Cost of a tick, {LONG_ROUND} s into a round", growth, 2, last.served)
    yield from _held("  players by then", count, last)
    viewers = roaming(count, count, seconds, arena.make())
    measured = f"{viewers.cores:.2f} of a core; {viewers.fresh:.1%}"
    yield Row(f"{count} who also view the scenery; SUR of 8", measured)


def rows(quick):
    """A quick run has only the one arena and the game's bots."""
    seconds, rounds = (5, 1) if quick else (14, ROUNDS)
    count, first = most_served(seconds)
    spells, echoes, bots = [], [], []
    for _ in range(rounds):
        spells.append(roaming(count, count, seconds) if spells else first)
        echoes.append(echoing(count, spells[-1], seconds / 2))
        bots.append(among_bots(seconds))
    large, echo = _median(spells), statistics.median(echoes)
    yield Row("The most players served", f"{count}", f"{TARGET}", large.served and count >= TARGET)
    yield from _held("Players in one arena", count, large)
    what = f"  beside a bare echo's {echo:.2f} of a core"
    yield _ratio(what, large.cores / echo, 2, large.served)
    yield _bytes_down(f"  bytes down, with {large.in_scope:.0f} cars in scope", large.wire, 8)
    yield _bytes_down("Bytes down among 16 of the game's bots", statistics.median(bots), 3.5)
    if not quick:
        yield from _other_rows(count, large, seconds)
