"""The race that the network experiments share: mirrors far apart, and the bots that load them."""

import itertools
from random import Random
from typing import Any

from gameod.game import TICK_RATE, Bot
from gameod.games.racing import Racing
from gameod.games.racing.course import LiveRace
from gameod.games.racing.state import MAX_SPEED, MIN_SPEED, Car, Drive, Phase
from gameod.testing import Cluster, Violation

KEY_TICKS = 90
"""A held key accelerates for two thirds of this and brakes for one, which is twice as sharp."""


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


WORKLOADS: dict[str, type[Racing]] = {"held-key": HeldKey, "bots": Racing}


def racing_cluster(
    game: Racing, mirrors: int, bots: int, seed: int, latency: tuple[float, float], **settings: Any
) -> Cluster:
    """A cluster whose first round has just begun. Each pair's latency is drawn from the range.

    No mirror is cut for lagging, since lag is what the experiments measure.
    """
    cluster = Cluster(
        game,
        mirrors,
        seed=seed,
        rules=["countdown_seconds=0"],
        bots=bots,
        max_players=mirrors * (bots + 1),
        cut_slow_mirrors=False,
        **settings,
    )
    pairs = list(itertools.combinations(cluster.names, 2))
    for (a, b), seconds in zip(pairs, spread(latency, len(pairs), seed), strict=True):
        cluster.network.change(a, b, latency=seconds)
    if not cluster.network.run_until(lambda: driving(cluster), 20, step=1 / TICK_RATE):
        raise Violation("the first round did not start")
    return cluster


def spread(bounds: tuple[float, float], count: int, seed: int) -> list[float]:
    """One random value from each of `count` equal parts of a range, shuffled."""
    random, (low, high) = Random(seed), bounds
    values = [low + (high - low) * (part + random.random()) / count for part in range(count)]
    random.shuffle(values)
    return values


def driving(cluster: Cluster) -> int:
    """The cars in the round, as the first mirror has settled it."""
    match = cluster.match(cluster.names[0])
    settlement = match.state.settlement if match and match.state else None
    return len(settlement.bodies) if settlement and settlement.world.phase is Phase.RACING else 0
