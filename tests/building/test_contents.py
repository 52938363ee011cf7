"""A program takes nothing private from beside the game."""

from types import SimpleNamespace

from gameod.building import licences
from gameod.building.discovery import find_named

SCRIPT = """
from gameod import online
from gameod.launch import launch

GAME = "racing"
NOTES = "deploy.py", "config:port", "brawl"

class Own:
    painter: str = "view:OwnSketch"
    content = "art.pack:make"
    earlier_versions = ("own_1.py",)

online.host("other.py:Other", password="secret:word")
launch(GAME)
"""


def test_only_text_that_names_a_game_or_its_parts_brings_code_along(tmp_path):
    imported = set()
    graph = SimpleNamespace(import_hook=imported.add, find_node=lambda _: None, iter_graph=list)
    (tmp_path / "own.py").write_text(SCRIPT)
    named = find_named(graph, [tmp_path / "own.py"])
    assert imported == {"view", "art.pack", "own_1", "other", "gameod.games.racing"}
    assert [game.name for game in named.games] == ["racing"]


def test_only_the_games_licence_is_taken_from_its_folder(tmp_path, monkeypatch):
    project = tmp_path / "licenses"
    project.mkdir()
    for name in "LICENSE.md", "license.key", "steam_license.json", "diary.txt":
        (project / name).touch()
    monkeypatch.setattr(licences, "distributions", list)
    licences.gather([], [project], tmp_path / "out")
    assert [path.name for path in (tmp_path / "out/game").iterdir()] == ["LICENSE.md"]
