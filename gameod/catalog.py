"""Finds games by name, module or file."""

import hashlib
import importlib.util
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from gameod.game import AnyGame, Game, Simulation
from gameod.rules import make_rules, read_settings
from gameod.tomlfile import MAX_BYTES
from gameod.versions import version_of

GROUP = "gameod.games"


def load(reference: str) -> Any:
    """The object at `module:attribute` or `file.py:attribute`; the current folder is searched last.

    This runs code, so it is never for a server's word. Raises ValueError with a line for the user.
    """
    source, _, attribute = reference.rpartition(":")
    with _loading(reference):
        if source.endswith(".py"):
            return getattr(_module_at(Path(source)), attribute)
        try:
            return pkgutil.resolve_name(reference)
        except ModuleNotFoundError:
            _search(Path.cwd())
            return pkgutil.resolve_name(reference)


def installed_game(name: str) -> AnyGame:
    """Safe for a name from a server: a game that is installed, or else one imported already."""
    games = entry_points(group=GROUP)
    try:
        if name not in games.names:
            raise ValueError(
                f"the game {name!r} is not installed (installed: {', '.join(sorted(games.names))});"
                " install it, or give its .py file with --game"
            )
        return _game(load(games[name].value), games[name].value)
    except ValueError:
        imported = {_file(kind): kind for kind in _heirs(Game) if kind.__name__.lower() == name}
        if len(imported) != 1:
            raise
        return _game(imported.popitem()[1], name)


def find_game(reference: str) -> AnyGame:
    """An installed game, `module:attribute`, or the one in `file.py`; only if the user gave it."""
    if reference.endswith(".py"):
        with _loading(reference):
            module = _module_at(Path(reference))
        return _game(_only_game(module, reference), reference)
    return _game(load(reference), reference) if ":" in reference else installed_game(reference)


def game_name(reference: str) -> str:
    """What a server calls the game: the same on every machine, wherever its file is kept."""
    if not (":" in reference or reference.endswith(".py")):
        return reference
    kind = type(find_game(reference))
    for entry in entry_points(group=GROUP):
        if entry.attr == kind.__name__ and f"{kind.__module__}.".startswith(f"{entry.module}."):
            return entry.name
    return kind.__name__.lower()


def games_with(reference: str | None) -> Callable[[str], AnyGame]:
    """Finds the game that a server names: the one that the user gave, or else an installed one."""
    if not reference:
        return installed_game
    game, own = find_game(reference), game_name(reference)
    return lambda name: game if name in (own, reference) else installed_game(name)


def _heirs(kind: type) -> Iterator[type]:
    heirs: list[type] = kind.__subclasses__()
    for heir in heirs:
        yield heir
        yield from _heirs(heir)


def _file(kind: type) -> object:
    return getattr(sys.modules.get(kind.__module__), "__file__", kind)


@contextmanager
def _loading(reference: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # whatever the author's module raises
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" ({f.filename}:{f.lineno})" for f in frames if f.name == "<module>"]
        raise ValueError(f"cannot load {reference!r}: {error}{''.join(lines[-1:])}") from error


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _module_at(path: Path) -> ModuleType:
    """Loads the file once, under its own name unless that is taken. It may import its siblings."""
    if not (path := path.expanduser().resolve()).is_file():
        raise ValueError("there is no such file")
    _search(path.parent)
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        if file.endswith(path.name) and Path(file).resolve() == path:
            if module.__name__ == "__main__":  # or its sketch would import other classes by name
                sys.modules.setdefault(path.stem, module)
            return module
    name = path.stem
    found = name.isidentifier() and name not in sys.modules and importlib.util.find_spec(name)
    if not (found and Path(found.origin or "").resolve() == path):
        name = f"game_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _only_game(module: ModuleType, file: str) -> type:
    kinds = [v for v in vars(module).values() if isinstance(v, type) and issubclass(v, Game)]
    own = [kind for kind in kinds if kind.__module__ == module.__name__]
    games = own or [kind for kind in kinds if kind not in (Game, Simulation)]
    if not games:
        raise ValueError(f"{file} has no subclass of gameod.game's Simulation or Game")
    if len(games) > 1:
        choices = " or ".join(f"{file}:{kind.__name__}" for kind in games)
        raise ValueError(f"{file} has several games: give {choices}")
    return games[0]


def _game(found: Any, reference: str) -> AnyGame:
    with _loading(reference):
        game = found() if isinstance(found, type) and issubclass(found, Game) else found
    if not isinstance(game, Game):
        raise ValueError(f"{reference!r} is not a gameod.game.Game")
    if not all(hasattr(game, f"{part}_type") for part in ("world", "body", "command")):
        name = type(game).__name__
        is_simulation = isinstance(game, Simulation)
        base = "Simulation[World, Input]" if is_simulation else "Game[World, Body, Command]"
        raise ValueError(f"name the classes of {name}: class {name}({base})")
    with _loading(reference):
        version_of(game)  # now, while its file is still what was imported
    return game


def read_rules(game: AnyGame, settings: Iterable[str]) -> Any:
    """The game's rules with each `RULE=VALUE` applied. Raises ValueError naming a bad one.

    A setting may name a file, so these must come from this machine's own user.
    """
    return make_rules(game.rules_type, read_settings(game.rules_type, settings, read_rule_file))


def read_rule_file(path: str) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from error
