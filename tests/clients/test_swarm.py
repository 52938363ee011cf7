"""The co-op shooter."""

from swarm import Swarm
from swarm_world import BEDROCK, Input

from gameod.testing import Cluster
from tests.clients.duel import Duel


def test_a_shot_and_a_bomb_show_in_the_next_frame():
    duel = Duel(Swarm())
    duel.ada.command(Input(aim=90, fire=True, bomb=True))
    world = duel.frames(1)
    assert [missile.owner for missile in world.shots + world.bombs] == [duel.ada.me] * 2
    assert world.shots[0].vy > 0
    assert not duel.settled.shots


def test_a_bomb_clears_walls_for_everyone_but_leaves_the_bedrock():
    duel = Duel(Swarm(), rules=["first_wave=1"])
    before = list(duel.settled.tiles)
    duel.ada.command(Input(aim=0, bomb=True))
    duel.bob.command(Input(aim=180, bomb=True))
    duel.frames(80)
    after = duel.settled.tiles
    assert after.count(0) > before.count(0)
    assert after.count(BEDROCK) == before.count(BEDROCK)
    assert after == duel.bob.nearby.world.tiles


def test_200_bugs_are_predicted_exactly():
    duel = Duel(Swarm(), rules=["first_wave=200"])
    assert duel.cluster.network.run_until(lambda: duel.settled.bugs, 5)
    predicted = {}
    for _ in range(40):
        world = duel.frames(1)
        predicted[int(duel.ada.picture().tick)] = [(bug.x, bug.y) for bug in world.bugs.values()]
    settled = [(bug.x, bug.y) for bug in duel.settled.bugs.values()]
    assert len(settled) == 200
    assert settled in predicted.values()


def test_bots_beat_a_wave():
    cluster = Cluster(Swarm(), 1, bots=3, rules=["waves=1", "first_wave=20"])
    cluster.run(1)
    world = cluster.match("a").state.timeline.world
    assert cluster.network.run_until(lambda: world.result, 40, step=0.1)
    assert world.result == "victory"
    assert sum(world.kills.values()) == 20
