"""The options of `gameod play` that let friends in from the internet, and keep a match going."""

import argparse
from typing import Any

from gameod.cli.arguments import whole_number
from gameod.cli.failure import Failure, tell
from gameod.daemons.common.gateway_use import gateway_address
from gameod.daemons.hosting.pipe import HostReport
from gameod.runtime.arguments import secret_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("playing with friends").add_argument
    add("--host", action="store_true", help="let friends on your network join, and print invites")
    add("--web", action="store_true", help="as --host, and let browsers in too, by a link")
    about = "of a game that you host; default: the one chosen in the menu, with --host"
    add("--port", type=whole_number(1, 65535), default=0, metavar="N", help=about)
    about = "host, and have your router open the port by UPnP"
    add("--router", action="store_true", help=about)
    about = "host, and let guests in through this gateway"
    add("--gateway", type=gateway_address, metavar="ADDRESS", help=about)
    add("--gateway-secret-file", type=secret_file, metavar="FILE", help="if it asks one")
    about = "let any guest run a mirror, which is trusted as your own server is"
    add("--friends", action="store_true", help=about)
    about = "as a guest, run a mirror that keeps the match going if its host leaves"
    add("--mirror", action="store_true", help=about)


def set_defaults(parser: argparse.ArgumentParser) -> None:
    """For a command that has none of these options."""
    parser.set_defaults(router=False, gateway=None, gateway_secret_file=None)
    parser.set_defaults(friends=False, mirror=False, host=False, web=False, port=0)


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
    if is_guest and args.friends:
        raise Failure("--friends is the host's choice; a guest agrees with --mirror")
    if args.friends and not (has_route or args.host or args.web):
        raise Failure("--friends needs guests: add --host, --router or --gateway")
    if is_guest and (args.host or args.web or args.port):
        raise Failure("--host, --web and --port are for a server of your own: give no ADDRESS")
    if (has_route or args.host or args.web or args.port) and args.reload:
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
        if report.link and report.link != last.link:
            self._print(f"link: {report.link}")
        for new, old in (report.internet, last.internet), (report.friends, last.friends):
            if new and new != old:
                self._print(new)

    def show_invites(self, invites: list[str]) -> None:
        for invite in invites:
            self._print(f"invite: {invite}")

    def show_links(self, links: list[str]) -> None:
        for link in links:
            self._print(f"link: {link}")

    def _print(self, line: str) -> None:
        if self._to_stdout:
            print(line, flush=True)
        else:
            tell(line)
