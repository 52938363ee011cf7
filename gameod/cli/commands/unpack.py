"""`gameod unpack`: what a pack holds, or what a player has of it partway, as ordinary files."""

import argparse
from pathlib import Path

from gameod.cli.failure import Failure, bad_input, tell
from gameod.content.importers.unpacker import unpack
from gameod.content.pack.file import read_pack
from gameod.errors import explained, one_line
from gameod.net.message import Malformed
from gameod.runtime.arguments import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pack", type=Path, metavar="PACK")
    written = ".glb for one model, .png for one image, and otherwise a new folder"
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=written)
    share = "use only this share of the bytes, from 0 (the base records) to 1; default: 1"
    add("--fraction", type=number(0, 1), default=1.0, metavar="F", help=share)


def run(args: argparse.Namespace) -> int:
    with bad_input():
        pack = read_pack(args.pack)
    try:
        with explained(f"cannot write {args.output}"):
            if args.output.exists() and args.output.samefile(args.pack):
                raise ValueError("it cannot be unpacked over itself")
            count = unpack(pack, args.output, args.fraction, _warn)
    except Malformed as error:
        raise Failure(f"{args.pack}: the pack is damaged: {error}") from error
    except ValueError as error:
        raise Failure(f"{args.pack}: {error}") from error
    print(one_line(f"{args.output}: {count:,} file{'s' * (count != 1)} written"))
    return 0


def _warn(problem: str) -> None:
    tell(f"warning: {problem}")
