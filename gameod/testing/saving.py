"""What may happen to mirrors' disks, and what must be true of a room that comes back."""

from random import Random

from gameod.protocol.codec.game_codec import GameCodecs
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation

STORE_FAULTS = "blackout", "empty_disk", "full_disk"
"""Further faults, for a game that is persistent or has profiles."""


def all_disks_vote(cluster: Cluster) -> bool:
    """While one is catching up, a room may rightly wait for more than a majority of the mirrors."""
    return all(disk.database.meta("votes") for disk in cluster.disks.values())


class StoreFaults:
    """Each picks its own victims, and returns what it did."""

    def __init__(self, cluster: Cluster, random: Random) -> None:
        self._cluster, self._random = cluster, random

    def blackout(self) -> str:
        """Every mirror loses its power, each at a moment of its own, and all start again."""
        cluster, random = self._cluster, self._random
        spread = random.choice((0, 0.05, 0.5))
        for name in random.sample(sorted(cluster.mirrors), len(cluster.mirrors)):
            cluster.run(random.uniform(0, spread))
            cluster.kill(name, machine=random.random() < 0.5)
        for name in random.sample(cluster.names, len(cluster.names)):
            cluster.run(random.uniform(0, spread))
            cluster.start(name)
        return "cut the power of every mirror, and start them again"

    def empty_disk(self) -> str:
        """Only while every other disk votes. No majority can outlast the loss of any number."""
        cluster = self._cluster
        if not all_disks_vote(cluster):
            return self.full_disk()
        name = self._random.choice(cluster.names)
        if name in cluster.mirrors:
            cluster.kill(name)
        cluster.wipe(name)
        cluster.start(name)
        return f"restart {name} with an empty disk"

    def full_disk(self) -> str:
        cluster, seconds = self._cluster, self._random.uniform(0.5, 3)
        name = self._random.choice(cluster.names)
        disk = cluster.disks[name]
        disk.down = True
        cluster.network.at(cluster.network.now + seconds, lambda: setattr(disk, "down", False))
        return f"the disk of {name} fails for {seconds:.1f} s"


def check_resumed(cluster: Cluster) -> None:
    """Each match that went on from a save began with what an earlier one had at that tick."""
    history, codecs = cluster.history, GameCodecs(cluster.game)
    if history.corrupted:
        return
    starts = {
        key: SettledTimeline.restore(cluster.game, codecs, first.state)
        for key, match in history.matches.items()
        if (first := match.decisions[1]).state and first.view.at > 1
    }
    ticks, passed = {timeline.tick for timeline in starts.values()}, set()
    for key, match in history.matches.items() if starts else ():
        for timeline, _ in history.replay(key, match.last_tick):
            if timeline.tick in ticks:
                passed.add(_contents(timeline, codecs))
    for key, timeline in starts.items():
        if _contents(timeline, codecs) not in passed:
            raise Violation(
                f"match {key} went on from a save of tick {timeline.tick} that no match had reached"
            )


def _contents(timeline: SettledTimeline, codecs: GameCodecs) -> tuple[object, ...]:
    scenery = sorted((key, codecs.item.encode(item)) for key, item in timeline.scenery.items())
    profiles = sorted((id, each.data) for id, each in timeline.profiles.holdings().items())
    return timeline.tick, codecs.world.encode(timeline.world), *scenery, *profiles
