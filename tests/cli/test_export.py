import sys

import numpy as np
import pytest
from PIL import Image

from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.speech import CHUNK_SAMPLES, carried
from gameod.cli.main import main
from gameod.connections.opus import Encoder
from gameod.game import TICK_RATE
from gameod.games.racing.view import RacePainter
from gameod.ui.toolkit.waves import RATE
from tests.broadcast.footage import first_crash, recording, recording_player

av = pytest.importorskip("av")
SMALL = ["--size", "240x136", "--fps", "5"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER", "SDL_NO_SIGNAL_HANDLERS"):
        monkeypatch.setenv(name, "dummy")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.rec").write_bytes(recording())
    return tmp_path


def on_the_clock(seconds):
    """What the match's clock shows, so far into the recording."""
    player = recording_player()
    player.seek(seconds)
    return f"0:{player.picture().tick / TICK_RATE:05.2f}"


def test_from_and_to_follow_the_clock_on_screen_in_a_recording_that_began_late(folder, monkeypatch):
    (folder / "a.rec").write_bytes(recording(chunks=range(40, 75)))
    clocks = []
    monkeypatch.setattr(RacePainter, "draw", lambda _, c, frame: clocks.append(frame.picture.tick))
    assert main(["export", "a.rec", "-o", "a.gif", "--from", "10", "--to", "0:12", *SMALL]) == 0
    assert (clocks[0] / TICK_RATE, clocks[-1] / TICK_RATE) == pytest.approx((10, 11.8), abs=0.15)


def levels(path):
    with av.open(path) as file:
        return np.abs(np.hstack([frame.to_ndarray()[0] for frame in file.decode(audio=0)]))


def test_an_mp4_has_the_commentary_in_step_with_its_picture(folder):
    wave, encoder = np.zeros((75, CHUNK_SAMPLES), np.int16), Encoder()
    wave[20] = 9000 * np.sin(np.arange(CHUNK_SAMPLES) * 0.06)
    layers = {n + 9: Layers(voice=carried(encoder.encode(wave[n]), 9)) for n in range(15, 25)}
    (folder / "a.rec").write_bytes(recording(layers))
    part = ["--from", on_the_clock(3), "--to", on_the_clock(5), "--no-game-sounds"]
    assert main(["export", "a.rec", "-o", "a.mp4", *part, *SMALL]) == 0
    with av.open("a.mp4") as file:
        pictures = [frame.to_ndarray(format="gray") for frame in file.decode(video=0)]
    assert [picture.shape for picture in pictures] == [(136, 240)] * 10
    assert np.abs(pictures[0].astype(int) - pictures[-1]).mean() > 2
    loud = np.flatnonzero(levels("a.mp4") > 0.1) / RATE
    assert (loud[0], loud[-1]) == pytest.approx((1, 1.2), abs=0.03)


def test_an_mp4_has_the_engines_and_a_crash_when_it_is_seen():
    at = first_crash().at * CHUNK_SECONDS
    part = ["--from", on_the_clock(at - 0.6), "--to", on_the_clock(at + 0.6)]
    assert main(["export", "a.rec", "-o", "a.mp4", *part, *SMALL]) == 0
    sound = levels("a.mp4")
    before, after = (sound[round(start * RATE) :][: RATE // 5].mean() for start in (0.2, 0.8))
    assert len(sound) / RATE == pytest.approx(1.2, abs=0.03)
    assert 0.002 < before < after / 1.5


def test_highlights_make_a_short_looping_gif():
    assert main(["export", "a.rec", "-o", "a.GIF", "--highlights", *SMALL]) == 0
    with Image.open("a.GIF") as gif:
        assert (gif.size, gif.info["loop"], gif.info["duration"]) == ((240, 136), 0, 200)
        assert 10 < gif.n_frames <= 48


def test_an_interrupted_export_leaves_the_old_file_and_nothing_else(folder, monkeypatch):
    draws = iter([False] * 4)

    def draw(*_):
        if next(draws, True):
            raise KeyboardInterrupt

    monkeypatch.setattr(RacePainter, "draw", draw)
    (folder / "a.mp4").write_text("old")
    assert main(["export", "a.rec", "-o", "a.mp4", *SMALL]) == 130
    assert sorted(path.name for path in folder.iterdir()) == ["a.mp4", "a.rec"]
    assert (folder / "a.mp4").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.rec -o a.avi", "must end in .mp4 or .gif"),
        ("a.rec -o no/a.gif", "a folder that exists"),
        ("b.rec -o a.gif", "cannot read b.rec"),
        ("a.rec -o a.gif --from 1:00", "its clock runs from 0:00 to 0:1"),
        ("a.rec -o a.gif --to 0.4 --highlights", "no highlights"),
        ("a.rec -o a.gif --length 5", "for --highlights"),
        ("a.rec -o a.gif --fps 60", "at most 50"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(folder, capsys, arguments, cause):
    assert main(["export", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert (cause in line, [path.name for path in folder.iterdir()]) == (True, ["a.rec"])


def test_without_pyav_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "av", None)
    assert main(["export", "a.rec", "-o", "a.mp4"]) == 1
    assert capsys.readouterr().err == "gameod: export needs PyAV: pip install '.[media]'\n"
