"""The slips of a first game either work or are answered with what to change."""

from dataclasses import dataclass

import pytest

from gameod.game import Simulation, Step
from gameod.testing import Cluster


@dataclass(frozen=True)
class Rules:
    lives: int = 3


@dataclass
class World:
    rules: Rules


class Lives(Simulation[World, None]):
    rules_type = Rules

    def start(self, rules, seed):
        return World(rules)

    def step(self, world, step):
        pass


class WithoutRulesType(Simulation[World, None]):
    start = Lives.start
    step = Lives.step


class StartWithoutReturn(Lives):
    def start(self, rules, seed):
        World(rules)


class ViewWithoutReturn(Lives):
    def view(self, world, viewer):
        world.rules = Rules()


@pytest.mark.parametrize(
    ("game", "advice"),
    [
        (WithoutRulesType, "set `rules_type = Rules`"),
        (StartWithoutReturn, "`start` and `view` must each return it"),
        (ViewWithoutReturn, "`start` and `view` must each return it"),
    ],
)
def test_a_forgotten_line_is_named(game, advice):
    with pytest.raises(TypeError, match=advice):
        Cluster(game(), mirrors=1, bots=1).run(4)


def test_one_actor_needs_no_list():
    step = Step(1, {}, {}, None)
    step.cue("fanfare", 7)
    step.outcome("welcome", 7)
    assert [told.actors for told in (*step.cues, *step.outcomes)] == [(7,), (7,)]
