"""The tutorial's code, and the mistake that it has its reader make."""

import re
import runpy
import sys
import textwrap

import pygame
import pytest

from gameod.catalog import find_game
from gameod.cli.main import main
from gameod.content.delivery.library import Library
from gameod.content.pack.file import read_pack
from gameod.testing import Cluster, Violation, check_game
from gameod.ui.render.world import Content
from gameod.ui.sketch_painter import painter_of
from gameod.ui.toolkit.canvas import Canvas
from tests.clients.duel import Duel
from tests.clients.test_games import CLIENTS, blob, screen

__all__ = ["screen"]
DOCS = CLIENTS.parent / "docs"


@pytest.fixture
def tutorial(monkeypatch):
    """The reader's folder, in which `coins` is the finished game."""
    monkeypatch.syspath_prepend(DOCS / "tutorial")
    monkeypatch.delitem(sys.modules, "coins", raising=False)
    return DOCS / "tutorial"


def test_its_test_passes(tutorial):
    runpy.run_path(str(tutorial / "test_coins.py"))["test_mirrors_cannot_disagree"]()


def test_its_mistake_is_reported_as_it_says(tutorial, tmp_path, monkeypatch):
    page = (DOCS / "tutorial.rst").read_text("utf-8")
    first_line = re.search(r"put ``(.*)`` on a new first line", page)[1]
    wrong, right = re.search(r"write ``(.*)`` in place of ``(.*)``", page).groups()
    report = re.search(r"code-block:: text\n\n((?:    .*\n|\n)+)", page)[1]
    source = (tutorial / "coins.py").read_text("utf-8").replace(right, wrong)
    source = source.replace("class Coins(", "class Mistaken(")
    (tmp_path / "coins.py").write_text(f"{first_line}\n{source}")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Violation) as caught:
        check_game("coins.py", seconds=0.1)
    assert str(caught.value) == textwrap.dedent(report).strip()


def test_its_bots_take_coins_at_the_speed_of_its_rule(tutorial):
    def coins_taken(speed):
        game = find_game(str(tutorial / "coins.py"))
        cluster = Cluster(game, 1, bots=2, rules=[f"speed={speed}"])
        cluster.run(4)
        return sum(line["type"] == "coin" for line in cluster.log("a"))

    assert coins_taken(0) == 0 < coins_taken(7)


def test_its_coin_is_drawn_from_a_pack(tutorial, tmp_path, screen):
    (tmp_path / "art").mkdir()
    screen.fill("green")
    pygame.image.save(screen.subsurface(0, 0, 8, 8), tmp_path / "art/coin.png")
    assert main(["pack", str(tmp_path / "art"), "-o", str(tmp_path / "art.pack")]) == 0
    content = Content(Library.of(read_pack(tmp_path / "art.pack")))
    game = find_game(str(tutorial / "minted.py"))
    duel, painter = Duel(game), painter_of(game)()
    for _ in range(3):
        content.begin_frame(0, 0)
        painter.draw(Canvas(screen), duel.frame(content=content))
    assert blob(screen, pygame.Color("green")).center == pytest.approx((480, 40 + 460 / 6), abs=2)
