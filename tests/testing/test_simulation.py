import itertools
import json
from random import Random

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from gameod.cli.commands.simulate import QUICK_RACE
from gameod.cli.main import main
from gameod.games.racing import Racing
from gameod.protocol.mirror_mirror import ClusterView
from gameod.server.cluster.match import Match
from gameod.server.cluster.membership import Membership
from gameod.server.cluster.view_change import ViewChange
from gameod.server.events.event_log import EventLog
from gameod.server.events.pruning import Policy
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.testing import Cluster, Conditions, Network, Violation
from gameod.testing.stories import FaultInjector, simulate
from tests.clusters import cluster
from tests.server.hoard import Hoard


def story(seed, **options):
    return simulate(Racing(), seed, rules=QUICK_RACE, **options)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3, 4, 5, 58, 268))]
)
def test_a_random_story_of_faults_breaks_no_promise(seed):
    report = story(seed)
    assert report.violation is None, "\n".join(report.story)
    assert report.outcomes > 0


@pytest.mark.parametrize(
    ("seed", "rules"),
    [
        (7, ["map=fort", "mode=zone", "zone_seconds=1", "teams=2"]),
        pytest.param(8, ["map=pillars", "teams=3"], marks=pytest.mark.slow),
        pytest.param(9, ["map=pinwheel", "mode=zone", "zone_seconds=1"], marks=pytest.mark.slow),
    ],
)
def test_obstacles_zones_and_teams_break_no_promise(seed, rules):
    report = simulate(Racing(), seed, mirrors=3, rules=[*QUICK_RACE, *rules])
    assert report.violation is None, "\n".join(report.story)
    assert report.outcomes > 0


@pytest.mark.slow
def test_a_seed_replays_exactly_and_another_differs(capsys):
    def digest(seed):
        assert main(["simulate", "--seed", seed, "--mirrors", "3", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["reports"][0]["digest"]

    assert digest("5") == digest("5") != digest("6")


@pytest.mark.slow
def test_a_quarter_lost_a_quarter_repeated_and_a_second_of_latency_stays_consistent():
    report = story(0, mirrors=3, conditions=Conditions(latency=1, loss=0.25, duplicates=0.25))
    assert report.violation is None, "\n".join(report.story)
    assert report.outcomes > 20


DROP_EVERYTHING = Policy(lambda game, run, nearby: True, keep_critical=False)
"""A student's policy, which drops even turns."""


def some_story_fails(policy):
    options = ["--mirrors", "3", "--bots", "3", "--loss", "0.2", "--faults", "1", "--jobs", "1"]
    return any(
        main(["simulate", "--seed", str(n), "--prune-policy", policy, *options]) for n in range(30)
    )


@pytest.mark.slow
def test_a_policy_that_moves_a_wall_is_caught(capsys):
    assert some_story_fails("heading")
    out, err = capsys.readouterr()
    assert "differ in scenery" in out or "the dropped event behind it" in out
    assert len(err.splitlines()) == 1


class Tracked(Racing):
    """A dropped turn seldom changes a crash, but always this."""

    def step(self, world, step):
        super().step(world, step)
        step.outcome("headings", total=sum(car.heading for car in step.bodies.values()))


def test_a_policy_that_changes_an_outcome_is_caught_with_the_event_behind_it():
    c = Cluster(Tracked(), 2, seed=1, rules=QUICK_RACE, bots=5, policy=DROP_EVERYTHING)
    c.expect_whole(5)
    c.network.change("a", "b", rate=1800)
    with pytest.raises(Violation, match=r"outcome .* at tick .* dropped event behind it is player"):
        for _ in range(20):
            c.run(0.5)
            c.check()


@pytest.mark.parametrize(
    "option", [["--prune-policy", "eager"], ["--game", "chess"], ["--set", "x=1"]]
)
def test_a_bad_option_gets_one_line(option, capsys):
    assert main(["simulate", *option]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1


def any_member_is_a_quorum(patch):
    patch.setattr(
        ClusterView, "is_quorum", lambda view, some: bool(some.intersection(view.members))
    )


def a_gap_in_a_stream_is_skipped(patch):
    offer = EventLog.offer

    def skipping(stream, piece):
        stream.frontier = max(stream.frontier, piece.lo)
        offer(stream, piece)

    patch.setattr(EventLog, "offer", skipping)


def a_mirror_settles_what_no_quorum_holds(patch):
    honest = Match.settleable.fget
    patch.setattr(Match, "settleable", property(lambda m: max(honest(m), m.status(m.me).held)))


def the_cut_is_the_proposers_own_frontier(patch):
    draft = ViewChange._draft

    def own_only(view_change, proposal):
        decision = draft(view_change, proposal)
        del decision.ranges[1::2]
        return decision

    patch.setattr(ViewChange, "_draft", own_only)


def a_snapshot_leaves_out_the_walls(patch):
    patch.setattr(SettledTimeline, "load_scenery", lambda *arguments: True)


def a_lost_mirror_is_never_cut(patch):
    patch.setattr(Membership, "change", lambda *arguments: False)


@pytest.mark.parametrize(
    ("plant", "symptom"),
    [
        (any_member_is_a_quorum, "two different views"),
        (a_gap_in_a_stream_is_skipped, "outcome"),
        (a_mirror_settles_what_no_quorum_holds, "settled"),
        (the_cut_is_the_proposers_own_frontier, "cut"),
        (a_snapshot_leaves_out_the_walls, "outcome"),
        (a_lost_mirror_is_never_cut, "stall"),
    ],
)
@pytest.mark.slow
def test_a_planted_bug_is_caught(plant, symptom, monkeypatch):
    plant(monkeypatch)
    lossy = Conditions(latency=0.02, jitter=0.02, loss=0.15, burst=3)
    violations = (story(seed, mirrors=3, conditions=lossy).violation for seed in range(40))
    assert any(symptom in violation for violation in violations if violation)


def test_a_full_stream_pushes_back_and_one_that_drops_writes_is_caught(monkeypatch):
    def stalled():
        c = cluster(3)
        c.expect_whole(10)
        for _ in range(2):
            FaultInjector(c, Random(0)).full_stream()
            c.run(2.5)
        assert c.network.full_streams
        return c

    stalled().check()
    write, count = Network._write, itertools.count()

    def drop_some(network, end, far, data):
        if not (end.unread and next(count) % 20 == 19):
            write(network, end, far, data)

    monkeypatch.setattr(Network, "_write", drop_some)
    with pytest.raises(Violation, match="a stream lost bytes"):
        stalled().check()


@pytest.mark.parametrize("seed", [2, *(pytest.param(n, marks=pytest.mark.slow) for n in (0, 1, 3))])
def test_stories_hold_for_large_bodies_worlds_and_scenery(seed):
    rules = ["body_bytes=1500", "world_bytes=34000", "change_ticks=30", "items=500"]
    report = simulate(Hoard(), seed, mirrors=3, rules=rules)
    assert report.violation is None, "\n".join(report.story)
    assert report.outcomes


def test_a_planted_leak_is_caught(monkeypatch):
    monkeypatch.setattr(EventLog, "forget", lambda stream, tick: None)
    with pytest.raises(Violation, match="unbounded queue"):
        cluster(2).run(25)


def test_the_network_loses_delays_and_caps_as_it_is_told():
    class Sink:
        def __init__(self):
            self.got = []

        def tick(self, now):
            return now + 1000

        def actions(self):
            return []

        def datagram(self, data, source, now):
            self.got.append((int(data), network.now))

    network = Network(1, Conditions(latency=0.05, loss=0.2, burst=4, rate=100_000, buffer=100))
    sink = network.start("b", 1, lambda now: Sink()).node
    for number in range(20_000):
        network.send(b"%072d" % number, ("a", 1), ("b", 1))
    network.run(30)
    gaps = [b - a - 1 for (a, _), (b, _) in zip(sink.got, sink.got[1:], strict=False) if b > a + 1]
    assert sum(gaps) / 20_000 == pytest.approx(0.2, abs=0.02)
    assert sum(gaps) / len(gaps) == pytest.approx(4, abs=0.3)
    assert all(at == pytest.approx(0.05 + (number + 1) / 1000) for number, at in sink.got)


class Operator(RuleBasedStateMachine):
    """Does anything to a cluster, in any order."""

    index = st.integers(0, 4)

    @initialize(
        mirrors=st.integers(3, 5),
        seed=st.integers(0, 999),
        loss=st.sampled_from([0, 0.1]),
        latency=st.sampled_from([0.001, 0.03]),
    )
    def start(self, mirrors, seed, loss, latency):
        conditions = Conditions(latency=latency, jitter=latency, loss=loss, duplicates=loss)
        self.cluster = Cluster(
            Racing(),
            mirrors,
            seed=seed,
            rules=QUICK_RACE,
            conditions=conditions,
            bots=1,
            drift=0.001,
        )
        self.cluster.join("a", skill=2)
        self.cluster.run(1.5)

    def running(self, index):
        return sorted(self.cluster.mirrors)[index % len(self.cluster.mirrors)]

    @rule(seconds=st.sampled_from([0.01, 0.1, 0.7]))
    def wait(self, seconds):
        self.cluster.run(seconds)

    @precondition(lambda self: len(self.cluster.mirrors) > 1)
    @rule(index=index, how=st.sampled_from(["kill", "power", "drain"]))
    def stop(self, index, how):
        if how == "drain":
            self.cluster.drain(self.running(index))
        else:
            self.cluster.kill(self.running(index), machine=how == "power")

    @rule()
    def restart(self):
        for name in sorted(set(self.cluster.names).difference(self.cluster.mirrors)):
            self.cluster.start(name)

    @rule(source=index, to=index, up=st.booleans())
    def link(self, source, to, up):
        self.cluster.network.change(self.running(source), self.running(to), both=False, up=up)

    @rule(index=index, one_way=st.booleans())
    def isolate(self, index, one_way):
        self.cluster.partition(self.running(index), one_way)

    @precondition(lambda self: self.cluster.majority_can_talk())
    @rule()
    def a_majority_makes_progress(self):
        self.cluster.expect_progress(15)

    def teardown(self):
        if hasattr(self, "cluster"):
            self.cluster.heal()
            self.restart()
            self.cluster.expect_whole(15)
            self.cluster.expect_progress(15)
            self.cluster.check()


TestOperator = pytest.mark.slow(Operator.TestCase)
TestOperator.settings = settings(max_examples=10, stateful_step_count=12)


def test_a_pause_during_a_pause_keeps_a_streams_bytes_in_order():
    c = cluster(2, conditions=Conditions(latency=0.01, udp=False))
    c.expect_whole(10)
    for _ in range(2):
        c.network.pause(c.mirrors["a"], 0.3)
        c.run(0.15)
    c.run(1)
    assert c.network.stream_losses == []
