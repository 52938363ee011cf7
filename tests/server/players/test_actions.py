"""Actions reach `step`, and effects a body, exactly once and in order."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gameod.online import Status
from gameod.protocol.inputs.actions import MAX_UNSETTLED_ACTIONS
from gameod.protocol.mirror_player import Actions
from gameod.testing import Cluster, Conditions
from gameod.testing.hopper import MirrorHopper
from tests.server.tally import Bodiless, Note, Notebook, Shove, Tally, Walk

FAULTS = "kill", "power off", "drain", "partition", "hop", "pause"


def seated(game, mirrors=1, homes="a", **options):
    cluster = Cluster(game, mirrors, **options)
    players = [cluster.join(home).node for home in homes]
    cluster.expect_whole(30)
    return cluster, *players


def timeline(cluster):
    return cluster.match(max(cluster.mirrors)).state.timeline


def test_a_player_without_a_body_acts_and_nobody_else_hears_the_action():
    cluster, ada, bob = seated(Bodiless(), homes="aa")
    heard = []
    link = bob._session.link
    listen = link.listener.message
    link.listener.message = lambda data, now: (heard.append(data), listen(data, now))
    for number in range(40):
        ada.act(Note(number, "for step alone"))
    assert [action.number for _, action in ada.unsettled_actions()] == list(range(40))
    cluster.run(1)
    assert bob.nearby.world.notes == {ada.me: list(range(40))}
    assert ada.unsettled_actions() == []
    assert heard
    assert not any(b"for step alone" in data for data in heard)


def test_an_action_is_settled_in_the_tick_that_it_was_meant_for():
    cluster, ada = seated(Tally(), 3, conditions=Conditions(latency=0.075))
    cluster.run(2)
    ada.act(Note(0))
    [(tick, _)] = ada.unsettled_actions()
    while not ada.nearby.world.notes:
        assert len(ada.unsettled_actions()) == 1
        cluster.run(0.01)
    assert ada.unsettled_actions() == []
    cluster.run(1)
    assert [line["tick"] for line in cluster.log("a") if line["type"] == "note"] == [tick]


def test_bots_act_without_a_body_at_a_server_and_at_a_client():
    cluster = Cluster(Bodiless(), 1, bots=1)
    cluster.join("a", skill=1)
    cluster.run(3)
    notes = timeline(cluster).world.notes
    assert len(notes) == 2
    assert all(len(own) > 5 and own == list(range(len(own))) for own in notes.values())


def strike(cluster, fault):
    if fault == "hop":
        hopper = MirrorHopper(cluster, cluster.players[0], stay=0.1)
        cluster.network.at(cluster.network.now + 1, hopper.stop)
    elif fault == "partition":
        cluster.partition(["a"])
        cluster.network.at(cluster.network.now + 2.5, cluster.heal)
    elif fault == "pause":
        cluster.network.pause(cluster.mirrors["a"], 1.5)
    elif fault == "drain":
        cluster.drain("a")
    else:
        cluster.kill("a", machine=fault == "power off")


def play_through(fault, seed, loss, latency, moment):
    """`Tally.audit` also checks, on every tick, that a body and its pending effects add up."""
    conditions = Conditions(latency=latency, jitter=0.01, loss=loss, duplicates=0.2)
    cluster, ada, bob = seated(Tally(), 3, "ab", seed=seed, conditions=conditions)
    me = ada.me
    for number in range(50):
        ada.act(Note(number))
        bob.act(Shove(me, times=1 + number % 2))
        cluster.run(0.03)
        if number == moment:
            strike(cluster, fault)

    def done():
        shown = ada.nearby.tracks[me].at(ada.own_tick)
        return len(shown.pushes) >= 75 and not ada.unsettled_actions()

    assert cluster.network.run_until(done, 20)
    cluster.run(0.5)
    assert ada.nearby.world.notes == {me: list(range(50))}
    assert timeline(cluster).bodies[me].pushes == tuple(range(75))
    cluster.check()


STORIES = st.tuples(
    st.sampled_from(FAULTS),
    st.integers(0, 999),
    st.sampled_from([0.15, 0.02]),
    st.sampled_from([0.04, 0.005]),
    st.integers(5, 25),
)


@settings(max_examples=4)
@given(STORIES)
def test_both_come_once_and_in_order_when_the_home_fails(story):
    play_through(*story)


@pytest.mark.slow
@settings(max_examples=60)
@given(STORIES)
def test_and_do_so_in_many_more_stories(story):
    play_through(*story)


@settings(max_examples=2)
@given(STORIES)
def test_a_simulation_gets_each_action_once_and_predicts_none_twice(story):
    fault, seed, loss, latency, moment = story
    conditions = Conditions(latency=latency, loss=loss, duplicates=0.2)
    cluster, ada, bob = seated(Notebook(), 3, "ab", seed=seed, conditions=conditions)
    for number in range(40):
        ada.act(Note(number))
        cluster.run(0.03)
        predicted = ada.picture().world.notes.get(ada.me, [])
        assert predicted == list(range(len(predicted)))
        if number == moment:
            strike(cluster, fault)
    assert cluster.network.run_until(lambda: not ada.unsettled_actions(), 20)
    cluster.run(1.5)
    assert ada.nearby.world.notes == bob.nearby.world.notes == {ada.me: list(range(40))}


def test_effects_cost_no_command_and_are_drawn_without_a_jump():
    game = Tally()
    game.distance = 30
    conditions = Conditions(latency=0.075, loss=0.02)
    cluster, ada, bob = seated(game, 3, "ab", conditions=conditions)
    cluster.run(1)
    drawn = {ada: [], bob: []}
    for frame in range(180):
        if frame < 90:
            ada.command(Walk(3))
        if frame % 30 == 10 and frame < 120:
            bob.act(Shove(ada.me))
        cluster.run(1 / 60)
        for client, places in drawn.items():
            places.append(client.picture().bodies[ada.me].x)
    body = timeline(cluster).bodies[ada.me]
    assert (body.commands, body.pushes) == (90, (0, 1, 2, 3))
    for places in drawn.values():
        steps = [after - before for before, after in pairwise(places)]
        assert 0 <= min(steps) <= max(steps) <= 3 + game.distance + 3
        assert places[-1] - places[0] == pytest.approx(180 * 3 + 4 * 30, abs=10)


def test_a_body_has_a_bounded_queue_of_effects():
    cluster, ada = seated(Tally())
    ada.act(Shove(ada.me, times=1500))
    ada.act(Shove(99))
    cluster.run(1)
    assert ada.nearby.world.pushes == {ada.me: 1024}


def test_the_last_action_before_leaving_counts():
    cluster, ada, bob = seated(Tally(), homes="aa")
    cluster.run(0.2)
    ada.act(Note(7))
    ada.leave()
    cluster.run(2)
    assert (bob.nearby.world.notes, [*bob.nearby.players]) == ({ada.me: [7]}, [bob.me])


@pytest.mark.parametrize(
    ("action", "error", "text"),
    [
        (Walk(), TypeError, "action"),
        (Note("one"), TypeError, "action.number"),
        (Note(1, "x" * 5000), ValueError, "over the limit of 4,096"),
    ],
)
def test_a_bad_action_is_refused_at_its_caller(action, error, text):
    cluster, ada = seated(Tally())
    with pytest.raises(error, match=text):
        ada.act(action)
    ada.act(Note(1))
    cluster.run(0.5)
    assert ada.nearby.world.notes == {ada.me: [1]}


@pytest.mark.parametrize("text", ["", "x" * 4000])
def test_a_flood_waits_its_turn_and_holds_up_nobody(text):
    conditions = Conditions(latency=0.02, loss=0.02, rate=50_000)
    cluster, ada, bob = seated(Bodiless(), 2, "ab", conditions=conditions)
    with pytest.raises(ValueError, match="too many actions"):
        for number in range(MAX_UNSETTLED_ACTIONS + 1):
            ada.act(Note(number, text))
    cluster.run(1)
    bob.act(Note(0))
    assert cluster.network.run_until(lambda: not bob.unsettled_actions(), 1)
    assert cluster.network.run_until(lambda: not ada.unsettled_actions(), 20, step=0.5)
    assert ada.nearby.world.notes[ada.me] == list(range(number))
    assert ada.figures.failovers == 0
    cluster.check()


@pytest.mark.parametrize("actions", [[(0, b"\xc1")], [(0, b"\x92\x09\x90")]])
def test_an_action_that_cannot_be_read_ends_only_its_own_link(actions):
    cluster, ada, bob = seated(Tally(), homes="aa")
    cluster.run(0.2)
    home = ada._session
    home.link.send_message(Actions(home.acted.joined, 1, actions))
    bob.act(Note(1))
    cluster.run(1)
    assert home.farewell
    assert (bob.status, bob.nearby.world.notes) == (Status.PLAYING, {bob.me: [1]})


class Checked(Tally):
    def check_action(self, player, action, nearby):
        return Note(12 // action.number) if action.number != 3 else None


def test_the_home_may_change_or_drop_an_action_and_one_that_raises_is_logged():
    cluster, ada = seated(Checked())
    for number in range(5):
        ada.act(Note(number))
    cluster.run(1.5)
    assert ada.nearby.world.notes == {ada.me: [12, 6, 3]}
    assert ada.unsettled_actions() == []
    [warning] = [note.text for note in cluster.mirrors["a"].notes if "refused" in note.text]
    assert "an action of player 'p1'" in warning
    assert "check_action raised ZeroDivisionError" in warning


class Rewound(Tally):
    rewind_ticks = 20

    def check_action(self, player, action, nearby):
        return Note(nearby.tracks[player].at(action.number).commands)


def test_the_home_knows_where_a_body_was_as_far_back_as_the_game_asks():
    cluster, ada = seated(Rewound())
    cluster.run(1)
    ticks = []
    for _ in range(30):
        ticks.append(ada.own_tick)
        ada.command(Walk(1))
        cluster.run(2 / 60)
    for back in 1, 5, 9, 30:
        ada.act(Note(ticks[-back]))
    cluster.run(1)
    *recent, oldest = ada.nearby.world.notes[ada.me]
    assert recent == [30, 26, 22]
    assert 15 < oldest < 22


def test_actions_of_a_match_that_is_gone_do_not_reach_the_next():
    cluster, ada = seated(Tally())
    ada.act(Note(1))
    cluster.run(0.5)
    cluster.kill("a")
    ada.act(Note(2))
    cluster.run(1)
    cluster.start("a")
    cluster.expect_whole(20)
    ada.act(Note(3))
    cluster.run(1)
    assert ada.nearby.world.notes == {ada.me: [3]}


def test_actions_and_chat_go_on_when_a_move_to_another_mirror_fails_halfway():
    cluster, ada = seated(Tally(), 3, conditions=Conditions(latency=0.04))
    hopper = MirrorHopper(cluster, cluster.players[0], stay=10)
    seat = cluster.match("a").state.timeline.seats[ada.me]
    [history] = cluster.history.matches.values()

    def asking():
        return [who.name for who, own in history.published.items() if own and who.name != "a"]

    assert cluster.network.run_until(asking, 3, step=0.005)
    hopper.stop()
    cluster.run(0.02)  # its request for the seat gets out, and little more
    cluster.kill(*asking(), machine=True)
    ada._session.advice = replace(ada._session.advice, leave=False)
    cluster.run(3)
    assert (ada.figures.mirror, seat.visit) == ("a", 2)
    assert seat.home.name == "a"
    ada.act(Note(1))
    ada.say("still here")
    cluster.run(1)
    assert ada.nearby.world.notes == {ada.me: [1]}
    assert "still here" in [getattr(item, "text", None) for item in ada.news()]


@pytest.mark.parametrize("keeps_away", [False, True])
def test_a_player_who_comes_back_in_a_new_process_acts_on(keeps_away):
    game = type("Kept", (Tally,), {"keeps_away": keeps_away, "audit": lambda *_: None})()
    cluster, ada, bob = seated(game, homes="aa")
    ada.act(Note(0))
    cluster.run(0.5)
    cluster.network.stop(cluster.players[0])
    cluster.run(6)
    bob.act(Shove(ada.me))
    cluster.run(0.5)
    again = cluster.join("a", "p1", machine="p1").node
    cluster.expect_whole(10)
    again.act(Note(1))
    cluster.run(0.5)
    assert bob.nearby.world.notes == {ada.me: [0, 1]}
    assert timeline(cluster).bodies[ada.me].pushes == ((0,) if keeps_away else ())


def test_actions_outlast_an_outage_that_costs_the_seat():
    cluster, ada, bob = seated(Bodiless(), 3, "ab")
    ada.act(Note(0))
    cluster.run(0.5)
    cluster.kill("a")
    for name in "bc":
        cluster.network.change("p1", name, up=False)
    ada.act(Note(1))
    assert cluster.network.run_until(lambda: ada.me not in bob.nearby.players, 8, step=0.5)
    ada.act(Note(2))
    cluster.heal()
    assert cluster.network.run_until(lambda: not ada.unsettled_actions(), 10, step=0.5)
    cluster.run(0.5)
    assert bob.nearby.world.notes == {ada.me: [0, 1, 2]}
