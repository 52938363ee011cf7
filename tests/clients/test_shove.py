"""The platformer."""

import pytest
from shove import Shove
from shove_world import CRATE_SPOTS, START_SPOTS, TILE, WIDTH, Hero, Input

from gameod.testing import Cluster
from tests.clients.duel import Duel


class Staged(Shove):
    """The first player starts at `x`, and the second just to the right."""

    def __init__(self, x):
        self.x = x

    def step(self, world, step):
        for player in step.inputs:
            if player not in world.heroes:
                x = self.x + 40.0 * len(world.heroes)
                world.heroes[player] = Hero(x, START_SPOTS[0][1])
        super().step(world, step)


def staged(x, mirrors=1):
    """A duel in which Ada stands on the left."""
    duel = Duel(Staged(x), mirrors)
    heroes = duel.settled.heroes
    duel.ada, duel.bob = sorted((duel.ada, duel.bob), key=lambda client: heroes[client.me].x)
    return duel


@pytest.mark.parametrize("mirrors", [1, 3])
def test_a_shove_shows_in_the_next_frame_and_is_then_settled(mirrors):
    duel = staged(60, mirrors)
    duel.ada.command(Input(shove=True))
    assert duel.frames(1).heroes[duel.bob.me].x > 100
    assert duel.settled.heroes[duel.bob.me].x == 100
    assert [cue.type for cue in duel.ada.cues()] == ["swing", "hit"]
    duel.ada.command(Input())
    predicted = duel.frames(90).heroes
    assert predicted == duel.settled.heroes
    assert predicted[duel.bob.me].x > 200


def test_a_shove_into_the_lava_is_credited():
    duel = staged(WIDTH - 19.5 * TILE)
    duel.ada.command(Input(shove=True))
    duel.frames(90)
    (dunk,) = [line for line in duel.cluster.log("a") if line["type"] == "dunk"]
    assert dunk["by"] == duel.ada.nearby.players[duel.ada.me].name


def test_walking_pushes_a_crate_along():
    index, (x, _) = min(enumerate(CRATE_SPOTS), key=lambda spot: spot[1])
    duel = staged(x - 80)
    duel.bob.command(Input(x=1))
    duel.frames(15)
    duel.bob.command(Input())
    duel.frames(30)
    assert duel.settled.crates[index].x > x + 10


def test_bots_win_a_round_and_the_next_begins():
    cluster = Cluster(Shove(), 1, bots=3, rules=["hold_seconds=1"])
    cluster.run(1)
    world = cluster.match("a").state.timeline.world
    assert cluster.network.run_until(lambda: world.winner, 30, step=0.1)
    assert world.wins == {world.winner: 1}
    cluster.run(3.1)
    assert world.winner is None
    assert not any(hero.held for hero in world.heroes.values())
