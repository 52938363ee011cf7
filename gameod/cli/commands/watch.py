"""`gameod watch`: a relay's broadcast, or a recording, in a window or without one."""

import argparse
import contextlib
import functools
import importlib
import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.broadcast.viewer.spectator import Spectator
from gameod.catalog import games_with
from gameod.cli import arguments
from gameod.cli.failure import Failure, bad_input, tell
from gameod.cli.recordings import check_playable, open_recording
from gameod.client.picture import Status
from gameod.connections.connection import Connection, watch
from gameod.directory.directory import IS_DIRECTORY
from gameod.game import Outcome
from gameod.net.address import DEFAULT_RELAY_PORT, Address
from gameod.net.text import printable

ANSWER_SECONDS = 5.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="ADDRESS|RECORDING", help="a relay, a file, or directory[,directory]")
    add("--headless", action="store_true", help="open no window, and print the outcomes")
    add("--kiosk", action="store_true", help="fill the screen, show no menus, and never give up")
    add("--name", type=arguments.name, help="in the chat; default: the one chosen in the menu")
    add("--password-file", type=arguments.password_file, dest="password", metavar="FILE")
    arguments.add_sharing(parser, "feed other spectators, and give them content")
    about = "be fed by other spectators, who then learn your IP address; default: with --share"
    add("--peers", action=argparse.BooleanOptionalAction, help=about)
    add("--no-multicast", action="store_true", help="join no multicast group")
    add("--multicast-interface", default="", metavar="NAME", help="an adapter's name or address")
    arguments.add_game(parser)
    add("--view", choices=("top", "chase"), help="default: the game's first")
    add("--seconds", type=arguments.positive_number, metavar="S", help="end after so long")
    add("--screenshot", type=Path, metavar="PNG", help="save the last frame")
    arguments.add_renderer(parser)
    add("--json", action="store_true", help="print what was seen as JSON")


def run(args: argparse.Namespace) -> int:
    arguments.check_output(args.screenshot)
    seen: list[Outcome] = []
    source = _first_source(args)

    def show(outcome: Outcome) -> None:
        if args.json:
            seen.append(outcome)
        elif args.headless:
            print(_in_words(outcome), flush=True)

    def reconnect(problem: str) -> Connection[Spectator] | RecordingPlayer:
        nonlocal source
        try:
            source = _open(args, ANSWER_SECONDS * problem.endswith(IS_DIRECTORY))
        except Failure as failure:
            raise ValueError(failure) from failure
        return source

    try:
        with contextlib.suppress(KeyboardInterrupt):
            if args.headless and not args.screenshot:
                _headless(source, args.seconds or math.inf, show)
            else:
                importlib.import_module("gameod.cli.commands.watch_window").run(
                    args, source, reconnect, show
                )
        viewing = source.client if isinstance(source, Connection) else source
        report = _report(viewing, seen)
        if not args.kiosk:
            _judge(viewing, args.source)
    finally:
        if isinstance(source, Connection):
            source.close()
    if args.json:
        print(json.dumps(report))
    return 0


def _first_source(args: argparse.Namespace) -> Connection[Spectator] | RecordingPlayer:
    if args.kiosk and args.headless:
        raise Failure("a kiosk needs its window: give --kiosk or --headless")
    with bad_input():
        source = _open(args, 0 if args.kiosk else min(args.seconds or math.inf, ANSWER_SECONDS))
    if isinstance(source, RecordingPlayer):
        check_playable(source.recording, args.source)
    return source


def _open(args: argparse.Namespace, patience: float) -> Connection[Spectator] | RecordingPlayer:
    """`patience` is the seconds to wait, to learn whether the address is a directory's."""
    games = games_with(args.game)
    path = Path(args.source)
    looks_like_address = "://" in args.source or ":" in path.name or args.source == "localhost"
    if not (looks_like_address or path.exists() or path.suffix == ".rec"):
        example = f"{args.source}:{DEFAULT_RELAY_PORT}"
        raise Failure(f"there is no file {args.source}; for a relay, give its port, as {example}")
    if path.is_file() or not looks_like_address:
        return RecordingPlayer(open_recording(path, args.password or ""), games)
    connect_to = functools.partial(
        watch,
        password=args.password or "",
        upload_kb=args.upload if args.share else 0,
        peers=args.peers,
        multicast=not args.no_multicast,
        interface=args.multicast_interface,
        games=games,
        content=True,
    )
    where = args.source if "," in args.source else Address.parse(args.source, DEFAULT_RELAY_PORT)
    if isinstance(where, Address):
        connection = _answered(connect_to(where), patience)
        if not (connection.client.problem or "").endswith(IS_DIRECTORY):
            return connection
        connection.close()
    for relay in importlib.import_module("gameod.cli.commands.list").sole_broadcast(where)[:3]:
        if not (connection := _answered(connect_to(relay), patience)).client.problem:
            break
        connection.close()
    return connection


def _answered(connection: Connection[Spectator], patience: float) -> Connection[Spectator]:
    """Wait to learn whether the address is a relay's."""
    deadline = time.monotonic() + patience
    while connection.client.status is Status.CONNECTING and time.monotonic() < deadline:
        connection.poll(0.005)
    return connection


def _headless(
    source: Connection[Spectator] | RecordingPlayer, seconds: float, show: Callable[[Outcome], None]
) -> None:
    """A recording is played as fast as it can be."""
    viewing, began = source.client if isinstance(source, Connection) else source, time.monotonic()
    announced = False
    while True:
        if not announced and isinstance(viewing, Spectator) and viewing.nearby:
            announced = True
            tell(f"watching, {viewing.delay:g} s behind the match")
        for outcome in viewing.news():
            show(outcome)
        passed = source.seconds if isinstance(source, RecordingPlayer) else time.monotonic() - began
        if viewing.status is Status.CLOSED or passed > seconds - 1e-6:
            return
        if isinstance(source, RecordingPlayer):
            source.advance(min(seconds - passed, 1))
        else:
            source.poll(min(seconds - passed, 0.1))


def _judge(viewing: Spectator | RecordingPlayer, source: str) -> None:
    if viewing.problem:
        raise Failure(viewing.problem)
    if isinstance(viewing, RecordingPlayer):
        return
    if viewing.status is Status.CONNECTING:
        raise Failure(f"no broadcast came from {source} before the run ended")
    if not viewing.nearby:
        tell(f"nothing was shown. {viewing.holdup}")


def _report(viewing: Spectator | RecordingPlayer, seen: list[Outcome]) -> dict[str, Any]:
    live, content = isinstance(viewing, Spectator) and viewing, viewing.content
    return {
        "transport": viewing.transport,
        "frames": viewing.frames,
        "frozen_frames": viewing.frozen_frames,
        "bytes_received": live.bytes_received if live else 0,
        "seconds_to_picture": live.seconds_to_picture if live else 0,
        "fed_by_peer": bool(live and live.fed_by_peer),
        "feeding": live.feeding if live else 0,
        "content_bytes": content.bytes_received if content else 0,
        "content_bytes_from_peers": content.bytes_from_peers if content else 0,
        "outcomes": [outcome.line for outcome in seen],
    }


def _in_words(outcome: Outcome) -> str:
    facts = (
        f"{key} {value}" for key, value in outcome.details.items() if isinstance(value, str | int)
    )
    return printable(f"{outcome.type}: {', '.join(facts)}")
