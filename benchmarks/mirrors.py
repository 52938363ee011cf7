"""What each mirror of one match costs, on the simulated network and beside a lone server."""

import gc
import statistics

from benchmarks.support.simulated import SimulatedRace
from benchmarks.support.table import Row
from gameod.client.net_stats import NetStats

WARM_UP_SECONDS = 1.25
"""All cars set off together, and so make their first turns together."""
SLICE_SECONDS = 0.25
"""Races that are compared take turns of this length, so that drift falls on each."""
AUDITS = 20
"""Of what a racer knows, after each slice."""
METRES_A_SECOND = 30
"""More than a car drives, so that no route runs out."""
MAX_SHARE = 0.55


def _measure(races, seconds):
    """For each race, the cores that each of its mirrors takes."""
    for race in races:
        race.begin(metres=round(METRES_A_SECOND * (1 + WARM_UP_SECONDS + seconds)))
        race.network.run(WARM_UP_SECONDS)
        race.network.cpu.clear()
        race.counts.clear()
        for racer in race.racers:
            racer.net_stats = NetStats()
    for _ in range(round(seconds / SLICE_SECONDS)):
        for race in races:
            race.network.run(SLICE_SECONDS)
            for _ in range(AUDITS):
                race.audit()
    return [[cpu / seconds for cpu in race.network.cpu.values()] for race in races]


def _health(race, seconds):
    """A row that is missed unless the race was a true one."""
    counts, racers, rates = race.counts, race.racers, race.scene_update_rates()
    faults = counts["unknown"] + counts["surprised"] + counts["dropped"] + len(race.warnings())
    checks = counts["known"] + counts["confirmed"]
    driving = sum(racer.car is not None for racer in racers) / len(racers)
    events = counts["commands"] / len(racers) / seconds
    return Row(
        what="  least SUR; driving; events a second; checks failed",
        measured=f"{min(rates):.1f}; {driving:.0%}; {events:.1f}; {faults} of {checks:,}",
        target="8; 90%; any; 0",
        met=min(rates) >= 8 and driving >= 0.9 and not faults,
    )


def _beside_a_lone_server(players, seconds):
    races = SimulatedRace(players, mirrors=1), SimulatedRace(players, mirrors=3)
    [lone], mirrors = _measure(races, seconds)
    yield Row(f"{players} players on a lone server", f"{lone:.2f} of a core")
    yield _health(races[0], seconds)
    share = max(mirrors) / lone
    what = "The same on three mirrors: the dearest"
    yield Row(what, f"{max(mirrors):.2f}, or {share:.2f} x", f"{MAX_SHARE} x", share <= MAX_SHARE)
    yield _health(races[1], seconds)


def _on_seven_mirrors(players, seconds):
    race = SimulatedRace(players, mirrors=7)
    [mirrors] = _measure([race], seconds)
    what = f"{players:,} players on seven mirrors: the dearest; the mean"
    measured = f"{max(mirrors):.2f}; {statistics.mean(mirrors):.2f} of a core"
    yield Row(what, measured, "1", max(mirrors) <= 1)
    yield _health(race, seconds)


def rows(quick):
    gc.disable()  # all nodes share one heap, whose collection would fall on any one of them
    try:
        yield from _beside_a_lone_server(players=600, seconds=1 if quick else 4)
        gc.collect()
        yield from _on_seven_mirrors(players=350 if quick else 3000, seconds=1 if quick else 2)
    finally:
        gc.enable()
