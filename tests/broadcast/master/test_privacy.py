"""What a broadcast does not give away unless it is told to."""

import io

import pytest

from clients.tag import Tag
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.relay.status import relay_trouble
from gameod.content.delivery.library import Library
from gameod.net.address import Address
from gameod.testing import Cluster
from tests.broadcast.master.test_master import said
from tests.broadcast.shows import show, watching
from tests.clusters import cluster
from tests.content.scenes import crowd


class Secretive(Tag):
    def step(self, world, step):
        if step.tick % 60 == 0:
            log = {"account": "hidden", "by": "hidden too"}
            step.outcome("beat", log=log, match="final", seq=step.tick, room=1, by="ada")


def test_spectators_get_a_players_details_also_of_outcomes_that_are_sent_late():
    c, file = Cluster(Secretive(), 3), io.BytesIO()
    player = c.join("b").node
    c.run(2)
    c.relay("m", recorder=Recorder(file.write))
    c.run(1)
    spectator = watching(c).node
    for mirror in "abc":
        c.network.change("m", mirror, up=False)
    c.run(17)
    c.kill("c")
    c.start("c")  # which has the missed outcomes from a snapshot alone
    c.run(3)
    c.network.change("m", "c", up=True)
    c.run(14)
    seen = spectator.news()
    played = {outcome.tick: outcome.details for outcome in player.news()}
    assert [outcome.tick for outcome in seen] == [*range(seen[0].tick, seen[-1].tick + 1, 60)]
    assert len(seen) > 25
    assert [outcome.details for outcome in seen] == [played[outcome.tick] for outcome in seen]
    lines = list(read_recording(io.BytesIO(file.getvalue())).lines())
    assert len(lines) > 25
    assert "hidden" not in repr([seen, lines])
    assert (lines[0]["details.match"], lines[0]["match"]) == ("final", c.match("a").id)
    assert (c.log("a")[0]["details.match"], c.log("a")[0]["account"]) == ("final", "hidden")


def test_a_server_with_a_password_is_not_aired_by_default():
    c = show(cluster_options={"password": "sesame", "content": crowd(2, 2)}, warm=3)
    spectator = c.watch("m").node
    c.run(3)
    assert spectator.nearby is None
    assert c.network.bytes_sent("a", "m") < 4000
    assert "--password-file of its own, or --open" in said(c.master)
    assert "this server has a password" in relay_trouble(c.master.node, c.master.now)


@pytest.mark.parametrize("master", [{"open": True}, {"password": "its own"}])
def test_it_is_aired_with_a_password_of_the_masters_own_or_when_open(master):
    c = show(cluster_options={"password": "sesame"}, warm=3, **master)
    watching(c, password=master.get("password", ""))


def test_a_private_room_that_opens_later_is_not_aired():
    c = cluster(1)
    den = Address("a", room="den")
    master, spectator = c.relay("m", servers=(den,)), c.watch("m").node
    c.run(2)
    c.join(den, room_password="sesame")
    c.run(6)
    assert spectator.nearby is None
    assert "this room has a password" in said(master)


def test_a_spectator_is_introduced_to_nobody_unless_it_asks():
    c = show(cluster_options={"content": crowd(9, 4)}, warm=3)
    watching(c, upload=100_000, content=Library())
    c.run(3)
    host = watching(c, content=Library())
    c.run(6)
    assert not host.node.needs_content
    assert c.network.bytes_sent("s1", "s2") == c.network.bytes_sent("s2", "s1") == 0


def test_a_strangers_relay_may_follow_and_is_sent_nobody():
    c = show(warm=3, max_spectators=0)
    c.relay("stranger", "m")
    c.run(3)
    turned_away = c.watch("m").node
    c.run(4)
    assert "full" in turned_away.problem
    assert (c.network.bytes_sent("s1", "stranger"), c.master.node.publisher.free) == (0, 0)
    watching(c, "stranger")
