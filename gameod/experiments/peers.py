"""A crowd in which some share the stream: how much the peers carry, and how often it freezes."""

import itertools
from collections.abc import Sequence
from functools import partial
from random import Random

from attrs import frozen
from matplotlib.figure import Figure

from gameod.broadcast.format.packets import PacketKind
from gameod.broadcast.format.subscription_protocol import Ask, read_control
from gameod.broadcast.viewer.spectator import Spectator
from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import mean
from gameod.experiments.harness.options import number, option, several, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column
from gameod.experiments.harness.workers import Workers
from gameod.games.racing import Racing
from gameod.net.link.congestion_control import IP_HEADERS
from gameod.net.node import Place
from gameod.testing import Cluster, Conditions
from gameod.testing.network import Host

WINDOW = 10
ARRIVAL_SECONDS, WARM_UP = 10, 30
"""The crowd comes in the first of these times, and is measured from the second."""


@frozen
class Parameters:
    spectators: int = option(1000, whole_number(2, 5000), "at any time")
    sharing: float = option(33.3, number(0, 100), "% of them, with four streams each")
    leaving: float = option(10.0, number(0, 100), "% a minute, without a word; others come")
    unreachable: tuple[float, ...] = option(
        (0.0, 70.0), several(number(0, 100)), "% of the sharers whom no peer can reach"
    )
    seconds: int = option(60, whole_number(WINDOW, 3600), "that are measured")
    seeds: int = option(1, whole_number(1, 1000), "crowds")


class _Crowd:
    """The simulated spectators, who arrive and leave."""

    def __init__(self, parameters: Parameters, unreachable: float, seed: int) -> None:
        self._parameters, self._unreachable, self._random = parameters, unreachable, Random(seed)
        self.cluster = Cluster(
            Racing(), 1, seed=seed, conditions=Conditions(0.02, jitter=0.02, loss=0.01), bots=16,
            rules=["match_points=1000000"],
        )  # fmt: skip
        self.cluster.relay("m")
        self.cluster.network.tamper = self._carry
        self.present: list[Host[Spectator]] = []
        self._walled: set[str] = set()
        self._from_peers = 0

    def arrive(self) -> None:
        shares = self._random.uniform(0, 100) < self._parameters.sharing
        self.present.append(self.cluster.watch("m", upload=100_000 * shares, peers=True))
        if self._random.uniform(0, 100) < self._unreachable:
            self._walled.add(self.present[-1].name)

    def churn(self) -> None:
        network, rate = self.cluster.network, self._parameters.leaving * len(self.present) / 6000
        if rate:
            network.stop(self.present.pop(self._random.randrange(len(self.present))), machine=True)
            self.arrive()
            network.at(network.now + self._random.expovariate(rate), self.churn)

    def counts(self) -> tuple[int, int, int, int]:
        """Bytes of the stream from peers; all bytes from the relay; frames; frozen frames."""
        hosts, network = self.cluster.spectators, self.cluster.network
        return (
            self._from_peers,
            sum(network.bytes_sent("m", host.name) for host in hosts),
            sum(host.node.frames for host in hosts),
            sum(host.node.frozen_frames for host in hosts),
        )

    def _carry(self, data: bytes, source: Place, target: Place) -> bytes | None:
        if source[0].startswith("s") and data[0] == PacketKind.CHUNK:
            self._from_peers += len(data) + IP_HEADERS
        asks = target[0] in self._walled and data[0] == PacketKind.CONTROL
        return None if asks and isinstance(read_control(data), Ask) else data


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    cases = list(itertools.product(parameters.unreachable, range(parameters.seeds)))
    rows = [
        row for rows in workers.map(partial(trial, parameters), cases, "Watching") for row in rows
    ]
    findings = []
    for unreachable in parameters.unreachable:
        carried, frozen = (
            mean(column(rows, name, unreachable_percent=unreachable, measured=True))
            for name in ("peers_percent", "frozen_percent")
        )
        goal = ("", None) if unreachable else ("at least 90 %", carried.value >= 90)
        findings += [
            Finding(
                f"Bytes carried by peers, {unreachable:g} % unreachable", f"{carried:.1f} %", *goal
            ),
            Finding("  frozen frames", f"{frozen.value:.3f} %", "under 0.5 %", frozen.value < 0.5),
        ]
    note = f"Intervals are over windows of {WINDOW} s, which are not wholly independent."
    return ExperimentResult(rows, findings, partial(_plot, parameters, rows), [note])


def trial(parameters: Parameters, case: tuple[float, int]) -> list[Row]:
    crowd = _Crowd(parameters, *case)
    network, rows = crowd.cluster.network, []
    network.run(8)
    for count in range(parameters.spectators):
        network.at(network.now + ARRIVAL_SECONDS * count / parameters.spectators, crowd.arrive)
    network.at(network.now + ARRIVAL_SECONDS, crowd.churn)
    for end in range(WINDOW, WARM_UP + parameters.seconds + 1, WINDOW):
        before = crowd.counts()
        network.run(WINDOW)
        peers, relay, frames, frozen = (b - a for a, b in zip(before, crowd.counts(), strict=True))
        row: Row = {
            "unreachable_percent": case[0],
            "seed": case[1],
            "second": end,
            "measured": end > WARM_UP,
            "peers_percent": 100 * peers / (peers + relay),
            "frozen_percent": 100 * frozen / frames,
            "relay_bytes_per_second": relay / WINDOW,
        }
        rows.append(row)
    return rows


def _plot(parameters: Parameters, rows: Sequence[Row]) -> Figure:
    figure, [[axes]] = plots.panels(f"{parameters.spectators:,} spectators and one relay", 1, 1)
    seconds = sorted(set(column(rows, "second")))
    for unreachable, colour in zip(parameters.unreachable, itertools.cycle(plots.COLOURS)):
        shares = [
            mean(column(rows, "peers_percent", unreachable_percent=unreachable, second=second))
            for second in seconds
        ]
        plots.curve(axes, seconds, shares, colour, f"{unreachable:g} % of sharers unreachable")
    plots.threshold(axes, 90, "target")
    axes.set(xlabel="seconds since the crowd began to come", ylabel="bytes from peers (%)")
    axes.set_ylim(0, 100)
    plots.legend(figure)
    return figure
