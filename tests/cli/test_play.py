import signal
from pathlib import Path

import pytest
from PIL import Image

from tests.ports import free_ports
from tests.processes import GAMEOD, Machine, until

HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


@pytest.fixture
def gameod(tmp_path):
    with Machine(tmp_path) as machine:
        yield lambda *words: machine.run(*GAMEOD, *words, env=HEADLESS)


def test_play_reports_its_frames_and_saves_the_last(gameod, tmp_path):
    report = gameod("play", "--seconds", 5, "--screenshot", "last.png", "--json").report()
    assert 0 < report["frame_ms_p50"] <= report["frame_ms_p99"]
    assert report["seconds_to_playable"] > 0 < report["bytes_to_playable"]
    assert report["content_bytes"] > 5000
    with Image.open(tmp_path / "last.png") as picture:
        assert picture.size == (960, 540)
        assert len(picture.getcolors(1 << 20)) > 500


@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="needs Linux's /proc")
@pytest.mark.parametrize("interrupted", [False, True])
@pytest.mark.slow
def test_demo_leaves_no_process_behind(gameod, interrupted):
    demo = gameod("demo", "--content", "none", "--seconds", 60 if interrupted else 4)
    listing = Path(f"/proc/{demo.popen.pid}/task/{demo.popen.pid}/children")
    mirrors = until(lambda: len(found := listing.read_text().split()) == 5 and found)
    code = demo.end(signal.SIGINT) if interrupted else demo.wait()
    assert (code, demo.err) == (130 * interrupted, "")
    assert not any(Path("/proc", pid).exists() for pid in mirrors)
    assert interrupted or "gameod watch" in demo.out


@pytest.mark.slow
def test_watch_shows_a_recording_to_its_end(gameod, tmp_path):
    recording = Path(__file__).parents[1] / "broadcast" / "format-1.rec"
    shown = gameod("watch", recording, "--screenshot", "last.png", "--json")
    unseen = gameod("watch", recording, "--headless", "--json").report()
    assert (shown.report()["outcomes"], unseen["transport"]) == (unseen["outcomes"], "file")
    with Image.open(tmp_path / "last.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 500


@pytest.mark.slow
def test_failures_are_one_line(gameod):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert address in gameod("play", address).complaint()
    assert "chess" in gameod("play", "--game", "chess").complaint()
    assert address in gameod("watch", address).complaint()
    assert "absent.rec" in gameod("watch", "absent.rec").complaint()
