"""`gameod bots`: real network clients driven by the game's bot, and a report of how they fared."""

import argparse
import json
import secrets
import statistics
import time
from collections import Counter
from typing import Any

from gameod.catalog import games_with
from gameod.cli import arguments
from gameod.cli.failure import Failure, bad_input, tell
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.connections import bad_link
from gameod.connections.connection import Connection, close_all, connect
from gameod.errors import one_line
from gameod.runtime.shortages import allow_many_files

FILES_PER_BOT = 3
"""A stream and a UDP socket, and a second stream while it moves to another mirror."""
SPARE_FILES = 16
"""For the standard streams, the event loop, and the files that are read."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("addresses", nargs="+", type=arguments.address, metavar="ADDRESS", help="taken in turn")
    add("--count", type=arguments.whole_number(1, 1000), default=1, metavar="N", help="default: 1")
    add("--seconds", type=arguments.positive_number, metavar="S", help="default: until Ctrl-C")
    add("--skill", type=arguments.whole_number(0, 3), metavar="N", help="1 to 3; default: a mix")
    add("--name", type=arguments.name, metavar="PREFIX", help="each bot adds its number")
    add("--password-file", type=arguments.password_file, default=None, metavar="FILE")
    about = "for a private room on a server that has a password too"
    add("--room-password-file", type=arguments.password_file, metavar="FILE", help=about)
    add("--game", metavar="GAME", help="a .py file or module:attribute, if not installed")
    add("--json", action="store_true", help="print the report as JSON")
    bad_link.add_options(parser)


def run(args: argparse.Namespace) -> int:
    needed = FILES_PER_BOT * args.count + SPARE_FILES
    if (allowed := allow_many_files()) < needed:
        raise Failure(
            f"--count {args.count} needs {needed} open files and sockets, and the limit is "
            f"{allowed}: raise it with ulimit -n"
        )
    connections: list[Connection] = []
    joined: set[Client] = set()
    try:
        _connect(args, connections)
        try:
            _play(connections, joined, args.seconds or float("inf"))
        except KeyboardInterrupt:
            if not joined:
                raise
        clients = [connection.client for connection in connections]
        problems = Counter(one_line(client.problem) for client in clients if client.problem)
        if not joined:
            raise Failure(f"no bot could join: {'; '.join(problems) or _why_not(clients)}")
        report = _report(joined)
    finally:
        close_all(connections)
    for problem, count in problems.items():
        tell(f"{count} of {args.count} bots: {problem}")
    print(json.dumps(report) if args.json else _in_words(report, args.count))
    return 0


def _connect(args: argparse.Namespace, connections: list[Connection]) -> None:
    prefix = args.name or f"net-{secrets.token_hex(2)}-"
    with bad_input():
        games = games_with(args.game)
        for index in range(args.count):
            turn, place = divmod(index, len(args.addresses))
            connection = connect(
                args.addresses[place],
                name=f"{prefix}{index + 1}",
                colour=index % 256,
                password=args.password_file or "",
                room_password=args.room_password_file or "",
                ready=True,
                skill=args.skill or 1 + (turn + place) % 3,
                roam=False,
                link=bad_link.from_options(args),
                games=games,
            )
            connections.append(connection)


def _play(connections: list[Connection], joined: set[Client], seconds: float) -> None:
    """Until the time is up, or no bot is left."""
    end = time.monotonic() + seconds
    clients = [connection.client for connection in connections]
    while (left := end - time.monotonic()) > 0:
        connections[0].poll(min(left, 0.05))
        joined.update(client for client in clients if client.me is not None)
        if all(client.status is Status.CLOSED for client in clients):
            return


def _why_not(clients: list[Client]) -> str:
    if any(client.status is Status.WAITING for client in clients):
        return "the server is still waiting for a majority of its mirrors"
    return "no server answered in time"


def _report(joined: set[Client]) -> dict[str, Any]:
    figures = [client.figures for client in joined]
    return {
        "joined": len(joined),
        "connected_at_end": sum(client.status is Status.PLAYING for client in joined),
        "failovers": sum(each.failovers for each in figures),
        "longest_gap_ms": round(max(each.longest_gap_ms for each in figures), 1),
        "longest_rest_ms": round(max(each.longest_rest_ms for each in figures), 1),
        "sur": round(statistics.fmean(each.mean_sur for each in figures), 2),
        "ping_ms": round(statistics.fmean(each.ping_ms for each in figures), 1),
        "bytes_received": sum(each.bytes_received for each in figures),
        "transports": dict(Counter(each.transport for each in figures)),
    }


def _in_words(report: dict[str, Any], count: int) -> str:
    transports = ", ".join(f"{n} by {kind.upper()}" for kind, n in report["transports"].items())
    return (
        "{joined} of {count} bots joined ({by}); {connected_at_end} were playing at the end\n"
        "ping {ping_ms:.0f} ms; scene update rate {sur}; {bytes_received:,} bytes received\n"
        "{failovers} failovers; longest wait for an update {longest_gap_ms:.0f} ms, "
        "longest without steering {longest_rest_ms:.0f} ms"
    ).format(**report, count=count, by=transports)
