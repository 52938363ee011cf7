"""Commentary, from a sound to what spectators hear."""

import io
import math
import os
import subprocess
import sys
import wave

import numpy as np
import pygame
import pytest

from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.format.speech import CHUNK_SAMPLES, RATE, carried, join, split
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.cli.main import main
from gameod.connections.commentary import Commentary, SoundFile
from gameod.connections.opus import Encoder, read_sound
from gameod.errors import ServiceError
from gameod.net.message import encode
from gameod.ui.spectator.voice import CHANNEL, Voice, samples
from gameod.ui.toolkit.sound import Speaker
from tests.broadcast.consoles import DIRECTOR, aired, console_server, seated
from tests.broadcast.shows import watching

pytest.importorskip("av", reason="needs the extra `media`")

TONE = (9000 * np.sin(np.arange(CHUNK_SAMPLES) * math.tau * 220 / RATE)).astype(np.int16)
FRAME = RATE // 50


def spoken(count):
    encoder = Encoder()
    return [carried(encoder.encode(TONE), 0) for _ in range(count)]


def onsets(sound):
    loud = np.flatnonzero(abs(sound.astype(int)) > 3000)
    return loud[np.diff(loud, prepend=-RATE) > RATE // 10]


def write_wave(path, sound, rate=RATE, channels=1):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(np.repeat(sound, channels).tobytes())
    return path


@pytest.mark.parametrize(("delay", "drift"), [(0, 0.01), (5, -0.01)])
def test_voice_is_in_step_and_under_16_kbit_after_two_lossy_relays(delay, drift):
    """The microphone's clock is wrong, and every seventh frame it is late."""
    file = io.BytesIO()
    c = console_server(delay=delay, warm=delay + 1)
    c.relay("r1", "m"), c.run(0.5), c.relay("r2", "r1", recorder=Recorder(file.write)), c.run(2)
    viewer, host = watching(c, "r2"), seated(c, back=0)
    for link in (("m", "r1"), ("r1", "r2"), ("r2", viewer.name)):
        c.network.change(*link, loss=0.05)
    commentary, clicks, held = Commentary(host.node), [], []
    for frame in range(300):
        c.run(0.02), c.network.poll(host)
        held.append(TONE[: round(FRAME * (1 + drift))] * (frame % 37 == 20))
        if held[-1].any():
            clicks.append(host.node.position * CHUNK_SAMPLES - FRAME)
        if frame % 7 != 3:
            commentary.hear(np.concatenate(held))
            held = []
    commentary.pause()
    c.run(4)
    layers = aired(viewer)
    voices = [layers[n].voice if n in layers else None for n in range(max(layers))]
    assert onsets(samples(voices)) == pytest.approx(clicks, abs=0.03 * RATE)
    assert max(len(encode(Layers(voice=voice or b""))) for voice in voices) * 5 * 8 <= 16_000
    recorded = RecordingPlayer(
        read_recording(io.BytesIO(file.getvalue())), lambda _: c.game
    ).playhead()
    first = next(number for number, voice in enumerate(voices) if voice)
    assert [recorded.layers(first + n).voice for n in range(20)] == voices[first : first + 20]


def test_a_sound_file_is_said_whole_and_one_commentator_speaks_at_a_time(tmp_path):
    sound = np.zeros(22_050, np.int16)
    sound[[*range(2205, 2405), *range(19_845, 20_045)]] = np.tile(TONE[:1000:5], 2)
    file = SoundFile(write_wave(tmp_path / "talk.wav", sound, 22_050, channels=2))
    c = console_server()
    viewer, first, second = watching(c), seated(c).node, seated(c, "e").node
    commentary, began = Commentary(first), first.position * CHUNK_SAMPLES
    while not file.ended:
        file.speak(commentary)
        c.run(0.05)
    second.speak(int(second.position) + 1, Encoder().encode(TONE))
    c.run(1)
    heard = samples(aired(viewer)[n].voice for n in range(max(aired(viewer))))
    assert onsets(heard) == pytest.approx([began + 4800, began + 43_200], abs=0.005 * RATE)
    assert list(second.notices) == ["another commentator is speaking"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda voice: None,
        lambda voice: carried(join([b"", *split(voice[1:])[1:]]), 0),
        lambda voice: carried(join([b"\xff\xff", *split(voice[1:])[1:]]), 0),
        lambda voice: voice[:1],
    ],
)
def test_a_lost_or_damaged_packet_is_concealed_and_the_voice_goes_on(spoil):
    voices = spoken(5)
    voices[2] = spoil(voices[2])
    loudness = samples(voices).reshape(25, -1).std(axis=1) / TONE.std()
    assert loudness[10] > 0.3
    assert min(loudness[17:24]) > 0.8


def test_voice_sounds_only_at_the_usual_speed_and_with_a_device():
    voice, layers = Voice(), {n: Layers(voice=each) for n, each in enumerate(spoken(3), 10)}
    pygame.mixer.quit()
    voice.play(layers.get, 10, 1)
    Speaker()
    channel = pygame.mixer.Channel(CHANNEL)

    def loudness(position, speed):
        voice.play(layers.get, position, speed)
        sounds = filter(None, (channel.get_sound(), channel.get_queue()))
        return max((np.frombuffer(s.get_raw(), np.int16).max() for s in sounds), default=0)

    try:
        assert [
            loudness(*at) > 5000 for at in ((3, 1), (10.2, 1), (10.3, 0), (11, 1), (11, 2))
        ] == [*(False, True, False, True, False)]
    finally:
        voice.close()
        pygame.mixer.quit()


def test_a_microphone_is_heard_and_closes_while_python_is_busy(tmp_path):
    (tmp_path / "mouth").write_bytes(TONE.tobytes() * 50)
    script = """if 1:
        import types
        from gameod.ui.console.microphone import Microphone
        for _ in range(5):
            microphone, heard = Microphone(), []
            while not heard:
                microphone.speak(types.SimpleNamespace(hear=heard.append))
            sum(range(500_000)), microphone.close()
        print(heard[0][:512].max())
    """
    env = {**os.environ, "SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILEIN": str(tmp_path / "mouth")}
    ran = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, timeout=60)
    assert int(ran.stdout) == TONE[:512].max()


def test_a_file_that_is_no_sound_is_refused_and_opens_no_other(tmp_path):
    write_wave(tmp_path / "other.wav", TONE)
    for name, text in (
        ("a.wav", ""),
        ("b.mp3", "words"),
        ("c", "ffconcat version 1.0\nfile other.wav"),
    ):
        (tmp_path / name).write_text(text)
        with pytest.raises(ServiceError, match=f"{name} is not a sound file"):
            list(read_sound(tmp_path / name))


def test_without_pyav_a_commentator_is_told_and_a_spectator_hears_nothing(
    tmp_path, monkeypatch, capsys
):
    layers = {0: Layers(voice=spoken(1)[0])}
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (secret := tmp_path / "secret").write_text(DIRECTOR)
    assert main(["commentate", "127.0.0.1:1", "--director-file", str(secret)]) == 1
    assert capsys.readouterr().err == "gameod: commentary needs PyAV: pip install '.[media]'\n"
    Speaker()
    Voice().play(layers.get, 0, 1)
    sound = pygame.mixer.Channel(CHANNEL).get_sound()
    assert not (sound and any(sound.get_raw()))
    pygame.mixer.quit()
