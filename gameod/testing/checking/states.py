"""Names the field in which a game's state is wrong, or two states differ."""

import inspect
import reprlib
import typing
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import attrs

_BRIEF = reprlib.Repr()
_BRIEF.maxother = _BRIEF.maxstring = 120
brief = _BRIEF.repr


def place(file: str, line: int | None) -> str:
    path = Path(file)
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{line}"


def place_of(function: Callable[..., Any]) -> str:
    code = inspect.unwrap(function).__code__
    return place(code.co_filename, code.co_firstlineno)


def _parts(name: str, value: Any) -> dict[str, Any] | None:
    """What is sent of a value that has parts, by the path to each."""
    if attrs.has(type(value)):
        sent = [field.name for field in attrs.fields(type(value)) if field.init]
        return {f"{name}.{field}": getattr(value, field) for field in sent}
    if isinstance(value, dict):
        return {f"{name}[{key!r}]": part for key, part in value.items()}
    if isinstance(value, list | tuple):
        return {f"{name}[{index}]": part for index, part in enumerate(value)}
    return None


def difference(name: str, one: Any, other: Any) -> str | None:
    """The first field in which they differ. Caches and the order of a dict do not count."""
    ours, theirs = _parts(name, one), _parts(name, other)
    if ours is None or theirs is None:
        return None if one == other else f"{name} is {brief(one)} or {brief(other)}"
    for path in ours | theirs:
        if path not in ours or path not in theirs:
            return f"{path} is {brief(ours.get(path, theirs.get(path)))} or missing"
        if found := difference(path, ours[path], theirs[path]):
            return found
    return None


def misfit(name: str, value: Any, hint: Any) -> str | None:
    """The first field that holds what cannot be sent under its annotation."""
    arguments = typing.get_args(hint)
    if typing.get_origin(hint) is Annotated:
        problem, note = misfit(name, value, arguments[0]), arguments[-1]
        beyond = not problem and isinstance(note, range) and value not in note
        return f"{name} is {brief(value)}, which is not in its {note}" if beyond else problem
    if type(None) in arguments:
        return None if value is None else misfit(name, value, arguments[0])
    kind, parts = typing.get_origin(hint) or hint, _parts(name, value)
    if not isinstance(value, list | tuple if kind in (list, tuple) else kind) or (
        kind is int and isinstance(value, bool)
    ):
        return f"{name} is the {type(value).__name__} {brief(value)}, but must be {kind.__name__}"
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return f"{name} is {brief(value)}, which does not fit in 64 bits"
    if parts is None:
        return None
    if attrs.has(kind):
        known = typing.get_type_hints(kind, include_extras=True)
        hints = [known[field.name] for field in attrs.fields(kind) if field.init]
    elif kind is tuple and ... not in arguments:
        hints = list(arguments)
    else:
        hints = [arguments[kind is dict]] * len(parts)
    found = (misfit(*part, hint) for part, hint in zip(parts.items(), hints, strict=False))
    return next(filter(None, found), None)


def caches(name: str, value: Any) -> list[str]:
    """The fields that a snapshot leaves out."""
    fields = attrs.fields(type(value)) if attrs.has(type(value)) else ()
    found = [f"{name}.{field.name}" for field in fields if not field.init]
    return found + [
        cache for part in (_parts(name, value) or {}).items() for cache in caches(*part)
    ]


def outside(game: object, modules: Iterable[ModuleType]) -> dict[str, str]:
    """What the game's instance, classes and modules hold, to see later what has changed."""
    holders = {"self": vars(game)}
    for module in modules:
        holders[module.__name__] = vars(module)
        for kind in (*vars(module).values(), type(game)):
            if isinstance(kind, type) and kind.__module__ == module.__name__:
                holders[kind.__name__] = dict(vars(kind))
    return {
        f"{holder}.{name}": repr(value)
        for holder, held in holders.items()
        for name, value in held.items()
        if not (name.startswith(("__", "@")) or callable(value) or inspect.ismodule(value))
    }
