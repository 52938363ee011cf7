"""The director's window, driven by its keys."""

import pygame
import pytest
from PIL import Image

from gameod.broadcast.format.cues import Framing
from gameod.broadcast.format.director_orders import (
    Caption,
    CutTo,
    HandBack,
    ImageOrder,
    ReplayOrder,
)
from gameod.broadcast.format.images import is_fit
from gameod.connections.slides import read_slide
from gameod.daemons.relay import Options, makeService
from gameod.errors import ServiceError
from gameod.ui.console.loop import ConsoleLoop
from gameod.ui.console.screen import ConsoleScreen
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window
from tests.broadcast.consoles import DIRECTOR, console_server, noise, seated

KEY = pygame.event.Event(pygame.KEYUP)


def test_keys_give_orders_which_the_preview_shows_and_a_commentator_gives_none(tmp_path):
    c = console_server(delay=6, warm=10)
    console, window = seated(c, back=1).node, Window(UserSettings(window=(480, 270)))
    screen, other = (
        ConsoleScreen(console, console.buffer, role, None, []) for role in (True, False)
    )
    Image.new("RGB", (2000, 1000), "#ff00fe").save(tmp_path / "logo.jpg")

    def press(*keys, on=screen):
        before = len(console.buffer.rundown.orders)
        for key in keys:
            on.handle(*((KEY, key) if isinstance(key, str) else (key, None)))
        c.run(0.15)
        on.draw(Canvas(window.surface), 0.03, 0)
        return console.buffer.rundown.orders[before:]

    try:
        assert press("RETURN", "R", "A", on=other) == press("I") == []
        chosen = screen.controls.player
        [take] = press("7", "DOWN", "RETURN")
        assert isinstance(take, CutTo) and take.shot.framing is Framing.ORBIT
        assert take.shot.actors == (screen.controls.player,)
        assert screen.controls.player != chosen or len(screen.controls.driving) == 1
        assert abs(take.chunk - console.position) < 2
        replays = press("R", "F", "B")
        assert [(type(each), each.clip.speed) for each in replays] == [
            *((ReplayOrder, 40), (ReplayOrder, 0), (ReplayOrder, -60))
        ]
        [caption] = press("C", pygame.event.Event(pygame.TEXTINPUT, text="Wow"), "A", "RETURN")
        assert isinstance(caption, Caption) and caption.text == "Wow"
        [overlay] = press(pygame.event.Event(pygame.DROPFILE, file=str(tmp_path / "logo.jpg")), "I")
        assert isinstance(overlay, ImageOrder)
        assert window.surface.get_at((122, 94))[:3] == pytest.approx((255, 0, 254), abs=4)
        assert [type(order) for order in press("I", "A")] == [ImageOrder, HandBack]
        assert window.surface.get_at((122, 94))[:3] != pytest.approx((255, 0, 254), abs=4)
        ahead = console.ahead
        press("LEFT")
        assert console.ahead == pytest.approx(ahead - 1)
    finally:
        window.close()


def test_the_window_keeps_its_title_in_full_screen():
    window = Window(UserSettings())
    try:
        ConsoleLoop(None, window, directing=True, commentator=None, slides=[])
        window.toggle_full_screen()
        assert pygame.display.get_caption()[0] == "gameod: director"
    finally:
        window.close()


def test_any_picture_is_made_to_fit_and_anything_else_is_refused(tmp_path):
    (path := tmp_path / "picture").write_bytes(noise(300, "BMP"))
    assert is_fit(read_slide(path))
    path.write_bytes(noise(30)[:900])
    with pytest.raises(ServiceError, match="picture is damaged"):
        read_slide(path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--upstream=localhost:1", "--director-file=secret"], "master relay alone"),
        (["--upstream=localhost:1", "--no-chat"], "master relay alone"),
        (["--server=localhost:1", "--secret-file=secret", "--director-file=secret"], "of its own"),
    ],
)
def test_the_directors_secret_is_the_masters_and_its_own(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text(DIRECTOR)
    (parsed := Options()).parseOptions(["--port=0", "--interface=127.0.0.1", *options])
    with pytest.raises(SystemExit, match=cause):
        makeService(parsed)
