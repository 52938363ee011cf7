"""Actions reach `step`, and effects a body, exactly once and in order."""

from gameod.testing import Cluster, Conditions
from tests.server.tally import Bodiless, Note, Tally

FAULTS = "none", "kill", "power off", "drain", "partition", "hop"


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
    assert [line["tick"] for line in ada_notes(cluster)] == [tick]


def ada_notes(cluster):
    cluster.run(1)
    return [line for line in cluster.log("a") if line["type"] == "note"]


def test_bots_act_without_a_body_at_a_server_and_at_a_client():
    cluster = Cluster(Bodiless(), 1, bots=1)
    cluster.join("a", skill=1)
    cluster.run(3)
    notes = timeline(cluster).world.notes
    assert len(notes) == 2
    assert all(len(own) > 5 and own == list(range(len(own))) for own in notes.values())
