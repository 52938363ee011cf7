"""States that no honest server sends are refused, or shown without harm."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.broadcast.format.chunks import Chunk
from gameod.broadcast.format.frames import BroadcastFrame, Cut
from gameod.broadcast.viewer.playback import Playback
from gameod.games.brawl import Brawl
from gameod.games.brawl.state import INSIDE, SPEED, STRIDE, Fighter
from gameod.games.racing import Racing
from gameod.games.racing.state import Car, Wall
from gameod.net.message import Malformed
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.mirror_player import Changes, Placed


def written(value):
    return Codec(type(value)).encode(value)


def played(game, body, scenery=(), motions=()):
    world = written(game.start(game.rules_type(), 0))
    bodies = {1: Placed(0, 0, 0, False, written(body))}
    whole = Changes(0, "1", world, {}, bodies, True, dict(enumerate(map(written, scenery))), [])
    cuts = [Cut(0, [], whole), Cut(12, [(1, 12 - tick, written(body)) for tick in motions])]
    (playback := Playback(game)).add(Chunk(0, 0, 12, BroadcastFrame(12, cuts)))
    playback.advance(0.5)
    return playback


@pytest.mark.parametrize(
    "game, body, scenery",
    [
        (Racing, Car(0, 0, 360), []),
        (Racing, Car(0, 0, 0, speed=0), []),
        (Racing, Car(0, 0, 0), [Wall(1, 0, 0, 0, 360, 1)]),
        (Racing, Car(0, 0, 0), [Wall(1, 0, 0, 0, 0, 1, 0)]),
        (Brawl, Fighter(1, 10**6, 5000), []),
        (Brawl, Fighter(1, 5000, 5000, dx=10**6, stride=1), []),
        (Brawl, Fighter(1, 5000, 5000, dx=-1, stride=2**62), []),
        (Brawl, Fighter(1, 5000, 5000, pitch=900), []),
    ],
)
def test_a_state_on_which_the_game_would_fail_is_refused(game, body, scenery):
    with pytest.raises(Malformed):
        played(game(), body, scenery)


def test_a_wall_of_any_length_costs_little():
    assert len(played(Racing(), Car(0, 0, 0), [Wall(1, 0, 0, 0, 45, 2**62)]).nearby.scenery) == 1


def test_motions_out_of_order_are_shown_as_if_in_order():
    pictures = (played(Racing(), Car(0, 0, 0), [], t).picture() for t in ([9, 3, 3], [3, 3, 9]))
    assert next(pictures) == next(pictures)
    assert played(Racing(), Car(0, 0, 0), [], [3, 9, 3, 3]).picture().bodies


@given(*[st.integers(INSIDE[0], INSIDE[-1])] * 2, *[st.integers(-SPEED, SPEED)] * 2)
def test_a_fighter_stays_within_the_rampart_wherever_it_is_put(x, y, dx, dy):
    after = Brawl().advance(Fighter(1, x, y, dx=dx, dy=dy, stride=STRIDE), STRIDE)
    assert after.x in INSIDE and after.y in INSIDE
