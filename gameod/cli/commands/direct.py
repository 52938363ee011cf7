"""`gameod direct`: a console that steers a broadcast, from a place ahead of its audience."""

import argparse
from pathlib import Path

from gameod.cli import consoles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    consoles.add_arguments(parser, "speak too, from the microphone that has this in its name")
    about = "a picture to lay over the match; may be repeated"
    parser.add_argument(
        "--image", type=Path, action="append", default=[], metavar="FILE", help=about
    )


def run(args: argparse.Namespace) -> int:
    return consoles.run(args, directing=True, images=args.image)
