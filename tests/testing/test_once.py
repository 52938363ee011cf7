"""The simulator's stories notice an action or an effect that is lost or repeated."""

import pytest

from gameod.client.action_sender import ActionSender
from gameod.server.players.effects import EffectApplier
from gameod.testing import Conditions, stories
from tests.server.tally import Note, Shove, Tally


class Busy(Tally):
    """It checks nothing itself."""

    def think(self, bot, nearby):
        if bot.random.random() < 0.3:
            bot.act(Note(bot.random.randrange(1000)))
            bot.act(Shove(bot.random.choice(sorted(nearby.players))))

    def affect(self, body, effect):
        return body

    def audit(self, world, step):
        pass


@pytest.fixture
def story(monkeypatch):
    monkeypatch.setattr(stories, "FAULTS", ())
    conditions = Conditions(latency=0.03, loss=0.02)
    return lambda: stories.simulate(Busy(), 1, mirrors=3, conditions=conditions, faults=1)


def test_a_sound_gameod_passes(story):
    report = story()
    assert report.violation is None
    assert any("last actions and effects" in line for line in report.story)


def test_a_client_that_does_not_send_its_actions_to_the_next_home(story, monkeypatch):
    follow = ActionSender.follow

    def forgetful(self, home):
        if self._opening not in (None, home.first_acted) and self._kept:
            self._kept.pop()
        follow(self, home)

    monkeypatch.setattr(ActionSender, "follow", forgetful)
    assert "which is not their action number" in story().violation


@pytest.mark.slow
def test_a_home_that_applies_the_newest_effect_first(story, monkeypatch):
    take = EffectApplier.take
    monkeypatch.setattr(EffectApplier, "take", lambda *arguments: take(*arguments)[::-1])
    assert "applied other effects than the oldest" in story().violation


@pytest.mark.slow
def test_a_home_that_applies_none(story, monkeypatch):
    monkeypatch.setattr(EffectApplier, "take", lambda *_: [])
    assert "stall: an effect on player" in story().violation
