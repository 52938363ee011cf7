"""Names the field in which two states of a game differ."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from gameod.protocol.fields import brief, parts_of


def place(file: str, line: int | None) -> str:
    path = Path(file)
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{line}"


def place_of(function: Callable[..., Any]) -> str:
    code = inspect.unwrap(function).__code__
    return place(code.co_filename, code.co_firstlineno)


def difference(name: str, one: Any, other: Any) -> str | None:
    """The first field in which they differ. Caches and the order of a dict do not count."""
    ours, theirs = parts_of(name, one), parts_of(name, other)
    if ours is None or theirs is None:
        return None if one == other else f"{name} is {brief(one)} or {brief(other)}"
    for path in ours | theirs:
        if path not in ours or path not in theirs:
            return f"{path} is {brief(ours.get(path, theirs.get(path)))} or missing"
        if found := difference(path, ours[path], theirs[path]):
            return found
    return None


def caches(name: str, value: Any) -> list[str]:
    """The fields that a snapshot leaves out."""
    fields = attrs.fields(type(value)) if attrs.has(type(value)) else ()
    found = [f"{name}.{field.name}" for field in fields if not field.init]
    return found + [
        cache for part in (parts_of(name, value) or {}).items() for cache in caches(*part)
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
