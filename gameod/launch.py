"""Lets a game's own file be run as a program."""

import sys
from typing import NoReturn

from gameod.cli.main import COMMANDS, main

__all__ = ["launch"]

_WITH_GAME = "play", "demo", "watch", "direct", "commentate", "export", "bots", "simulate"


def launch(game: str, command: str = "") -> NoReturn:
    """Open this `--game` on its title and menus, and exit when they close.

    If the program has arguments or `command` is given, it runs that command of `gameod`, which is
    `play` by default. The arguments may begin with another, such as `watch`, `bots` or `simulate`.
    """
    if not (command or sys.argv[1:]):
        sys.exit(main([], game))
    command = command or "play"
    command, *rest = sys.argv[1:] if COMMANDS.keys() & sys.argv[1:2] else [command, *sys.argv[1:]]
    sys.exit(main([command, *["--game", game] * (command in _WITH_GAME), *rest]))
