"""Built programs host and join with no Python on the path."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.building.programs import finished, host_and_join, unzipped
from tests.processes import GAMEOD, TAG, Machine

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="for Linux")]
CLIENTS = Path(TAG).parent


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        machine.isolate()
        yield machine


def without_python(machine, program):
    bare = "env", "-i", "PATH=/nowhere", "SDL_VIDEODRIVER=dummy", "SDL_AUDIODRIVER=dummy"
    return lambda *words: machine.run(*bare, "GAMEOD_HOME=built-home", program, *words)


@pytest.mark.parametrize(
    ("game", "name"), [(TAG, "tag"), ("racing", "racing")], ids=["tag", "racing"]
)
def test_gameod_build(machine, game, name):
    folder = machine.folder
    made, files = unzipped(machine.run(*GAMEOD, "build", game, "-o", "out", "--json"), folder)
    assert (folder / "out" / name).is_file()
    shutil.rmtree(folder / "out")
    run = without_python(machine, folder / "friend" / name / name)
    report = host_and_join(machine, run, game)
    assert "built without" in run("pack", "art").complaint()
    licensed = {file.split("/")[2].lower() for file in files if f"{name}-licences/" in file}
    assert licensed >= {"python", "gameod", "twisted", "pygame", "numpy", "cryptography"}
    assert [
        file for file in files if "avcodec" in file or "x264" in file or "readline" in file
    ] == []
    assert any("moderngl" in file for file in files) == (name == "racing")
    if name == "tag":
        assert made["zip_bytes"] < 50_000_000
    else:
        assert report["content_bytes"] > 0, "the arena is in the program"


def test_plain_pyinstaller_finds_a_game_and_a_painter_that_are_named_in_text(machine):
    game = CLIENTS / "football.py"
    finished(machine.run(sys.executable, "-m", "PyInstaller", "--log-level", "ERROR", game))
    host_and_join(machine, without_python(machine, "dist/football/football"), game)
    assert not list(machine.folder.glob("dist/**/*avcodec*"))
