"""What another player, the player and a spectator see of each act, over a simulated network."""

import math
from itertools import pairwise

import pytest

from gameod.game import TICK_RATE
from gameod.testing import Cluster, Conditions
from tests.client.acrobats import ACTS, HEIGHT, TELEPORT, WALL, Acrobats

SECONDS, SPECTATOR_LAG = 3.2, 3
CLEAN = Conditions(latency=0.075)
ROUGH = Conditions(latency=0.06, jitter=0.03, loss=0.1)


def perform(act, mirrors, conditions, rate, spectator=False, seed=0):
    """The true places by tick, and the places in each frame of each viewer."""
    c = Cluster(Acrobats(), mirrors, conditions=conditions, seed=seed)
    c.expect_whole(10)
    actor = c.join("a")
    viewers = {"own": actor, "other": c.join(c.names[-1])}
    if spectator:
        c.relay("r")
        c.run(2)
        viewers = {"spectator": c.watch("r")}
    c.run(3)
    c.expect_whole(10)
    me, began = actor.node.me, c.settled("a")
    commands, drawn = sorted(ACTS[act].items()), {name: [] for name in viewers}
    for frame in range(round((SECONDS + SPECTATOR_LAG * spectator) * rate)):
        c.run(1 / rate)
        c.network.poll(actor)
        while commands and commands[0][0] < frame * TICK_RATE / rate:
            actor.node.command(commands.pop(0)[1])
        for name, host in viewers.items():
            c.network.poll(host)
            shown = host.node.picture().bodies[me]
            drawn[name].append((shown.x, shown.y))
    return true_places(c, me, began), drawn


def true_places(c, player, began):
    [match] = c.history.matches.values()
    events = (event for events in match.published.values() for event in events)
    moves = {e.tick: e.state for e in events if hasattr(e, "state") and e.player == player}
    body, places = c.game.body_type(), []
    for tick in range(began, c.settled("a")):
        body = c.match("a")._read_body(moves[tick]) if tick in moves else body
        places.append(c.game.pose(body)[:2])
        body = c.game.advance(body, 1)
    return places


def steps(places):
    return [math.dist(a, b) for a, b in pairwise(places)]


def assert_drawn_truly(true, drawn, rate):
    frame = TICK_RATE / rate
    speed = max(step for step in steps(true) if step < TELEPORT / 2)
    xs, heights = zip(*drawn, strict=True)
    true_xs, true_heights = zip(*true, strict=True)
    assert min(heights) >= 0
    assert max(xs) <= WALL
    assert max(heights) == pytest.approx(max(true_heights), abs=2)
    unseen = speed * frame  # a frame seldom falls on the very tick
    assert min(xs) <= min(true_xs) + unseen
    assert max(xs) >= max(true_xs) - unseen
    jumps = [step for step in steps(drawn) if step > 3 * speed * frame]
    assert len(jumps) == sum(step > TELEPORT / 2 for step in steps(true))
    assert drawn[-1] == true[-1]


@pytest.mark.parametrize("rate", [30, 60, 144])
def test_a_jump_at_150_ms_is_drawn_105_high_and_never_below_the_floor(rate):
    _, drawn = perform("jump", 1, CLEAN, rate)
    heights = [height for _, height in drawn["other"]]
    assert (min(heights), max(heights)) == (0, pytest.approx(HEIGHT, abs=0.01))


@pytest.mark.parametrize("act", ACTS)
@pytest.mark.parametrize(
    ("mirrors", "conditions", "rate"),
    [
        pytest.param(1, CLEAN, 144, id="clean"),
        pytest.param(1, ROUGH, 30, id="rough"),
        pytest.param(3, ROUGH, 60, id="three mirrors", marks=pytest.mark.slow),
    ],
)
def test_each_act_is_drawn_whole_and_within_bounds(act, mirrors, conditions, rate):
    true, drawn = perform(act, mirrors, conditions, rate)
    assert_drawn_truly(true, drawn["other"], rate)
    assert_drawn_truly(true, drawn["own"], rate)


@pytest.mark.parametrize("act", ["turn in the air", "bounce", "teleport"])
def test_a_spectator_sees_each_act_as_it_was(act):
    true, drawn = perform(act, 1, Conditions(latency=0.01), 60, spectator=True)
    assert_drawn_truly(true, drawn["spectator"], 60)
