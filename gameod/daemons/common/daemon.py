"""What gameod's twistd plugins have in common: where they listen, and who they are."""

import argparse
import functools
import pkgutil
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import platformdirs
from twisted.application.service import Service
from twisted.python import usage

from gameod.daemons.common.config import read_options
from gameod.daemons.common.garbage_collection import tune_garbage_collection
from gameod.daemons.common.supervisor import Supervisor, on_hangup
from gameod.daemons.monitoring.logs import set_up_logging
from gameod.daemons.storage.certificate_renewal import OperatorCertificate
from gameod.errors import ServiceError, one_line
from gameod.net.address import DEFAULT_ROOM, Address, WebScheme, numeric
from gameod.net.rate_limits import MAX_PER_ADDRESS
from gameod.runtime import arguments
from gameod.runtime.driver import note
from gameod.runtime.hosts import lan_hosts
from gameod.runtime.shortages import log_shortages_briefly, shortages_explained
from gameod.runtime.tls.identity import Identity, kept_identity

if TYPE_CHECKING:
    from gameod.daemons.monitoring.readings import Daemon

LOOPBACK = "127.0.0.1"
MAX_INVITED_HOSTS = 4
"""Of this machine's addresses, the likeliest so many get an invite in the log."""


def _parser_of(kind: str) -> "DaemonParser":
    parser: DaemonParser = pkgutil.resolve_name(f"gameod.daemons.{kind}:Options.parser")()
    return parser


_DAEMONS = {
    f"gameod-{kind}": functools.partial(_parser_of, kind)
    for kind in ("server", "relay", "directory", "gateway")
}
"""Another daemon's module is imported only to explain a key that this one lacks."""


@arguments.argument
def _interface(text: str) -> str:
    if not (ip := numeric(text.strip().strip("[]"))):
        raise ValueError(f"{text!r} is not an IP address, such as 127.0.0.1 or ::1")
    return str(ip)


@arguments.argument
def _host(text: str) -> str:
    if ip := numeric(text.strip().strip("[]")):
        return str(ip)
    if ":" in text or "/" in text:
        raise ValueError(f"give a host name or an IP address without a port, not {text!r}")
    return Address.parse(text).host


class DaemonParser(arguments.Parser):
    """Starts with the options that every daemon has."""

    def __init__(self, program: str, about: str, port: int, kind: str) -> None:
        super().__init__(program, description=about)
        option, path = self.option, arguments.path
        state = platformdirs.user_state_path("gameod", appauthor=False) / kind
        ports = arguments.whole_number(0, 65535)
        option("--config", "FILE", "these options in TOML; the command line wins")
        option("--port", "P", "for TCP and UDP", type=ports, default=port)
        option("--interface", "IP", "use this address alone", type=_interface)
        option("--advertise", "HOST", f"where others can reach this {kind}", type=_host)
        option("--state-dir", "DIR", "keeps the certificate", type=path, default=state)
        option("--certificate", "PEM", "your own certificate, then its chain", type=path)
        option("--key", "PEM", "the key of --certificate", type=path)
        option("--http-port", "P", "serve a status page, /metrics and /healthz", type=ports)
        option("--http-interface", "IP", f"for those (default: {LOOPBACK})", type=_interface)
        formats, about = ("text", "json"), "text or json"
        option("--log-format", "FORMAT", about, type=str.lower, choices=formats, default="text")

    def per_address(self, who: str) -> None:
        about, number = f"{who} behind one IP address", arguments.whole_number(1, 10**6)
        self.option("--max-per-address", "N", about, type=number, default=MAX_PER_ADDRESS)

    def option(self, name: str, metavar: str, help: str, **how: Any) -> None:
        default = " (default: %(default)s)" if how.get("default") else ""
        self.add_argument(name, metavar=metavar, help=help + default, **how)


def plugin(
    program: str,
    options: Callable[[], DaemonParser],
    service: Callable[[argparse.Namespace], "Daemon"],
) -> tuple[type[usage.Options], Callable[[usage.Options], Service]]:
    """The `Options` and `makeService` that twistd looks for in a plugin's module."""

    class Options(usage.Options):
        """twistd follows a UsageError with pages of help, so argparse reads the options instead."""

        parser = staticmethod(options)

        def parseOptions(self, options: Sequence[str] | None = None) -> None:
            self.update(vars(read_options(self.parser(), options, _DAEMONS)))

    def make_service(options: usage.Options) -> Service:
        args = argparse.Namespace(**options)
        log_shortages_briefly()
        try:
            with shortages_explained():
                made = _supervised(program, args, service, options.parent)
        except (ValueError, ServiceError) as error:
            sys.exit(f"{program}: {one_line(error)}")
        tune_garbage_collection()
        return made

    return Options, make_service


def _supervised(
    program: str,
    args: argparse.Namespace,
    service: Callable[[argparse.Namespace], "Daemon"],
    runner: usage.Options | None,
) -> Service:
    """Without a `runner`, the program that holds the service sees to its own log."""
    if args.http_interface and args.http_port is None:
        raise ValueError("--http-interface needs --http-port")
    log = None
    if runner:
        on_hangup(lambda: None)  # making a game's content can take a while
        log = set_up_logging(program, args.log_format == "json", runner)
    certificate = args.operator_certificate = _operator_certificate(args)
    daemon = service(args)
    child: Any = daemon
    if args.http_port is not None:
        from gameod.daemons.monitoring.monitor import Monitor  # slow to import

        interface = args.http_interface or LOOPBACK
        child = Monitor(program, daemon, interface, args.http_port, certificate)
    supervisor = Supervisor(daemon, certificate, log)
    child.setServiceParent(supervisor)
    return supervisor


def _operator_certificate(args: argparse.Namespace) -> OperatorCertificate | None:
    if bool(args.certificate) != bool(args.key):
        raise ValueError("--certificate and --key go together")
    return OperatorCertificate(args.certificate, args.key, args.state_dir) if args.key else None


def identity(args: argparse.Namespace) -> Identity:
    certificate: OperatorCertificate | None = args.operator_certificate
    return certificate.identity if certificate else kept_identity(args.state_dir)


def note_invites(
    interface: str,
    advertise: str,
    port: int,
    fingerprint: str,
    rooms: Sequence[str] = (),
    web: str = "",
) -> None:
    """With the scheme of `web`, each is followed by its link for browsers."""
    for host in [advertise] if advertise else _hosts(interface):
        for room in dict.fromkeys((DEFAULT_ROOM, *rooms)):
            address = Address(host, port, room, fingerprint)
            note(f"invite: {address.invite}")
            if web:
                note(f"link: {address.link(web)}")


def web_scheme(args: argparse.Namespace) -> WebScheme:
    """Of a daemon's links, or "" without `--web`. Browsers refuse a certificate of its own."""
    if not args.web:
        return ""
    return "https" if args.certificate else "http"


def _hosts(interface: str) -> list[str]:
    if not (ip := numeric(interface)):
        return lan_hosts()[:MAX_INVITED_HOSTS] or [LOOPBACK]
    if not ip.is_unspecified:
        return [str(ip)]
    reachable = [host for host in lan_hosts() if (":" in host) == (ip.version == 6)]
    return reachable[:MAX_INVITED_HOSTS] or ["::1" if ip.version == 6 else LOOPBACK]
