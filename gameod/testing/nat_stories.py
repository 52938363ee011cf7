"""A random story of faults among homes that meet through a gateway, with or without a host."""

import itertools
import traceback
from collections.abc import Iterable
from random import Random
from typing import Any, NoReturn

from gameod.client.picture import Status
from gameod.game import AnyGame
from gameod.gateway.wire import header
from gameod.server.friends import HOST, MIN_VOTERS, Friends
from gameod.testing.gateway import GATEWAY, NatCluster
from gameod.testing.history import Violation
from gameod.testing.network import Conditions
from gameod.testing.stories import PROGRESS_SECONDS, ROUND_TRIPS, Report, random_conditions

FORGED_DATAGRAMS = 50
VICTIM = "victim"
"""A machine that takes no part, in whose name datagrams are forged."""


def no_grant() -> NoReturn:
    raise ValueError("simulated mirrors are given their settings")


class GatewayFaults:
    """The faults, by name. Each is over when it returns."""

    def __init__(self, cluster: NatCluster, random: Random) -> None:
        self._cluster, self._network, self._random = cluster, cluster.network, random
        self._ports = itertools.count(20_000)

    def _mirror(self) -> str:
        return self._random.choice(sorted(self._cluster.mirrors))

    def restart_gateway(self) -> str:
        gateway, is_power_cut = self._cluster.gateway, self._random.random() < 0.5
        seconds = self._random.uniform(0.2, 5)
        gateway.kill(machine=is_power_cut)
        self._network.run(seconds)
        gateway.start()
        return f"{'power off' if is_power_cut else 'kill'} the gateway for {seconds:.1f} s"

    def lose_leases(self) -> str:
        self._cluster.gateway.reservations = []
        return f"{self.restart_gateway()}, and delete its file"

    def rebind(self) -> str:
        players = [player for player in self._cluster.players if player.running]
        host = self._random.choice([*self._cluster.mirrors.values(), *players])
        self._network.rebind(host, next(self._ports))
        return f"the NAT of {host.name} gives it another port"

    def outage(self) -> str:
        name, seconds = self._mirror(), self._random.uniform(0.3, 10)
        self._network.change(name, GATEWAY, up=False)
        self._network.run(seconds)
        self._network.change(name, GATEWAY, up=True)
        return f"{name} was offline for {seconds:.1f} s"

    def block_udp(self) -> str:
        name, seconds = self._mirror(), self._random.uniform(1, 4)
        self._network.change(name, GATEWAY, udp=False)
        self._network.run(seconds)
        self._network.change(name, GATEWAY, udp=True)
        return f"{name} had no UDP for {seconds:.1f} s"

    def forge(self) -> str:
        """A host that knows its own token tries to turn the gateway on a third machine."""
        name = self._mirror()
        granted, port = self._cluster.leases[name].granted, self._cluster.address(name).port
        for _ in range(FORGED_DATAGRAMS):
            data = self._random.randbytes(self._random.choice((0, 1, 16, 26, 200)))
            self._network.send(data, (VICTIM, 53), (GATEWAY, port))
        if granted:
            target = header(granted.token, (self._cluster.gateway.address_of(VICTIM), 53))
            self._network.send(
                target + bytes(1000), self._cluster.mirrors[name].place, (GATEWAY, port)
            )
        return f"forge datagrams from and to another machine, at the port of {name}"

    def restart_mirror(self) -> str:
        """Never a host among friends, whose program would choose a new secret."""
        name = self._random.choice(self._cluster.names[1:])
        is_power_cut = self._random.random() < 0.5
        self._cluster.kill(name, machine=is_power_cut)
        self._network.run(self._random.uniform(0, 3))
        self._cluster.start(name)
        return f"{'power off' if is_power_cut else 'kill'} {name}, and restart it"


FAULTS = (
    "restart_gateway", "lose_leases", "rebind", "outage", "block_udp", "forge", "restart_mirror",
)  # fmt: skip


def simulate_behind_nat(
    game: AnyGame,
    seed: int,
    *,
    mirrors: int | None = None,
    conditions: Conditions | None = None,
    rules: Iterable[str] = (),
    faults: int = 3,
    **settings: Any,
) -> Report:
    """As `simulate`. With an odd seed the mirrors are friends', and at the end their host goes."""
    random = Random(seed)
    report = Report(seed, mirrors or random.randint(3, 4))
    conditions = conditions or random_conditions(random)
    friends = Friends(grant=no_grant) if seed % 2 and report.mirrors >= MIN_VOTERS else None
    settings = {"bots": 1, "friends": friends, **settings}
    cluster = NatCluster(
        game, report.mirrors, seed=seed, rules=rules, conditions=conditions, drift=0.002, **settings
    )
    try:
        deadline = 2 * (PROGRESS_SECONDS + ROUND_TRIPS * 2 * conditions.latency)
        _tell(cluster, random, report, faults, deadline)
        if friends:
            _lose_host(cluster, random, deadline)
        cluster.check()
        if cluster.network.bytes_sent(GATEWAY, VICTIM):
            raise Violation("the gateway sent to a machine that never connected to it")
    except Violation as violation:
        report.violation = str(violation)
    except Exception:  # the seed must not be lost
        report.violation = traceback.format_exc(limit=-4).rstrip()
    report.fill_in(cluster, conditions)
    return report


def _tell(cluster: NatCluster, random: Random, report: Report, faults: int, wait: float) -> None:
    cluster.expect_whole(wait)
    for _ in range(2):
        cluster.join(random.choice(cluster.names), skill=random.randint(1, 3))
    cluster.expect_whole(wait)
    teller = GatewayFaults(cluster, random)
    for _ in range(faults):
        cluster.run(random.uniform(0, 2))
        fault, began = random.choice(FAULTS), cluster.network.now
        report.faults[fault] += 1
        cluster.network.notes.append((began, "fault", getattr(teller, fault)()))
        _expect_play(cluster, wait)


def _lose_host(cluster: NatCluster, random: Random, deadline: float) -> None:
    cluster.run(1)
    _expect_play(cluster, deadline)
    match, how = cluster.match(HOST), random.choice(("drain", "kill", "power off"))
    cluster.network.notes.append((cluster.network.now, "fault", f"{how} the host"))
    if how == "drain":
        cluster.drain(HOST)
    else:
        cluster.kill(HOST, machine=how == "power off")
    _expect_play(cluster, deadline)
    survivor = cluster.match(cluster.names[1])
    if not (match and survivor and survivor.id == match.id):
        raise Violation("the match did not outlast its host")


def _expect_play(cluster: NatCluster, deadline: float) -> None:
    cluster.expect_progress(deadline)
    cluster.expect_whole(deadline)
    for player in cluster.players:
        if player.node.status is not Status.PLAYING:
            raise Violation(f"{player.name} has lost the match: {player.node.problem}")
