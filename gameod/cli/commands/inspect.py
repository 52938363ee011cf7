"""`gameod inspect`: checks a pack or a recording, and says what it holds."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from gameod.broadcast.format.recording import MAGIC, Recording
from gameod.cli.arguments import password_file
from gameod.cli.failure import Failure
from gameod.cli.recordings import open_recording
from gameod.content.importers.summary import summarise
from gameod.content.pack.file import read_pack
from gameod.errors import explained
from gameod.net.message import Malformed
from gameod.net.text import printable

_MOST_NAMES = 200
_FIGURES = ("units", "records", "base_bytes", "bytes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="PACK|RECORDING")
    parser.add_argument("--password-file", type=password_file, dest="password", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    with explained(f"cannot read {args.file}"), args.file.open("rb") as file:
        recorded = file.read(len(MAGIC)) == MAGIC
    try:
        if recorded:
            report = _summarise_recording(open_recording(args.file, args.password or ""))
        else:
            report = summarise(read_pack(args.file))
    except Malformed as error:
        raise Failure(f"{args.file}: the recording is damaged: {error}") from error
    except ValueError as error:
        raise Failure(str(error)) from error
    if args.json:
        print(json.dumps(report))
    else:
        (_show_recording if recorded else _show_pack)(report)
    return 0


def _summarise_recording(recording: Recording) -> dict[str, Any]:
    return {
        "format_version": recording.version,
        "seconds": round(recording.seconds, 1),
        "games": sorted({broadcast.programme.game for broadcast in recording.broadcasts}),
        "flaw": recording.flaw or None,
        "outcomes": list(recording.lines()),
    }


def _show_recording(report: dict[str, Any]) -> None:
    kinds = Counter(str(line.get("type")) for line in report["outcomes"])
    print(f"recording format {report['format_version']}; {report['seconds']} s")
    print(printable(f"game: {', '.join(report['games'])}"))
    print(printable(f"outcomes: {', '.join(f'{n} {kind}' for kind, n in kinds.items()) or 'none'}"))
    if report["flaw"]:
        print(report["flaw"])


def _show_pack(report: dict[str, Any]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(
        "pack format {format_version}; arena {arena:g} m; viewer scope {scope:g} m; "
        "objects placed: {objects:,}".format(**report)
    )
    kinds = _table("kind", *(Column(f.replace("_", " "), justify="right") for f in _FIGURES))
    for kind, figures in (*report["kinds"].items(), ("all", report)):
        if figures["units"]:
            kinds.add_row(kind, *(f"{figures[field]:,}" for field in _FIGURES))
    console.print("", kinds)
    names = _table(Column("name", overflow="fold"), "kind", Column("bytes", justify="right"), "")
    for name, unit in list(report["names"].items())[:_MOST_NAMES]:
        when = "preloaded" if unit["preload"] else ""
        names.add_row(printable(name), unit["kind"], f"{unit['bytes']:,}", when)
    if names.rows:
        console.print("", names)
    if (more := len(report["names"]) - _MOST_NAMES) > 0:
        console.print(f"and {more:,} more names, which --json lists")
    for name, unit in list(report["names"].items())[:_MOST_NAMES]:
        for field in ("clips", "nodes", "morphs"):
            if unit.get(field):
                listing = ", ".join(map(printable, unit[field]))
                console.print("", f"{field} of {printable(name)}: {listing}", sep="\n")


def _table(*columns: Column | str) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
