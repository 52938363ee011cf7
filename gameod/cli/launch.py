"""Lets a game's own file be run as a program."""

import sys
from typing import NoReturn

from gameod.cli.main import COMMANDS, main


def launch(game: str) -> NoReturn:
    """Run `gameod play`, or the command that the arguments begin with, for this `--game`."""
    command, *rest = sys.argv[1:] if COMMANDS.keys() & sys.argv[1:2] else ["play", *sys.argv[1:]]
    sys.exit(main([command, "--game", game, *rest]))
