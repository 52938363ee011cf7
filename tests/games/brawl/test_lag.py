"""A shot that hits on the shooter's screen counts, though its victim has since turned."""

import math
from collections import defaultdict
from random import Random
from types import SimpleNamespace

from attrs import evolve

from gameod.games.brawl.state import BLASTER, HEALTH, Fire, Order
from gameod.games.brawl.view.cast import Cast
from gameod.testing import Cluster, Conditions
from tests.clusters import lines
from tests.games.brawl.staging import EAST, WEST, Staged, X, Y, fighting


class Immortal(Staged):
    def step(self, world, step):
        for standing in world.standings.values():
            standing.health, standing.shielded = HEALTH, 0
        super().step(world, step)


def share_that_counts(ping, shots, marked=True, mirrors=1, loss=0):
    """Ada aims within the width of Bob as he is drawn, while he dodges at full speed."""
    game = Immortal(ada=(X - 5000, Y, EAST), bob=(X + 2000, Y, WEST))
    cluster = Cluster(game, mirrors, conditions=Conditions(latency=ping / 2, loss=loss))
    ada, bob = cluster.join("a", "ada"), cluster.join(cluster.names[-1], "bob")
    fighting(cluster, ada, bob)
    ada, bob, cast, random = ada.node, bob.node, Cast(), Random(0)
    turn_at = 0
    for frame in range(12 * shots):
        cluster.run(1 / 60)
        if frame >= turn_at:
            y = bob.nearby.tracks[bob.me].at(bob.own_tick).y
            bob.command(Order(WEST, heading=90 if y < Y else 270, pace=100))
            turn_at = frame + random.randint(12, 28)
        picture, colours = ada.picture(), defaultdict(tuple)
        shown = {"picture": picture, "nearby": ada.nearby, "me": ada.me, "colours": colours}
        cast.update(SimpleNamespace(seconds=1 / 60, outcomes=[], **shown))
        if frame % 12 == 11:
            me, target = picture.bodies[ada.me], picture.bodies[bob.me]
            aside = target.y + random.randint(-400, 400) - me.y
            yaw = round(10 * math.degrees(math.atan2(aside, target.x - me.x)))
            fire = cast.fire(Fire(BLASTER, yaw), me.body, ada.own_tick)
            assert fire.mark
            ada.act(fire if marked else evolve(fire, mark=None))
    cluster.run(1.5)
    return len(lines(cluster, "a", "hit")) / shots


def test_at_a_ping_of_150_ms():
    assert share_that_counts(0.15, 30) >= 0.95
    assert share_that_counts(0.15, 30, marked=False) < 0.8
