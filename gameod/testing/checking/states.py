"""Names the field in which two states of a game differ."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from gameod import classes
from gameod.protocol.codec.fields import brief, parts_of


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
    """The attributes that a snapshot leaves out."""
    found = []
    kind: Any = type(value)
    if classes.is_record(kind):
        names = [field.name for field in classes.all_fields(kind)]
        sent = classes.values_of(value)
        held = dict.fromkeys([*names, *getattr(value, "__dict__", ())])
        found = [f"{name}.{attribute}" for attribute in held if attribute not in sent]
    return found + [
        cache for part in (parts_of(name, value) or {}).items() for cache in caches(*part)
    ]


def aliases(name: str, value: Any, seen: dict[int, str] | None = None) -> Iterator[tuple[str, str]]:
    """The paths of each changeable object that is held twice, of which a snapshot makes two."""
    seen = {} if seen is None else seen
    if not (value is None or classes.hashes_by_value(type(value))):
        first = seen.setdefault(id(value), name)
        if first != name:
            yield first, name
            return
    for path, part in (parts_of(name, value) or {}).items():
        yield from aliases(path, part, seen)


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
