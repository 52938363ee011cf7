"""Has Hypothesis make up stories, and shrink the first that fails."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import attrs
import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import Flaky

from gameod.game import AnyGame
from gameod.testing.checking.story import MIRRORS, Fault, Story, Visitor
from gameod.testing.checking.values import is_allowed, values

SHRINK_TICKS = 6000
"""Shrinking stops after so many ticks in all, so that a long story fails in seconds."""


class _Enough(BaseException):
    """Passes through Hypothesis, which has no limit of its own to set on shrinking."""


def _some(hint: Any, least: int, most: int) -> st.SearchStrategy[tuple[Any, ...]]:
    made = st.lists(values(hint), min_size=least, max_size=most)
    return made.map(lambda some: tuple(filter(is_allowed, some)))


def _stories(game: AnyGame, ticks: int, players: int) -> st.SearchStrategy[Story]:
    visitor = st.builds(
        Visitor,
        joins=st.integers(1, 5) | st.integers(1, max(ticks // 2, 1)),
        stays=st.none() | st.integers(1, 2 * ticks),
        mirror=st.sampled_from(MIRRORS),
        skill=st.sampled_from((0, 3, 0, 2, 0, 1)),
        commands=_some(game.command_type, least=0, most=5),
        actions=_some(game.action_type, least=4, most=8) if game.action_type else st.just(()),
        every=st.sampled_from((1, 2, 5, 13, 40, 90)),
    )
    # Close calls need a crowd that plays in earnest, which random visitors seldom make.
    bots = (Visitor(1 + n, None, MIRRORS[n % 3], 3 - n // 3 % 3, (), 1) for n in range(players))
    crowd = tuple(bots)
    visitors = st.builds(
        lambda some, bots: sorted([*some, *crowd[:bots]][:players], key=lambda one: one.joins),
        st.lists(visitor, min_size=1 if game.action_type else 0, max_size=players // 2 + 1),
        st.sampled_from((0, *range(players // 2, players + 1), players)),
    )
    return st.builds(
        Story,
        visitors=visitors.map(tuple),
        seed=st.integers(0, 2**32 - 1),
        delay=st.sampled_from((0, 3, 12, 30)),
        backlog=st.sampled_from((120, 15, 45)),
        lag=st.sampled_from((3, 120, 0, 30, 120)),
    )


def smallest_failure(
    check: Callable[[Story, int], None],
    game: AnyGame,
    stories: int,
    ticks: int,
    players: int,
    seed: int,
) -> tuple[Story, Fault] | None:
    """Once a story has failed, another counts only if it is no larger and fails about as soon."""
    found: tuple[Story, Fault] | None = None
    spent = 0

    def fails(story: Story) -> bool:
        nonlocal found, spent
        length = ticks
        if found:
            if spent > SHRINK_TICKS:
                raise _Enough
            if len(story.visitors) > len(found[0].visitors):
                return False
            length = min(ticks, found[1].tick + story.delay + story.backlog * found[1].pruned)
            spent += length + 30
        try:
            check(story, length)
        except Fault as fault:
            found = story, fault
            return True
        return False

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=stories,
        database=None,
        deadline=None,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(_stories(game, ticks, players))
    def search(story: Story) -> None:
        if fails(story):
            raise Fault(0, "")

    with suppress(Fault, Flaky, _Enough):  # a game that is not deterministic is flaky
        search()
    for visitor in reversed(found[0].visitors) if found else ():
        assert found
        spent, others = 0, tuple(other for other in found[0].visitors if other is not visitor)
        fails(attrs.evolve(found[0], visitors=others))
    return found
