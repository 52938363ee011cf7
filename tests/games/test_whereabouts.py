from collections import Counter
from random import Random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from gameod.games.racing import Racing
from gameod.games.racing.state import Drive, Rules
from gameod.games.racing.whereabouts import Whereabouts
from gameod.testing.backlog import Backlog


class Everywhere(Whereabouts):
    def update(self, tracks):
        self._everyone = set(tracks)

    def near(self, *stretch):
        return self._everyone


class Compared(Racing):
    """Makes each envelope test twice: among the cars that are found near, and among all."""

    def __init__(self):
        self.answers = Counter()

    def obsolete(self, run, nearby):
        race, answers = nearby.world, []
        for whereabouts in Everywhere(), race.whereabouts:
            race.whereabouts = whereabouts
            nearby._move_on(nearby.tick)
            answers.append(super().obsolete(run, nearby))
        self.answers[tuple(answers)] += 1
        return answers[0]


@settings(max_examples=2, phases=[Phase.generate])
@given(st.integers())
def test_an_envelope_is_judged_among_the_near_cars_as_among_all(seed):
    def command(player, tick):
        if random.random() < 0.02:
            return Drive(random.choice((90, -90, 45, -45)))
        return Drive(throttle=random.choice((1, 1, -1))) if random.random() < 0.2 else None

    game, random = Compared(), Random(seed)
    backlog = Backlog(game, Rules(arena_size=300, countdown_seconds=0), [0, 1] * 15)
    backlog.play(240, command)
    backlog.ranges(lag=40)
    assert game.answers.keys() == {(True, True), (False, False)}
