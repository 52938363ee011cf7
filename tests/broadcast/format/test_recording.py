import io
from pathlib import Path
from random import Random

import pytest

from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.client.picture import Status
from gameod.games.racing import Racing
from tests.broadcast.shows import public_log, show
from tests.content.scenes import crowd


def played(data, password=""):
    recording_player = RecordingPlayer(
        read_recording(io.BytesIO(data), password), lambda _: Racing()
    )
    while recording_player.status is not Status.CLOSED:
        recording_player.advance(0.5)
    assert recording_player.problem is None
    return recording_player, [outcome.line for outcome in recording_player.news()]


def recorded(seconds, **master):
    file = io.BytesIO()
    options = {"content": crowd(2, 2)}
    c = show(warm=seconds, cluster_options=options, recorder=Recorder(file.write), **master)
    c.master.node.close(c.master.now)
    return public_log(c, "a"), file.getvalue()


@pytest.fixture(scope="module")
def race():
    return recorded(14)


def test_a_recording_plays_offline_with_its_arena(race):
    log, data = race
    recording_player, seen = played(data)
    assert (seen, len(seen) >= len(log) - 2) == (log[: len(seen)], True)
    assert (recording_player.recording.flaw, recording_player.frozen_frames) == ("", 0)
    assert (
        recording_player.seconds
        == pytest.approx(recording_player.recording.seconds)
        == pytest.approx(14, abs=0.5)
    )
    assert all(unit.complete for unit in recording_player.content.units.values())
    assert len(recording_player.content.things) == 2


def test_a_recording_cut_at_any_byte_plays_up_to_the_cut_and_says_so(race):
    log, data = race
    cuts = sorted({*range(1, 30), *Random(1).sample(range(1, len(data)), 25), len(data) - 1})
    lengths = []
    for cut in cuts:
        recording_player, seen = played(data[:cut])
        assert (recording_player.recording.flaw, seen) == (
            "the recording is cut short",
            log[: len(seen)],
        )
        lengths.append(recording_player.recording.seconds)
    assert lengths == sorted(lengths)
    assert lengths[-1] == played(data)[0].recording.seconds


def test_a_damaged_recording_plays_up_to_the_damage(race):
    log, data = race
    for at in Random(2).sample(range(10, len(data)), 25):
        recording_player, seen = played(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
        assert (bool(recording_player.recording.flaw), seen) == (True, log[: len(seen)])


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "not a gameod"), (b"{}" * 9, "not a gameod"), (b"GAMEODRC\0\3", "upgrade")],
)
def test_another_file_is_refused(data, cause):
    with pytest.raises(ValueError, match=cause):
        read_recording(io.BytesIO(data))


def test_a_password_guards_the_recording_too():
    log, data = recorded(3, password="sesame")
    assert played(data, "sesame")[1][0] == log[0]
    with pytest.raises(ValueError, match="needs a password"):
        played(data)


def test_a_relay_records_through_loss_and_a_restart_of_the_master():
    c, file = show(), io.BytesIO()
    c.network.change("r", "m", loss=0.1)
    c.relay("r", "m", recorder=Recorder(file.write))
    c.run(10)
    c.network.stop(c.master)
    c.relay("m")
    c.run(20)
    recording_player, seen = played(file.getvalue())
    assert [
        len(list(broadcast.frame_store.runs()))
        for broadcast in recording_player.recording.broadcasts
    ] == [
        1,
        1,
    ]
    assert seen == [line for line in public_log(c, "a") if line in seen]
    assert len(seen) > 20


def test_a_recording_of_the_first_format_plays():
    recording_player, seen = played((Path(__file__).parents[1] / "format-1.rec").read_bytes())
    assert [line["type"] for line in seen[:2]] == ["round_start", "crash"]
    assert (recording_player.recording.version, recording_player.recording.flaw) == (1, "")
    assert len(recording_player.nearby.scenery) > 0
