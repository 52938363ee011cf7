"""Finds the command, runs it, and turns its failure into one line and an exit code."""

import argparse
import importlib.util
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from gameod.cli.failure import Failure, tell
from gameod.errors import ServiceError
from gameod.runtime.arguments import Parser
from gameod.runtime.frozen import enter_files_folder
from gameod.runtime.shortages import print_failures_in_callbacks, shortages_explained

COMMANDS = {
    "play": "join a server, or race against bots on this machine",
    "demo": "race on three mirrors, with a directory and a relay, all on this machine",
    "watch": "watch a relay's broadcast, or a recording",
    "direct": "steer a broadcast: cameras, replays, captions and images",
    "commentate": "speak on a broadcast, from a microphone or a sound file",
    "export": "make an MP4 or a GIF of a recording, or of its highlights",
    "list": "list the games in a directory, or on the local network",
    "bots": "join bots to servers over the network, and report how they fared",
    "admin": "give a running server or master relay a command",
    "store": "inspect, back up or restore a server's saves",
    "key": "show your key as a player, or take it to another machine",
    "secret": "write a new secret to a file that only you can read",
    "web": "gather the runtime that browsers are sent, for --web",
    "pack": "make a pack of content from a model, an image, a folder or a scene file",
    "unpack": "write a pack's models, images and files back out",
    "inspect": "check a pack or a recording, and show what it holds",
    "new": "start a project for a game of your own",
    "build": "make a program of a game that runs without Python, and a zip of it",
    "simulate": "run mirrors and clients on a simulated, faulty network",
    "experiment": "reproduce one of the papers' figures, as CSV and a plot",
}
"""Each is the module commands.NAME, with `add_arguments(parser)` and `run(args) -> int`."""

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None, game: str | None = None) -> int:
    """With no arguments it opens the menus of `game`, or offers each that is installed."""
    # pygame greets on standard output, where --json allows nothing else.
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    _write_any_text()
    print_failures_in_callbacks()
    try:
        with shortages_explained():
            return _run(list(sys.argv[1:] if argv is None else argv), game)
    except (Failure, ServiceError) as failure:
        hint = ": give it with --password-file" * str(failure).endswith("needs a password")
        tell(f"{failure}{hint}")
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _write_any_text() -> None:
    """Windows would give a file or a pipe its ANSI code page, which lacks most names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _run(argv: list[str], game: str | None) -> int:
    if not argv:
        enter_files_folder(argparse.Namespace())
        return importlib.import_module("gameod.cli.commands.play").menu(game) or 0
    parser = Parser("gameod", description="With no command, offers each installed game.")
    parser.add_argument("--version", action="version", version=f"gameod {version('gameod')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == argv[0]:
            if not importlib.util.find_spec(f"gameod.cli.commands.{name}"):
                raise Failure(f"this program was built without the command `{name}`")
            module = importlib.import_module(f"gameod.cli.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args: argparse.Namespace
    args, rest = parser.parse_known_args(argv)
    if "words" in args and not any(word.startswith("-") for word in rest):
        args.words = [*args.words, *rest]  # argparse ends a list of words at the first option
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    enter_files_folder(args)
    code: int = args.run(args)
    return code
