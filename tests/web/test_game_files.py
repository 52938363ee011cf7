"""What browsers are sent of a game's folder, and what they are not."""

import gzip
import json
import re
import sys
import textwrap

import pytest

from gameod.catalog import find_game
from gameod.web.game_files import game_files
from gameod.web.gather import Runtime
from gameod.web.site import GameSite, Offer, Unavailable
from tests.processes import TAG

RULES = """
from attrs import define, frozen
from gameod.game import Simulation

@define
class World:
    ticks: int = 0

@frozen
class Input:
    down: bool = False

class Maze(Simulation[World, Input]):
    def start(self, rules, seed):
        return World()

    def step(self, world, step):
        world.ticks += 1
"""
BESIDE = {"secret": "s", "accounts.py": "KEY = 1", ".env": "s", "private.png": "s"}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files into a folder, and finds the game that a reference names there."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    modules = set(sys.modules)
    folder = tmp_path / "project"

    def load(reference, files):
        for name, text in {**BESIDE, **files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")
        monkeypatch.chdir(folder)
        return find_game(reference)

    yield load
    for name in set(sys.modules) - modules:
        if str(folder) in repr(sys.modules[name]):
            del sys.modules[name]


def test_only_what_the_imports_lead_to_is_sent(project):
    more = """
import maze_walls
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    import accounts

def later():
    from maze_parts.view import colours

if __name__ == "__main__":
    import accounts
"""
    parts = ["maze_parts/__init__.py", "maze_parts/view/__init__.py", "maze_parts/view/colours.py"]
    files = {
        "maze.py": RULES + more,
        "maze_walls.py": "import math",
        "maze_parts/unused.py": "",
        **dict.fromkeys(parts, ""),
    }
    found = game_files(project("maze.py", files))
    assert set(found.files) == {"maze.py", "maze_walls.py", *parts}
    assert found.reference == "maze.py:Maze"


def test_a_package_brings_its_painter_and_its_relative_imports(project):
    files = {
        "labyrinth/__init__.py": "",
        "labyrinth/rules.py": RULES + '\n    painter = "labyrinth.view:View"',
        "labyrinth/view.py": "from . import sprites",
        "labyrinth/sprites.py": "",
        "labyrinth/deploy.py": "",
    }
    found = game_files(project("labyrinth.rules:Maze", files))
    assert set(found.files) == set(files) - {"labyrinth/deploy.py"}
    assert found.reference == "labyrinth.rules:Maze"


def test_art_is_sent_if_the_code_names_it_and_data_if_it_is_declared(project, tmp_path):
    (tmp_path / "outside.png").write_text("s")
    more = """
    data_files = ["levels/*"]

NAMES = "art", "ship.png", "sounds/bang.wav", "secret", "../outside.png", f"{World}.png"
"""
    sent = ["art/ship.png", "sounds/bang.wav", "levels/one.txt"]
    kept = ["art/draft.png", "levels/.answers"]
    game = project("maze.py", {"maze.py": RULES + more, **dict.fromkeys(sent + kept, "")})
    assert set(game_files(game).files) == {"maze.py", *sent}


@pytest.mark.parametrize(
    ("pattern", "words"), [("../*", "must lie below"), ("lvls/*.txt", "matches nothing")]
)
def test_a_wrong_pattern_is_named(project, pattern, words):
    game = project("maze.py", {"maze.py": f"{RULES}\n    data_files = [{pattern!r}]"})
    with pytest.raises(ValueError, match=words):
        game_files(game)


def test_a_game_that_is_an_object_is_sent_as_that_object(project):
    game = project("maze.py:HARD", {"maze.py": RULES + "\nHARD = Maze()\nHARD.walls = 90"})
    assert game_files(game).reference == "maze.py:HARD"


def test_a_shipped_game_comes_without_the_other():
    names = game_files(find_game("racing")).files
    assert {"gameod/games/racing/game.py", "gameod/games/racing/view/painter.py"} <= set(names)
    assert [name for name in names if "racing" not in name] == ["gameod/games/__init__.py"]


def site_of(offer, tmp_path, notes):
    bundles = dict.fromkeys(["interpreter", "library", "numpy"], b"")
    runtime = Runtime(tmp_path, bundles, crypto=b"", framework=b"")
    return GameSite(runtime, offer, ["a" * 64], lambda text, warning: notes.append(text))


def manifest_of(site):
    page = site("/main").body.decode()
    return json.loads(re.search('id="manifest">(.*?)</script>', page, re.DOTALL)[1])


def test_a_site_has_no_path_to_any_other_file(project, tmp_path):
    game, notes = project("maze.py", {"maze.py": RULES + "\ndef f(): import pytmx"}), []
    site = site_of(lambda: Offer(kind="play", name="maze", game=game), tmp_path, notes)
    path = manifest_of(site)["bundles"]["game"]["path"]
    index = gzip.decompress(site(path).body).partition(b"\n")[0]
    assert [name for name, _ in json.loads(index)] == ["maze.py"]
    for name in BESIDE:
        assert site(f"/{name}") is site("/main")
        assert site(f"{path}/../{name}").status == 404
    assert notes == ["browsers are sent maze.py", "the game imports pytmx, which browsers lack"]


def test_a_title_stays_text_and_a_flat_game_needs_no_numpy(tmp_path):
    title = "</script><script>alert(1)</script>{{static}}"
    offer = Offer(kind="play", name="tag", game=find_game(TAG), title=title)
    manifest = manifest_of(site_of(lambda: offer, tmp_path, []))
    assert (manifest["title"], set(manifest["runtime"])) == (title, {"interpreter", "library"})


def test_a_relay_with_nothing_to_show_says_so(tmp_path):
    def offer():
        raise Unavailable("Nothing is on the air yet.")

    response = site_of(offer, tmp_path, [])("/main")
    assert response.status == 503
    assert b"Nothing is on the air yet." in response.body
