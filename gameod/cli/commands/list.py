"""`gameod list`: the matches and broadcasts in a directory, or on the local network."""

import argparse
import json
import shlex
from typing import Any

import attrs
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gameod.cli.failure import Failure, bad_input, tell
from gameod.connections.browsing import Entry, browse
from gameod.net.address import Address


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, about = parser.add_argument, "its host:port or invite; of several, whichever answers"
    add("directory", nargs="*", metavar="DIRECTORY", help=about)
    add("--lan", action="store_true", help="look on the local network")
    add("--json", action="store_true", help="print the entries as JSON")


def run(args: argparse.Namespace) -> int:
    if not (args.directory or args.lan):
        raise Failure("say where to look: give a directory's address, --lan, or both")
    with bad_input():
        browsing = browse(args.directory, args.lan)
    with browsing:
        entries, problem = browsing.settle(), browsing.problem
    if problem and not entries:
        raise Failure(problem)
    if problem:
        tell(problem)
    if args.json:
        print(json.dumps({"entries": [_report(entry) for entry in entries]}))
    elif entries:
        _show(entries)
    else:
        print("Nothing to join or watch just now.")
    return 0


def sole_broadcast(directory: Address | str) -> tuple[Address, ...]:
    """For `gameod watch`: the relays with room, the nearest first, of the only broadcast."""
    with browse(directory) as browsing:
        shows = [entry for entry in browsing.settle() if entry.kind == "watch"]
        if browsing.problem:
            raise Failure(browsing.problem)
    if not shows:
        raise Failure(f"the directory at {directory} lists no broadcast just now")
    if len(shows) > 1:
        raise Failure(
            f"the directory at {directory} lists {len(shows)} broadcasts: see them with "
            f"`gameod list {directory}`, and give `gameod watch` the invite of one"
        )
    if not shows[0].addresses:
        why = "every relay is full" if shows[0].full else "no relay answers"
        raise Failure(f"cannot watch the broadcast listed at {directory}: {why}")
    return shows[0].addresses


def _report(entry: Entry) -> dict[str, Any]:
    return {
        **attrs.asdict(entry, filter=lambda field, _: field.name not in ("addresses", "rtt")),
        "invite": entry.address and entry.address.invite,
        "rtt_ms": None if entry.rtt is None else round(1000 * entry.rtt, 1),
    }


def _show(entries: list[Entry]) -> None:
    """The invites follow the table, since one that is cut or wrapped cannot be pasted."""
    table = Table(box=None, pad_edge=False)
    table.add_column("#", justify="right")
    for heading in ("To", "Title", "Game", "Taken", "Ping", "Notes"):
        table.add_column(heading, overflow="fold", no_wrap=heading in ("To", "Taken", "Ping"))
    for number, entry in enumerate(entries, 1):
        taken = f"{entry.players if entry.kind == 'join' else entry.spectators}/{entry.seats}"
        ping = "" if entry.rtt is None else f"{1000 * entry.rtt:.0f} ms"
        cells = str(number), entry.kind, entry.title, entry.game, taken, ping, _notes(entry)
        table.add_row(*map(Text, cells))
    Console().print(table)
    print()
    for number, entry in enumerate(entries, 1):
        if entry.address:
            command = "play" if entry.kind == "join" else "watch"
            print(f"{number}  gameod {command} {shlex.quote(entry.address.invite)}")


def _notes(entry: Entry) -> str:
    notes = {
        "full" if entry.full else "unreachable": not entry.address,
        "password": entry.password,
        f"room {entry.room}": entry.room not in ("", "main"),
        f"{entry.bots} bot{'s' * (entry.bots > 1)}": entry.bots,
        f"{entry.delay:g} s late": entry.delay,
        f"{entry.endpoints} {'mirrors' if entry.kind == 'join' else 'relays'}": entry.endpoints > 1,
        "LAN": entry.lan,
    }
    return ", ".join(note for note, holds in notes.items() if holds)
