"""The race that the network experiments share: mirrors far apart, and the bots that load them.

A race is driven once, on perfect links, and its commands are then replayed in each trial. Bots
that see a stale scene crash sooner, so live ones would lighten the load of whichever arm lags.
"""

import itertools
import math
from collections.abc import Iterator
from random import Random
from statistics import fmean
from typing import Any

from attrs import frozen

from gameod.game import TICK_RATE, Bot
from gameod.games.racing import Racing
from gameod.games.racing.course import LiveRace
from gameod.games.racing.state import MAX_SPEED, MIN_SPEED, Car, Drive
from gameod.server.cluster.match import Match
from gameod.testing import Cluster, Violation

LATENCY = 0.02, 0.06
"""The range of seconds, one way, from which each pair of mirrors draws its own."""
RULES = "countdown_seconds=1", "pause_seconds=600"
KEY_TICKS = 90
"""A held key accelerates for two thirds of this and brakes for one, which is twice as sharp."""
LEAD_IN = 2.5
"""Seconds from a round's start to a trial's: the countdown, and the rush as all cars speed up."""

Commands = dict[tuple[int, int], Drive]
"""By player and tick."""


class HeldKey(Racing):
    """The shipped bots steer, but a key is always down, so the speed changes on every tick."""

    think_ticks = 1

    def think(self, bot: Bot[Car], nearby: LiveRace) -> Drive | None:
        steers = (nearby.tick + bot.player) % Racing.think_ticks == 0
        steering = super().think(bot, nearby) if steers else None
        accelerates = (nearby.tick + 7 * bot.player) % KEY_TICKS < KEY_TICKS * 2 // 3
        speed = bot.body.speed
        faster = speed == MIN_SPEED or (accelerates and speed < MAX_SPEED)
        return Drive(steering.turn if steering else 0, 1 if faster else -1)


WORKLOADS: dict[str, Racing] = {"held-key": HeldKey(), "bots": Racing()}


class ScriptedRacing(Racing):
    """Records the bots' commands as a script or, given a script, replays it."""

    def __init__(self, workload: str, script: Commands | None = None) -> None:
        self._driver = WORKLOADS[workload] if script is None else None
        self.script = script or {}
        self.think_ticks = WORKLOADS[workload].think_ticks  # type: ignore[misc]

    def think(self, bot: Bot[Car], nearby: LiveRace) -> Drive | None:
        if self._driver and (command := self._driver.think(bot, nearby)):
            self.script[bot.player, nearby.tick] = command
        return self.script.get((bot.player, nearby.tick))


@frozen
class Entrants:
    """Who races, and the seed that decides all else."""

    workload: str
    mirrors: int
    bots: int
    seed: int


class Heat:
    """One run of a race, from the start of its first round."""

    def __init__(self, entrants: Entrants, script: Commands | None = None, **settings: Any) -> None:
        self.game = ScriptedRacing(entrants.workload, script)
        self.cluster = cluster = Cluster(
            self.game,
            entrants.mirrors,
            seed=entrants.seed,
            rules=RULES,
            bots=entrants.bots,
            max_players=entrants.mirrors * (entrants.bots + 1),
            max_lag_seconds=math.inf,  # lag is what the experiments measure
            **settings,
        )
        self.network = network = cluster.network
        self.links = list(itertools.permutations(cluster.names, 2))
        pairs = list(itertools.combinations(cluster.names, 2))
        for (a, b), seconds in zip(pairs, spread(LATENCY, len(pairs), entrants.seed), strict=True):
            network.change(a, b, latency=seconds)
        if not network.run_until(lambda: cluster.log("a"), 20, step=1 / TICK_RATE):
            raise Violation("the first round did not start")
        self.matches: list[Match] = [m for name in cluster.names if (m := cluster.match(name))]
        first = cluster.mirrors["a"]
        self._epoch = network.now - first.node.room.failover.clock.time(first.now)
        self.start: dict[str, Any] = cluster.log("a")[0]

    @property
    def time(self) -> float:
        """Game time in seconds, had it never waited for a mirror."""
        return self.network.now - self._epoch

    def lead_in(self) -> None:
        self.cluster.run(self.start["tick"] / TICK_RATE + LEAD_IN - self.time)

    def ticks(self, seconds: float) -> Iterator[None]:
        """Run on, and pause once in each tick, at a point that varies so as to favour none."""
        began, random = self.network.now, Random(0)
        for tick in range(round(seconds * TICK_RATE)):
            self.cluster.run(began + (tick + random.random()) / TICK_RATE - self.network.now)
            yield

    def bytes_sent(self) -> float:
        """By the mean link between mirrors, so far."""
        return fmean(self.network.bytes_sent(*link) for link in self.links)

    def trouble(self) -> str:
        """What spoilt the run, if anything: a lost mirror, or outcomes unlike one server's."""
        try:
            self.cluster.check()
        except Violation as violation:
            return str(violation)
        lost = any(match.view.number > 1 for match in self.matches)
        return "a mirror went silent, and the others went on without it" if lost else ""

    def driving(self) -> int:
        """The cars that have not crashed, as far as the first mirror has settled."""
        state = self.matches[0].state
        return len(state.timeline.bodies) if state else 0


def spread(bounds: tuple[float, float], count: int, seed: int) -> list[float]:
    """One random value from each of `count` equal parts of a range, shuffled."""
    random, (low, high) = Random(seed), bounds
    values = [low + (high - low) * (part + random.random()) / count for part in range(count)]
    random.shuffle(values)
    return values
