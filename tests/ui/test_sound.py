"""Lasting sounds, while the mixer's thread runs beside ours."""

import subprocess
import sys
import time

import pygame
import pytest

from gameod.painter import Hum, Speaker
from gameod.ui.toolkit.sound import CHUNK
from gameod.ui.toolkit.waves import RATE
from tests.processes import until

ENGINE = {1: Hum(hertz=100, loudness=1, at=(0, 0))}


@pytest.fixture
def speaker():
    yield Speaker()
    pygame.mixer.quit()


def work(seconds):
    """As a slow frame does, this keeps the mixer's thread waiting for the interpreter."""
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def test_a_hum_goes_on_after_frames_that_end_just_as_it_runs_dry(speaker):
    channel = pygame.mixer.Channel(0)
    for frame in range(30):
        speaker.hum(ENGINE)
        work(CHUNK / RATE * (0.85 + frame % 10 / 30))
    until(lambda: not channel.get_busy(), "the silence")
    until(lambda: speaker.hum(ENGINE) or channel.get_busy(), "the hum")


def test_a_stream_that_is_begun_and_stopped_all_the_time_does_not_crash():
    script = """if 1:
        import time
        from gameod.ui.toolkit.sound import Speaker
        from gameod.ui.toolkit.sound_stream import SoundStream
        Speaker()
        stream, end = SoundStream(0), time.monotonic() + 1
        while time.monotonic() < end:
            stream.play(bytes(30_000)), stream.queue(bytes(30_000)), stream.stop()
    """
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0
