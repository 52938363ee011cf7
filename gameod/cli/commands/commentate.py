"""`gameod commentate`: speak on a broadcast, from a microphone or a sound file."""

import argparse

from gameod.cli import consoles
from gameod.cli.failure import Failure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    consoles.add_arguments(parser, "the one that has this in its name; default: the first")
    about = "open no window, and end with the sound file"
    parser.add_argument("--headless", action="store_true", help=about)


def run(args: argparse.Namespace) -> int:
    if args.headless and args.screenshot:
        raise Failure("--screenshot needs a window, so it cannot go with --headless")
    if not args.sound and args.microphone is None:
        args.microphone = ""
    return consoles.run(args, directing=False, headless=args.headless)
