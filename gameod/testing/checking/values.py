"""Makes up values of a game's types, as a player could send them."""

import enum
import types
import typing
from collections import Counter, deque
from typing import Any, Literal

from hypothesis import strategies as st

from gameod import classes
from gameod.protocol.codec.fields import MAX_INPUT_FLOAT, MIN_INPUT_FLOAT
from gameod.space import Dice, Fixed
from gameod.testing.checking.story import EDGES

MAX_ITEMS = 4
MAX_NESTING = 2
"""Of a class within its own kind."""
_INTEGERS = st.one_of(
    st.integers(-1, 1),
    st.integers(-3, 3),
    st.integers(-360, 360),
    st.sampled_from(EDGES) | st.integers(min(EDGES), max(EDGES)),
)
_FLOATS = st.one_of(
    st.integers(-1, 1).map(float),
    st.integers(-100, 100).map(lambda hundredths: hundredths / 100),
    st.integers(-3600, 3600).map(lambda tenths: tenths / 10),
    st.sampled_from((MAX_INPUT_FLOAT, -MAX_INPUT_FLOAT, MIN_INPUT_FLOAT)),
)
_PLAIN: dict[type, st.SearchStrategy[Any]] = {
    int: _INTEGERS,
    float: _FLOATS,
    Fixed: _INTEGERS.map(Fixed.of_parts) | st.integers(-360, 360).map(Fixed),
    Dice: st.builds(Dice, _INTEGERS, public=st.booleans()),
    bool: st.booleans(),
    str: st.text(max_size=20),
    bytes: st.binary(max_size=20),
    bytearray: st.binary(max_size=20).map(bytearray),
    types.NoneType: st.none(),
}
_REFUSED = object()


def values(hint: Any, within: tuple[type, ...] = ()) -> st.SearchStrategy[Any]:
    """Whatever the network can deliver for this annotation, and its validators let in."""
    hint = classes.plain(hint)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    limits = classes.limits_of(hint)
    if isinstance(limits, range):
        return st.integers(limits[0], limits[-1])
    if limits and classes.plain(arguments[0]) is int:
        return st.integers(int(limits.low), int(limits.high))
    if limits:
        return st.floats(limits.low, limits.high, allow_subnormal=False)
    if hint in _PLAIN:
        return _PLAIN[hint]
    if isinstance(hint, enum.EnumType) or origin is Literal:
        return st.sampled_from(arguments or list(hint))
    if classes.is_record(hint):
        return _records(hint, within)
    if numbers := classes.pygame_numbers(hint):
        parts = (_FLOATS if number is float else st.integers(-360, 360) for number in numbers)
        return st.tuples(*parts).map(hint)
    if classes.is_union(hint):
        return st.one_of([values(member, within) for member in classes.alternatives(hint)])
    if origin is tuple and ... not in arguments:
        return st.tuples(*(values(argument, within) for argument in arguments))
    items = values(arguments[0], within)
    if origin is dict:
        items = st.tuples(items, values(arguments[1], within))
    assert origin in (list, tuple, dict, set, frozenset, deque, Counter)
    return st.lists(items, max_size=0 if items.is_empty else MAX_ITEMS).map(origin)


def _records(cls: type, within: tuple[type, ...]) -> st.SearchStrategy[Any]:
    if within.count(cls) >= MAX_NESTING:
        return st.nothing()
    hints = classes.field_types(cls)
    fields = {name: values(hint, (*within, cls)) for name, hint in hints.items()}
    return st.fixed_dictionaries(fields).map(lambda chosen: _built(cls, chosen))


def _built(cls: type, chosen: dict[str, Any]) -> Any:
    """A value that a validator refuses never reaches the game."""
    try:
        return classes.build(cls, chosen) if is_allowed(chosen) else _REFUSED
    except Exception:
        return _REFUSED


def is_allowed(value: Any) -> bool:
    """Whether no validator refused any part of a value that was made up."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set | frozenset | deque):
        return all(map(is_allowed, value))
    return value is not _REFUSED
