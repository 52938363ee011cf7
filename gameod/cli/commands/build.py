"""`gameod build`: a program that runs without Python, for the system that it is built on."""

import argparse
import json
from pathlib import Path

from gameod.building.program import build
from gameod.catalog import find_game
from gameod.cli.failure import bad_input, exit_on_sigterm
from gameod.ui.sketch_painter import painter_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help="a name, .py file or module:attribute")
    about = "for the program, its licences and a zip of both; default: dist"
    add("-o", "--output", type=Path, default=Path("dist"), metavar="FOLDER", help=about)
    about = "the pack that it serves; default: the game's own"
    add("--content", default="", metavar="PACK", help=about)
    about = "take PyAV, for commentary and export; its codecs put the program under the GPL"
    add("--with-av", action="store_true", help=about)
    add("--json", action="store_true", help="print where things are as JSON")


def run(args: argparse.Namespace) -> int:
    exit_on_sigterm()
    with bad_input():
        painter_of(find_game(args.game))
        if not args.json:
            print("Building, which takes a minute or two…", flush=True)
        built = build(args.game, args.output, args.content, args.with_av)
    size = built.zip.stat().st_size
    if args.json:
        paths = {name: str(path) for name, path in built._asdict().items()}
        print(json.dumps({**paths, "zip_bytes": size}))
    else:
        print(f"Made {built.program}. Give friends {built.zip} ({size / 1e6:.0f} MB).")
        print(f"The licences of what it holds are in {built.licences}.")
    return 0
