"""The default arena."""

import subprocess
import sys

import pygame
import pytest

from gameod.catalog import load
from gameod.content.codecs.unit import digest
from gameod.content.delivery.library import Library
from gameod.games.racing import Racing
from gameod.games.racing.view import RacePainter
from gameod.net.message import encode
from gameod.ui import hud
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window
from tests.clusters import cluster
from tests.content.scenes import MODEM
from tests.ui.seats import tap

ELSEWHERE = """
import sys
from gameod.content.codecs.unit import digest
from gameod.games.racing.arena import make
from gameod.protocol.codec.game_codec import encode
print(digest(encode(make().scene)).hex(), *sys.modules.keys() & {"pygame", "trimesh", "PIL"})
"""


@pytest.fixture(scope="module")
def pack():
    return load(Racing.content)()


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    window = Window(UserSettings(window=(320, 180)))
    yield window
    window.close()


def test_every_server_makes_the_same_arena_without_a_library_for_graphics(pack):
    made = subprocess.run([sys.executable, "-c", ELSEWHERE], capture_output=True, check=True)
    assert made.stdout.decode().split() == [digest(encode(pack.scene)).hex()]


def test_nothing_stands_where_the_cars_race(pack):
    side = pack.scene.setting.arena
    for thing in pack.scene.things:
        for x, y, z in [key.at for key in thing.keys] or [thing.at]:
            assert z > 1000 or not (0 < x < side and 0 < y < side)


@pytest.mark.parametrize("view", RacePainter.views)
def test_on_a_modem_all_in_view_is_drawn_within_five_seconds_of_connecting(pack, window, view):
    c = cluster(1, ["countdown_seconds=0", "lobby_seconds=0"], content=pack, bots=3)
    c.expect_whole(5)
    c.network.change("p1", "a", latency=MODEM.latency, rate=MODEM.rate)
    host, match = c.join("a", content=Library(), skill=3), None
    client, controls, settings = host.node, Controls(), UserSettings(view=view)
    controls.bind([*RacePainter.actions, *hud.ACTIONS], {})
    for step in range(100):
        c.run(0.05)
        c.network.poll(host)
        if not match and client.nearby and client.me is not None:
            match = MatchScreen(client, RacePainter(), controls, window.speaker, settings)
            for event in tap("F3"):
                match.handle(event, controls.feed(event))
        if match and step % 3 == 0:
            match.draw(Canvas(window.surface), 0.1)
            while match.content.decoding:  # however slow this machine is
                match.draw(Canvas(window.surface), 0)
    content = match.content
    assert content.complete
    assert not content.problems
    assert content.triangles > 100
    assert all(content.has_model(f"car{number}") for number in (1, 2, 3, 4))
    assert isinstance(content.image("floor"), pygame.Surface)
    assert content.library.bytes_received < sum(
        len(record) for unit in pack.units.values() for record in unit.records
    )
