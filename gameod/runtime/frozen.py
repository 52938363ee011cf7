"""What differs in a program that PyInstaller has made."""

import argparse
import os
import sys
from pathlib import Path

from gameod.runtime.files.user_folder import home

CHILD_OPTION = "--gameod-child"
"""Such a program has no `python -m`. Its run-time hook takes this in its place."""
PACKS = "gameod-packs"
"""Among the program's files: the folder of the packs that were made when it was built."""
_MAY_BE_FILES = "content", "source", "game"

works_among_its_files = False
"""The script that `gameod build` writes sets it, for a game that has files besides its code."""


def files_folder() -> Path | None:
    """Where a built program has its modules and its art. None when run from source."""
    folder = getattr(sys, "_MEIPASS", None)
    return Path(folder) if folder else None


def module_command(name: str) -> list[str]:
    """The command that runs the `main` of a module of gameod in a new process."""
    if files_folder():
        return [sys.executable, CHILD_OPTION, name]
    return [sys.executable, "-P", "-m", name]


def pack_name(game: object) -> str:
    return f"{PACKS}/{type(game).__name__}.pack"


def enter_files_folder(args: argparse.Namespace) -> None:
    """A game may name its art from the current folder, which is its own when run from source.

    The paths that the user gave keep their meaning.
    """
    if not (works_among_its_files and (folder := files_folder())):
        return
    for name, value in vars(args).items():
        if isinstance(value, Path):
            setattr(args, name, value.absolute())
        elif name in _MAY_BE_FILES and value and Path(value).is_file():
            setattr(args, name, str(Path(value).absolute()))
    os.environ["GAMEOD_HOME"] = str(home())
    os.chdir(folder)
