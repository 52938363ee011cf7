"""The watchdog tells a step that builds a large level from one that never returns."""

import itertools
import time

import pytest

from gameod.daemons import watchdog
from gameod.game import Scenery, Step
from gameod.server.room_context import Stuck
from tests.server.hoard import Crate, Hoard

STUCK_SECONDS = 0.2


class Builder(Hoard):
    """Its world is the keys to put. Nearly all the time goes on making the items."""

    def step(self, world, step):
        for key in world:
            made_at = time.thread_time() + 0.002
            while time.thread_time() < made_at:
                pass
            step.scenery.put(key, Crate(key, b""))


@pytest.fixture
def build(monkeypatch):
    monkeypatch.setattr(watchdog, "STUCK_SECONDS", STUCK_SECONDS)
    game = Builder()
    scenery = Scenery(game.cell, game.extent)

    def build(keys):
        game.step(keys, Step(1, {}, {}, scenery))
        return scenery

    watching = watchdog.Watchdog(game)
    watching.start()
    yield build
    watching.stop()


def test_a_long_step_that_fills_the_scenery_is_not_interrupted(build):
    assert len(build(range(300))) == 300


def test_a_step_that_puts_one_item_for_ever_is_interrupted(build):
    with pytest.raises(Stuck):
        build(itertools.repeat(1, 1000))


def test_a_step_that_fills_the_scenery_for_ever_is_interrupted(build, monkeypatch):
    monkeypatch.setattr(watchdog, "SCENERY_SECONDS", STUCK_SECONDS)
    with pytest.raises(Stuck):
        build(range(2000))
