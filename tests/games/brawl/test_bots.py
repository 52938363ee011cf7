import math
from collections import Counter
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.game import Bot, Nearby
from gameod.games.brawl import Brawl, state
from gameod.games.brawl.ruins.plan import GIFTS, Gift
from gameod.games.brawl.state import Fighter, Pickup, Rules, Standing
from gameod.space.scenery import Scenery
from gameod.testing.backlog import Backlog
from tests.games.brawl.staging import X, Y

GAME = Brawl()


def reaches(start, goal, radius, seconds, skill=3, health=100, pickups=()):
    world, scenery, random = GAME.start(Rules(), 0), Scenery(GAME.cell, GAME.extent), Random(0)
    world.standings[1] = Standing(health=health)
    for key, pickup in enumerate(pickups):
        scenery.put(key, pickup)
    body = Fighter(1, *start)
    for tick in range(0, round(60 * seconds), GAME.think_ticks):
        nearby = Nearby(tick, world, scenery)
        if order := GAME.think(Bot(1, body, skill, random), nearby):
            body = GAME.control(body, order, nearby)
        body = GAME.advance(body, GAME.think_ticks)
        if math.dist((body.x, body.y), goal) < radius:
            return True
    return False


@settings(max_examples=10)
@given(st.sampled_from([at for _, at in GIFTS]), st.integers(1, 3))
def test_a_bot_finds_the_beacon_from_any_nook(start, skill):
    streets = (abs(start[0] - X) + abs(start[1] - Y)) / state.SPEED / 60
    assert reaches(start, (X, Y), state.BEACON_RADIUS, 1.6 * streets + 2, skill)


def test_a_wounded_bot_goes_for_health_and_a_sound_one_does_not():
    start, at = (X + 15_000, Y + 15_000), (X + 15_000, Y + 30_000)
    pickups = [Pickup(Gift.HEALTH, *at)]
    assert reaches(start, at, state.REACH, 4, health=20, pickups=pickups)
    assert not reaches(start, at, state.REACH, 4, pickups=pickups)


def test_greater_skill_does_more_damage_and_pruning_changes_nothing_of_their_fight():
    backlog = Backlog(GAME, Rules(respawn_seconds=1), [0, 1, 0, 1, 0, 1], seed=1)
    backlog.play(1200, delay=4)
    damage = Counter()
    for outcome in backlog.single_server:
        if outcome.type in ("hit", "frag"):
            damage[1 + outcome.actors[0] % 3] += outcome.details["damage"]
    assert 0 < damage[1] < damage[2] < damage[3]
    assert {"pickup", "point", "frag"} <= {outcome.type for outcome in backlog.single_server}
    assert backlog.outcomes(pruned=True) == backlog.single_server
    assert backlog.dropped > 0.3 * backlog.events
