"""`check_game` tells an author of the pygame calls that a browser lacks."""

import warnings
from pathlib import Path

import pygame
import pytest

from gameod.browser.standins import pygame as stand_in
from gameod.catalog import find_game
from gameod.testing import check_game
from gameod.testing.checking.browsers import MISSING_METHODS, warn_of_missing_pygame

CLIENTS = Path(__file__).parents[2] / "clients"
VIEW = """
import pygame as pg
import pygame.freetype
from pygame import mask, transform
from pygame.locals import *

def draw(screen):
    pg.draw.circle(screen, "red", pg.Vector2(1, 2).rotate(5).xy, 3)
    pygame.mixer.music.set_volume(0.5)
    transform.laplacian(screen)
    pg.surfarray.pixels3d(screen)[:] = 0
    pg.surfarray.pixels_alpha(screen)
    screen.get_buffer()

if __name__ == "__main__":
    pg.display.set_mode((9, 9))
"""


def test_each_missing_call_is_told_once_with_its_line_and_the_check_passes(tmp_path):
    (tmp_path / "lacking_view.py").write_text(VIEW)
    source = (CLIENTS / "tag.py").read_text().replace("import pygame ", "import lacking_view ")
    (tmp_path / "lacking.py").write_text(source)
    with pytest.warns(UserWarning, match="that a browser has") as caught:
        check_game(str(tmp_path / "lacking.py"), stories=1, seconds=0.5)
    ours = [w for w in caught if w.category is UserWarning]
    told = {(Path(w.filename).name, w.lineno, str(w.message).split(" is ")[0]) for w in ours}
    assert told == {
        ("lacking_view.py", 4, "pygame.mask"),
        ("lacking_view.py", 10, "pygame.transform.laplacian"),
        ("lacking_view.py", 11, "pygame.surfarray"),
        ("lacking_view.py", 13, "the method get_buffer"),
    }


@pytest.mark.parametrize(
    "name",
    ["racing", "brawl", *(f"{n}.py" for n in ("tag", "football", "shove", "swarm", "eights"))],
)
def test_our_games_use_nothing_else(name):
    game = find_game(str(CLIENTS / name) if name.endswith(".py") else name)
    with warnings.catch_warnings(action="error"):
        warn_of_missing_pygame(game)


@pytest.mark.skipif(getattr(pygame, "IS_CE", False), reason="pygame-ce has more methods")
def test_the_missing_methods_are_those_of_pygame():
    def public(module):
        kinds = module.Surface, module.Rect, module.Vector2, module.Color, module.font.Font
        return {
            name for kind in (*kinds, module.mixer.Sound) for name in dir(kind) if name[0] != "_"
        }

    fields = {"bold", "italic", "underline", "strikethrough"}
    too_common = {"epsilon", "metrics"}
    assert public(pygame) - public(stand_in) - fields - too_common == MISSING_METHODS
