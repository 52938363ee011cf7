"""`gameod unpack`: what a pack holds, or what a player has of it partway, as ordinary files."""

import argparse
import math
import sys
from pathlib import Path

from gameod.cli.failure import Failure
from gameod.content.importers.unpacker import unpack
from gameod.content.pack.file import read_pack
from gameod.errors import explained, one_line
from gameod.net.message import Malformed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pack", type=Path, metavar="PACK")
    written = ".glb for one model, .png for one image, and otherwise a new folder"
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=written)
    share = "use only this share of the bytes, from 0 (the base records) to 1; default: 1"
    add("--fraction", type=_fraction, default=1.0, metavar="F", help=share)


def run(args: argparse.Namespace) -> int:
    try:
        pack = read_pack(args.pack)
    except ValueError as error:
        raise Failure(str(error)) from error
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
    print(f"gameod: warning: {one_line(problem)}", file=sys.stderr)


def _fraction(text: str) -> float:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 1, such as 0.1, not {text!r}")
    return share
