"""One address's share of a server is the same through any number of mirrors."""

import pytest

from gameod.client.picture import Status
from gameod.net.address import Address
from tests.clusters import cluster

GREEDY = "192.0.2.1"


@pytest.mark.parametrize("pause", [0, 0.3], ids=["at once", "in turn"])
def test_an_address_has_half_of_the_rooms(pause):
    c = cluster(3, max_rooms=4)
    c.expect_whole(5)
    for number, mirror in enumerate("abab"):
        c.join(Address(mirror, room=f"mine-{number}"), "eve", machine=GREEDY)
        c.run(pause)
    c.run(1)
    assert [len(c.admin(mirror, "status")["rooms"]) for mirror in "abc"] == [1 + 2] * 3
    others = [c.join(Address(mirror, room=f"of-{mirror}")).node for mirror in "ab"]
    assert c.network.run_until(lambda: all(each.status is Status.PLAYING for each in others), 5)


def test_an_address_has_so_many_players_and_they_can_all_change_mirrors():
    c = cluster(3, max_per_address=2)
    both = [c.join(mirror, mirror * 3, machine=GREEDY).node for mirror in "ab"]
    c.run(2)
    third = c.join("c", "ccc", machine=GREEDY).node
    c.kill("a")
    c.run(3)
    assert "limit of 2 players" in third.problem
    assert [each.status for each in both] == [Status.PLAYING] * 2
