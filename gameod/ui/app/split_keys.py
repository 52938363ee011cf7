"""Shares one keyboard among the players of a split screen, for any game's actions."""

import functools
from collections.abc import Mapping, Sequence

from gameod.game import AnyGame
from gameod.protocol.secrets import has_secrets
from gameod.ui.painter import Painter
from gameod.ui.toolkit.controls import Action, is_pad

MAX_PLAYERS = 4

_ARROWS = "UP", "LEFT", "DOWN", "RIGHT"
_WASD = "W", "A", "S", "D"
_DIRECTIONS = _WASD, _ARROWS, ("I", "J", "K", "L"), ("KP8", "KP4", "KP5", "KP6")
_OTHER_KEYS = (
    "Q E Z X C F R G SPACE LSHIFT 1 2 3 4",
    "COMMA PERIOD SEMICOLON APOSTROPHE SLASH RSHIFT RCTRL LEFTBRACKET RIGHTBRACKET PAGEUP PAGEDOWN",
    "U O N M H P B 7 8 9 0",
    "KP7 KP9 KP1 KP3 KP0 KP2 KP_PLUS KP_MINUS KP_DIVIDE KP_MULTIPLY KP_PERIOD",
)
"""Within reach of each player's directions, the nearest first. None is a key of the window's."""


def can_split(game: AnyGame, painter: type[Painter]) -> bool:
    """Not if a neighbour's part of the screen would give secrets away."""
    return painter.split_screen and bool(painter.actions) and not has_secrets(game)


def setting_name(action: Action, player: int) -> str:
    """Under which a rebinding is kept. `player` is from 1, or 0 without a split screen."""
    return f"{player}:{action.name}" if player else action.name


def split_bindings(
    actions: Sequence[Action], player: int, changed: Mapping[str, Sequence[str]]
) -> dict[str, Sequence[str]]:
    """The inputs of each action for a player from 1 to 4. Only the first has the mouse."""
    usual = _usual_bindings(tuple(actions), player)
    return {
        each.name: changed.get(setting_name(each, player), usual[each.name]) for each in actions
    }


def _keys_of(player: int) -> list[str]:
    return [*_DIRECTIONS[player - 1], *_OTHER_KEYS[player - 1].split()]


@functools.lru_cache(2 * MAX_PLAYERS)
def _usual_bindings(actions: tuple[Action, ...], player: int) -> dict[str, list[str]]:
    own: dict[str, list[str]] = {action.name: [] for action in actions}
    if player == 1:
        others = {key for other in range(2, MAX_PLAYERS + 1) for key in _keys_of(other)}
        for action in actions:
            own[action.name] = [n for n in action.inputs if not is_pad(n) and n not in others]
    else:
        _give_directions(actions, _DIRECTIONS[player - 1], own)
    taken = {key for keys in own.values() for key in keys}
    free = [key for key in _OTHER_KEYS[player - 1].split() if key not in taken]
    for action in actions:
        if not own[action.name] and free:
            own[action.name].append(free.pop(0))
        own[action.name] += filter(is_pad, action.inputs)
    return own


def _give_directions(
    actions: Sequence[Action], directions: Sequence[str], own: dict[str, list[str]]
) -> None:
    """Each goes to the action of that arrow, or else to the action of that key of WASD."""
    for arrow, letter, key in zip(_ARROWS, _WASD, directions, strict=True):
        wanting = [action for action in actions if arrow in action.inputs]
        for action in wanting or [action for action in actions if letter in action.inputs]:
            own[action.name].append(key)
