"""Readiness and chat outlast the link or the mirror that they were given to."""

import pytest

from clients.tag import Tag
from gameod.client.picture import Chat, Status
from gameod.testing import Cluster, Conditions


class Forgetful(Tag):
    def step(self, world, step):
        if any(player.name == "broom" for player in step.players.values()):
            step.unready()
        super().step(world, step)


def seated(mirrors, **options):
    c = Cluster(Forgetful(), mirrors, conditions=Conditions(latency=0.02))
    ada, bob = c.join("a", "ada", **options), c.join(c.names[-1], "bob")
    assert c.network.run_until(lambda: ada.node.status is bob.node.status is Status.PLAYING, 10)
    c.run(0.5)
    return c, ada, bob


def is_ready(c, host):
    return c.match(c.names[-1]).state.timeline.players[host.node.me].ready


def rejoin(c, host):
    assert c.network.run_until(lambda: host.node.figures.failovers == 1, 10)
    c.run(1.5)


def chat(host):
    return [item.text for item in host.node.news() if isinstance(item, Chat)]


@pytest.mark.parametrize("wait", [0, 0.06, 0.15])
@pytest.mark.parametrize("mirrors", [1, 3])
def test_they_count_once_whenever_the_link_or_the_mirror_is_lost(mirrors, wait):
    c, ada, bob = seated(mirrors, ready=False)
    ada.node.set_ready(True)
    for line in "go", "go", "now":
        ada.node.say(line)
    c.run(wait)
    if mirrors > 1:
        c.kill("a")
    else:
        c.network.change(ada.name, "a", up=False)
        c.run(1.5)
        c.network.change(ada.name, "a", up=True)
    c.run(3)
    assert is_ready(c, ada)
    assert chat(bob) == ["go", "go", "now"]


def test_a_change_of_mind_is_not_taken_as_done_because_the_seat_still_shows_it():
    c, ada, _ = seated(3, ready=False)
    ada.node.set_ready(True)
    assert c.network.run_until(lambda: is_ready(c, ada), 1, step=0.001)
    c.network.change(ada.name, "a", up=False)
    ada.node.set_ready(False)
    rejoin(c, ada)
    assert not is_ready(c, ada)


def test_a_new_home_is_not_asked_for_what_the_game_has_since_undone():
    c, ada, _ = seated(3, ready=False)
    ada.node.set_ready(True)
    c.run(0.5)
    assert is_ready(c, ada)
    broom = c.join("b", "broom")
    c.run(1)
    broom.node.leave()
    c.network.poll(broom)
    c.run(0.5)
    c.kill("a")
    rejoin(c, ada)
    assert not is_ready(c, ada)
