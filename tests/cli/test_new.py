"""A starter project, from `gameod new` to a match. Needs no network."""

import runpy
import sys
import tomllib

import pytest

from gameod.catalog import find_game
from gameod.cli.main import main
from tests.daemons.test_install import call
from tests.processes import GAMEOD, Machine, posix_only


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])


def test_its_tests_pass(tmp_path):
    assert main(["new", "my-coins"]) == 0
    sys.path.append(str(tmp_path / "my-coins/src"))
    names = runpy.run_path("my-coins/tests/test_game.py")
    assert len([test() for name, test in names.items() if name.startswith("test_")]) == 2


def test_its_workflow_builds_it_for_three_systems(tmp_path):
    assert main(["new", "My_coins"]) == 0
    workflow = (tmp_path / "My_coins/.github/workflows/build.yml").read_text()
    assert "system: [ubuntu-latest, windows-latest, macos-latest]" in workflow
    assert "runs-on: ${{ matrix.system }}" in workflow
    assert "run: python -m gameod build My_coins -o dist" in workflow


@posix_only
@pytest.mark.slow
def test_it_is_installed_served_and_played(tmp_path, monkeypatch):
    pytest.importorskip("pip")

    assert main(["new", "Loot-2"]) == 0
    offline = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--no-compile"]
    call(sys.executable, "-m", "pip", "install", *offline, "--target", "site", "./Loot-2")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    with Machine(tmp_path / "run") as machine:
        server = machine.server("--game=Loot-2", "--bots=1", rules=["points=3"])
        unseen = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
        player = machine.run(*GAMEOD, "play", server.invite, "--json", "--seconds=3", env=unseen)
        assert player.report()["frames"] > 0


@pytest.mark.parametrize(
    "name", ["x", "json", "class", "world", "None", "numpy", "gameod", "A_b-9"]
)
def test_a_name_that_python_has_a_use_for_hides_nothing(name, tmp_path):
    assert main(["new", name]) == 0
    project = tomllib.loads((tmp_path / name / "pyproject.toml").read_text())["project"]
    assert project["name"].startswith("gameod-game-") and not project["dependencies"]
    sys.path.append(str(tmp_path / name / "src"))
    game = find_game(project["entry-points"]["gameod.games"][name])
    assert game.start(game.rules_type(), 0).scores == {}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((odd, "cannot be a game's name") for odd in ("my game", "9", "é", "a.py", ".", "a" * 33)),
        ("taken", "exists already"),
        ("racing", "installed already"),
        ("no/where", "cannot make no/where"),
    ],
)
def test_a_name_that_will_not_do_gets_one_line(name, cause, tmp_path, capsys):
    (tmp_path / "taken").mkdir()
    assert main(["new", name]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [path.name for path in tmp_path.rglob("*")] == ["taken"]
