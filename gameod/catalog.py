"""Finds games by name, and reads their rules as people type them."""

import pkgutil
from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any

import attrs

from gameod.game import AnyGame, Game


def load(reference: str) -> Any:
    """The object at `module:attribute`. Raises ValueError with a line for the user."""
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot load {reference!r}: {error}") from error


def installed_game(name: str) -> AnyGame:
    """The game of this name in the `gameod.games` entry points; safe for a name from a server."""
    games = entry_points(group="gameod.games")
    if name not in games.names:
        raise ValueError(
            f"the game {name!r} is not installed (installed: {', '.join(sorted(games.names))})"
        )
    return _game_at(games[name].value)


def find_game(name: str) -> AnyGame:
    """An installed game, or the one at `module:attribute`; only for a name that the user gave."""
    return _game_at(name) if ":" in name else installed_game(name)


def _game_at(reference: str) -> AnyGame:
    found = load(reference)
    game = found() if isinstance(found, type) and issubclass(found, Game) else found
    if not isinstance(game, Game):
        raise ValueError(f"{reference!r} is not a gameod.game.Game")
    return game


def read_rules(game: AnyGame, settings: Iterable[str]) -> Any:
    """The game's rules with each `RULE=VALUE` applied. Raises ValueError naming a bad one."""
    known = attrs.fields_dict(game.rules_type)
    values = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        name = name.replace("-", "_")
        if not equals:
            raise ValueError(f"write a rule as RULE=VALUE, not {setting!r}")
        if name not in known:
            raise ValueError(f"there is no rule {name!r}; the rules are {', '.join(known)}")
        try:
            number = float(text)
        except ValueError:
            number = None
        if number is None or not number.is_integer() or abs(number) > 2**53:
            raise ValueError(f"the rule {name} takes a whole number, not {text!r}")
        values[name] = int(number)
    return game.rules_type(**values)
