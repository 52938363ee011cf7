"""The browser's screen runs on what a browser has. `tests/web` runs it in a real one."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parents[2] / "clients"
FORMATS = Path(__file__).parents[1] / "formats"


def run_worker(*arguments):
    command = [sys.executable, Path(__file__).with_name("fake_worker.py"), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_a_flat_game_with_sounds_starts_without_numpy():
    assert "mouse" in run_worker(CLIENTS / "swarm.py")["sent"]["game"]["tagline"]


@pytest.mark.parametrize(
    ("game", "recording", "drawing"),
    [
        (CLIENTS / "football.py", "football-1.rec", ["flat.run"]),
        ("racing", "racing-1.rec", ["webgl.beginFrame", "webgl.run", "flat.run"]),
    ],
)
def test_a_recording_is_drawn_with_few_calls_a_frame(game, recording, drawing):
    result = run_worker(game, FORMATS / recording)
    assert drawing in result["calls"]
    state = json.loads(result["sent"]["state"]["json"])
    assert state["players"]
    assert state["watch"]["seconds"] > 1


def test_the_racing_camera_stays_where_its_player_puts_it():
    *_, before, raised, _, _, _, later = run_worker("racing", "--press", "PAGEUP")
    assert raised > before + 2
    assert later > before + 2
