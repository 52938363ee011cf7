"""A game's `start` may fill the scenery."""

from gameod.testing import Cluster
from tests.server.tally import Book, Note, Tally


class Furnished(Tally):
    item_type = Note

    def start(self, rules, seed, scenery):
        for key in range(3):
            scenery.put(key, Note(key))
        return Book()

    def extent(self, item):
        return item.number, 0, item.number, 0, 1

    def step(self, world, step):
        super().step(world, step)
        if step.actions:
            step.scenery.remove(0)
            step.scenery.put(7, Note(7))


def test_players_spectators_and_mirrors_have_it_and_a_restart_puts_it_back():
    cluster = Cluster(Furnished(), 2)
    ada = cluster.join("b").node
    cluster.relay("m")
    spectator = cluster.watch("m").node
    cluster.expect_whole(10)
    assert cluster.network.run_until(lambda: spectator.nearby, 15)
    assert sorted(ada.nearby.scenery) == sorted(spectator.nearby.scenery) == [0, 1, 2]
    ada.act(Note(0))
    cluster.run(0.5)
    assert sorted(ada.nearby.scenery) == [1, 2, 7]
    cluster.admin("a", "restart")
    cluster.run(1.5)
    assert sorted(ada.nearby.scenery) == [0, 1, 2]
    assert not cluster.history.differences
    cluster.check()
