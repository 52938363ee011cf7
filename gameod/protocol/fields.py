"""Walks the fields of a game's classes, to name the one that holds what it must not."""

import enum
import reprlib
import typing
from typing import Annotated, Any

import attrs

from gameod.space.fixed import Fixed

_BRIEF = reprlib.Repr()
_BRIEF.maxother = _BRIEF.maxstring = 120
brief = _BRIEF.repr


def parts_of(name: str, value: Any) -> dict[str, Any] | None:
    """What is sent of a value that has parts, by the path to each."""
    if attrs.has(type(value)):
        sent = [field.name for field in attrs.fields(type(value)) if field.init]
        return {f"{name}.{field}": getattr(value, field) for field in sent}
    if isinstance(value, dict):
        return {f"{name}[{key!r}]": part for key, part in value.items()}
    if isinstance(value, list | tuple):
        return {f"{name}[{index}]": part for index, part in enumerate(value)}
    return None


def field_types(cls: Any) -> dict[str, Any]:
    """The annotation of each field that is sent."""
    hints = typing.get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in attrs.fields(cls) if field.init}


def holds(hint: Any, wanted: type) -> bool:
    """Whether a value of this type can have a `wanted` anywhere in it."""
    if hint is wanted:
        return True
    is_class = isinstance(hint, type) and attrs.has(hint)
    inner = field_types(hint).values() if is_class else typing.get_args(hint)
    return any(holds(part, wanted) for part in inner)


def misfit(name: str, value: Any, hint: Any) -> str | None:
    """The first field that holds what cannot be sent under its annotation."""
    arguments = typing.get_args(hint)
    if typing.get_origin(hint) is Annotated:
        problem, note = misfit(name, value, arguments[0]), arguments[-1]
        beyond = not problem and isinstance(note, range) and value not in note
        return f"{name} is {brief(value)}, which is not in its {note}" if beyond else problem
    if type(None) in arguments:
        return None if value is None else misfit(name, value, arguments[0])
    kind = typing.get_origin(hint) or hint
    if not _is_sent_as(value, kind):
        return f"{name} is the {type(value).__name__} {brief(value)}, but must be {kind.__name__}"
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return f"{name} is {brief(value)}, which does not fit in 64 bits"
    parts = parts_of(name, value)
    if parts is None:
        return None
    if attrs.has(kind):
        hints = list(field_types(kind).values())
    elif kind is tuple and ... not in arguments:
        hints = list(arguments)
        if len(parts) != len(hints):
            return f"{name} has {len(parts)} values, but must have {len(hints)}"
    elif kind is dict:
        hints = [arguments[1]] * len(parts) + [arguments[0]] * len(parts)
        parts |= {f"the key of {path}": key for path, key in zip(parts, value, strict=True)}
    else:
        hints = [arguments[0]] * len(parts)
    found = (misfit(*part, hint) for part, hint in zip(parts.items(), hints, strict=False))
    return next(filter(None, found), None)


def _is_sent_as(value: Any, kind: Any) -> bool:
    if kind in (list, tuple):
        return isinstance(value, list | tuple)
    if kind is Fixed:
        return isinstance(value, Fixed | int | float)
    if kind is int and isinstance(value, bool):
        return False
    if isinstance(kind, enum.EnumType) and type(value) in (int, str):
        return any(member.value == value for member in kind.__members__.values())  # type: ignore[var-annotated]
    return isinstance(value, kind)
