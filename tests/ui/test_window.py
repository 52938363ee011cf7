import json
import shutil
import subprocess

import pygame
import pytest

from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window
from tests.processes import GAMEOD, Machine, until


def test_a_window_waits_for_a_display_that_starts_afresh(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    window, init = Window(UserSettings(full_screen=True)), pygame.display.init
    drivers = ["offscreen", "absent", "dummy"]

    def init_on_the_next_driver():
        monkeypatch.setenv("SDL_VIDEODRIVER", drivers.pop(0))
        init()

    monkeypatch.setattr(pygame.display, "init", init_on_the_next_driver)
    try:
        window.toggle_full_screen()
        assert pygame.display.get_driver() == "dummy"
    finally:
        window.close()


@pytest.mark.skipif(not all(map(shutil.which, ("Xvfb", "xdotool"))), reason="needs Xvfb, xdotool")
@pytest.mark.slow
def test_real_keys_work_a_real_window(tmp_path):
    with Machine(tmp_path) as machine:
        server = machine.run("Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-noreset")
        machine.callback(server.end)
        env = {"DISPLAY": ":" + server.expect(r"(\d+)\n")[1], "SDL_VIDEODRIVER": "x11"}
        game = machine.run(*GAMEOD, env=env)

        def xdotool(words):
            command = [shutil.which("xdotool"), *words.split()]
            return subprocess.run(command, env=env, capture_output=True, timeout=30).returncode == 0

        pid = game.popen.pid
        until(lambda: xdotool(f"search --onlyvisible --pid {pid} windowfocus"), lambda: game.err)
        assert xdotool("sleep 1 key --delay 60 Up Right Right Up Up Up Return")
        assert game.wait() == 0, game.err
    assert json.loads((tmp_path / "home/settings.json").read_bytes())["colour"] == 2
