"""Nobody is sent more than their view, and what is told arrives once."""

import io
from typing import ClassVar

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from gameod.broadcast.format.recording import Recorder
from gameod.game import Game, Outcome
from gameod.server.cluster.recent_news import RecentNews
from gameod.server.players.view_tracker import ViewTracker
from gameod.testing import Cluster, Conditions, check_game
from gameod.testing.history import Violation
from gameod.testing.secrecy import SecrecyWatcher
from gameod.testing.stories import simulate
from tests.server.coins import seated, timeline
from tests.server.spies import SPY, Ballot, ScopedSpies, Spies, Vote, Walk
from tests.server.wiretap import first_difference, wiretap


def overheard(game, secret, mirrors, seed):
    """What each host gets, in a match with a latecomer, a broadcast and the loss of a mirror."""
    rules, conditions = [f"secret={secret}"], Conditions(latency=0.01)
    cluster = Cluster(game, mirrors, seed=seed, rules=rules, conditions=conditions)
    recording, network = io.BytesIO(), cluster.network
    with wiretap(network) as heard:
        cluster.run(1)
        spy = cluster.join(cluster.names[-1], machine="spy").node
        assert network.run_until(lambda: spy.me == SPY, 5)
        cluster.join("a", machine="rival", skill=1)
        cluster.relay("master", recorder=Recorder(recording.write))
        cluster.run(0.5)
        cluster.watch("master")
        assert network.run_until(lambda: timeline(cluster, "a").tick % 150 in range(70, 80), 5)
        spy.command(Walk(secret % 3 - 1))
        for choice in range(secret if game.action_type else 0):
            spy.act(Vote(choice))
        cluster.join(cluster.names[-1], machine="latecomer")
        cluster.run(1.7)
        if mirrors > 1:
            cluster.kill("a")
        cluster.run(4)
    return {**heard, "recording": recording.getvalue()}


@pytest.mark.parametrize(
    ("game", "mirrors"),
    [
        (Spies, 3),
        (Ballot, 1),
        pytest.param(Spies, 1, marks=pytest.mark.slow),
        pytest.param(Ballot, 3, marks=pytest.mark.slow),
        pytest.param(ScopedSpies, 1, marks=pytest.mark.slow),
        pytest.param(ScopedSpies, 3, marks=pytest.mark.slow),
    ],
)
@settings(max_examples=1, deadline=None, derandomize=True, phases=[Phase.generate])
@given(secrets=st.tuples(st.integers(3, 5), st.integers(7, 11)), seed=st.integers(0, 1000))
def test_a_secret_changes_nothing_that_anyone_else_gets(game, mirrors, secrets, seed):
    one, other = (overheard(game(), secret, mirrors, seed) for secret in secrets)
    assert first_difference(one["spy"], other["spy"])
    for viewer in "rival", "latecomer", "master", "s1", "recording":
        assert len(one[viewer]) > 2
        assert first_difference(one[viewer], other[viewer]) is None, viewer


def test_a_body_is_withdrawn_and_comes_back_without_its_past():
    cluster, (spy,) = seated(Spies(), 1)
    rival, network = cluster.join("a").node, cluster.network
    assert network.run_until(lambda: rival.nearby and rival.nearby.world.hiding, 5)
    assert (SPY in rival.nearby.tracks, SPY in spy.nearby.tracks) == (False, True)
    assert network.run_until(lambda: not rival.nearby.world.hiding, 5)
    ((tick, _),) = rival.nearby.tracks[SPY].states
    assert tick % 150 in range(1, 4)
    spy.command(Walk(1))
    cluster.run(0.3)
    assert rival.picture().bodies[SPY].body.dx == 1
    assert set(rival.nearby.scenery) == {0, 1, 2}
    assert network.run_until(lambda: 100 in spy.nearby.scenery, 1)
    assert (list(spy.nearby.world.notes), rival.nearby.world.notes) == ([SPY], {})


def test_a_spectator_sees_only_what_is_visible_across_a_change_of_mirror():
    cluster = Cluster(Spies(), 3, bots=1)
    cluster.run(1)
    cluster.relay("master")
    cluster.run(1)
    spectator = cluster.watch("master").node
    cluster.run(1)
    cluster.kill("a")
    cluster.run(5)
    seen = set()
    for _ in range(30):
        cluster.run(0.1)
        nearby = spectator.nearby
        assert (nearby.world.notes, set(nearby.scenery) - {0, 1, 2}) == ({}, set())
        seen.add((nearby.world.hiding, SPY in nearby.tracks))
    assert seen == {(True, False), (False, True)}


def test_a_shared_input_does_not_count_the_hidden_ones():
    class Lifted(Ballot):
        def visible(self, world, viewer, player):
            return world.clock >= 4

    cluster, (spy, rival) = seated(Lifted(), 2)
    for dx in -1, 0, 1:
        spy.command(Walk(dx))
        cluster.run(0.1)
    assert spy.me not in rival.nearby.tracks
    cluster.run(2)
    for dx in 1, -1:
        spy.command(Walk(dx))
        cluster.run(0.3)
        _, held = rival.nearby.tracks[spy.me].states[-1]
        assert (held.input, held.number) == (Walk(dx), 0)


def test_check_game_finds_a_view_that_remembers():
    class Caching(Spies):
        shown: ClassVar = {}

        def view(self, world, viewer):
            self.shown.update(super().view(world, viewer).notes)
            world.notes = dict(self.shown)
            return world

    with pytest.raises(Violation, match="keeps state that may leak"):
        check_game(Caching())


def test_a_connection_without_a_seat_is_not_given_what_the_audience_sees():
    class Televised(Spies):
        def view(self, world, viewer):
            return world if viewer is None else super().view(world, viewer)

    cluster, _ = seated(Televised(), 3)
    latecomer = cluster.join("b").node
    for _ in range(100):
        cluster.run(0.005)
        assert not (latecomer.nearby and latecomer.nearby.world.notes)
    assert latecomer.me


def test_hooks_that_change_the_world_change_only_a_copy():
    class Careless(Spies):
        def visible(self, world, viewer, player):
            world.clock = -1
            return True

    cluster, (spy, rival) = seated(Careless(), 2)
    truth = timeline(cluster, "a").world
    assert SPY in truth.notes
    assert min(truth.clock, spy.nearby.world.clock, rival.nearby.world.clock) > 0


def test_bots_and_scores_get_views():
    seen = []

    class Nosy(Spies):
        def think(self, bot, nearby):
            traps = {trap.owner for trap in nearby.scenery.values()}
            seen.append((bot.player, nearby.world, set(nearby.tracks), traps))

    cluster = Cluster(Nosy(), 1, bots=2)
    cluster.run(4)
    for player, world, bodies, traps in seen:
        assert set(world.notes) <= {player}
        assert traps <= {0, player}
        assert (SPY in bodies) == (player == SPY or not world.hiding)
    assert {(player, bool(world.notes)) for player, world, _, _ in seen} >= {(1, True), (2, False)}
    assert cluster.network.run_until(lambda: timeline(cluster, "a").world.points[SPY], 1, 0.01)
    assert {row["score"] for row in cluster.admin("a", "standings")["standings"]} == {0}


class OpenSpies(Spies):
    """It only tells."""

    view, visible, visible_item = Game.view, Game.visible, Game.visible_item


@pytest.mark.parametrize("game", [Spies(), OpenSpies()])
def test_what_is_told_arrives_once_across_a_failover_and_is_not_logged(game):
    cluster = Cluster(game, 3, conditions=Conditions(latency=0.03, loss=0.05))
    cluster.run(2)
    spy = cluster.join("a").node
    cluster.expect_whole(5)
    rival = cluster.join("b").node
    cluster.run(1)
    cluster.kill("a", machine=True)
    cluster.run(4)
    assert spy.figures.failovers == 1
    ticks = [new.tick for new in spy.news() if new.type == "orders"]
    assert ticks == list(range(ticks[0], ticks[-1] + 1, 7))
    assert ticks[-1] > cluster.settled("b") - 60
    assert {new.type for new in rival.news() if isinstance(new, Outcome)} == {"chime"}
    assert {line["type"] for line in cluster.log("b")} == {"chime"}


@pytest.mark.slow
def test_a_story_keeps_its_secrets():
    assert simulate(Spies(), seed=1, mirrors=3, bots=0).violation is None


@pytest.mark.parametrize(
    ("owner", "method", "bug", "message"),
    [
        (ViewTracker, "_encode_world", lambda self: self._views.encoded(), "leak"),
        (RecentNews, "after", lambda self, tick, player: [], "got the outcome"),
    ],
)
def test_the_simulator_finds_a_planted_leak_or_gap(monkeypatch, owner, method, bug, message):
    monkeypatch.setattr(owner, method, bug)
    cluster = Cluster(Spies(), 3)
    watcher = SecrecyWatcher(cluster)
    cluster.run(1)
    cluster.join("a")
    cluster.run(0.7)
    cluster.kill("a", machine=True)
    cluster.run(2.5)
    with pytest.raises(Violation, match=message):
        watcher.check()
