"""Recordings of format 1, whose worlds hold a bare seed or a `Dice` of that time."""

from pathlib import Path

import pytest

from clients.football import Football
from gameod.broadcast.format.recording import read_recording
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.online import Status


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
