"""A recording has all that was played, or says that it has not."""

import io

import pytest

from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.content.delivery.library import Library
from tests.broadcast.format.test_recording import played
from tests.broadcast.shows import public_log, show, watching
from tests.content.scenes import crowd


def recording_show(**options):
    file = io.BytesIO()
    return show(recorder=Recorder(file.write), **options), file


def assert_has_the_log(c, seen, within):
    """Every outcome, but those of the last so many seconds."""
    log = public_log(c, "a")
    due = [line for line in log if line["tick"] < c.settled("a") - 60 * within]
    assert seen == log[: len(seen)]
    assert len(seen) >= len(due) > 3


@pytest.fixture(scope="module", params=["", pytest.param("sesame", marks=pytest.mark.slow)])
def stopped(request):
    """The file as `kill -9` would leave it after 40 s, and as SIGTERM does."""
    options = {"content": crowd(2, 2)}
    c, file = recording_show(warm=40, delay=30, password=request.param, cluster_options=options)
    killed = file.getvalue()
    c.master.node.close(c.master.now)
    return c, killed, file.getvalue(), request.param


def test_a_master_that_is_stopped_records_its_whole_buffer_with_direction(stopped):
    c, _, data, password = stopped
    recording_player, seen = played(data, password)
    assert recording_player.recording.flaw == ""
    assert recording_player.recording.seconds == pytest.approx(40, abs=0.5)
    assert_has_the_log(c, seen, within=0.3)
    cues = [recording_player.layers[chunk].cue for chunk in range(0, 195, 10)]
    assert len({cue.shot for cue in cues[6:]}) > 4


def test_a_master_that_is_killed_loses_under_a_second_and_its_file_says_so(stopped):
    c, data, _, password = stopped
    recording_player, seen = played(data, password)
    assert recording_player.recording.flaw == "the recording is cut short"
    assert recording_player.recording.seconds > 39
    assert_has_the_log(c, seen, within=1)
    assert len(recording_player.content.things) == 2


def test_a_master_that_is_stopped_airs_nothing_early():
    c, _ = recording_show(warm=4, delay=3)
    aired = c.master.node.publisher.history.newest_chunk
    c.master.node.close(c.master.now)
    c.run(1)
    assert c.master.node.publisher.history.newest_chunk == aired


@pytest.mark.parametrize(
    "delays", [["4", "12", "1"], *(pytest.param([d], marks=pytest.mark.slow) for d in ("0", "20"))]
)
def test_a_change_of_delay_loses_nothing_on_the_air_or_in_the_recording(delays):
    c, file = recording_show(warm=16, delay=15, director=None)
    c.relay("r", "m")
    c.run(0.5)
    spectator = watching(c, "r").node
    for delay in delays:
        c.admin("m", "delay", delay)
        c.run(1)
    c.run(34)
    lag = float(delays[-1]) + 4
    assert (c.settled("a") - spectator.picture().tick) / 60 == pytest.approx(lag + 0.5, abs=0.7)
    assert_has_the_log(c, [outcome.line for outcome in spectator.news()], within=lag + 1.5)
    c.master.node.close(c.master.now)
    recording_player, seen = played(file.getvalue())
    assert_has_the_log(c, seen, within=0.3)
    assert recording_player.recording.flaw == ""
    assert recording_player.recording.seconds == pytest.approx(c.settled("a") / 60, abs=1)
    assert all(mark.outcome.weight >= 0 for mark in recording_player.marks)


def test_an_arena_that_has_yet_to_air_is_in_the_recording():
    packs = {"content": crowd(3, 2), "arenas": {"dunes": crowd(5, 2)}}
    c, file = recording_show(warm=3, delay=30, director=None, cluster_options=packs)
    c.admin("a", "arena", "dunes")
    c.run(12)
    recording_player, seen = played(file.getvalue())
    assert_has_the_log(c, seen, within=1)
    assert [
        len(broadcast.pack.scene.things) for broadcast in recording_player.recording.broadcasts
    ] == [3, 5]
    assert recording_player.recording.seconds == pytest.approx(c.settled("a") / 60, abs=1.5)


@pytest.mark.parametrize("absent", ["m", pytest.param("r", marks=pytest.mark.slow)])
def test_a_recording_that_lacks_a_part_is_not_sealed_as_whole(absent):
    c, file = show(warm=0, director=None), io.BytesIO()
    if absent == "m":
        c.network.stop(c.master)
    host = c.relay(absent, "m" * (absent == "r"), recorder=Recorder(file.write), director=None)
    c.run(4)
    above, seconds = ("a", 20) if absent == "m" else ("m", 70)
    c.network.change(absent, above, up=False)
    c.run(seconds)
    c.network.change(absent, above, up=True)
    c.run(20)
    host.node.close(host.now)
    recording = read_recording(io.BytesIO(file.getvalue()))
    assert recording.flaw == "a part of the match is missing from the recording"


def test_nor_is_one_that_lacks_its_arena():
    c, file = recording_show(warm=0, cluster_options={"content": crowd(60, 40)})
    c.network.change("a", "m", rate=30_000)
    c.run(3)
    c.master.node.close(c.master.now)
    assert "arena is missing" in read_recording(io.BytesIO(file.getvalue())).flaw


def test_a_password_covers_the_arena_at_relays_peers_and_in_recordings():
    pack, files = crowd(20, 8), {"m": io.BytesIO(), "r": io.BytesIO()}
    master = {"password": "sesame", "director_secret": "d", "recorder": Recorder(files["m"].write)}
    c = show(warm=2, cluster_options={"content": pack}, **master)
    c.relay("r", "m", recorder=Recorder(files["r"].write))
    c.run(3)
    first = watching(c, "r", password="sesame", content=Library(), upload=500_000).node
    console = c.console("desk", "m", "d", content=Library()).node
    console.content.look(0, 0, 0, 360)
    c.run(3)
    second = watching(c, "r", password="sesame", content=Library(), peers=True).node
    c.run(6)
    whole = {name: unit.bodies() for name, unit in pack.units.items()}
    replays = [
        RecordingPlayer(read_recording(io.BytesIO(file.getvalue()), "sesame"))
        for file in files.values()
    ]
    for viewer in first, second, *replays:
        assert {name: unit.bodies for name, unit in viewer.content.units.items()} == whole
        assert len(viewer.content.things) == 20
    assert second.content.bytes_from_peers > 0
    assert console.content.things
    # A relay's recording holds all that it, or anyone without the password, can be given.
    secrets = [*pack.units, *(unit.records[-1][-32:] for unit in pack.units.values())]
    assert not any(secret in file.getvalue() for secret in secrets for file in files.values())
