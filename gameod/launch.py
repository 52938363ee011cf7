"""Lets a game's own file be run as a program."""

import sys
from typing import NoReturn

from gameod.cli.main import COMMANDS, main

__all__ = ["launch"]

_WITH_GAME = "play", "demo", "watch", "direct", "commentate", "export", "bots", "simulate"


def launch(game: str, command: str = "play") -> NoReturn:
    """Run a `gameod` command for this `--game`, with the program's arguments, and exit.

    They may begin with another command, such as `watch`, `bots` or `simulate`.
    """
    command, *rest = sys.argv[1:] if COMMANDS.keys() & sys.argv[1:2] else [command, *sys.argv[1:]]
    sys.exit(main([command, *["--game", game] * (command in _WITH_GAME), *rest]))
