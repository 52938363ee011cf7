"""What goes into a program, and what `gameod build` refuses before it begins."""

import sys

import pytest

from gameod.building.plan import make_plan
from gameod.cli.main import main
from tests.processes import TAG

GAME = """
from pathlib import Path
from tag import Tag
{imports}
SHIP = Path(__file__).parent / "art" / "ship.png"

class Own(Tag):
    data_files = ("levels/*.txt",)
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    def write(imports=""):
        (tmp_path / "own-game.py").write_text(GAME.format(imports=imports))
        return str(tmp_path / "own-game.py")

    for name in "art/ship.png", "art/ship.psd", "levels/1.txt", "secret.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.syspath_prepend(TAG.removesuffix("tag.py"))
    monkeypatch.setattr("gameod.cli.commands.build.exit_on_sigterm", lambda: None)
    monkeypatch.chdir(tmp_path)
    before = set(sys.modules)
    yield write
    for name in {"tag"} - before:
        sys.modules.pop(name, None)


def test_it_takes_the_games_art_and_nothing_else_of_its_folder(own, tmp_path):
    plan = make_plan(own(), "", with_av=False, work=tmp_path)
    assert set(plan.files) == {"own-game.py", "tag.py", "art/ship.png", "levels/1.txt"}
    assert {"av", "moderngl", "tkinter"} <= set(plan.excluded)


def test_a_library_that_the_game_imports_is_kept(own, tmp_path):
    plan = make_plan(own("def later():\n    import pydoc"), "", with_av=False, work=tmp_path)
    assert ("pydoc" in plan.modules, "pydoc" in plan.excluded) == (True, False)


def test_gpl_codecs_are_taken_only_when_asked_for(own, tmp_path):
    game = own("def later():\n    import av")
    with pytest.raises(ValueError, match=r"GPL.*--with-av"):
        make_plan(game, "", with_av=False, work=tmp_path)
    assert "av" not in make_plan(game, "", with_av=True, work=tmp_path).excluded


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["chess"], "not installed"),
        (["own-game.py", "--content", "absent.pack"], "absent.pack"),
        (["own-game.py", "-o", "art"], "is in the way"),
        (["own-game.py", "-o", "secret.txt"], "cannot build in secret.txt"),
    ],
)
def test_a_refusal_is_one_line_and_loses_nothing(own, tmp_path, capsys, words, cause):
    own()
    mine = tmp_path / "art" / "own-licences"
    mine.write_text("mine")
    assert main(["build", *words, "--json"]) == 1
    said = capsys.readouterr()
    assert (said.out, cause in said.err, said.err.count("\n")) == ("", True, 1)
    assert mine.read_text() == "mine"
