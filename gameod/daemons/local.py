"""Mirrors in processes of their own on this machine, for playing alone, hosting and demos."""

import secrets
import string
import time
from typing import Any, Self

import attrs
from msgspec.structs import replace

from gameod.daemons.handover import Handover
from gameod.daemons.hosting.child_process import STOP_SECONDS, Child
from gameod.daemons.hosting.options import HostOptions
from gameod.daemons.hosting.pipe import READY, AdminOrder, ChildSettings, HostReport, Order
from gameod.directory.listed import Publicity
from gameod.errors import ServiceError, explained
from gameod.net.address import Address
from gameod.net.text import CHAT_LIMIT, printable
from gameod.runtime.files.user_folder import home, own_fingerprints
from gameod.runtime.hosts import lan_hosts
from gameod.runtime.ports import free_ports
from gameod.runtime.reactor import signals_held
from gameod.runtime.tls.identity import kept_identity, new_identity

__all__ = ["LocalMirrors"]

_LOOPBACK = "127.0.0.1"


class LocalMirrors:
    """`count` mirrors of one match, with the fields of `HostOptions`. `with` starts and stops them.

    They share the bots, and listen on the `port` and those after it. They end by themselves if
    this process dies. With `broadcast` they have a directory of their own, and a master relay
    without delay, which needs `relay_password` if the match has a password.
    """

    def __init__(
        self,
        count: int = 1,
        *,
        broadcast: bool = False,
        _handover: Handover | None = None,
        **chosen: Any,
    ) -> None:
        self.options = options = HostOptions(**chosen)
        port, public, directory = options.port, options.takes_guests, options.directory
        if not 1 <= count <= len(string.ascii_lowercase):
            raise ServiceError(f"there can be 1 to 26 local mirrors, not {count}")
        if not 0 <= port <= 65536 - count:
            raise ServiceError(f"the port must be from 1 to {65536 - count}, not {port}")
        if options.friends and (options.router or options.gateway) and not options.password:
            raise ServiceError("set a password, or any stranger could run a guest's mirror")
        self._children: list[Child] = []
        identity = kept_identity(home() / "host") if public else new_identity()
        own_fingerprints.add(identity.fingerprint)
        ports = range(port, port + count) if port else free_ports(count)
        self.addresses = [Address(_LOOPBACK, p, fingerprint=identity.fingerprint) for p in ports]
        secret = secrets.token_hex(32)
        admin_secret = secrets.token_hex(32)
        self.relay: Address | None = None
        # Not the match's own, since whoever receives a broadcast can try guesses at its password.
        self.relay_password = secrets.token_urlsafe(16) if options.password else ""
        if broadcast:
            spare = [p for p in free_ports(count + 2) if p not in ports]
            self.relay, directory = (attrs.evolve(self.addresses[0], port=p) for p in spare[:2])
        self.directory = directory
        self._settings = [
            ChildSettings(
                options=options,
                name=string.ascii_lowercase[index],
                port=address.port,
                interface="" if public else _LOOPBACK,
                advertise=self._hosts()[0],
                identity=identity,
                peers=tuple(other for other in self.addresses if other != address),
                secret=secret,
                admin_secret=admin_secret,
                password=options.password,
                bots=len(range(index, options.bots, count)),
                publicity=Publicity(
                    directory=directory,
                    lan=options.lan,
                    title=printable(options.title, CHAT_LIMIT),
                    web="http" if options.web else "",
                ),
                handover=_handover,
            )
            for index, address in enumerate(self.addresses)
        ]
        if self.relay and directory:
            first, mirrors = self._settings[0], tuple(self.addresses)
            self._settings += [
                replace(first, role="directory", name="directory", port=directory.port),
                replace(
                    first,
                    role="relay",
                    name="relay",
                    port=self.relay.port,
                    peers=mirrors,
                    password=self.relay_password,
                ),
            ]

    def start(self) -> None:
        """Launch the processes, unless they are running, without waiting for them."""
        self.launch()
        for child, settings in zip(self._children, self._settings, strict=True):
            child.instruct(settings)

    def take_processes(self, launched: "LocalMirrors") -> None:
        """Use those of another that never started, whose ports may have been taken since."""
        self._children, launched._children = launched._children, []

    def launch(self) -> None:
        """Let the processes import gameod, so that a later `start` is quick."""
        try:
            with signals_held(), explained("cannot start a server"):  # or one might be lost
                while len(self._children) < len(self._settings):
                    self._children.append(Child())
        except BaseException:
            self.stop()
            raise

    def ready(self) -> bool:
        """Whether all are listening. Raises ServiceError if one could not start, or all ended."""
        answers = [child.answer for child in self._children]
        for child, answer in zip(self._children, answers, strict=True):
            if answer not in (None, READY):
                raise ServiceError(answer or f"server {child.name} ended while starting")
        if not answers or None in answers:
            return False
        if all(child.process.poll() is not None for child in self._children[: len(self.addresses)]):
            raise ServiceError("the local server has ended")
        return True

    @property
    def private(self) -> bool:
        """Whether it is one server that nobody is invited to, so that its time may be stopped."""
        return len(self._settings) == 1 and not self.options.takes_guests

    @property
    def report(self) -> HostReport:
        """The newest from the first mirror."""
        return self._children[0].report if self._children else HostReport()

    def order(self, order: Order) -> None:
        """For the first mirror, once it is `ready`."""
        if self._children and self._children[0].answer == READY:
            self._children[0].send(order)

    def admin(self, *words: str) -> None:
        """Give a command of `gameod admin`. The `report` will have its answer."""
        self.order(AdminOrder(words))

    def invites(self) -> list[str]:
        """The one for the internet, if any, and then one for each of this machine's addresses."""
        local = [attrs.evolve(self.addresses[0], host=host).invite for host in self._hosts()]
        return list(dict.fromkeys(filter(None, [self.report.invite, *local])))

    def links(self) -> list[str]:
        """As `invites`, for browsers. There are none without the option `web`."""
        local = [attrs.evolve(self.addresses[0], host=host).link() for host in self._hosts()]
        links = dict.fromkeys(filter(None, [self.report.link, *local]))
        return list(links) if self.options.web else []

    def _hosts(self) -> list[str]:
        return (self.options.takes_guests and lan_hosts()) or [_LOOPBACK]

    def stop(self) -> None:
        children, self._children = self._children, []
        for child in children:
            child.dismiss()
        deadline = time.monotonic() + STOP_SECONDS
        for child in children:
            child.reap(deadline)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
