"""The options of `twistd gameod-server`, and the service that they describe."""

import argparse
import base64
import hashlib
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import platformdirs
from twisted.python import usage

from gameod.catalog import find_game, read_rules
from gameod.mirror.pruning import POLICIES, find_policy
from gameod.mirror.settings import Settings
from gameod.services import arguments
from gameod.services.arena import NONE, served_pack
from gameod.services.arguments import Parser, argument, whole_number
from gameod.services.errors import ServiceError, one_line
from gameod.services.hosts import numeric
from gameod.services.identity import Identity, kept_identity, read_identity
from gameod.services.mirror import MirrorService
from gameod.wire.address import DEFAULT_PORT, Address
from gameod.wire.text import NAME_LIMIT

PROGRAM = "gameod-server"
MAX_SEATS = 1000


@argument
def _interface(text: str) -> str:
    if not (ip := numeric(text.strip().strip("[]"))):
        raise ValueError(f"{text!r} is not an IP address, such as 127.0.0.1 or ::1")
    return str(ip)


@argument
def _host(text: str) -> str:
    if ip := numeric(text.strip().strip("[]")):
        return str(ip)
    if ":" in text or "/" in text:
        raise ValueError(f"give a host name or an IP address without a port, not {text!r}")
    return Address.parse(text).host


@argument
def _path(text: str) -> Path:
    """Absolute, because twistd may change folder when it becomes a daemon."""
    if not text:
        raise ValueError("the path is empty")
    return Path(text).absolute()


def _parser() -> Parser:
    parser = Parser(PROGRAM, description="Serve a game, alone or as one of several mirrors.")

    def option(name: str, metavar: str, help: str, **how: Any) -> None:
        default = " (default: %(default)s)" if how.get("default") else ""
        parser.add_argument(name, metavar=metavar, help=help + default, **how)

    state = platformdirs.user_state_path("gameod", False) / "server"
    seats = whole_number(1, MAX_SEATS)
    policies = f"{', '.join(POLICIES)} or module:attribute"
    option("--port", "P", "for TCP and UDP", type=whole_number(0, 65535), default=DEFAULT_PORT)
    option("--interface", "IP", "use this address alone", type=_interface)
    option("--advertise", "HOST", "where players can reach this mirror", type=_host)
    option("--name", "NAME", "different for each mirror", type=arguments.name)
    option("--state-dir", "DIR", "keeps the certificate", type=_path, default=state)
    option("--certificate", "PEM", "your own certificate, then its chain", type=_path)
    option("--key", "PEM", "the key of --certificate", type=_path)
    option("--peer", "ADDRESS", "each other mirror", type=arguments.address, action="append")
    option("--secret-file", "FILE", "shared by the mirrors", type=arguments.secret_file)
    option("--password-file", "FILE", "asked of players", type=arguments.password_file)
    option("--game", "NAME", "an installed game or module:attribute", default="racing")
    option("--set", "RULE=VALUE", "change one of the game's rules", action="append")
    option("--content", "PACK", f"serve this in place of the game's own; or {NONE}", default="")
    option("--max-players", "N", "seats, bots included", type=seats, default=64)
    option("--bots", "N", "bots on this mirror", type=whole_number(0, MAX_SEATS), default=0)
    option("--bot-skill", "N", "1 to 3, or 0 for a mix", type=whole_number(0, 3), default=0)
    option("--match-log", "FILE", "append each outcome as a line of JSON", type=_path)
    option("--prune-policy", "NAME", policies, default="envelope")
    return parser


class Options(usage.Options):
    """twistd follows a UsageError with pages of help, so argparse reads the options instead."""

    def parseOptions(self, options: Sequence[str] | None = None) -> None:
        self.update(vars(_parser().parse_args(options)))


def makeService(options: Options) -> MirrorService:
    try:
        return _service(argparse.Namespace(**options))
    except (ValueError, ServiceError) as error:
        sys.exit(f"{PROGRAM}: {one_line(error)}")


def _service(args: argparse.Namespace) -> MirrorService:
    if args.peer and not args.secret_file:
        raise ValueError("--peer needs --secret-file, with the same secret on every mirror")
    if bool(args.certificate) != bool(args.key):
        raise ValueError("--certificate and --key go together")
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
    if args.certificate:
        identity = read_identity(args.certificate, args.key)
    else:
        identity = kept_identity(args.state_dir)
    settings = Settings(
        game=game,
        game_name=args.game,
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
        content=served_pack(args.content, game, args.state_dir),
    )
    return MirrorService(settings, identity, args.interface or "", args.match_log)


def _default_name(identity: Identity, interface: str | None, port: int) -> str:
    """The subject outlasts a renewal, and in a server's own certificate it is random."""
    place = identity.certificate.subject.rfc4514_string(), socket.gethostname(), interface, port
    return base64.b32encode(hashlib.sha256(repr(place).encode()).digest())[:4].decode().lower()
