"""`gameod play`, and the menu that the bare command opens."""

import argparse
import contextlib
import json
import math
import time
from collections.abc import Iterator
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np

from gameod.catalog import GROUP, game_name
from gameod.cli import arguments, internet
from gameod.cli.failure import Failure, bad_input, exit_on_sigterm, tell
from gameod.cli.other_windows import OtherWindows, WindowSettings
from gameod.connections import bad_link
from gameod.connections.browsing import quick_match
from gameod.daemons.friend_mirror import FriendMirror
from gameod.daemons.local import LocalMirrors
from gameod.daemons.reloading import ReloadingServer, ServerState
from gameod.net.address import Address
from gameod.net.text import NAME_LIMIT
from gameod.ui.app.app import DEFAULT_GAME, App
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.app.reloading_app import ReloadingApp
from gameod.ui.app.session import Session
from gameod.ui.app.split_keys import MAX_PLAYERS, can_split
from gameod.ui.app.title_screen import has_bots
from gameod.ui.notices import PLAYER_BANNERS
from gameod.ui.toolkit.window import Tile

MAX_WINDOWS = 8
"""As many as a server of one's own has seats for, however many bots it has."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "host:port or an invite; default: a server of your own, with bots"
    add("address", nargs="?", type=arguments.address, metavar="ADDRESS", help=about)
    add("--password-file", type=arguments.password_file, dest="password", metavar="FILE")
    about = "for a private room on a server that has a password too"
    add("--room-password-file", type=arguments.password_file, metavar="FILE", help=about)
    about = "for a server that checks accounts"
    add("--account-token-file", type=arguments.token_file, metavar="FILE", help=about)
    add("--quick", metavar="DIRECTORY", help="join the best open match that it lists")
    about = "take each saved edit of the game's files, and keep the match"
    add("--reload", action="store_true", help=about)
    about = "open so many windows, with a player in each"
    windows = arguments.whole_number(1, MAX_WINDOWS)
    add("--players", type=windows, default=1, metavar="N", help=about)
    about = "so many players share this window, in split screen"
    add("--split", type=arguments.whole_number(1, MAX_PLAYERS), default=1, metavar="N", help=about)
    arguments.add_sharing(parser, "swap content with other players who share")
    add_shared_arguments(parser)
    internet.add_arguments(parser)


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    add, number = parser.add_argument, arguments.whole_number
    add("--name", type=arguments.name, help="default: the one chosen in the menu")
    add("--view", choices=("top", "chase"), help="default: the one last used")
    add("--game", default="racing", help="a name (default: racing), .py file or module:attribute")
    add("--bots", type=number(0, 255), metavar="N", help="on a server of your own")
    add("--skill", type=number(0, 3), metavar="N", help="of those bots: 1 to 3, or 0 for a mix")
    add("--content", default="", metavar="PACK", help="likewise: an arena's pack, or none")
    about = "change a rule, on a server of your own or in a room that you open"
    add("--set", action="append", default=[], dest="rules", metavar="RULE=VALUE", help=about)
    about = "such as a team, if the game has choices"
    add("--choose", action="append", default=[], metavar="NAME=VALUE", help=about)
    add("--autopilot", action="store_true", help="let the game's best bot play for you")
    add("--seconds", type=arguments.positive_number, metavar="S", help="end so long after joining")
    add("--screenshot", type=Path, metavar="PNG", help="save the last frame")
    arguments.add_renderer(parser)
    add("--json", action="store_true", help="print load and frame times as JSON")
    bad_link.add_options(parser)
    parser.set_defaults(reload=False, players=1, split=1)
    parser.set_defaults(room_password_file=None, account_token_file=None)
    internet.set_defaults(parser)


def run(args: argparse.Namespace) -> int:
    if args.quick and args.address:
        raise Failure("give an ADDRESS or --quick, not both")
    if (args.address or args.quick) and (args.content or {args.bots, args.skill} != {None}):
        raise Failure("--bots, --skill and --content are for a server of your own: give no ADDRESS")
    if args.quick and args.rules:
        raise Failure("--quick joins a match with the rules that it has: give no --set")
    if args.reload and (args.address or args.quick):
        raise Failure("--reload is for a server of your own: give no ADDRESS")
    if args.split > 1 and (args.reload or args.players > 1):
        raise Failure("--split is for one window: give neither --players nor --reload")
    internet.check(args)
    if args.web:
        from gameod.web.gather import gather  # slow to import

        gather(tell)  # here, where its message and its failure can be read
    return _quick(args) if args.quick else play(args)


def _quick(args: argparse.Namespace, tries: int = 3) -> int:
    """Someone else may take the last seat first."""
    try:
        args.address = quick_match(args.quick, game_name(args.game))
        return play(args)
    except ValueError as error:
        raise Failure(str(error)) from error
    except Failure as failure:
        if tries == 1 or "is full" not in str(failure):
            raise
    time.sleep(1)
    return _quick(args, tries - 1)


def play(args: argparse.Namespace, mirrors: int = 1, broadcast: bool = False) -> int:
    """Join `args.address` or, without one, start so many mirrors and join the first."""
    arguments.check_output(args.screenshot)
    with _open_first_window(args) as app, contextlib.ExitStack() as opened:
        if app.file.problem:
            tell(app.file.problem)
        if args.split > 1 and not can_split(app.game, app.painter_type):
            raise Failure("this game has secrets or needs the mouse, so it has no split screen")
        app.players_here = args.split
        options = _join_options(args, app)
        others = opened.enter_context(OtherWindows(_other_windows(args, options)))
        options["link"] = bad_link.from_options(args)
        if isinstance(app, ReloadingApp):
            server = ReloadingServer(
                app.sources,
                lambda handover: _own_servers(args, app, _handover=handover),
                on_change=others.tell,
                restart_wanted=others.restart_wanted,
            )
            app.follow(opened.enter_context(server), **options)
        else:
            where = args.address or _own_servers(args, app, count=mirrors, broadcast=broadcast)
            app.join(where, invites=[args.address.invite] if args.address else [], **options)
            if args.mirror and isinstance(app.session, Session):
                chosen = internet.host_options(args)
                app.session.mirror = FriendMirror(args.address, game=args.game, **chosen)
            app.run(args.seconds or math.inf, until=lambda: app.match)
            if app.match:
                _invite_others(args, where, others)
        _run_and_report(args, app)
        if app.problem:
            raise Failure(app.problem)
        if not app.measures.frame_seconds and (app.running or args.json):
            why = f" ({app.session.doing.lower()})" if app.session else ""
            raise Failure(f"no game came from {args.address or 'the server'} in time{why}")
        if isinstance(app.match, MatchScreen) and app.match.client.status in PLAYER_BANNERS:
            tell(f"at the end: {PLAYER_BANNERS[app.match.client.status]}")
        if args.screenshot:
            app.window.save_picture(args.screenshot)
        if args.json:
            print(json.dumps(_report(app)))
    return 0


def _run_and_report(args: argparse.Namespace, app: App) -> None:
    printer = internet.ReportPrinter(to_stdout=not args.json)

    def print_news() -> None:
        if isinstance(app.session, Session):
            printer.show(app.session.report)

    if (args.host or _is_web_on_lan(args)) and app.match and app.session:
        printer.show_invites(app.session.invites)
    servers = app.session.servers if isinstance(app.session, Session) else None
    if _is_web_on_lan(args) and app.match and servers:
        printer.show_links(servers.links())
    app.run(args.seconds or math.inf, until=print_news)


def _open_first_window(args: argparse.Namespace) -> App:
    exit_on_sigterm()
    kind = ReloadingApp if args.reload else App
    tile = Tile(0, args.players, "window 1") if args.players > 1 else None
    with bad_input():
        return kind(args.game, menus=False, view=args.view or "", tile=tile, renderer=args.renderer)


def _default_bots(app: App) -> int:
    return max(app.settings.bots, app.painter_type.hosting_bots) if has_bots(app.game) else 0


def _own_servers(args: argparse.Namespace, app: App, **options: Any) -> LocalMirrors:
    bots = _default_bots(app) if args.bots is None else args.bots
    skill = app.settings.bot_skill if args.skill is None else args.skill
    if args.host or args.web or args.router or args.gateway:
        options |= {"password": args.password or "", "public": args.host, "web": args.web}
        options |= internet.host_options(args)
    usual_port = app.settings.port if args.host or _is_web_on_lan(args) else 0
    options["port"] = args.port or usual_port
    return app.servers(
        rules=args.rules, bots=bots, bot_skill=skill, content=args.content, title="Demo", **options
    )


def _is_web_on_lan(args: argparse.Namespace) -> bool:
    """A browser keeps its key and its downloads by host and port, so the port should not change."""
    return bool(args.web and not (args.router or args.gateway))


def _join_options(args: argparse.Namespace, app: App) -> dict[str, Any]:
    return {
        "name": args.name or app.settings.name,
        "password": args.password or "",
        "room_password": args.room_password_file or "",
        "rules": args.rules if args.address else (),
        "choices": args.choose,
        "account_token": args.account_token_file or "",
        "ready": True,
        "skill": 3 if args.autopilot else 0,
        "upload_kb": args.upload if args.share or app.settings.share else 0,
    }


def _other_windows(args: argparse.Namespace, options: dict[str, Any]) -> Iterator[WindowSettings]:
    for number in range(1, args.players):
        suffix = f" {number + 1}"
        name = options["name"][: NAME_LIMIT - len(suffix)] + suffix
        yield WindowSettings(
            game=args.game,
            view=args.view or "",
            renderer=args.renderer,
            tile=Tile(number, args.players, f"window {number + 1}"),
            reload=args.reload,
            own_server=not args.address,
            link=bad_link.from_options(args),
            options={**options, "name": name},
        )


def _invite_others(
    args: argparse.Namespace, where: Address | LocalMirrors, others: OtherWindows
) -> None:
    if isinstance(where, Address):
        others.tell(ServerState(address=where))
        return
    others.tell(ServerState(address=where.addresses[0]))
    if where.relay and where.directory and not args.json:
        for command, address in (("watch", where.relay), ("list", where.directory)):
            print(f"In another terminal: gameod {command} '{address.invite}'", flush=True)


def menu(game: str | None) -> int:
    installed = sorted(
        entry_points(group=GROUP).names, key=lambda name: (name != DEFAULT_GAME, name)
    )
    with open_app(game) if game else open_app(offered=installed) as app:
        app.run()
    return 0


def open_app(*args: Any, **options: Any) -> App:
    exit_on_sigterm()
    with bad_input():
        return App(*args, **options)


def _report(app: App) -> dict[str, Any]:
    measures = app.measures
    median, worst = np.percentile(measures.frame_seconds, (50, 99)) * 1000
    seconds = measures.seconds_to_playable
    report = {
        "seconds_to_playable": seconds and round(seconds, 3),
        "bytes_to_playable": measures.bytes_to_playable,
        "content_bytes": app.match.content.library.bytes_received if app.match else 0,
        "frame_ms_p50": round(median, 2),
        "frame_ms_p99": round(worst, 2),
        "python_ms_p50": round(1000 * float(np.median(measures.python_seconds)), 2),
        "renderer": app.window.display.renderer,
        "frames": len(measures.frame_seconds),
    }
    if isinstance(app.match, MatchScreen):
        report["content_bytes_from_peers"] = app.match.content.library.bytes_from_peers
        figures = app.match.client.figures
        report |= {"ping_ms": round(figures.ping_ms, 1), "sur": round(figures.mean_sur, 2)}
    return report
