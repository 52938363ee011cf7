"""Every press counts, in order, however many share a frame and however brief they are."""

from contextlib import closing

import pytest
from attrs import define, evolve, frozen

from gameod.game import Game, Pose
from gameod.games.brawl import Brawl
from gameod.games.brawl.state import BLASTER, LANCE
from gameod.games.racing.state import START_SPEED
from gameod.sketch import Sketch
from tests.clusters import car
from tests.ui.seats import Seat, down, tap


@frozen
class Wish:
    x: int = 0
    y: int = 0
    honk: bool = False


@frozen
class Snake:
    x: int = 0
    y: int = 0
    heading: tuple[int, int] = (0, 0)
    honks: int = 0


@define
class Lawn:
    pass


class Snakes(Game[Lawn, Snake, Wish]):
    """A snake keeps its heading until another single key is down."""

    painter = f"{__name__}:SnakeSketch"

    def start(self, rules, seed):
        return Lawn()

    def control(self, body, command, nearby):
        heading = (command.x, command.y) if bool(command.x) != bool(command.y) else body.heading
        return evolve(body, heading=heading, honks=body.honks + command.honk)

    def advance(self, body, ticks):
        return evolve(body, x=body.x + body.heading[0] * ticks, y=body.y + body.heading[1] * ticks)

    def pose(self, body):
        return Pose(body.x, body.y)

    def step(self, world, step):
        for player in step.players.keys() - step.bodies.keys():
            step.spawn(player, Snake())


class SnakeSketch(Sketch):
    size = 32, 32
    buttons = {"honk": ("SPACE",)}  # noqa: RUF012

    def command(self, keys):
        return Wish(keys.x, keys.y, "honk" in keys.tapped)

    def draw(self, screen, scene):
        screen.fill("black")


def sitting(game, rules=()):
    seat = Seat(game, rules)
    with closing(seat.window):
        yield seat


@pytest.fixture
def snake():
    yield from sitting(Snakes())


@pytest.fixture
def fighter():
    yield from sitting(Brawl())


def settled(seat):
    seat.frames(60)
    return car(seat.cluster, "a", seat.host)


@pytest.mark.parametrize("rate", [30, 60, 144])
def test_two_square_turns_of_a_sketch_in_one_frame_both_happen(snake, rate):
    snake.frame(*tap("UP", "LEFT"), seconds=1 / rate)
    for _ in range(10):
        snake.frame(seconds=1 / rate)
    body = settled(snake)
    assert body.heading == (-1, 0)
    assert -3 <= body.y <= -1


def test_a_sketch_is_told_of_each_tap_of_a_button_once(snake):
    snake.frame(*tap("SPACE", "SPACE"), down("SPACE"), seconds=1 / 144)
    for _ in range(10):
        snake.frame(seconds=1 / 144)
    assert settled(snake).honks == 3


def test_a_client_passes_on_ten_commands_in_one_tick(snake):
    for _ in range(10):
        snake.client.command(Wish(honk=True))
    assert settled(snake).honks == 10


@pytest.mark.parametrize(("keys", "turned"), [("QE", 0), ("EE", 180), ("QEQEQ", 90)])
def test_a_car_makes_each_square_turn_of_a_frame(seat, keys, turned):
    seat.frame(*tap(*keys))
    assert settled(seat).corners == len(keys)
    assert seat.turned == turned


def test_a_car_obeys_both_pedals_tapped_in_one_frame(seat):
    seat.frame(*tap("UP", "DOWN"))
    speeds = [seat.car.speed]
    seat.frames(5)
    speeds.append(seat.car.speed)
    assert START_SPEED < speeds[0] > speeds[1]


def test_a_fighter_takes_each_step_that_was_tapped_between_two_frames(fighter):
    before = settled(fighter)
    fighter.frame(*tap("W", "A"))
    after = settled(fighter)
    assert after.x != before.x
    assert after.y != before.y
    assert not after.stride


@pytest.mark.parametrize(("keys", "weapon"), [(("SPACE", "E"), BLASTER), (("E", "SPACE"), LANCE)])
def test_a_fighter_fires_the_weapon_whose_trigger_came_first(fighter, keys, weapon):
    settled(fighter)
    fighter.frame(*tap(*keys))
    assert settled(fighter).shot.weapon == weapon
