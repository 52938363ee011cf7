"""One race on capped links: what an unpruned sender needs, and how fresh a share of that is."""

import itertools
from statistics import fmean
from typing import Any

from attrs import asdict, frozen

from gameod.experiments.harness.results import Row
from gameod.experiments.workloads.races import LATENCY, Commands, Entrants, Heat
from gameod.experiments.workloads.resending import ResendOnGap
from gameod.game import TICK_RATE
from gameod.protocol.events import Move
from gameod.server.events.pruning import POLICIES, find_policy
from gameod.testing import Violation

WARM_UP = 3.0
"""Seconds under the cap, in which congestion control must find it, before measuring begins."""


@frozen
class Reference:
    """The race as it went with no cap, no loss and no pruning, each event sent once."""

    entrants: Entrants
    seconds: float
    script: Commands
    log: list[dict[str, Any]]
    needs: dict[tuple[str, str], float]
    """Bytes a second that each link carried, with every header down to IP's."""
    workload: Row


@frozen
class Capped:
    """One trial: a recorded race replayed under a bandwidth cap."""

    reference: Reference
    policy: str
    cap: int
    """Per cent of each link's need."""
    loss: float


def record(entrants: Entrants, seconds: float) -> Reference:
    heat = Heat(entrants, policy=POLICIES["none"], make_event_sender=ResendOnGap)
    heat.lead_in()
    before = {link: heat.network.bytes_sent(*link) for link in heat.links}
    first = heat.matches[0].frontier
    driving = [heat.driving() for _ in heat.ticks(WARM_UP + seconds)]
    last, lasted = heat.matches[0].frontier, len(driving) / TICK_RATE
    needs = {
        link: (heat.network.bytes_sent(*link) - sent) / lasted for link, sent in before.items()
    }
    published = heat.cluster.history.matches[heat.matches[0].id].published
    events = itertools.chain.from_iterable(published.values())
    moves = [event for event in events if isinstance(event, Move) and first < event.tick <= last]
    heat.cluster.run(0.5)  # so that the log covers all that a trial can settle
    workload = {
        "need_bytes_per_second": fmean(needs.values()),
        "cars_driving": fmean(driving[round(WARM_UP * TICK_RATE) :]),
        "events_per_car_second": len(moves) / lasted / max(fmean(driving), 1),
        "turn_share": sum(move.critical for move in moves) / max(len(moves), 1),
    }
    return Reference(entrants, seconds, heat.game.script, heat.cluster.log("a"), needs, workload)


def replay(case: Capped) -> Row:
    reference = case.reference
    heat = Heat(reference.entrants, reference.script, policy=find_policy(case.policy))
    if heat.start != reference.log[0]:
        raise Violation("a trial did not begin as its recording did")
    network, players = heat.network, []
    for name in heat.cluster.names:
        players.append(heat.cluster.join(name, ready=False))
        network.change(name, players[-1].name, latency=LATENCY[0], loss=case.loss)
    heat.lead_in()
    for link, need in reference.needs.items():
        network.change(*link, both=False, rate=need * case.cap / 100, loss=case.loss)
    heat.cluster.run(WARM_UP)
    first, sent = heat.matches[0].frontier, heat.bytes_sent()
    at_mirrors, at_players = [], []
    for _ in heat.ticks(reference.seconds):
        at_mirrors += [match.mean_age(heat.time) for match in heat.matches]
        for player in players:
            network.poll(player)
            at_players.append(player.node.figures.age_ms / 1000)
    sent = heat.bytes_sent() - sent
    log = heat.cluster.log("a")
    faithful = log == reference.log[: len(log)]
    return {
        **asdict(reference.entrants),
        "policy": case.policy,
        "cap_percent": case.cap,
        "sur_mirrors": 1 / fmean(at_mirrors),
        "sur_players": 1 / fmean(at_players),
        "dropped_share": _dropped(heat, first),
        "sent_bytes_per_second": sent / reference.seconds,
        **reference.workload,
        "outcomes": heat.cluster.history.outcomes,
        "trouble": heat.trouble() or ("" if faithful else "the log differs from the recording's"),
    }


def _dropped(heat: Heat, first: int) -> float:
    """Of the events after a tick that lie behind a mirror's frontiers, the share it never got."""
    history, kept = heat.cluster.history.matches[heat.matches[0].id], []
    for match, source in itertools.permutations(heat.matches, 2):
        received, stream = history.received[match.me], match.event_logs.get(source.me)
        frontier = stream.frontier if stream else first
        kept += [
            (source.me, event.player, event.tick) in received
            for event in history.published[source.me]
            if isinstance(event, Move) and first < event.tick <= frontier
        ]
    return 1 - fmean(kept) if kept else 0.0
