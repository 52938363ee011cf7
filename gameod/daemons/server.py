"""The options of `twistd gameod-server`, and the service that they describe."""

import argparse
import base64
import contextlib
import functools
import hashlib
import socket
from collections.abc import Iterator
from pathlib import Path

import attrs

from gameod.catalog import find_game, game_name, read_rules
from gameod.content.pack.file import read_pack
from gameod.daemons.account_check import threaded_check
from gameod.daemons.common import daemon, discovery
from gameod.daemons.common.arena import NONE, served_pack
from gameod.daemons.mirror_service import MirrorService, wall_clock
from gameod.daemons.storage.bans import BanFile
from gameod.daemons.store.opening import with_store
from gameod.daemons.workers import options as worker_options
from gameod.daemons.workers.pool import PoolService
from gameod.net.address import DEFAULT_PORT
from gameod.net.text import NAME_LIMIT, checked_chat, checked_name, checked_room
from gameod.protocol.codec.limits import MAX_SEATS
from gameod.runtime import arguments
from gameod.runtime.arguments import whole_number
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.tls.identity import Identity
from gameod.server.events.pruning import POLICY_NAMES, find_policy
from gameod.server.room_rules import NO_RULES, open_rules
from gameod.server.settings import FIRST_ARENA, ServerSettings

PROGRAM = "gameod-server"
MAX_ROOMS = 1000


@arguments.argument
def _arena(text: str) -> tuple[str, Path]:
    name, equals, path = (part.strip() for part in text.partition("="))
    if not equals or not path or name == FIRST_ARENA:
        raise ValueError(f"write NAME=PACK, with a name other than {FIRST_ARENA}, not {text!r}")
    return checked_name(name), arguments.path(path)


def _parser() -> daemon.DaemonParser:
    about = "Serve a game, alone or as one of several mirrors."
    parser = daemon.DaemonParser(PROGRAM, about, DEFAULT_PORT, "server")
    option = parser.option
    seats, bots = whole_number(1, MAX_SEATS), whole_number(0, MAX_SEATS)
    policies = f"{', '.join(POLICY_NAMES)} or module:attribute"
    option("--name", "NAME", "different for each mirror", type=arguments.name)
    option("--peer", "ADDRESS", "each other mirror", type=arguments.address, action="append")
    option("--secret-file", "FILE", "shared by the mirrors", type=arguments.secret_file)
    option("--password-file", "FILE", "asked of players", type=arguments.password_file)
    option("--check-account", "FUNCTION", "file.py:name or module:name; says who may join")
    option("--game", "GAME", "an installed game, a .py file or module:attribute", default="racing")
    option("--set", "RULE=VALUE", "change one of the game's rules", action="append")
    option("--content", "PACK", f"serve this in place of the game's own; or {NONE}", default="")
    option("--max-players", "N", "seats, bots included", type=seats, default=64)
    parser.per_address("players")
    option("--bots", "N", "bots on this mirror", type=bots, default=0)
    option("--bot-skill", "N", "1 to 3, or 0 for a mix", type=whole_number(0, 3), default=0)
    option("--match-log", "FILE", "append each outcome as a line of JSON", type=arguments.path)
    option("--prune-policy", "POLICY", policies, default="envelope")
    option("--title", "TEXT", "shown in lists of games", type=arguments.argument(checked_chat))
    rooms, room = whole_number(0, MAX_ROOMS), arguments.argument(checked_room)
    option("--room", "NAME", "always open, beside main", type=room, action="append")
    about = f"one that a room's opener may pick, or {NO_RULES}; default: those that have limits"
    option("--open-rule", "RULE", about, action="append")
    option("--max-rooms", "N", "that players may open", type=rooms, default=64)
    option("--room-bots", "N", "as --bots, in every other room", type=bots, default=0)
    about = "another that an operator may choose"
    option("--arena", "NAME=PACK", about, type=_arena, action="append")
    option("--admin-file", "FILE", "the secret of `gameod admin`", type=arguments.secret_file)
    option("--store", "URL", "postgresql://..., for saves and results, in place of --state-dir")
    about = "tells these mirrors' rooms from other groups' in a --store"
    option("--group", "NAME", about, type=room)
    about = f"processes that share the rooms, or {worker_options.AUTO} for one on each core"
    option("--workers", "N", about, type=worker_options.worker_count)
    discovery.add_options(parser)
    return parser


def _service(args: argparse.Namespace) -> MirrorService | PoolService:
    if args.workers:
        worker_options.check(args)
    identity = daemon.identity(args)
    settings = server_settings(args, identity)
    bans = BanFile(args.state_dir, settings.name)
    settings = attrs.evolve(settings, bans=bans.read(), keep_bans=bans.write)
    settings = with_store(settings, args.state_dir, args.store or "", args.group or "")
    if args.workers:
        return PoolService(args, settings, identity)
    return mirror_service(args, settings, identity, args.match_log)


def server_settings(args: argparse.Namespace, identity: Identity) -> ServerSettings:
    """Without the bans and the store."""
    if args.peer and not args.secret_file:
        raise ValueError("--peer needs --secret-file, with the same secret on every mirror")
    for option, bots in (("--bots", args.bots), ("--room-bots", args.room_bots)):
        if bots > args.max_players:
            raise ValueError(
                f"{option} {bots} need more seats than --max-players {args.max_players}"
            )
        if bots and args.name and len(last := f"bot-{args.name}{bots}") > NAME_LIMIT:
            raise ValueError(f"shorten --name: {last} has more than {NAME_LIMIT} characters")
    game = find_game(args.game)
    with _table(args, "set", [rule.partition("=")[0] for rule in args.set or ()]):
        rules = read_rules(game, args.set or ())
    with _table(args, "arena", [name for name, _ in args.arena or ()]):
        arenas = {name: read_pack(path) for name, path in dict(args.arena or ()).items()}
    policy = find_policy(args.prune_policy)
    return ServerSettings(
        game=game,
        game_name=game_name(args.game),
        rules=rules,
        open_rules=open_rules(game, args.open_rule or (), args.set or ()),
        name=args.name or _default_name(identity, args.interface, args.port),
        port=args.port,
        fingerprint=identity.fingerprint,
        advertise=args.advertise or "",
        peers=tuple(dict.fromkeys(args.peer or ())),
        secret=args.secret_file or "",
        password=args.password_file or "",
        check_account=threaded_check(args.check_account) if args.check_account else None,
        bots=args.bots,
        bot_skill=args.bot_skill,
        max_players=args.max_players,
        max_per_address=args.max_per_address,
        policy=policy,
        own_content=bool(game.content) and not args.content,
        arenas=arenas,
        rooms=tuple(args.room or ()),
        max_rooms=args.max_rooms,
        room_bots=args.room_bots,
        admin_secret=args.admin_file or "",
        wall_clock=wall_clock,
    )


def mirror_service(
    args: argparse.Namespace, settings: ServerSettings, identity: Identity, match_log: Path | None
) -> MirrorService:
    return MirrorService(
        settings,
        identity,
        args.interface or "",
        log=match_log,
        publicity=discovery.publicity(args, args.title or ""),
        content=functools.partial(served_pack, args.content, settings.game, args.state_dir),
        known=KnownServers(args.state_dir),
    )


@contextlib.contextmanager
def _table(args: argparse.Namespace, table: str, names: list[str]) -> Iterator[None]:
    """In TOML, a key that is added at the end of the file falls into its last table."""
    try:
        yield
    except ValueError as error:
        strays = [name for name in names if args.config and name.replace("-", "_") in args]
        if not strays:
            raise
        raise ValueError(f"{error}; the option {strays[0]} belongs above [{table}]") from error


def _default_name(identity: Identity, interface: str | None, port: int) -> str:
    """The subject outlasts a renewal, and in a server's own certificate it is random."""
    place = identity.certificate.subject.rfc4514_string(), socket.gethostname(), interface, port
    return base64.b32encode(hashlib.sha256(repr(place).encode()).digest())[:4].decode().lower()


Options, makeService = daemon.plugin(PROGRAM, _parser, _service)
