"""Has Hypothesis make up stories, and shrink the first that fails."""

import enum
import typing
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import attrs
import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import Flaky

from gameod.game import AnyGame
from gameod.space import Fixed
from gameod.testing.checking.story import EDGES, MIRRORS, Fault, Story, Visitor

SHRINK_TICKS = 6000
"""Shrinking stops after so many ticks in all, so that a long story fails in seconds."""
_INTEGERS = st.one_of(
    st.integers(-1, 1),
    st.integers(-3, 3),
    st.integers(-360, 360),
    st.sampled_from(EDGES) | st.integers(min(EDGES), max(EDGES)),
)
_PLAIN: dict[type, st.SearchStrategy[Any]] = {
    int: _INTEGERS,
    Fixed: _INTEGERS.map(Fixed.of_parts) | st.integers(-360, 360).map(Fixed),
    bool: st.booleans(),
    str: st.text(max_size=20),
    bytes: st.binary(max_size=20),
}


class _Enough(BaseException):
    """Passes through Hypothesis, which has no limit of its own to set on shrinking."""


def values(hint: Any) -> st.SearchStrategy[Any]:
    """Whatever the network can deliver for this annotation."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        note = arguments[-1]
        return st.integers(note[0], note[-1]) if isinstance(note, range) else values(arguments[0])
    if hint in _PLAIN:
        return _PLAIN[hint]
    if isinstance(hint, enum.EnumType):
        return st.sampled_from(list(hint))
    if isinstance(hint, type) and attrs.has(hint):
        hints = typing.get_type_hints(hint, include_extras=True)
        fields = [values(hints[field.name]) for field in attrs.fields(hint) if field.init]
        return st.tuples(*fields).map(lambda row: _built(hint, row))
    if origin is list or arguments[1:] == (...,):
        return st.lists(values(arguments[0]), max_size=4).map(origin)
    if origin is tuple:
        return st.tuples(*map(values, arguments))
    if origin is dict:
        return st.dictionaries(values(arguments[0]), values(arguments[1]), max_size=4)
    return st.none() | values(arguments[0])


def _built(cls: type, row: tuple[Any, ...]) -> Any:
    """A command that a validator refuses never reaches the game."""
    try:
        return cls(*row)
    except ValueError:
        return _REFUSED


_REFUSED = object()


def _allowed(value: Any) -> bool:
    if attrs.has(type(value)):
        value = attrs.astuple(value, recurse=False)
    elif isinstance(value, dict):
        value = list(value.values())
    return all(map(_allowed, value)) if isinstance(value, list | tuple) else value is not _REFUSED


def _stories(game: AnyGame, ticks: int, players: int) -> st.SearchStrategy[Story]:
    commands = st.lists(values(game.command_type), max_size=5)
    visitor = st.builds(
        Visitor,
        joins=st.integers(1, 5) | st.integers(1, max(ticks // 2, 1)),
        stays=st.none() | st.integers(1, 2 * ticks),
        mirror=st.sampled_from(MIRRORS),
        skill=st.sampled_from((0, 3, 0, 2, 0, 1)),
        commands=commands.map(lambda some: tuple(filter(_allowed, some))),
        every=st.sampled_from((1, 2, 5, 13, 40, 90)),
    )
    # Close calls need a crowd that plays in earnest, which random visitors seldom make.
    bots = (Visitor(1 + n, None, MIRRORS[n % 3], 3 - n // 3 % 3, (), 1) for n in range(players))
    crowd = tuple(bots)
    visitors = st.builds(
        lambda some, bots: sorted([*some, *crowd[:bots]][:players], key=lambda one: one.joins),
        st.lists(visitor, max_size=players // 2 + 1),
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
