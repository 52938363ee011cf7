"""Walks the fields of a game's classes, to name the one that holds what it must not."""

import enum
import math
import reprlib
import types
import typing
from collections import Counter, deque
from typing import Annotated, Any, Literal

from gameod import classes
from gameod.game import NoRules
from gameod.space.fixed import Fixed

MAX_DEPTH = 50
"""Of classes that hold their own kind: well within Python's stack, and a browser's."""
MAX_INPUT_FLOAT = 1e15
"""A player's float is at most this, so that no ordinary arithmetic makes infinity of it."""
MIN_INPUT_FLOAT = 1e-15
"""Below this it arrives as 0.0, so that dividing by it or by its square is safe."""

_BRIEF = reprlib.Repr()
_BRIEF.maxother = _BRIEF.maxstring = 120
brief = _BRIEF.repr


def parts_of(name: str, value: Any) -> dict[str, Any] | None:
    """What is sent of a value that has parts, by the path to each."""
    if classes.is_record(type(value)):
        return {f"{name}.{field}": part for field, part in classes.values_of(value).items()}
    if isinstance(value, dict):
        return {f"{name}[{key!r}]": part for key, part in value.items()}
    if isinstance(value, list | tuple | deque) or classes.pygame_numbers(type(value)):
        return {f"{name}[{index}]": part for index, part in enumerate(value)}
    return None


def holds(hint: Any, wanted: type) -> bool:
    """Whether a value of this type can have a `wanted` anywhere in it."""
    return any(inner is wanted for inner in classes.types_within(hint))


def misfit(name: str, value: Any, hint: Any, within: tuple[Any, ...] = ()) -> str | None:
    """The first field that holds what cannot be sent under its annotation."""
    members = classes.alternatives(hint)
    exact = [member for member in members if type(value) in classes.classes_of(member)]
    fitting = exact or [member for member in members if _is_sent_as(value, member)]
    if not fitting:
        return _wrong_class(name, value, members)
    hint = fitting[0]
    if problem := _wrong_value(value, hint):
        return f"{name} is {brief(value)}, which {problem}"
    if classes.is_record(hint):
        if any(value is outer for outer in within):
            return f"{name} holds what holds it: refer to that by a number or a key"
        if sum(type(outer) is hint for outer in within) >= MAX_DEPTH:
            return f"{name:.60}... is nested more than {MAX_DEPTH} deep"
        within = (*within, value)
    found = (misfit(*part, within) for part in _typed_parts(name, value, hint))
    return next(filter(None, found), None)


def _wrong_class(name: str, value: Any, members: list[Any]) -> str:
    kinds = [kind for member in members for kind in classes.classes_of(member)]
    wanted = " or ".join(kind.__name__ for kind in kinds if kind is not types.NoneType)
    problem = f"{name} is the {type(value).__name__} {brief(value)}, but must be {wanted or None}"
    if value is None and name == "world":
        return f"world is None, but must be {wanted}: `start` and `view` must each return it"
    if isinstance(value, NoRules):
        return f"{name} must be {wanted}, but the game has no rules: set `rules_type = {wanted}`"
    if isinstance(value, Fixed) and float in kinds:
        return f"{problem}: use float(), or a Dice's random_float() and uniform_float()"
    if any(classes.is_record(kind) and isinstance(value, kind) for kind in kinds):
        return f"{problem}: annotate it with a union that names each subclass"
    return problem


def _wrong_value(value: Any, hint: Any) -> str | None:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(value, float) and not math.isfinite(value):
        return "is not a finite number"
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return "does not fit in 64 bits"
    if origin is Annotated and value not in (limits := classes.limits_of(hint) or ()):
        return f"is not in its {limits}"
    if origin is Literal and value not in arguments:
        return f"is none of {', '.join(map(repr, arguments))}"
    if origin is tuple and ... not in arguments and len(value) != len(arguments):
        return f"has {len(value)} values, but must have {len(arguments)}"
    return None


def _typed_parts(name: str, value: Any, hint: Any) -> list[tuple[str, Any, Any]]:
    """The path, the value and the annotation of each part."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (set, frozenset):
        return [(f"an item of {name}", item, arguments[0]) for item in value]
    parts = parts_of(name, value) or {}
    if classes.is_record(hint):
        hints = list(classes.field_types(hint).values())
    elif origin in (dict, Counter):
        hints = [arguments[1] if origin is dict else int] * len(parts) + [arguments[0]] * len(parts)
        parts |= {f"the key of {path}": key for path, key in zip(parts, value, strict=True)}
    elif origin is tuple and ... not in arguments:
        hints = list(arguments)
    else:
        hints = list(classes.pygame_numbers(hint) or arguments[:1] * len(parts))
    return [(*part, hint) for part, hint in zip(parts.items(), hints, strict=False)]


def _is_sent_as(value: Any, hint: Any) -> bool:
    """Whether a value of another class than its annotation's is taken for one of that."""
    kind = next(iter(classes.classes_of(hint)), None)
    if kind in (list, tuple):
        return isinstance(value, list | tuple)
    if kind in (set, frozenset):
        return isinstance(value, set | frozenset)
    if kind is Fixed:
        return isinstance(value, int | float)
    if kind in (int, float):
        return isinstance(value, int) and not isinstance(value, bool)
    if isinstance(kind, enum.EnumType):
        members: list[enum.Enum] = list(kind)
        return type(value) in (int, str) and any(member.value == value for member in members)
    return kind in (dict, str) and isinstance(value, kind)
