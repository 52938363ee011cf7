import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.game import Nearby
from gameod.games.brawl import Brawl, state
from gameod.games.brawl.ruins.plan import GIFTS, HEIGHTS, OBSTACLES, PLAZAS, TILE, Form, Gift
from gameod.games.brawl.state import (
    BLASTER,
    GIRTH,
    LANCE,
    SPEED,
    WEAPONS,
    Fighter,
    Fire,
    Fired,
    Order,
    Rules,
    Shot,
    Sighting,
)
from gameod.space.scenery import Scenery
from gameod.testing.backlog import Backlog
from tests.games.brawl.staging import EAST, WEST, X, Y, box_of, first, scripted, told

GAME = Brawl()
ALONE = Nearby(0, GAME.start(Rules(), 0), Scenery(GAME.cell, GAME.extent))
BOXES = np.array([box_of(obstacle) for obstacle in OBSTACLES])
DUEL = [(X - 5000, Y, EAST), (X + 5000, Y, WEST)]
UNSHIELDED = state.SHIELD_TICKS + 10

anything = st.integers(-3, 400) | st.integers(-(2**63), 2**64 - 1)
orders = st.builds(Order, anything, anything, anything, anything)


def inside_an_obstacle(body):
    left, bottom, right, top = (BOXES + np.array([-GIRTH, -GIRTH, GIRTH, GIRTH])).T
    return ((left < body.x) & (body.x < right) & (bottom < body.y) & (body.y < top)).any()


@st.composite
def beside_an_obstacle(draw):
    left, bottom, _, _ = box_of(draw(st.sampled_from(OBSTACLES)))
    x, y = (at + draw(st.integers(-1500, 3500)) for at in (left, bottom))
    body = Fighter(1, max(TILE + GIRTH, min(x, 320_000)), max(TILE + GIRTH, min(y, 320_000)))
    return Fighter(1, left - GIRTH, bottom - GIRTH) if inside_an_obstacle(body) else body


@settings(max_examples=80)
@given(
    beside_an_obstacle().filter(
        lambda body: body.x > TILE < body.y and not inside_an_obstacle(body)
    ),
    st.lists(st.tuples(orders, st.integers(0, 25), st.integers(0, 25)), min_size=3, max_size=8),
)
def test_no_orders_lead_into_an_obstacle_or_beat_the_speed_and_two_advances_equal_one(body, legs):
    for order, some, more in legs:
        start = GAME.control(body, order, ALONE) or body
        assert (start.x, start.y) == (body.x, body.y)
        body = GAME.advance(start, some + more)
        assert body == GAME.advance(GAME.advance(start, some), more)
        assert math.dist((start.x, start.y), (body.x, body.y)) <= SPEED * (some + more)
        assert not inside_an_obstacle(body)


def test_a_fighter_slides_along_a_wall():
    body = GAME.control(Fighter(1, 3000, 50_000), Order(heading=135, pace=100), ALONE)
    body = GAME.advance(body, 30)
    assert (body.x, body.y) == (TILE + GIRTH, 50_000 + 30 * 81)


def firing(weapon=BLASTER, start=UNSHIELDED, **aim):
    return lambda player, tick: Fire(weapon, **aim) if player == 1 and tick >= start else None


@pytest.mark.parametrize("weapon", [BLASTER, LANCE])
def test_no_flood_of_actions_fires_faster_than_the_weapons_reload(weapon):
    backlog = scripted(DUEL[:1], 300, firing(weapon, start=100))
    fired = backlog._original.timeline.bodies[1].shot.number
    assert 200 // WEAPONS[weapon].reload <= fired <= 200 // WEAPONS[weapon].reload + 1


def test_a_client_cannot_say_what_its_shot_hit():
    forged = Fired(1, EAST, Shot(0, LANCE, 2, X, Y, 0))
    assert not told(scripted(DUEL, 140, lambda *_: forged), "hit")


def test_the_lance_throws_its_victim_back_but_not_into_a_wall():
    left, bottom, _, _ = box_of(first(Form.CRATE))
    for x, thrown in (left - 1500, 700), (left - 600, 200):
        places = [(x - 1500, bottom + 1000, EAST), (x, bottom + 1000, WEST)]
        backlog = scripted(places, 140, firing(LANCE))
        assert backlog._original.timeline.bodies[2].x - x == pytest.approx(thrown, abs=1)


@pytest.mark.parametrize(
    ("form", "pitch", "hits"),
    [(Form.CRATE, 0, False), (Form.PARAPET, 0, True), (Form.PARAPET, -80, False)],
)
def test_a_shot_is_stopped_by_what_is_as_high_as_it(form, pitch, hits):
    left, bottom, right, _ = box_of(first(form))
    places = [(left - 500, bottom + 1000, EAST), (right + 500, bottom + 1000, WEST)]
    pitch = pitch * 8000 // (right - left + 1000)
    assert bool(told(scripted(places, 140, firing(pitch=pitch)), "hit")) == hits


@pytest.mark.parametrize(
    ("aim", "hits"),
    [({}, True), ({"yaw": 3575}, True), ({"yaw": 40}, False), ({"yaw": WEST}, False)]
    + [({"pitch": pitch}, hits) for pitch, hits in ((50, False), (-80, True), (-120, False))],
)
def test_a_shot_hits_only_whom_it_is_aimed_at(aim, hits):
    assert bool(told(scripted(DUEL, 140, firing(**aim)), "hit")) == hits


@pytest.mark.parametrize(
    ("ago", "mark", "hits"),
    [
        (0, None, True),
        (15, None, False),
        (15, Sighting(2, 145, 145), True),
        (0, Sighting(2, 145, 145), False),
        (15, Sighting(7, 145, 145), False),
        (state.REWIND + 10, Sighting(2, 126, 126), False),
        (-15, Sighting(2, 160, 175), False),
    ],
)
def test_a_walker_is_hit_where_it_was_seen_if_that_was_of_late(ago, mark, hits):
    def script(player, tick):
        if player == 2:
            return Order(heading=90, pace=100) if tick in (120, 140) else None
        aside = (40 - ago) * 114
        yaw = round(10 * math.degrees(math.atan2(aside, 10_000)))
        return Fire(BLASTER, yaw, 0, mark) if tick == 160 else None

    assert bool(told(scripted(DUEL, 165, script), "hit")) == hits


def test_one_who_has_just_stopped_is_hit_where_it_seemed_to_walk_on_to():
    def script(player, tick):
        if player == 2:
            return {130: Order(heading=90, pace=100), 145: Order()}.get(tick)
        yaw = round(10 * math.degrees(math.atan2(28 * 114, 10_000)))
        return Fire(BLASTER, yaw, 0, Sighting(2, heard, 158)) if tick == 160 else None

    hits = []
    for heard in 144, 145:  # noqa: B007 - the script reads it
        hits.append(bool(told(scripted(DUEL, 165, script), "hit")))
    assert hits == [True, False]


def test_a_mark_behind_cover_is_safe():
    left, bottom, right, _ = box_of(first(Form.CRATE))
    places = [(left - 500, bottom + 900, EAST), (right + 500, bottom + 900, WEST)]
    assert not told(scripted(places, 140, firing(mark=Sighting(2, 125, 130))), "hit")


def test_the_nearer_of_two_in_line_is_hit_but_not_while_shielded():
    hits = told(scripted([*DUEL, (X, Y, WEST)], 160, firing(start=0)), "hit")
    assert {hit.actors for hit in hits} == {(1, 3)}
    assert hits[0].tick >= state.SHIELD_TICKS


def test_frags_score_the_fallen_come_back_and_the_match_ends_and_starts_again():
    far = [(x + 96_000, y, yaw) for x, y, yaw in DUEL]
    rules = {"match_points": 10, "respawn_seconds": 1, "pause_seconds": 1}
    backlog = scripted(far, 620, firing(LANCE), **rules)
    story = [(o.type, o.details.get("damage")) for o in backlog.single_server]
    life = [("hit", 55), ("frag", 45)]
    assert story == [("match_start", None), *life, *life, ("match_end", None), story[0]]
    (end,), frags = told(backlog, "match_end"), told(backlog, "frag")
    assert (end.actors, end.weight, end.details["scores"]) == ((1,), 100, {"p1": 10, "p2": 0})
    assert frags[1].tick - frags[0].tick > 60 + state.SHIELD_TICKS


def test_two_shots_in_one_tick_fell_both_and_time_ends_a_match_in_a_draw():
    def both(player, tick):
        return Fire(LANCE, DUEL[player - 1][2]) if tick >= UNSHIELDED else None

    backlog = scripted(DUEL, 250, both, match_seconds=4)
    assert [frag.actors for frag in told(backlog, "frag")] == [(1, 2), (2, 1)]
    assert told(backlog, "match_end")[0].details["winner"] is None


def test_a_charge_doubles_damage_and_health_waits_for_the_wounded():
    charge, health = (next(at for kind, at in GIFTS if kind is gift) for gift in reversed(Gift))
    backlog = scripted([(*charge, 0), (charge[0] + 2000, charge[1], 0)], 133, firing())
    assert [o.details["damage"] for o in told(backlog, "hit")] == [30]

    backlog = scripted([(health[0] - 1500, health[1], 0), (*health, 0)], 270, firing(LANCE))
    story = [(o.type, o.details.get("damage")) for o in told(backlog, "hit", "pickup", "frag")]
    assert story == [("hit", 55), ("pickup", None), ("hit", 55), ("frag", 30)]


def test_the_beacon_gives_points_to_those_within_it_and_moves_next_door():
    places = [(X + 6900, Y, 0), (X - 7100, Y, 0)]
    backlog = scripted(places, 370, lambda *_: None, beacon_seconds=5)
    assert [(o.tick, o.actors) for o in told(backlog, "point")] == [(120, (1,)), (240, (1,))]
    (moved,) = told(backlog, "beacon")
    assert math.dist(PLAZAS[moved.details["plaza"]], (X, Y)) == 96_000


def test_fighters_and_pickups_appear_on_free_ground():
    born = []

    class Watched(Brawl):
        def step(self, world, step):
            world.plaza = step.tick % len(PLAZAS)
            step.bodies.clear()
            super().step(world, step)
            born.extend(step.placed.values())

    Backlog(Watched(), Rules(), [0]).play(200 * len(PLAZAS), lambda *_: None)
    assert len({(body.x, body.y) for body in born}) == 16 * len(PLAZAS)
    assert not any(map(inside_an_obstacle, born))
    assert not any(HEIGHTS[x // TILE][y // TILE] for _, (x, y) in GIFTS)
