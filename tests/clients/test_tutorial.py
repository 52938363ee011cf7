"""The tutorial's code, and the mistake that it has its reader make."""

import re
import runpy
import textwrap

import pygame
import pytest

from gameod.catalog import find_game
from gameod.cli.main import main
from gameod.content.delivery.library import Library
from gameod.content.pack.file import read_pack
from gameod.testing import Violation, check_game
from gameod.ui.render.world import Content
from gameod.ui.sketch_painter import painter_of
from gameod.ui.toolkit.canvas import Canvas
from tests.clients.test_games import CLIENTS, blob, frame_of, screen

__all__ = ["screen"]
DOCS = CLIENTS.parent / "docs"


def test_its_test_passes(monkeypatch):
    monkeypatch.syspath_prepend(CLIENTS)
    runpy.run_path(str(DOCS / "tutorial/test_tag.py"))["test_mirrors_cannot_disagree"]()


def test_its_mistake_is_reported_as_it_says(tmp_path, monkeypatch):
    page = (DOCS / "tutorial.rst").read_text("utf-8")
    wrong, right = re.search(r"write ``(.*)`` in place of\n``(.*)``", page).groups()
    report = re.search(r"code-block:: text\n\n((?:    .*\n|\n)+)", page)[1]
    source = (CLIENTS / "tag.py").read_text("utf-8").replace(right, wrong)
    (tmp_path / "tag.py").write_text(source.replace("class Tag(", "class Mistaken("))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(CLIENTS)
    with pytest.raises(Violation) as caught:
        check_game("tag.py", seconds=0.1)
    assert str(caught.value) == textwrap.dedent(report).strip()


def test_its_crown_is_drawn_from_a_pack(tmp_path, screen):
    (tmp_path / "art").mkdir()
    screen.fill("gold")
    pygame.image.save(screen.subsurface(0, 0, 8, 8), tmp_path / "art/crown.png")
    assert main(["pack", str(tmp_path / "art"), "-o", str(tmp_path / "art.pack")]) == 0
    content = Content(Library.of(read_pack(tmp_path / "art.pack")))
    game = find_game(str(DOCS / "tutorial/crowned.py"))
    world, painter = game.world_type(game.rules_type(), it=1), painter_of(game)()
    for _ in range(3):
        content.begin_frame(0, 0)
        painter.draw(
            Canvas(screen), frame_of(game, world, game.body_type(300, 300), content=content)
        )
    assert blob(screen, pygame.Color("gold")).center == pytest.approx((480, 270), abs=2)
