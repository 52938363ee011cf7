"""What the content experiments share: a player with an empty cache joins a race under way."""

import math
from collections.abc import Iterator
from typing import Any

from attrs import frozen

from gameod.client.picture import Status
from gameod.content.delivery.library import Library
from gameod.content.delivery.messages import Look
from gameod.content.delivery.pack_index import PackIndex
from gameod.content.delivery.viewer_scope import Region, Sight
from gameod.content.pack.file import Pack
from gameod.experiments.workloads.gallery import WalkerPose
from gameod.game import TICK_RATE
from gameod.games.racing import Racing
from gameod.testing import Cluster, Violation

BOTS = 7
RULES = "countdown_seconds=1", "pause_seconds=1", "match_points=1000000"
LEAD_IN = 6
"""Seconds for which the bots race first, so that there are walls to be told of."""
FRAME = 1 / 60


@frozen
class AccessLink:
    """A player's link, which has the same speed each way."""

    kilobits: float

    @property
    def rate(self) -> float:
        return 125 * self.kilobits

    @property
    def round_trip(self) -> float:
        """150 ms at 56 kbit/s and 40 ms from 1.5 Mbit/s, and evenly between on log scales."""
        return max(0.15 * math.pow(0.04 / 0.15, _between(self.kilobits)), 0.04)

    def __str__(self) -> str:
        fast = self.kilobits >= 1000
        return f"{self.kilobits / 1000:g} Mbit/s" if fast else f"{self.kilobits:g} kbit/s"


MODEM, BROADBAND = AccessLink(56), AccessLink(1500)


def _between(kilobits: float) -> float:
    return math.log(kilobits / MODEM.kilobits, BROADBAND.kilobits / MODEM.kilobits)


class LateJoin:
    """A bot drives the player's car. The camera is moved apart from it, with `look`."""

    def __init__(
        self, pack: Pack | None, link: AccessLink, seed: int, bots: int = BOTS, **settings: Any
    ) -> None:
        cluster = Cluster(Racing(), 1, seed=seed, rules=RULES, bots=bots, content=pack, **settings)
        self.network = network = cluster.network
        network.run(LEAD_IN + network.random.random())
        network.change("a", "p1", latency=link.round_trip / 2, rate=link.rate)
        self.library, self._began = Library(), network.now
        self.server = cluster.mirrors["a"]
        self.player = cluster.join("a", content=self.library, skill=2)
        self._pack_index = PackIndex(pack) if pack else None

    @property
    def seconds(self) -> float:
        """Since the player began to connect."""
        return self.network.now - self._began

    @property
    def received(self) -> int:
        """Every byte that has been put on the link to the player, headers included."""
        return self.network.bytes_sent("a", "p1")

    @property
    def playing(self) -> bool:
        return self.player.node.status is Status.PLAYING

    def steps(self, seconds: float, step: float) -> Iterator[None]:
        """Run on, and pause after each step."""
        for _ in range(round(seconds / step)):
            self.network.run(step)
            if problem := self.player.node.problem:
                raise Violation(f"the player could not go on: {problem}")
            yield

    def look(self, pose: WalkerPose, capacity: float = 1, busy: float = 0) -> None:
        """Like a window, it has no camera until the state of the race has come."""
        if self.player.node.nearby:
            self.library.look(*pose, capacity, busy)

    def in_view(self, pose: WalkerPose) -> list[tuple[Sight, tuple[bytes, ...]]]:
        """Each thing that a camera sees, with its units. What is preloaded is left out."""
        assert self._pack_index
        x, y, facing, fov = pose
        look = Look(round(100 * x), round(100 * y), round(facing) % 360, round(fov))
        seen = self._pack_index.seen(look, self.player.node.own_tick / TICK_RATE)
        things = self._pack_index.scene.things
        return [(s, self.units(things[i].model)) for s, i in seen if s.region is Region.VISIBLE]

    def units(self, model: bytes) -> tuple[bytes, ...]:
        assert self._pack_index
        return model, *self._pack_index.parts(model)

    def held(self, unit: bytes) -> int:
        """How many of its records the player has."""
        return self.library.units[unit].count if unit in self.library.units else 0
