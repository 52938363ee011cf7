"""The rules that whoever opens a room may pick for it.

A room keeps them as `RULE=VALUE`, for just those that differ from the server's, in order of name.
So two who ask for the same rules in other words have asked for the same room.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from gameod import classes
from gameod.game import AnyGame
from gameod.protocol.mirror_mirror import MirrorHello
from gameod.rules import as_settings, change_rules, has_limits, read_settings, rule_name, rule_type
from gameod.server.room import Room
from gameod.server.room_context import RoomContext
from gameod.server.settings import ServerSettings

NO_RULES = "none"


def open_rules(game: AnyGame, named: Sequence[str], settings: Iterable[str]) -> tuple[str, ...]:
    """Those that the operator `named`. Raises ValueError for one that the game lacks.

    By default they are those whose annotation limits them, unless the operator set them. Any
    other, such as a count of enemies or a file's name, would put the server at a stranger's mercy.
    """
    if list(named) == [NO_RULES]:
        return ()
    names = {rule_name(name) for name in named}
    for name in names:
        rule_type(game.rules_type, name)
    if not names:
        hints = classes.field_types(game.rules_type)
        names = {name for name, hint in hints.items() if has_limits(hint)}
        names -= set(map(rule_name, settings))
    return tuple(sorted(names))


def picked_rules(settings: ServerSettings, asked: Iterable[str]) -> tuple[str, ...]:
    """Raises ValueError, with a line for the player."""
    changes = _differences(settings.rules, asked)
    if closed := [name for name in changes if name not in settings.open_rules]:
        allowed = ", ".join(settings.open_rules) or "no rules"
        raise ValueError(f"this server does not let you pick {closed[0]}: you may pick {allowed}")
    picked = as_settings(changes)
    try:
        change_rules(settings.rules, picked)
    except ValueError:
        raise
    except Exception as error:  # a validator's own fault must not reach the other rooms
        raise ValueError(f"the game raised {type(error).__name__} at those rules") from error
    return picked


def other_rules(room: Room, asked: Sequence[str]) -> str | None:
    """A line for a player who asks for rules that an open room does not have."""
    if not asked:
        return None
    rules = room.next_rules
    try:
        changes = _differences(rules, asked)
    except ValueError as error:
        return f"{error!s:.250}"
    if not changes:
        return None
    present = ", ".join(as_settings({name: getattr(rules, name) for name in changes}))
    return (
        f"this room already has {present:.120}: join it without those rules, "
        "or open another by putting /NAME after the address"
    )


def gives_way(ours: RoomContext, theirs: MirrorHello) -> bool:
    """Whether a room is closed for one of its name that another mirror opened with other rules.

    One that has begun stays. Of two that have not, both mirrors choose the same.
    """
    return theirs.wanted and not ours.begun and (theirs.begun or theirs.rules > ours.rules)


def _differences(rules: Any, asked: Iterable[str]) -> dict[str, Any]:
    values = sorted(read_settings(type(rules), asked).items())
    return {name: value for name, value in values if value != getattr(rules, name)}
