"""Recordings of format 1, whose worlds hold a bare seed or a `Dice` of that time."""

from pathlib import Path

import pytest

from clients.football import Football
from gameod.broadcast.recording import read_recording
from gameod.client.projector import Projector
from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.online import Status


@pytest.mark.parametrize(
    ("name", "game"), [("racing", Racing()), ("brawl", Brawl()), ("football", Football())]
)
def test_it_plays_to_its_end(name, game):
    with (Path(__file__).parent / f"{name}-1.rec").open("rb") as file:
        projector = Projector(read_recording(file), lambda _: game)
    projector.advance(4)
    assert len(projector.picture().bodies) == 2
    assert projector.nearby.world.dice.randrange(6) in range(6)
    while projector.status is not Status.CLOSED:
        projector.advance(0.5)
    assert projector.problem is None
