"""Built programs host and join with no Python on the path."""

import itertools
import re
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
    # A home for each, or a guest could find the host's content in the cache.
    homes = (f"GAMEOD_HOME=built-home-{number}" for number in itertools.count())
    return lambda *words: machine.run(*bare, next(homes), program, *words)


def test_gameod_build_makes_a_small_zip_of_tag(machine):
    folder = machine.folder
    made, files = unzipped(machine.run(*GAMEOD, "build", TAG, "-o", "out", "--json"), folder)
    assert (folder / "out/tag").is_file()
    shutil.rmtree(folder / "out")
    run = without_python(machine, folder / "friend/tag/tag")
    host_and_join(machine, run, TAG)
    assert "built without" in run("pack", "art").complaint()
    licensed = {file.split("/")[2].lower() for file in files if "tag-licences/" in file}
    assert licensed >= {"python", "gameod", "twisted", "numpy", "cryptography"}
    assert licensed & {"pygame", "pygame-ce"}
    assert [file for file in files if re.search("avcodec|x264|readline|moderngl", file)] == []
    assert made["zip_bytes"] < 50_000_000


def test_plain_pyinstaller_finds_racing_and_its_painter_and_arena(machine):
    program = CLIENTS / "race.py"
    finished(machine.run(sys.executable, "-m", "PyInstaller", "--log-level", "ERROR", program))
    report = host_and_join(machine, without_python(machine, "dist/race/race"), "racing")
    assert report["content_bytes"] > 0
    assert not list(machine.folder.glob("dist/**/*avcodec*"))
