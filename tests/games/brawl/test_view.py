import math

import numpy as np
import pygame
import pytest
from pygame.event import Event

from gameod.client.picture import Picture
from gameod.content.delivery.library import Holding, Library
from gameod.drawing import Renderer
from gameod.games.brawl.ruins.pack import make
from gameod.games.brawl.ruins.plan import OBSTACLES, Form
from gameod.games.brawl.state import Order
from gameod.games.brawl.view import BrawlPainter
from gameod.space.viewpoint import Viewpoint
from gameod.ui import hud
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.painter import Frame
from gameod.ui.render.camera import Camera
from gameod.ui.render.world import Content
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import Colours
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window
from tests.games.brawl.staging import EAST, WEST, Staged, X, Y, box_of, cluster, fighting, first
from tests.ui.seats import down
from tests.ui.stagings import lit, settled

SIZE = 320, 180


@pytest.fixture(scope="module")
def pack():
    return make()


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    window = Window(UserSettings(window=SIZE))
    yield window
    window.close()


class Seat:
    """Ada's screen, with Bob somewhere."""

    def __init__(self, window, ada=(X - 5000, Y, EAST), bob=(X + 5000, Y, WEST)):
        self.cluster, self.window = cluster(Staged(ada=ada, bob=bob)), window
        self.host, self.bob = self.cluster.join("a", "ada"), self.cluster.join("a", "bob")
        fighting(self.cluster, self.host, self.bob)
        self.client, self.controls, self.painter = self.host.node, Controls(), BrawlPainter()
        self.controls.bind([*self.painter.actions, *hud.ACTIONS], {})
        self.controls.captured = True
        self.match = MatchScreen(
            self.client, self.painter, self.controls, window.speaker, UserSettings()
        )
        self.orders, give = [], self.client.command
        self.client.command = lambda order: (self.orders.append(order), give(order))
        self.shots, act = [], self.client.act
        self.client.act = lambda fire: (self.shots.append(fire), act(fire))
        self.frames(1)

    @property
    def body(self):
        return self.client.picture().bodies[self.client.me].body

    def frames(self, count, *events, draw=True):
        for _ in range(count):
            self.cluster.run(1 / 60)
            self.cluster.network.poll(self.host)
            self.controls.next_frame()
            for event in events:
                self.controls.feed(event)
            self.match.steer()
            if draw:
                self.match.draw(Canvas(self.window.surface), 1 / 60)


def moved(right, down=0):
    return Event(pygame.MOUSEMOTION, rel=(right, down), pos=(0, 0))


def test_the_mouse_aims_without_a_flood_of_orders_and_only_while_it_is_captured(window):
    seat = Seat(window)
    seat.frames(60, *[moved(2, -1)] * 5, draw=False)
    seat.frames(4, draw=False)
    assert (seat.body.yaw, seat.body.pitch) == (3600 - 660, 330)
    assert len(seat.orders) <= 22
    seat.orders.clear()
    seat.controls.captured = False
    seat.frames(10, moved(50), Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(0, 0)), draw=False)
    assert seat.orders == []


def test_keys_walk_where_the_player_looks_and_a_menu_stops_them(window):
    seat = Seat(window)
    seat.frames(45, down("A"), draw=False)
    assert len(seat.orders) <= 4
    seat.controls.muted = True
    seat.frames(20, draw=False)
    assert seat.body.x == X - 5000
    assert seat.body.y - Y == pytest.approx(45 * 114, abs=250)


@pytest.mark.parametrize(
    ("turn", "fire"),
    [
        (down("LEFT"), down("SPACE")),
        tuple(
            Event(pygame.CONTROLLERAXISMOTION, axis=a, value=v)
            for a, v in ((2, -32767), (5, 32767))
        ),
    ],
)
def test_keys_alone_or_a_gamepad_turn_and_fell_an_opponent(window, turn, fire):
    seat = Seat(window, ada=(X - 5000, Y, 3500))
    seat.cluster.run(2)
    seat.frames(8, turn)
    seat.controls.release()
    seat.frames(75, fire, draw=False)
    seat.frames(2)
    assert {fire.mark.player for fire in seat.shots if fire.mark} == {seat.bob.node.me}
    assert seat.client.nearby.world.standings[seat.bob.node.me].health == 0


def test_the_players_own_shot_is_drawn_in_the_same_frame_and_only_once(window):
    seat, drawn = Seat(window), []
    seat.cluster.network.change("p1", "a", latency=0.075)
    seat.frames(1, down("E"))
    seat.controls.release()
    for _ in range(30):
        drawn.append(len(seat.painter._cast.shots))
        seat.frames(1)
    assert drawn == [1] + [0] * 29
    assert seat.body.shot.number == 1


def picture(seat, content, viewpoint, bodies=True):
    """As a spectator's painter draws it."""
    shown, nearby = seat.client.picture(), seat.client.nearby
    colours = Colours({seat.bob.node.me: (0, 0, 255)})
    parts = colours, Controls(), seat.window.speaker, "eyes", 1 / 60, (), content, viewpoint
    frame = Frame(nearby, shown if bodies else Picture(shown.tick, {}), None, *parts)
    painter = BrawlPainter()
    return pygame.surfarray.array3d(settled(content, lambda s: painter.draw(Canvas(s), frame)))


@pytest.mark.parametrize("streamed", [False, True])
def test_an_obstacle_hides_a_fighter_whether_or_not_its_model_has_come(window, pack, streamed):
    left, bottom, right, _ = box_of(first(Form.CRATE))
    seat = Seat(window, ada=(right + 500, bottom + 1000, 0), bob=(right + 500, bottom + 1000, 0))
    content, y = Content(Library.of(pack if streamed else None)), bottom / 1000 + 1
    seen = []
    for x, yaw in ((left / 1000 - 2, 0), (right / 1000 + 3, 180)):
        viewpoint = Viewpoint((x, y, 1.2), yaw, 0, 60, (right / 1000, y), 10)
        there, gone = (picture(seat, content, viewpoint, bodies) for bodies in (True, False))
        seen.append((there != gone)[60:100, 20:55].any())
    assert seen == [False, True]


def test_a_fighter_runs_aims_and_falls_by_the_clips_of_its_model(window, pack, monkeypatch):
    seat, drawn = Seat(window), []
    seat.cluster.run(2)
    seat.match.content = Content(Library.of(pack))
    monkeypatch.setattr(Renderer, "draw", lambda *given: drawn.append(given[-1].figures))

    def playing():
        [figure] = drawn[-1]
        return {each.clip: each for each in figure.clips if each.weight > 0.5}

    seat.frames(10)
    assert playing().keys() == {"idle", "aim"}
    seat.bob.node.command(Order(yaw=WEST, pitch=400, heading=180, pace=100))
    seat.frames(18)
    assert playing().keys() == {"run", "aim"}
    assert playing()["aim"].seconds == pytest.approx(0.75)
    seat.bob.node.command(Order(yaw=WEST))
    seat.frames(30, draw=False)
    seat.frames(80, down("SPACE"), draw=False)
    seat.frames(1)
    assert playing().keys() == {"fall"}


@pytest.mark.parametrize(("pitch", "sky"), [(-90, False), (60, True)])
def test_the_sky_is_blue_and_the_ground_is_not_with_the_horizon_out_of_the_picture(
    window, pitch, sky
):
    viewpoint = Viewpoint((X / 1000, Y / 1000 + 15, 2), 180, pitch, 60, (X / 1000, Y / 1000), 10)
    red, _, blue = picture(Seat(window), Content(), viewpoint)[60:100, 20:55].mean((0, 1))
    assert (blue > red) == sky


@pytest.mark.parametrize("form", list(Form))
def test_the_base_records_alone_draw_an_obstacle_just_where_it_is_solid(pack, form):
    obstacle = next(each for each in OBSTACLES if each.form is form)
    left, bottom, right, top = (side / 1000 for side in box_of(obstacle))
    library, at = Library.of(pack), (*(round(side / 10) for side in obstacle.middle), 0)
    library.units = {name: Holding(name, unit.records[:1]) for name, unit in pack.units.items()}
    library.things = {0: next(thing for thing in pack.scene.things if thing.at == at)}
    camera, content = Camera((160, 90), (left - 6, bottom - 7, 8), 42, -32), Content(library)
    drawn = lit(settled(content, lambda surface: content.render(camera).draw(surface)))
    corners = [
        (x, y, z) for x in (left, right) for y in (bottom, top) for z in (0, form.height / 1000)
    ]
    pixels, (rows, columns) = camera.project(corners), np.nonzero(drawn)
    assert math.dist((columns.min(), rows.min()), pixels.min(0)) < 2.5
    assert math.dist((columns.max() + 1, rows.max() + 1), pixels.max(0)) < 2.5


def test_the_world_streams_in_as_the_camera_moves(pack):
    c = cluster(Staged(ada=(X, Y + 15_000, EAST)), content=pack)
    library = Library()
    host = c.join("a", "ada", content=library)
    fighting(c, host)
    counts = []
    for x in (0, 100):
        library.look(X / 1000 + x, Y / 1000, 0)
        c.run(1.5)
        counts.append(len(library.things))
    assert 0 < counts[0] < counts[1] < len(pack.scene.things)
