"""A random story of faults, made from a seed, with every check applied to it."""

import hashlib
import itertools
import math
import traceback
from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import Any

from attrs import Factory, define

from gameod.game import AnyGame, Simulation
from gameod.protocol.secrets import has_secrets
from gameod.testing.baselines import BaselineWatcher
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation
from gameod.testing.hopper import MirrorHopper
from gameod.testing.inputs import InputWatcher
from gameod.testing.network import Conditions
from gameod.testing.odd_copies import can_corrupt, check_differences, corrupt, restart_oddly
from gameod.testing.once import OnceWatcher, has_unsettled
from gameod.testing.returning import ReturningPlayer
from gameod.testing.saving import STORE_FAULTS, StoreFaults, all_disks_vote, check_resumed
from gameod.testing.secrecy import SecrecyWatcher

PROGRESS_SECONDS = 12.0
"""The deadline for progress once a majority can talk, and for a healed cluster to be whole."""
ROUND_TRIPS = 60
"""Added to the deadline, for slow links."""
RELINKING_BYTES = 4000
"""Added too, at the lowest cap on a link: what a mirror sends to link again after a restart."""
SMALL_STREAM_BUFFER = 1000
"""Bytes. The little that mirrors send fills it in a fraction of a second."""
HOPPER_STAYS = 0.5
"""Seconds between the moves of the player who hops. Each costs a handshake and a whole state."""


@define
class Report:
    """What happened in one simulated run, and any check that failed."""

    seed: int
    mirrors: int
    story: list[str] = Factory(list)
    """What was done to the cluster and what its mirrors said, with the time."""
    faults: Counter[str] = Factory(Counter)
    violation: str | None = None
    seconds: float = 0
    outcomes: int = 0
    views: int = 0
    matches: int = 0
    events_offered: int = 0
    events_sent: int = 0
    digest: str = ""
    """Of all that every mirror said and logged. The same seed gives the same digest."""

    def fill_in(self, cluster: Cluster, conditions: Conditions) -> None:
        """From a cluster whose story is over."""
        history, notes = cluster.history, sorted(cluster.network.notes, key=lambda note: note[0])
        self.story = [f"{self.mirrors} mirrors, {conditions}"]
        self.story += [f"{time:6.2f} s  {who}: {text[:120]}" for time, who, text in notes]
        self.seconds, self.outcomes = cluster.network.now, history.outcomes
        self.views = sum(len(match.decisions) for match in history.matches.values())
        self.matches = len(history.matches)
        self.events_offered, self.events_sent = history.offered, history.sent
        logged = [host.entries for host in cluster.every_mirror]
        self.digest = hashlib.sha256(repr((logged, self.story)).encode()).hexdigest()[:16]


def random_conditions(random: Random) -> Conditions:
    loss = random.choice((0, 0, 0.02, 0.1, 0.2))
    return Conditions(
        latency=random.choice((0.0005, 0.005, 0.02, 0.04, 0.08)),
        jitter=random.choice((0, 0.005, 0.03)),
        loss=loss,
        burst=random.choice((1, 1, 3)) if loss < 0.2 else 1,
        duplicates=random.choice((0, 0.05, 0.25)),
    )


class FaultInjector(StoreFaults):
    """The faults, by name. Each picks its own victims."""

    def __init__(self, cluster: Cluster, random: Random) -> None:
        super().__init__(cluster, random)
        self._network = cluster.network

    def _victim(self) -> str:
        return self._random.choice(sorted(self._cluster.mirrors))

    def _some(self) -> list[str]:
        names = self._cluster.names
        return sorted(self._random.sample(names, self._random.randint(1, len(names) // 2)))

    def _stop(self, how: str) -> str:
        if len(self._cluster.mirrors) == 1:
            return self.restart()
        name = self._victim()
        if how == "drain":
            self._cluster.drain(name)
        else:
            self._cluster.kill(name, machine=how == "power off")
        return f"{how} {name}"

    def crash(self) -> str:
        return self._stop(self._random.choice(("kill", "power off")))

    def crash_midway(self) -> str:
        """Lose a mirror just as it has published an action or an effect."""
        cluster = self._cluster

        def busy() -> list[str]:
            return [name for name in sorted(cluster.mirrors) if has_unsettled(cluster, name)]

        if len(cluster.mirrors) == 1 or not self._network.run_until(busy, 3, step=0.005):
            return self.crash()
        name = self._random.choice(busy())
        unheard = self._random.sample(cluster.names, self._random.randint(1, len(cluster.names)))
        for other in unheard:
            self._network.change(name, other, both=False, up=False)
        self._network.run(self._random.uniform(0, 0.1))
        cluster.kill(name, machine=True)
        return f"power off {name}, whose last actions and effects may not reach {unheard}"

    def drain(self) -> str:
        return self._stop("drain")

    def restart(self) -> str:
        stopped = [name for name in self._cluster.names if name not in self._cluster.mirrors]
        name = self._random.choice(stopped) if stopped else self._victim()
        if not stopped:
            self._cluster.kill(name)
        self._cluster.start(name)
        return f"restart {name}"

    def pause(self) -> str:
        name, seconds = self._victim(), self._random.uniform(0.1, 2)
        self._network.pause(self._cluster.mirrors[name], seconds)
        return f"pause {name} for {seconds:.1f} s"

    def partition(self) -> str:
        self._cluster.partition(some := self._some())
        return f"cut off {', '.join(some)}"

    def one_way(self) -> str:
        some, deaf = self._some(), self._random.random() < 0.5
        rest = [name for name in self._cluster.names if name not in some]
        self._cluster.partition(rest if deaf else some, one_way=True)
        return f"{', '.join(some)} cannot {'hear' if deaf else 'be heard'}"

    def links(self) -> str:
        """Stop one-way links one by one, and restore them in another order."""
        pairs = list(itertools.permutations(self._cluster.names, 2))
        pairs = self._random.sample(pairs, self._random.randint(1, len(pairs)))
        for up in (False, True):
            for source, target in self._random.sample(pairs, len(pairs)):
                self._network.change(source, target, both=False, up=up)
                self._network.run(self._random.uniform(0, 2 / len(pairs)))
        return f"stop and restore {len(pairs)} links"

    def narrow(self) -> str:
        name, rate = self._victim(), self._random.choice((1200, 2500, 8000))
        for other in self._cluster.names:
            self._network.change(name, other, both=False, rate=rate)
        return f"cap {name} at {rate} B/s"

    def block_udp(self) -> str:
        name = self._victim()
        for other in self._cluster.names:
            self._network.change(name, other, udp=False)
        return f"block UDP at {name}"

    def full_stream(self) -> str:
        """Links go over TLS, where a mirror stops reading until its senders are pushed back."""
        name, seconds = self._victim(), self._random.uniform(0.3, 2)
        self._network.stream_buffer = SMALL_STREAM_BUFFER
        for other in self._cluster.names:
            self._network.change(name, other, udp=False)
        self._network.run(0.7)
        if host := self._cluster.mirrors.get(name):
            self._network.stall(host, seconds)
        return f"{name} has no UDP, and reads no stream for {seconds:.1f} s"

    def large_bodies(self) -> str:
        """Whatever the game, a mirror's events and updates travel as those of large bodies do."""
        name = self._victim()
        room = self._cluster.mirrors[name].node.room
        links = [peer.link for peer in room.failover.peers.linked.values()]
        links += [session.link for session in room.players.sessions.values()]
        for link in links:
            link.fragment_above = 0
        return f"{name} sends every payload in fragments"

    def overload(self) -> str:
        """Bots that would take several cores, or a step that takes two, here or everywhere."""
        names = self._random.choice(([self._victim()], self._cluster.names))
        costs = self._random.choice(({"think": 0.1}, {"step": 0.03}))
        for name in names:
            self._cluster.overload(name, **costs)
        self._network.run(self._random.uniform(0.5, 2))
        return f"overload {', '.join(names)}: {costs}"

    def odd_restart(self) -> str:
        return restart_oddly(self._cluster, self._victim(), self._random)

    def corrupt(self) -> str:
        return corrupt(self._cluster) if can_corrupt(self._cluster) else self.odd_restart()

    def heal(self) -> str:
        self._cluster.heal()
        return "heal"


FAULTS = (
    "crash", "drain", "restart", "pause", "partition", "one_way", "links", "narrow", "block_udp",
    "heal", "overload", "odd_restart", "corrupt", "full_stream", "large_bodies",
)  # fmt: skip
ACTION_FAULTS = ("crash_midway",)
"""Further ones, for a game that has actions or effects."""


def simulate(
    game: AnyGame,
    seed: int,
    *,
    mirrors: int | None = None,
    conditions: Conditions | None = None,
    rules: Iterable[str] = (),
    faults: int = 3,
    browsers: bool = False,
    **settings: Any,
) -> Report:
    """Run one story. What is not given, the seed chooses. A broken promise is in the report.

    With `browsers` its players have no UDP, as on a page.
    """
    random = Random(seed)
    report = Report(seed, mirrors or random.randint(3, 7))
    conditions = conditions or random_conditions(random)
    cluster = Cluster(
        game, report.mirrors, seed=seed, rules=rules, conditions=conditions, drift=0.002,
        **{"bots": 1, **settings},
    )  # fmt: skip
    if browsers:
        cluster.network.browsers.update(("p1", "p2"))
    secrecy, once, inputs = SecrecyWatcher(cluster), OnceWatcher(cluster), InputWatcher(cluster)
    baselines = BaselineWatcher(cluster)
    try:
        deadline = PROGRESS_SECONDS + ROUND_TRIPS * 2 * conditions.latency
        for _ in range(2):
            once.watch(cluster.join(random.choice(cluster.names), skill=random.randint(1, 3)).node)
        _tell(cluster, random, report, faults, deadline, once)
        if isinstance(game, Simulation) and not has_secrets(game) and faults:
            report.faults["spoil_client"] += 1
            cluster.network.notes.append((cluster.network.now, "fault", inputs.spoil()))
            inputs.expect_repair(deadline)
        once.expect_delivery(deadline)
    except Violation as violation:
        report.violation = str(violation)
    except Exception:  # in the framework, the game or the policy: the seed must not be lost
        report.violation = traceback.format_exc(limit=-4).rstrip()
    try:
        cluster.check()
        check_differences(cluster)
        check_resumed(cluster)
        secrecy.check()
        once.check()
        inputs.check()
        baselines.check()
    except Violation as violation:  # a wrong outcome explains more than the stall that follows it
        report.violation = str(violation)
    report.fill_in(cluster, conditions)
    return report


def _lowest_cap(cluster: Cluster) -> float:
    """In bytes a second, between the running mirrors."""
    pairs = itertools.permutations(cluster.mirrors, 2)
    rates = (cluster.network.conditions(*pair).rate for pair in pairs)
    return min(filter(None, rates), default=math.inf)


def _tell(
    cluster: Cluster,
    random: Random,
    report: Report,
    faults: int,
    deadline: float,
    once: OnceWatcher,
) -> None:
    cluster.expect_whole(deadline)
    hopper = MirrorHopper(cluster, cluster.players[0], stay=HOPPER_STAYS)
    cluster.expect_progress(deadline)
    returner = ReturningPlayer(cluster, cluster.players[1])
    teller, notes = FaultInjector(cluster, random), cluster.network.notes
    game = cluster.game
    kinds: tuple[str, ...] = FAULTS
    if game.action_type or game.effect_type:
        kinds += ACTION_FAULTS
    if cluster.disks:  # they are drawn more often, being few
        kinds += 2 * STORE_FAULTS
    for _ in range(faults):
        cluster.run(random.choice((0.02, 0.2, 1, 2)) * random.random())
        fault, began = random.choice(kinds), cluster.network.now
        report.faults[fault] += 1
        notes.append((began, "fault", getattr(teller, fault)()))
    crashes = report.seed % 2 == 1
    if crashes:
        notes.append((cluster.network.now, "fault", returner.crash(machine=random.random() < 0.5)))
    if cluster.majority_can_talk() and all_disks_vote(cluster):
        cluster.expect_progress(deadline + RELINKING_BYTES / _lowest_cap(cluster))
    else:
        cluster.run(random.uniform(0, 2))
    hopper.stop()
    notes.append((cluster.network.now, "fault", "mend everything"))
    cluster.heal()
    for source, target in itertools.permutations(cluster.names, 2):
        cluster.network.change(source, target, rate=0, udp=True)
    for name in cluster.names:
        cluster.overload(name)
        if name not in cluster.mirrors:
            cluster.start(name)
    cluster.expect_whole(deadline)
    if crashes:
        once.watch(returner.restart(random.choice(cluster.names)))
        cluster.expect_whole(deadline)
        returner.check()
    cluster.expect_progress(deadline)
