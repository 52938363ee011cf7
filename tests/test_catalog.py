"""What --game takes, and that a server's word loads no code."""

import importlib
import sys
import types

import pytest

from gameod.catalog import find_game, game_name, games_with, installed_game, load, read_rules
from gameod.game import Game

GAME = """
from tests.testing.plants import Walk
class {}(Walk): pass
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    return tmp_path


def test_a_game_has_one_name_however_it_is_given(folder):
    (folder / "strolling.py").write_text(GAME.format("Stroll"))
    ways = "strolling:Stroll", "strolling.py", "./strolling.py:Stroll", f"{folder}/strolling.py"
    assert {game_name(way) for way in ways} == {"stroll"}
    assert len({type(find_game(way)) for way in ways}) == 1
    assert game_name("gameod.games.racing:Racing") == "racing"
    with pytest.raises(ValueError, match="no rule 'x'; the game has none"):
        read_rules(find_game("strolling.py"), ["x=1"])


@pytest.mark.parametrize("name", ["json.py", "my game.v2.py"])
def test_a_file_may_have_any_name_and_hides_no_module(name, folder):
    (folder / name).write_text(GAME.format("Odd"), encoding="utf-8-sig")
    assert type(find_game(name)).__name__ == "Odd"
    assert sys.modules["json"].dumps(1) == "1"


def test_a_server_can_name_only_what_the_user_has_chosen(folder):
    (folder / "amble.py").write_text(GAME.format("Amble"))
    (folder / "trap.py").write_text("open('sprung', 'w').close()")
    with pytest.raises(ValueError, match=r"not installed.*--game"):
        installed_game("amble")
    games = games_with("amble.py")
    assert type(games("amble")) is type(installed_game("amble"))
    assert type(games("racing")).__name__ == "Racing"
    for word in ("trap", "trap.py", "trap:Game", f"{folder}/trap.py"):
        with pytest.raises(ValueError, match="not installed"):
            games(word)
    assert not (folder / "sprung").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "no such file"),
        ("", "has no subclass"),
        ("x = (", r"never closed \(faulty.py, line 1\)"),
        ("\nspeed = sped", r"'sped' is not defined \(.*faulty.py:2\)"),
        (GAME.format("A") + GAME.format("B"), "give faulty.py:A or faulty.py:B"),
        ("from gameod.game import Game\nclass Half(Game): pass", "abstract.*advance"),
    ],
)
def test_a_file_that_will_not_do_gets_its_cause(source, cause, folder):
    if source is not None:
        (folder / "faulty.py").write_text(source)
    with pytest.raises(ValueError, match=cause):
        find_game("faulty.py")


@pytest.mark.parametrize(("typed", "hook"), [("veiw", "view"), ("visibel", "visible")])
def test_a_misspelt_hook_for_secrets_is_refused(typed, hook):
    with pytest.raises(TypeError, match=f"did you mean {hook}"):
        type("Cards", (Game,), {typed: lambda *arguments: None})


def test_a_game_that_runs_as_a_program_is_the_module_that_its_sketch_imports(tmp_path, monkeypatch):
    program = types.ModuleType("__main__")
    program.__file__, program.Action = str(tmp_path / "village.py"), object()
    (tmp_path / "village.py").touch()
    monkeypatch.setitem(sys.modules, "__main__", program)
    try:
        assert load(f"{program.__file__}:Action") is importlib.import_module("village").Action
    finally:
        sys.modules.pop("village", None)


def test_a_file_that_was_imported_from_a_package_still_finds_its_siblings(tmp_path, monkeypatch):
    (folder := tmp_path / "shelf").mkdir()
    (folder / "shelved.py").write_text("VIEW = 'shelved_view:COLOUR'\n")
    (folder / "shelved_view.py").write_text("COLOUR = 'teal'\n")
    monkeypatch.syspath_prepend(tmp_path)
    load("shelf.shelved:VIEW")
    assert load(load(f"{folder / 'shelved.py'}:VIEW")) == "teal"
