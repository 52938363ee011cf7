"""`gameod pack`: turns artists' files into a pack that a server can stream."""

import argparse
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

from gameod.cli.failure import Failure
from gameod.content.importers.packer import pack_source
from gameod.content.importers.summary import summarise
from gameod.content.pack.file import MAGIC, write_pack
from gameod.errors import explained, one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a model, an image, a folder or a .toml scene")
    add("-o", "--output", type=Path, required=True, metavar="PACK", help="the pack to write")
    add("--exact", action="store_true", help="keep every pixel of every image, as for pixel art")
    add(
        "--root",
        type=_existing_path,
        action="append",
        default=[],
        dest="roots",
        metavar="FOLDER",
        help="let the source name files in this folder too, such as ..; may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    _check_output(args.output)
    console, warned = Console(stderr=True), set()

    def warn(problem: str) -> None:
        if problem not in warned:
            warned.add(problem)
            console.out(f"gameod: warning: {one_line(problem)}", highlight=False)

    label = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), BarColumn(), MofNCompleteColumn(), label
    hidden = not console.is_terminal
    current = str(args.source)
    try:
        with Progress(*columns, console=console, transient=True, disable=hidden) as progress:
            task = progress.add_task("", total=None)

            def report(what: str, done: int, total: int) -> None:
                nonlocal current
                current = what
                progress.update(task, description=one_line(what), completed=done, total=total)

            pack = pack_source(args.source, warn, report, exact=args.exact, roots=args.roots)
            current = str(args.source)
            summary = summarise(pack)
            write_pack(pack, args.output)
    except ValueError as error:
        raise Failure(str(error)) from error
    except MemoryError:
        raise Failure(f"out of memory while packing {current}; make it smaller") from None
    figures = "{bytes:,} bytes in {records:,} records; {base_bytes:,} bytes of base records"
    print(one_line(f"{args.output}: {figures.format(**summary)}"))
    return 0


def _existing_path(text: str) -> Path:
    if not text or not Path(text).exists():
        raise argparse.ArgumentTypeError(f"there is no folder {text!r}")
    return Path(text)


def _check_output(path: Path) -> None:
    """Before the slow work; and a slip of the keyboard must not cost an artist a source file."""
    with explained(f"cannot write {path}"):
        if not path.parent.is_dir():
            raise Failure(f"cannot write {path}: there is no folder {path.parent}")
        if path.is_dir():
            raise Failure(f"cannot write {path}: it is a folder; name a file, such as arena.pack")
        if path.is_file():
            with path.open("rb") as file:
                if not MAGIC.startswith(file.read(len(MAGIC))):
                    raise Failure(f"{path} exists and is not a pack; choose another name")
