"""A `Game` whose bodies, poses and scenery are floats."""

from dataclasses import dataclass, replace
from typing import Annotated

from hypothesis import given
from hypothesis import strategies as st

from gameod.game import Between, Game, Pose
from gameod.space import Grid, cos, sin
from gameod.testing import Cluster, check_game


@dataclass(frozen=True)
class Steer:
    angle: Annotated[float, Between(-4, 4)]


@dataclass(frozen=True)
class Glider:
    x: float
    y: float
    angle: float = 0


@dataclass
class Sky:
    flown: float = 0


class Glide(Game[Sky, Glider, Steer]):
    item_type, scope, cell, metre, coarse = Glider, 300, 50, 10, True

    def start(self, rules, seed):
        return Sky()

    def control(self, body, command, nearby):
        return replace(body, angle=command.angle)

    def advance(self, body, ticks):
        x, y, dx, dy = body.x, body.y, cos(body.angle) / 3, sin(body.angle) / 3
        for _ in range(ticks):
            x, y = x + dx, y + dy
        return Glider(x, y, body.angle)

    def step(self, world, step):
        for player in step.players.keys() - step.bodies.keys():
            step.spawn(player, Glider(player // 2 * 1000.5, 0))
            step.scenery.put(player, Glider(player // 2 * 1000.5, 20.25))
        for body in step.bodies.values():
            world.flown += len(step.scenery.near((body.x, body.y, body.x, body.y, 30.5))) / 3

    def pose(self, body):
        return Pose(body.x, body.y, body.angle * 57.3, 4.5)

    def extent(self, item):
        return item.x, item.y, item.x + 7.5, item.y + 0.5, 1.5

    def think(self, bot, nearby):
        return Steer(bot.random.uniform(-3, 3))


def test_mirrors_players_and_spectators_follow_it():
    cluster = Cluster(Glide(), 2)
    one, other = (cluster.join(mirror, skill=2).node for mirror in "ab")
    cluster.relay("master")
    spectator = cluster.watch("master").node
    cluster.run(4)
    assert len(one.nearby.scenery) == len(one.picture().bodies) == 1
    assert other.me in one.nearby.distant
    assert one.nearby.world.flown > 0
    assert cluster.network.run_until(lambda: len(spectator.picture().bodies) == 2, 6)
    cluster.check()


def test_check_game_allows_it():
    check_game(Glide, stories=3, seconds=0.5, players=2)


@given(*[st.floats(-40, 40)] * 4, st.floats(0, 1))
def test_a_grid_finds_a_segment_of_floats_from_any_point_on_it(x0, y0, x1, y1, share):
    grid = Grid(3)
    grid.add(1, (x0, y0, x1, y1, 0))
    x, y = x0 + (x1 - x0) * share, y0 + (y1 - y0) * share
    assert grid.near((x, y, x, y, 0)) == [1]
