"""The options of `gameod play` that let friends in from the internet, and keep a match going."""

import argparse
from typing import Any

from gameod.cli.failure import Failure, tell
from gameod.daemons.common.gateway_use import gateway_address
from gameod.daemons.hosting.pipe import HostReport
from gameod.runtime.arguments import secret_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("playing over the internet").add_argument
    about = "host, and have your router open the port by UPnP"
    add("--router", action="store_true", help=about)
    about = "host, and let guests in through this gateway"
    add("--gateway", type=gateway_address, metavar="ADDRESS", help=about)
    add("--gateway-secret-file", type=secret_file, metavar="FILE", help="if it asks one")
    about = "whether your guests may run mirrors; default: unless the game has secrets"
    add("--friends", action=argparse.BooleanOptionalAction, help=about)
    about = "as a guest, run a mirror that keeps the match going if its host leaves"
    add("--mirror", action="store_true", help=about)


def set_defaults(parser: argparse.ArgumentParser) -> None:
    """For a command that has none of these options."""
    parser.set_defaults(router=False, gateway=None, gateway_secret_file=None)
    parser.set_defaults(friends=None, mirror=False)


def check(args: argparse.Namespace) -> None:
    is_guest, has_route = bool(args.address or args.quick), bool(args.router or args.gateway)
    if args.router and args.gateway:
        raise Failure("give either --router or --gateway")
    if args.gateway_secret_file and not args.gateway:
        raise Failure("--gateway-secret-file needs --gateway")
    if args.mirror and not is_guest:
        raise Failure("--mirror is for a guest: give the host's invite")
    if is_guest and has_route and not args.mirror:
        raise Failure("a guest needs only the invite; --router and --gateway are for its --mirror")
    if is_guest and args.friends is not None:
        raise Failure("--friends is the host's choice; a guest agrees with --mirror")
    if has_route and args.reload:
        raise Failure("--reload changes the server's port, so it takes no guests")


def host_options(args: argparse.Namespace) -> dict[str, Any]:
    """Fields of `HostOptions`, for a host's server or a guest's mirror."""
    return {
        "router": args.router,
        "gateway": args.gateway,
        "gateway_secret": args.gateway_secret_file or "",
        "friends": args.friends,
    }


class ReportPrinter:
    """Prints what is new in each report. With `--json`, standard output is not its to use."""

    def __init__(self, to_stdout: bool) -> None:
        self._to_stdout = to_stdout
        self._last = HostReport()

    def show(self, report: HostReport | None) -> None:
        if report is None or report is self._last:
            return
        last, self._last = self._last, report
        if report.invite and report.invite != last.invite:
            self._print(f"invite: {report.invite}")
        for new, old in (report.internet, last.internet), (report.friends, last.friends):
            if new and new != old:
                self._print(new)

    def _print(self, line: str) -> None:
        if self._to_stdout:
            print(line, flush=True)
        else:
            tell(line)
