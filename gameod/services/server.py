"""The options of `twistd gameod-server`, and the service that they describe."""

import argparse
import base64
import functools
import hashlib
import socket

from gameod.catalog import find_game, game_name, read_rules
from gameod.directory.listed import Publicity
from gameod.mirror.pruning import POLICIES, find_policy
from gameod.mirror.settings import Settings
from gameod.services import arguments, daemon, publicity
from gameod.services.arena import NONE, served_pack
from gameod.services.arguments import whole_number
from gameod.services.identity import Identity
from gameod.services.mirror import MirrorService
from gameod.wire.address import DEFAULT_PORT
from gameod.wire.text import NAME_LIMIT, checked_chat

PROGRAM = "gameod-server"
MAX_SEATS = 1000


def _parser() -> daemon.Parser:
    about = "Serve a game, alone or as one of several mirrors."
    parser = daemon.Parser(PROGRAM, about, DEFAULT_PORT, "server")
    option, seats = parser.option, whole_number(1, MAX_SEATS)
    policies = f"{', '.join(POLICIES)} or module:attribute"
    option("--name", "NAME", "different for each mirror", type=arguments.name)
    option("--peer", "ADDRESS", "each other mirror", type=arguments.address, action="append")
    option("--secret-file", "FILE", "shared by the mirrors", type=arguments.secret_file)
    option("--password-file", "FILE", "asked of players", type=arguments.password_file)
    option("--game", "NAME", "an installed game, a .py file or module:attribute", default="racing")
    option("--set", "RULE=VALUE", "change one of the game's rules", action="append")
    option("--content", "PACK", f"serve this in place of the game's own; or {NONE}", default="")
    option("--max-players", "N", "seats, bots included", type=seats, default=64)
    option("--bots", "N", "bots on this mirror", type=whole_number(0, MAX_SEATS), default=0)
    option("--bot-skill", "N", "1 to 3, or 0 for a mix", type=whole_number(0, 3), default=0)
    option("--match-log", "FILE", "append each outcome as a line of JSON", type=arguments.path)
    option("--prune-policy", "NAME", policies, default="envelope")
    option("--title", "TEXT", "shown in lists of games", type=arguments.argument(checked_chat))
    publicity.add_options(parser)
    return parser


def _service(args: argparse.Namespace) -> MirrorService:
    if args.peer and not args.secret_file:
        raise ValueError("--peer needs --secret-file, with the same secret on every mirror")
    if args.bots > args.max_players:
        raise ValueError(
            f"--bots {args.bots} need more seats than --max-players {args.max_players}"
        )
    if args.bots and args.name and len(f"bot-{args.name}{args.bots}") > NAME_LIMIT:
        raise ValueError(
            f"shorten --name: bot-{args.name}{args.bots} has more than {NAME_LIMIT} characters"
        )
    game = find_game(args.game)
    rules = read_rules(game, args.set or ())
    policy = find_policy(args.prune_policy)
    identity = daemon.identity(args)
    settings = Settings(
        game=game,
        game_name=game_name(args.game),
        rules=rules,
        name=args.name or _default_name(identity, args.interface, args.port),
        port=args.port,
        fingerprint=identity.fingerprint,
        advertise=args.advertise or "",
        peers=tuple(dict.fromkeys(args.peer or ())),
        secret=args.secret_file or "",
        password=args.password_file or "",
        bots=args.bots,
        bot_skill=args.bot_skill,
        max_players=args.max_players,
        policy=policy,
    )
    found = Publicity(directory=args.directory, lan=args.lan, title=args.title or "")
    content = functools.partial(served_pack, args.content, game, args.state_dir)
    return MirrorService(settings, identity, args.interface or "", args.match_log, found, content)


def _default_name(identity: Identity, interface: str | None, port: int) -> str:
    """The subject outlasts a renewal, and in a server's own certificate it is random."""
    place = identity.certificate.subject.rfc4514_string(), socket.gethostname(), interface, port
    return base64.b32encode(hashlib.sha256(repr(place).encode()).digest())[:4].decode().lower()


Options, makeService = daemon.plugin(PROGRAM, _parser, _service)
