"""Programs that are built for Windows host and join there, with no Python."""

import shutil
import subprocess

import pytest

from tests.building.programs import host_and_join, unzipped
from tests.processes import TAG
from tests.windows.wine import THROUGH_PIPES, WINDOWS, windows_path

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("game", "name"), [(TAG, "tag"), ("racing", "racing")], ids=["tag", "racing"]
)
def test_gameod_build(windows, game, name):
    def run(*words):
        command = "bash", "-c", THROUGH_PIPES, "wine", program, *words
        return windows.run(*command, env=env, stdin=subprocess.DEVNULL)

    windows.isolate()
    # As conda does when its environment is activated. PyInstaller looks for DLLs there.
    windows.env["WINEPATH"] = windows_path(WINDOWS / "python/Library/bin")
    given = windows_path(game) if game == TAG else game
    build = windows.gameod("build", given, "-o", "out", "--json")
    made, _ = unzipped(build, windows.folder)
    shutil.rmtree(windows.folder / "out")
    program = windows.folder / "friend" / name / f"{name}.exe"
    for library in "ucrtbase.dll", "bcryptprimitives.dll":  # which Windows has, and Wine 8 lacks
        shutil.copy(WINDOWS / "python" / library, program.parent)
    env = {**windows.env, "PYTHONPATH": "", "WINEPATH": ""}
    host_and_join(windows, run, game)
    assert name != "tag" or made["zip_bytes"] < 50_000_000
