from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from gameod.games.racing import Racing
from gameod.games.racing.lookout import Lookout
from gameod.games.racing.state import Drive, Rules
from gameod.testing.backlog import Backlog


class Sleepless(Racing):
    """Advances and tests every car in every tick."""

    leaps = False

    def step(self, world, step):
        if type(world.lookout) is Lookout:
            world.lookout.__class__ = Everyone
        super().step(world, step)


class Everyone(Lookout):
    def laid(self, *wall):
        pass

    def endangered(self, step, *rim):
        for player, car in step.bodies.items():
            self.grid.add(player, car.line.stretch(0, car.distance + car.speed))
        for player in set(self._claims) - set(step.bodies):
            self.grid.discard(player)
        self._claims = {player: (car.line, 0) for player, car in step.bodies.items()}
        return list(step.bodies)


@settings(max_examples=6, phases=[Phase.generate])
@given(st.integers(), st.sampled_from([0.01, 0.05, 0.3]), st.integers(60, 250))
@pytest.mark.slow
def test_cars_that_sleep_crash_just_as_those_that_are_tested_in_every_tick(seed, turning, size):
    def outcomes(game):
        def command(player, tick):
            if random.random() < turning:
                return Drive(random.choice((90, -90, random.randint(-179, 179))))
            return Drive(throttle=random.choice((0, 0, 1, 1, -1))) if player % 2 else None

        random = Random(seed)
        rules = Rules(arena_size=size, round_seconds=5, countdown_seconds=0, pause_seconds=0)
        backlog = Backlog(game, rules, [0, 1] * 4)
        backlog.play(420, command)
        return backlog.single_server, backlog.outcomes()

    expected = outcomes(Sleepless())
    assert sum(outcome.type == "crash" for outcome in expected[0]) >= 7
    assert outcomes(Racing()) == expected
