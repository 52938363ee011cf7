"""Recordings of games that have changed since, such as those of format 1 with its `Dice`."""

import io
import sys
from pathlib import Path

import pytest

from clients.football import Football
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.catalog import find_game
from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.online import Status
from gameod.testing import Cluster

VERSION = """
from attrs import define
from gameod.game import Simulation

@define
class World:
    ticks_of_{name}: int = 0

class {name}(Simulation[World, None]):
    earlier_versions = {earlier}

    def start(self, rules, seed):
        return World()

    def step(self, world, step):
        world.ticks_of_{name} += 1
"""


@pytest.mark.parametrize(
    ("name", "game"), [("racing", Racing()), ("brawl", Brawl()), ("football", Football())]
)
def test_it_plays_to_its_end(name, game):
    with (Path(__file__).parent / f"{name}-1.rec").open("rb") as file:
        recording_player = RecordingPlayer(read_recording(file), lambda _: game)
    recording_player.advance(4)
    assert len(recording_player.picture().bodies) == 2
    assert recording_player.nearby.world.dice.randrange(6) in range(6)
    while recording_player.status is not Status.CLOSED:
        recording_player.advance(0.5)
    assert recording_player.problem is None


@pytest.mark.parametrize("recorded", ["First", "Second", "Third"])
def test_a_recording_plays_with_the_version_that_has_its_classes(recorded, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    earlier = {"First": (), "Second": (), "Third": ("Second.py", "First.py")}
    for name, files in earlier.items():
        (tmp_path / f"{name}.py").write_text(VERSION.format(name=name, earlier=files))
    file = io.BytesIO()
    cluster = Cluster(find_game(str(tmp_path / f"{recorded}.py")), 1)
    master = cluster.relay("m", recorder=Recorder(file.write))
    cluster.run(3)
    master.node.close(master.now)
    recording = read_recording(io.BytesIO(file.getvalue()))
    recording_player = RecordingPlayer(recording, lambda _: find_game(str(tmp_path / "Third.py")))
    recording_player.advance(1)
    assert getattr(recording_player.nearby.world, f"ticks_of_{recorded}") > 0
