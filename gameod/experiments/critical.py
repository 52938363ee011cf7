"""Critical events under heavy loss: how long a turn takes to reach the other mirrors."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from attrs import frozen
from matplotlib.figure import Figure

from gameod.catalog import read_rules
from gameod.experiments.harness import plots
from gameod.experiments.harness.intervals import Interval, mean
from gameod.experiments.harness.options import number, one_of, option, policy_name, whole_number
from gameod.experiments.harness.results import ExperimentResult, Finding, Row, column
from gameod.experiments.harness.workers import Workers
from gameod.experiments.workloads.capped_race import Reference, record
from gameod.experiments.workloads.races import RULES, WORKLOADS, Entrants, Heat
from gameod.experiments.workloads.resending import SENDERS
from gameod.games.racing import Racing
from gameod.protocol.events import Event, Member, Move
from gameod.server.events.pruning import find_policy
from gameod.testing import Violation
from gameod.testing.history import History

WAYS = {
    "repeat": "repeated unasked (gameod)",
    "gap": "resent on a gap in the acks",
    "timeout": "resent on timeout alone",
}
PERCENTILES = 50, 75, 90, 95, 98, 99


@frozen
class Parameters:
    loss: float = option(20.0, number(0, 50), "% of datagrams, each way")
    mirrors: int = option(3, whole_number(2, 26), "20 to 60 ms apart")
    bots: int = option(16, whole_number(1, 64), "on each mirror")
    workload: str = option("bots", one_of(WORKLOADS), " or ".join(WORKLOADS))
    prune_policy: str = option("envelope", policy_name, "a name, or module:attribute")
    seconds: float = option(15.0, number(1, 80), "for which turns are followed")
    seeds: int = option(6, whole_number(1, 1000), "races")


class _Stopwatch(History):
    """Times each critical event from its publishing to its joining each other mirror's stream."""

    now: Callable[[], float] = staticmethod(lambda: 0.0)

    def __init__(self) -> None:
        super().__init__(Racing(), read_rules(Racing(), RULES))
        self.started: dict[tuple[int, int], float] = {}
        self.delays: list[float] = []
        self.running = False

    def published(self, match: str, me: Member, events: list[Event]) -> None:
        super().published(match, me, events)
        for event in events if self.running else ():
            if isinstance(event, Move) and event.critical:
                self.started[event.player, event.tick] = self.now()

    def merged(self, match: str, me: Member, source: Member, events: list[Event]) -> None:
        super().merged(match, me, source, events)
        for event in events:
            if isinstance(event, Move) and (event.player, event.tick) in self.started:
                self.delays.append(self.now() - self.started[event.player, event.tick])


def run(parameters: Parameters, workers: Workers) -> ExperimentResult:
    p = parameters
    races = [Entrants(p.workload, p.mirrors, p.bots, seed) for seed in range(p.seeds)]
    references = workers.map(partial(record, seconds=p.seconds), races, "Recording")
    rows = workers.map(partial(trial, p), list(itertools.product(references, WAYS)), "Racing")
    findings = []
    for way, label in WAYS.items():
        sent = mean(column(rows, "sent_bytes_per_second", resend=way)).value
        findings += [
            Finding(f"99th percentile, {label}", f"{_delay(rows, way, 99):.0f} ms"),
            Finding(
                "  median; each link's load", f"{_delay(rows, way, 50):.0f} ms; {sent:,.0f} B/s"
            ),
        ]
    lost = sum(column(rows, "never_arrived"))
    arrivals = f"{lost} of {lost + sum(column(rows, 'arrived')):,}"
    findings.append(Finding("Turns that never reached a mirror", arrivals, "0", not lost))
    troubles = [f"seed {r['seed']}, {r['resend']}: {r['trouble']}" for r in rows if r["trouble"]]
    return ExperimentResult(rows, findings, partial(_plot, p, rows), troubles[:3])


def trial(parameters: Parameters, case: tuple[Reference, str]) -> Row:
    (reference, way), watch = case, _Stopwatch()
    policy = find_policy(parameters.prune_policy)
    heat = Heat(
        reference.entrants,
        reference.script,
        policy=policy,
        make_event_sender=SENDERS[way],
        observer=watch,
    )
    network = heat.network
    for link in heat.links:
        network.change(*link, loss=parameters.loss / 100)
    heat.lead_in()
    watch.now, watch.running, sent = lambda: network.now, True, heat.bytes_sent()
    network.run(parameters.seconds)
    watch.running, sent = False, heat.bytes_sent() - sent
    due = len(watch.started) * (parameters.mirrors - 1)
    network.run_until(lambda: len(watch.delays) == due, 10)
    if not watch.delays:
        raise Violation("no car turned: give more --bots or --seconds")
    return {
        "resend": way,
        "seed": reference.entrants.seed,
        **{f"p{p}_ms": 1000 * float(np.percentile(watch.delays, p)) for p in PERCENTILES},
        "longest_ms": 1000 * max(watch.delays),
        "arrived": len(watch.delays),
        "never_arrived": due - len(watch.delays),
        "sent_bytes_per_second": sent / parameters.seconds,
        "trouble": heat.trouble(),
    }


def _delay(rows: Sequence[Row], way: str, percentile: int) -> Interval:
    return mean(column(rows, f"p{percentile}_ms", resend=way))


def _plot(parameters: Parameters, rows: Sequence[Row]) -> Figure:
    title = f"Delay of turns between mirrors at {parameters.loss:g} % loss"
    figure, [[axes]] = plots.panels(title, 1, 1)
    places = [-math.log(100 - percentile) for percentile in PERCENTILES]
    for (way, label), colour in zip(WAYS.items(), plots.COLOURS, strict=False):
        delays = [_delay(rows, way, percentile) for percentile in PERCENTILES]
        plots.curve(axes, places, delays, colour, label)
        last = delays[-1].value
        axes.annotate(f"  {last:.0f} ms", (places[-1], last), color=colour, va="center")
    axes.set_xticks(places, map(str, PERCENTILES))
    axes.set(xlabel="percentile", ylabel="delay (ms)", ylim=(0, None), xlim=(None, 0.5))
    plots.legend(figure)
    return figure
