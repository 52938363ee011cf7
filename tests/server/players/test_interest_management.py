import math

import pytest

from gameod.games.racing import Racing
from gameod.games.racing.course import fresh_walls
from gameod.games.racing.state import METRE, Drive
from gameod.testing import Conditions
from tests.clusters import cluster, driving, lines

SCOPE = 100 * METRE
RULES = ["countdown_seconds=0", "pause_seconds=0", "round_seconds=60", "min_people=1"]


class Scoped(Racing):
    scope, crowd = SCOPE, 0


class Crowded(Scoped):
    """With bots that are quick to simulate."""

    def think(self, bot, nearby):
        turn = bot.random.choice((-90, 90)) if bot.random.random() < 0.02 else 0
        return Drive(turn, bot.random.choice((0, 0, 1)))


def gap(place, wall):
    x0, y0, x1, y1, _ = wall.extent
    a, b, p = complex(x0, y0), complex(x1, y1), complex(*place)
    along = max(0, min(((p - a) / (b - a)).real, 1)) if a != b else 0
    return abs(a + (b - a) * along - p)


def walls(nearby, tick):
    """With the line of each, as a wall that is still growing is shorter in an older copy."""
    found = dict(nearby.scenery)
    for player, track in nearby.tracks.items():
        found.update({wall.key: wall for wall in fresh_walls(player, track, track.at(tick))})
    return found


@pytest.mark.parametrize("loss", [0, 0.15])
def test_a_player_knows_every_wall_that_is_near_and_no_car_that_is_far(loss):
    conditions = Conditions(latency=0.02, loss=loss)
    c = cluster(2, [*RULES, "arena_size=600"], conditions, Crowded(), bots=20, seed=5)
    host = c.join("a", skill=3, games=lambda _: Scoped())
    driving(c, host)
    client, met, unheard = host.node, set(), 0
    for _ in range(12):
        truth = c.match("b").state.live.nearby
        tick = c.match("b").frontier
        before = walls(truth, tick)
        c.run(0.35)
        place = truth.tracks[client.me].at(tick).position
        known = walls(client.nearby, client.own_tick)
        near = {key for key, wall in before.items() if gap(place, wall) < SCOPE * 0.8}
        assert {key: before[key].line for key in near} == {
            key: known[key].line for key in near if key in known
        }
        for player in client.nearby.tracks.keys() & truth.tracks.keys():
            own = (wall for wall in known.values() if wall.owner == player)
            assert min(gap(place, wall) for wall in own) < 1.7 * SCOPE
        met |= client.nearby.tracks.keys()
        unheard += len(truth.tracks) - len(client.nearby.tracks)
    assert len(met) > len(client.nearby.tracks)
    assert unheard > 12 * 15
    assert len(client.nearby.scenery) < len(truth.scenery) * 0.6
    c.check()


def test_the_rest_are_known_coarsely_and_forgotten_when_they_crash():
    c = cluster(1, [*RULES, "arena_size=500"], game=Crowded(), bots=30)
    host = c.join("a")
    driving(c, host)
    assert c.network.run_until(lambda: len(lines(c, "a", "crash")) >= 3, 20)
    truth = c.match("a").state.live.nearby
    gone = truth.players.keys() - truth.tracks.keys()
    c.run(0.6)
    distant = host.node.nearby.distant
    assert truth.tracks.keys() <= distant.keys() <= truth.players.keys() - gone
    for player, track in truth.tracks.items():
        assert math.dist(distant[player][:2], track.at(truth.tick).position) < 40 * METRE


def test_a_new_round_clears_the_walls_and_a_new_home_tells_of_the_same_ones():
    rules = [*RULES, "arena_size=300", "round_seconds=4"]
    c = cluster(3, rules, game=Crowded(), bots=3)
    host = c.join("a", skill=1)
    assert c.network.run_until(lambda: len(lines(c, "b", "round_start")) == 2, 20)
    c.run(1)
    c.kill("a")
    c.run(1.5)
    truth, told = c.match("b").state.timeline.scenery, host.node.nearby.scenery
    assert host.node.figures.failovers == 1
    assert told
    assert all(truth.get(key) == wall for key, wall in told.items())
