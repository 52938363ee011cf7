"""Tells a press, which must not be lost, from the drift of a stick or a mouse, which may."""

import dataclasses
import enum
from collections.abc import Sequence
from typing import Any

import attrs

from gameod.space.fixed import Fixed
from gameod.space.vector import Vector2


def same_presses(one: Any, other: Any, whole_numbers: bool = False) -> bool:
    """Whether two inputs differ only in analog values, none of which has changed its sign.

    Those are floats, `Fixed` and points, and with `whole_numbers` any int.
    """
    if one == other:
        return True
    if isinstance(one, bool | enum.Enum) or isinstance(other, bool | enum.Enum):
        return False
    if isinstance(one, int | float | Fixed) and isinstance(other, int | float | Fixed):
        is_analog = whole_numbers or not (isinstance(one, int) and isinstance(other, int))
        return is_analog and (one > 0) == (other > 0) and (one < 0) == (other < 0)
    if type(one) is not type(other):
        return False
    ours, theirs = _parts(one), _parts(other)
    if not ours or len(ours) != len(theirs):
        return False
    is_point = type(one) in (tuple, Vector2) and len(ours) == 2
    pairs = zip(ours, theirs, strict=True)
    return all(same_presses(a, b, whole_numbers or is_point) for a, b in pairs)


def _parts(value: Any) -> Sequence[Any]:
    if isinstance(value, tuple):
        return value
    if attrs.has(type(value)):
        return attrs.astuple(value, recurse=False)
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return ()
