"""Where a car is drawn between its crash and the verdict."""

import pytest

from gameod.client.picture import Picture, Shown
from gameod.game import Nearby, Player, Track
from gameod.games.racing import Racing
from gameod.games.racing.state import CELL, METRE, Car, Phase, Race, Rules, Wall
from gameod.games.racing.view.layout import Layout
from gameod.space.scenery import Scenery
from gameod.ui.controls import Controls
from gameod.ui.painter import Frame
from gameod.ui.palette import Colours

GAME = Racing()
START = Car(90 * METRE, 50 * METRE, 0, speed=500)


def drawn(ticks, walls=(), lead=0):
    """The x in each frame of a car that drives at the rim of a 100 m arena, and is never judged."""
    players, colours, layout = {1: Player("a", 1), 2: Player("b", 2)}, Colours(), Layout()
    race = Race(Rules(), 0, Phase.RACING, 1, 1, 100 * METRE, -99, 99_999, racers=players)
    nearby = Nearby(0, race, Scenery(CELL, GAME.extent), players)
    nearby.tracks[1] = Track(GAME.advance, 0, [(0, START)])
    for wall in walls:
        nearby.scenery.put(wall.key, wall)
    colours.assign(players, 1)
    for tick in ticks:
        car = nearby.tracks[1].at(int(tick))
        x, y = car.position
        picture = Picture(tick, {1: Shown(car, tick, x + lead, y, 0)})
        layout.update(Frame(nearby, picture, 1, colours, Controls(), None, "chase", 1 / 60))
        yield layout.racers[1]


def test_a_car_waits_at_the_rim_however_late_the_verdict():
    assert {(racer.x, racer.stopped) for racer in list(drawn(range(200)))[21:]} == {(100, True)}


def test_smoothing_carries_no_car_over_the_rim():
    assert max(racer.x for racer in drawn(range(25), lead=3 * METRE)) == 100


@pytest.mark.parametrize(("ticks", "x"), [([0, 11.5, 11.2, 12], 95), ([0, 11, 75, 76], 100)])
def test_a_wall_holds_a_car_when_the_clock_slips_back_but_not_for_ever(ticks, x):
    wall = Wall(2, 0, 95 * METRE, 40 * METRE, 90, 20 * METRE)
    assert [racer.x for racer in drawn(ticks, [wall])][2:] == pytest.approx([x, x], abs=0.01)
