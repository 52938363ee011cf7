"""Frozen frames under loss: parity, repair and unicast, beside the HLTV paper's full states."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial

from attrs import frozen
from matplotlib.figure import Figure

from gameod.broadcast.delivery.fec import MAX_PARITY, PARITY, FecSender
from gameod.broadcast.format.packets import SignedPacket
from gameod.broadcast.relay.relay import Relay
from gameod.broadcast.viewer.spectator import Spectator
from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import Interval, mean
from gameod.experiments.harness.options import number, option, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column
from gameod.experiments.harness.workers import Workers
from gameod.games.racing import Racing
from gameod.net.address import Address
from gameod.net.link.congestion_control import IP_HEADERS
from gameod.net.node import Place
from gameod.testing import Cluster, Conditions
from gameod.testing.network import Host

LOSSES = {"10 % random": (0.1, 1), "20 % random": (0.2, 1), "10 % in bursts of 4": (0.1, 4)}
WAYS = {
    "full states": "full states only",
    "parity": "parity, no repair",
    "repair": "parity and repair",
    "unicast": "unicast",
}
TARGETS = {"parity": (0.1, 1, 3), "repair": (0.1, 0.1, 0.1), "unicast": (0.1, 0.1, 0.1)}
SCHEMES = "parity", "no parity", "full states"
"""Each has a relay and a group of its own."""
WARM_UP = 10


@frozen
class Parameters:
    cars: int = option(16, whole_number(2, 64), "bots of the highest skill, which turn the most")
    parity: float = option(PARITY, number(0, MAX_PARITY), "parity shards to each of data")
    spectators: int = option(4, whole_number(1, 100), "for each way and each loss")
    seconds: float = option(150.0, number(1, 3600), "of each race")
    seeds: int = option(4, whole_number(1, 1000), "races")


class FullStates(FecSender):
    """The paper's scheme: the bare packets, and a full state whenever it has the bytes to spare."""

    def __init__(
        self, programme: bytes, group: Place, send: Callable[[bytes, Place], None], ratio: float
    ) -> None:
        self._parity = FecSender(programme, group, self._count, ratio)
        self._programme, self._group, self._send, self._spare = programme, group, send, 0

    def chunk(self, packets: list[SignedPacket], now: float) -> None:
        self._parity.chunk(packets, now)
        self._spend([packet.raw for packet in packets])

    def keyframe(self, packets: list[SignedPacket], now: float) -> None:
        raws = [self._programme, *(packet.raw for packet in packets)]
        if self._spare >= sum(len(raw) + IP_HEADERS for raw in raws):
            self._spend(raws)

    def tick(self, now: float) -> None:
        self._parity.tick(now)

    def _count(self, shard: bytes, group: Place) -> None:
        self._spare += len(shard) + IP_HEADERS

    def _spend(self, raws: list[bytes]) -> None:
        for raw in raws:
            self._spare -= len(raw) + IP_HEADERS
            self._send(raw, self._group)


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    trials = workers.map(partial(trial, parameters), range(parameters.seeds), "Broadcasting")
    rows = [row for rows in trials for row in rows]
    findings = []
    for way, label in WAYS.items():
        for loss, target in zip(LOSSES, TARGETS.get(way, (None,) * 3), strict=True):
            share = _frozen(rows, way, loss)
            goal = () if target is None else (f"at most {target:g} %", share.value <= target)
            findings.append(Finding(f"Frozen: {label}, {loss}", f"{share:.2f} %", *goal))
    sent = {
        way: mean(column(rows, "bytes_per_second", way=way, loss="none")).value for way in SCHEMES
    }
    ratio = sent["parity"] / sent["no parity"]
    findings += [
        Finding(
            "Game group", f"{sent['parity']:,.0f} B/s", "at most 5,000", sent["parity"] <= 5000
        ),
        Finding("  to the same without parity", f"{ratio:.2f} times", "at most 1.7", ratio <= 1.7),
        Finding("  the full states' scheme", f"{sent['full states']:,.0f} B/s"),
    ]
    return ExperimentResult(rows, findings, partial(_plot, rows))


def trial(parameters: Parameters, seed: int) -> list[Row]:
    """One race, with a relay for each scheme. Losses begin once all have a picture."""
    cluster = Cluster(
        Racing(), 1, seed=seed, conditions=Conditions(0.02), bots=parameters.cars, bot_skill=3,
        rules=["match_points=1000000"],
    )  # fmt: skip
    network, groups = cluster.network, [(f"239.1.{n}.1", 7480) for n in range(3)]
    relays = {
        "parity": cluster.relay("m", group=groups[0], parity=parameters.parity),
        "no parity": cluster.relay("bare", "m", group=groups[1], parity=0),
        "full states": cluster.relay(
            "paper", "m", group=groups[2], parity=parameters.parity, fec_sender=FullStates
        ),
    }
    network.run(2)
    cases = [(way, "none") for way in SCHEMES]
    cases += list(itertools.product(WAYS, LOSSES)) * parameters.spectators
    senders = [relays.get(way, relays["parity"]) for way, _ in cases]
    hosts = [_watch(cluster, way, relay) for (way, _), relay in zip(cases, senders, strict=True)]
    network.run(WARM_UP)

    def counts() -> list[tuple[int, int, int]]:
        return [
            (host.node.frames, host.node.frozen_frames, network.bytes_sent(relay.name, host.name))
            for host, relay in zip(hosts, senders, strict=True)
        ]

    for (_, loss), host, relay in zip(cases, hosts, senders, strict=True):
        share, burst = LOSSES.get(loss, (0, 1))
        network.change(relay.name, host.name, loss=share, burst=burst)
    before = counts()
    network.run(parameters.seconds)
    totals: dict[tuple[str, str], list[int]] = {}
    for case, start, end in zip(cases, before, counts(), strict=True):
        so_far = totals.get(case, [0, 0, 0])
        totals[case] = [sum_ + b - a for sum_, a, b in zip(so_far, start, end, strict=True)]
    return [
        {
            "way": way,
            "loss": loss,
            "seed": seed,
            "frames": frames,
            "frozen_percent": 100 * frozen / frames,
            "bytes_per_second": sent / parameters.seconds / cases.count((way, loss)),
        }
        for (way, loss), (frames, frozen, sent) in totals.items()
    ]


def _watch(cluster: Cluster, way: str, relay: Host[Relay]) -> Host[Spectator]:
    if way in ("repair", "unicast"):
        return cluster.watch(relay.name, multicast=way == "repair")
    group, programme = relay.node.settings.group, relay.node.programme
    assert group and programme
    return cluster.watch(Address(*group, fingerprint=programme.key.hex()))


def _frozen(rows: Sequence[Row], way: str, loss: str) -> Interval:
    value, low, high = mean(column(rows, "frozen_percent", way=way, loss=loss))
    return Interval(value, max(low, 0), high)


def _plot(rows: Sequence[Row]) -> Figure:
    figure, [panels] = plots.panels("Frozen frames (%)", 1, len(LOSSES), sharex=True, sharey=True)
    for axes, loss in zip(panels, LOSSES, strict=True):
        plots.bars(axes, list(WAYS.values()), [_frozen(rows, way, loss) for way in WAYS], ".2f")
        axes.set(title=f"{loss} loss" if "random" in loss else loss, xlim=(0, 120))
    return figure
