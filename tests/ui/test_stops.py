"""Where a car is drawn between its crash and the verdict, and which walls are."""

from random import Random

import pytest

from gameod.client.picture import Picture, Shown
from gameod.game import Nearby, Player, Track
from gameod.games.racing import Racing
from gameod.games.racing.state import CELL, METRE, Car, Phase, Race, Rules, Wall
from gameod.games.racing.view.layout import Layout
from gameod.space import Dice
from gameod.space.scenery import Scenery
from gameod.ui.painter import Frame
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import Colours

GAME = Racing()
START = Car(90 * METRE, 50 * METRE, 0, speed=500)
FAR_AWAY = Car(5 * METRE, 5 * METRE, 0, speed=0)


def drawn(ticks, walls=(), lead=0, me=1):
    """The x in each frame of a car that drives at the rim of a 100 m arena, and is never judged."""
    players, colours, layout = {1: Player("a", 1), 2: Player("b", 2)}, Colours(), Layout()
    race = Race(Rules(), Dice(), Phase.RACING, 1, 1, 100 * METRE, -99, 99_999, racers=players)
    nearby = Nearby(0, race, Scenery(CELL, GAME.extent), players)
    nearby.tracks[1] = Track(GAME.advance, 0, [(0, START)])
    nearby.tracks[2] = Track(GAME.advance, 0, [(0, FAR_AWAY)])
    for wall in walls:
        nearby.scenery.put(wall.key, wall)
    colours.assign(players)
    for tick in ticks:
        car = nearby.tracks[1].at(int(tick))
        x, y = car.position
        picture = Picture(
            tick,
            {1: Shown(car, tick, x + lead, y, 0), 2: Shown(FAR_AWAY, tick, *FAR_AWAY.position, 0)},
        )
        layout.update(Frame(nearby, picture, me, colours, Controls(), None, "chase", 1 / 60))
        yield layout.racers[1]


def test_a_car_waits_at_the_rim_however_late_the_verdict():
    assert {(racer.x, racer.stopped) for racer in list(drawn(range(200)))[21:]} == {(100, True)}


def test_a_car_far_from_the_players_stops_at_the_same_place_a_few_frames_later():
    wall = Wall(2, 7, 95 * METRE, 40 * METRE, 90, 20 * METRE)
    own, far = ([racer.x for racer in drawn(range(30), [wall], me=me)] for me in (1, 2))
    assert far[14:] == own[14:] == pytest.approx([95] * 16, abs=0.01)


def test_the_walls_shown_are_those_in_scope_as_they_come_and_go():
    players, colours, layout = {1: Player("a", 1), 2: Player("b", 2)}, Colours(), Layout()
    race = Race(Rules(), Dice(), Phase.RACING, 1, 1, 100 * METRE, -99, 99_999, racers=players)
    nearby, random = Nearby(0, race, Scenery(CELL, GAME.extent), players), Random(1)
    for tick in range(200):
        x, owner = random.randrange(99) * METRE, random.choice((1, 2))
        wall = Wall(owner, random.randrange(12), x, 0, 90, 9000)
        if random.random() < 0.6:
            nearby.scenery.put(wall.key, wall)
        else:
            nearby.scenery.remove(wall.key)
        if tick == 50:
            colours.assign(players)
        frame = Frame(nearby, Picture(tick, {}), 1, colours, Controls(), None, "chase", 1 / 60)
        layout.update(frame)
        expected = [[wall.x / METRE, *colours[wall.owner]] for wall in nearby.scenery.values()]
        assert layout.walls[:, [0, 6, 7, 8]].tolist() == expected


def test_smoothing_carries_no_car_over_the_rim():
    assert max(racer.x for racer in drawn(range(25), lead=3 * METRE)) == 100


@pytest.mark.parametrize(("ticks", "x"), [([0, 11.5, 11.2, 12], 95), ([0, 11, 75, 76], 100)])
def test_a_wall_holds_a_car_when_the_clock_slips_back_but_not_for_ever(ticks, x):
    wall = Wall(2, 0, 95 * METRE, 40 * METRE, 90, 20 * METRE)
    assert [racer.x for racer in drawn(ticks, [wall])][2:] == pytest.approx([x, x], abs=0.01)
