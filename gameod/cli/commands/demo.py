"""`gameod demo`: mirrors, a directory and a relay, each a process of its own on this machine."""

import argparse

from gameod.cli import arguments
from gameod.cli.commands import play


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = arguments.whole_number(1, 9)
    parser.add_argument("--mirrors", type=count, default=3, metavar="N", help="default: 3")
    play.add_shared_arguments(parser)
    parser.set_defaults(address=None, password=None, share=False, upload=0)


def run(args: argparse.Namespace) -> int:
    if args.bots is None:
        args.bots = 2 * args.mirrors
    return play.play(args, args.mirrors, broadcast=True)
