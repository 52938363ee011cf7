"""`gameod bots`: real network clients driven by the game's bot, and a report of how they fared."""

import argparse
import json
import math
import secrets
import signal
import statistics
import threading
from collections import Counter
from typing import Any

from gameod.cli import arguments
from gameod.cli.bot_squad import Squad, SquadProcess, SquadReport, play
from gameod.cli.failure import Failure, bad_input, tell
from gameod.connections import bad_link
from gameod.runtime.shortages import allow_many_files

MAX_BOTS, MAX_PROCESSES = 10_000, 256
SATURATED = 0.9
"""From this load on, a process of bots answers late, and so spoils what it measures."""
FILES_PER_BOT = 3
"""A stream and a UDP socket, and a second stream while it moves to another mirror."""
SPARE_FILES = 16
"""For the standard streams, the event loop, and the files that are read."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("addresses", nargs="+", type=arguments.address, metavar="ADDRESS", help="taken in turn")
    count, processes = (arguments.whole_number(1, most) for most in (MAX_BOTS, MAX_PROCESSES))
    add("--count", type=count, default=1, metavar="N", help="default: 1")
    add("--processes", type=processes, default=1, metavar="N", help="to share them; default: 1")
    add("--seconds", type=arguments.positive_number, metavar="S", help="default: until Ctrl-C")
    add("--skill", type=arguments.whole_number(0, 3), metavar="N", help="1 to 3; default: a mix")
    add("--name", type=arguments.name, metavar="PREFIX", help="each bot adds its number")
    add("--password-file", type=arguments.password_file, default=None, metavar="FILE")
    about = "for a private room on a server that has a password too"
    add("--room-password-file", type=arguments.password_file, metavar="FILE", help=about)
    arguments.add_game(parser)
    add("--json", action="store_true", help="print the report as JSON")
    bad_link.add_options(parser)


def run(args: argparse.Namespace) -> int:
    processes = min(args.processes, args.count)
    needed = FILES_PER_BOT * math.ceil(args.count / processes) + SPARE_FILES
    if (allowed := allow_many_files()) < needed:
        raise Failure(
            f"--count {args.count} needs {needed} open files and sockets, and the limit is "
            f"{allowed}: raise it with ulimit -n"
        )
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl-C, with a report
    try:
        with bad_input():
            reports = _play(_squads(args, processes))
    finally:
        signal.signal(signal.SIGTERM, before)
    problems = Counter(problem for report in reports for problem in report.problems)
    if not any(report.figures for report in reports):
        if reports[0].interrupted:
            raise KeyboardInterrupt
        raise Failure(f"no bot could join: {'; '.join(problems)}")
    for problem, count in problems.items():
        tell(f"{count} of {args.count} bots: {problem}")
    summary = _summary(reports)
    if summary["saturated"]:
        tell(
            f"a process of bots was busy for {summary['load']:.0%} of the time, so these figures "
            "measure it and not the server: use more --processes, or another machine"
        )
    print(json.dumps(summary) if args.json else _in_words(summary, args.count))
    return 0


def _squads(args: argparse.Namespace, processes: int) -> list[Squad]:
    prefix = args.name or f"net-{secrets.token_hex(2)}-"
    return [
        Squad(
            invites=[address.invite for address in args.addresses],
            numbers=list(range(first, args.count, processes)),
            seconds=args.seconds,
            skill=args.skill,
            prefix=prefix,
            password=args.password_file or "",
            room_password=args.room_password_file or "",
            game=args.game,
            link=bad_link.from_options(args),
        )
        for first in range(processes)
    ]


def _play(squads: list[Squad]) -> list[SquadReport]:
    """The first squad plays in this process, which alone hears Ctrl-C."""
    others: list[SquadProcess] = []
    try:
        others.extend(SquadProcess() for _ in squads[1:])
        for other in others:  # or one squad might have left before another came
            other.wait_until_loaded()
        for other, squad in zip(others, squads[1:], strict=True):
            other.begin(squad)
        reports = [play(squads[0], stop=threading.Event())]
        for other in others:
            try:
                if not reports[0].interrupted:
                    other.wait()
            except KeyboardInterrupt:
                reports[0].interrupted = True
    finally:
        for other in others:
            other.stop()
    return reports + [other.report() for other in others]


def _summary(reports: list[SquadReport]) -> dict[str, Any]:
    figures = [each for report in reports for each in report.figures]
    load = max(report.load for report in reports)
    return {
        "joined": len(figures),
        "connected_at_end": sum(report.playing for report in reports),
        "failovers": sum(each.failovers for each in figures),
        "longest_gap_ms": round(max(each.longest_gap_ms for each in figures), 1),
        "longest_rest_ms": round(max(each.longest_rest_ms for each in figures), 1),
        "sur": round(statistics.fmean(each.mean_sur for each in figures), 2),
        "ping_ms": round(statistics.fmean(each.ping_ms for each in figures), 1),
        "bytes_received": sum(each.bytes_received for each in figures),
        "transports": dict(Counter(each.transport for each in figures)),
        "load": round(load, 2),
        "saturated": load >= SATURATED,
    }


def _in_words(report: dict[str, Any], count: int) -> str:
    transports = ", ".join(f"{n} by {kind.upper()}" for kind, n in report["transports"].items())
    return (
        "{joined} of {count} bots joined ({by}); {connected_at_end} were playing at the end\n"
        "ping {ping_ms:.0f} ms; scene update rate {sur}; {bytes_received:,} bytes received\n"
        "{failovers} failovers; longest wait for an update {longest_gap_ms:.0f} ms, "
        "longest without steering {longest_rest_ms:.0f} ms"
    ).format(**report, count=count, by=transports)
