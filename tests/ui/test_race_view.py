"""What a driver sees."""

import math

import numpy as np
import pygame
import pytest

from gameod.drawing import Renderer
from gameod.games.racing.state import METRE, OBSTACLE
from gameod.games.racing.view import RacePainter
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.palette import Colours
from tests.clusters import QUICK, ROOMY, cluster
from tests.ui.seats import Seat, down, tap


@pytest.fixture
def drawn(monkeypatch):
    """Each frame's description in 3D. Nothing of it is rendered."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    lists = []
    monkeypatch.setattr(Renderer, "draw", lambda _, canvas, content, each: lists.append(each))
    return lists


@pytest.fixture
def seated(drawn):
    seats = []

    def seat(rules=ROOMY):
        seats.append(Seat(rules=rules))
        seats[-1].match.view = "chase"
        return seats[-1]

    yield seat
    for each in seats:
        each.window.close()


def test_a_car_is_drawn_behind_the_point_that_collides_and_within_half_a_metre_of_its_line(
    seated, drawn
):
    seat = seated()
    for _ in range(60):
        seat.frame()
    [car] = drawn[-1].solids
    corners = car.solid.facets(car.position, car.tint, car.yaw, car.roll).corners.reshape(-1, 3)
    nose = complex(*seat.car.position) / METRE
    relative = (corners[:, 0] + 1j * corners[:, 1] - nose) / np.exp(1j * math.radians(car.yaw))
    assert relative.real.max() == pytest.approx(0, abs=0.45)
    assert np.abs(relative.imag).max() < 0.5


def test_obstacles_are_drawn_where_they_collide(seated, drawn):
    seat = seated([*ROOMY, "arena_size=200", "map=pinwheel"])
    seat.frame()
    solid = [wall for wall in seat.client.nearby.scenery.values() if wall.owner == OBSTACLE]
    [facets] = drawn[-1].facets
    feet = {tuple(corner[:2]) for corner in facets.corners.reshape(-1, 3) if not corner[2]}
    assert len(feet) == len(solid) == 32
    for wall in solid:
        assert min(math.dist((wall.x / METRE, wall.y / METRE), foot) for foot in feet) < 0.5


def test_a_driver_is_told_the_cause_of_a_crash_and_sees_the_clock(seated, monkeypatch):
    seat, lines = seated([*ROOMY, "arena_size=80", "round_seconds=90", "pause_seconds=9"]), []
    monkeypatch.setattr(Canvas, "label", lambda _, spans, at, *more: lines.append((spans, at)))
    for _ in range(40):
        seat.frame(seconds=0.1)
    places = {" ".join(words.strip() for words, _ in spans): at for spans, at in lines}
    assert places["You hit the rim"] == pytest.approx((480, 270), abs=20)
    assert "ROUND 1 1:28 1 of 1 driving" in places


def test_the_camera_glances_back_and_keeps_a_distance_that_the_player_sets(seated, drawn):
    seat = seated()
    for _ in range(40):
        seat.frame(seconds=0.05)
    ahead = drawn[-1].camera
    seat.frame(*tap(*["MINUS"] * 10))
    assert drawn[-1].camera.position[2] > 1.4 * ahead.position[2] - 1
    assert seat.match._settings.preferences["camera_distance"] == pytest.approx(1.65, abs=0.05)
    seat.frame(down("C"))
    assert (drawn[-1].camera.yaw - ahead.yaw) % 360 == pytest.approx(180, abs=2)


def test_the_map_keeps_up_with_the_car(seated):
    seat = seated([*ROOMY, "arena_size=80"])
    corner = seat.window.surface.get_rect().inflate(-260, -120)
    corner.bottomright = 320, 180
    shown, first = seat.window.surface.subsurface(corner), seat.car.position
    for _ in range(20):
        seat.window.surface.fill("black")
        seat.frame()
        arrow = np.argwhere((pygame.surfarray.array3d(shown) == 255).all(2)).mean(0)
        x, y = np.array(seat.car.position) / METRE / 80 * 44
        assert math.dist(arrow + corner.topleft, (272 + x, 176 - y)) < 2.5
    assert math.dist(seat.car.position, first) > 7 * METRE


def test_teammates_have_shades_of_one_colour():
    c = cluster(1, [*QUICK, "teams=2"], bots=3)
    client = c.join("a").node
    c.run(2)
    colours, nearby = Colours(), client.nearby
    colours.assign(nearby.players, chosen=RacePainter().colours(nearby))
    is_bluish = {player: colour[2] > colour[0] for player, colour in colours.items()}
    assert is_bluish == {player: team == 1 for player, team in nearby.world.teams.items()}
    assert len(set(colours.values())) == 4
