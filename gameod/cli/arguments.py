"""Argument types that the commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from gameod.cli.failure import Failure
from gameod.connections.connection import UPLOAD_KB
from gameod.runtime.arguments import address, name, password_file, token_file, whole_number

__all__ = [
    "address",
    "name",
    "password_file",
    "positive_int",
    "positive_number",
    "token_file",
    "whole_number",
]

positive_int = whole_number(1)


def add_sharing(parser: ArgumentParser, about: str) -> None:
    parser.add_argument("--share", action="store_true", help=about)
    budget = "with --share, kilobytes a second; default: %(default)s"
    parser.add_argument(
        "--upload", type=positive_number, default=UPLOAD_KB, metavar="KB", help=budget
    )


def add_game(parser: ArgumentParser) -> None:
    about = "a .py file or module:attribute, if not installed"
    parser.add_argument("--game", metavar="GAME", help=about)


def check_output(path: Path | None) -> None:
    """Before the run, and not after it."""
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise Failure(f"cannot write {path}: name a file in a folder that exists")


def positive_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise ArgumentTypeError(f"must be a number above 0, not {text!r}")
    return number


def add_renderer(parser: ArgumentParser) -> None:
    about = "what draws in 3D; default: OpenGL if a graphics card offers it"
    parser.add_argument("--renderer", choices=("gl", "software"), default="", help=about)
