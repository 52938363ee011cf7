"""How a server or a relay behind NAT is reached from the internet: by its router, or a gateway."""

from collections.abc import Callable, MutableMapping, Sequence

from twisted.internet.defer import Deferred, succeed

from gameod.daemons.common.daemon import note_invites
from gameod.daemons.common.gateway_use import hold_lease
from gameod.directory.listed import Publicity
from gameod.gateway.client import LeaseHolder, ThroughGateway
from gameod.net.address import WebScheme
from gameod.net.endpoint import EndpointNode
from gameod.net.node import Node, Place
from gameod.runtime.driver import Driver, note, warn
from gameod.runtime.port_mapping import PortMapping
from gameod.runtime.tls.identity import Identity


class InternetAccess:
    """The driver is to run its `node`. It logs the invites, with or without either."""

    def __init__(
        self,
        node: EndpointNode,
        driver: Driver,
        publicity: Publicity,
        identity: Identity,
        *,
        listens_at: Place,
        known: MutableMapping[str, str] | None,
    ) -> None:
        self._endpoint, self._listens_at = node.endpoint, listens_at
        self._fingerprint, self._web = identity.fingerprint, publicity.web
        self._endpoint.web = publicity.web
        self._rooms: Sequence[str] = ()
        self.node: Node = node
        self.problem: str | None = None
        """Why it cannot be reached. While it first tries, this and `address` are both None."""
        self.listeners: list[Callable[[], object]] = []
        """Each is called when `address` or `problem` has changed."""
        self.lease: LeaseHolder | None = None
        self._mapping: PortMapping | None = None
        if access := publicity.gateway:
            known = {} if known is None else known
            self.lease = hold_lease(
                access, node.endpoint, driver, identity, listens_at=listens_at, known=known
            )
            self.lease.on_change = self._lease_changed
            self.node = ThroughGateway(node, self.lease)
        elif publicity.router:
            self._endpoint.is_reachable = False
            self._mapping = PortMapping(listens_at[1], listens_at[0], self._mapping_changed)

    @property
    def is_wanted(self) -> bool:
        return bool(self.lease or self._mapping)

    @property
    def address(self) -> Place | None:
        return None if self.problem else self._endpoint.public_address

    @property
    def https(self) -> bool:
        """Whether the gateway has an operator's certificate."""
        return bool(self.lease and self.lease.granted and self.lease.granted.https)

    @property
    def web(self) -> WebScheme:
        """The scheme of the links to `address`."""
        return "https" if self._web and self.https else self._web

    def trouble(self) -> str | None:
        if self.is_wanted and not self.address:
            return self.problem or "waiting for a public address"
        return None

    def start(self, advertise: str, rooms: Sequence[str] = ()) -> None:
        self._rooms = rooms
        if self._mapping:
            self._mapping.start()
        elif not self.lease:
            self._note_local_invites(advertise)

    def stop(self) -> Deferred[None]:
        """The lease ends when the driver closes its stream, after the players' farewells."""
        return self._mapping.stop() if self._mapping else succeed(None)

    def _lease_changed(self) -> None:
        assert self.lease
        reason = self.lease.problem
        self.problem = reason and f"no port at the gateway {self.lease.address}: {reason}"
        self._tell()

    def _mapping_changed(self, news: Place | str) -> None:
        if isinstance(news, str):
            self.problem, self._endpoint.public_address = news, None
            warn(f"guests from the internet cannot join: {news}")
            self._note_local_invites("")
        else:
            self.problem, self._endpoint.public_address = None, news
            note(f"port {news[1]} is open to the internet")
        self._endpoint.is_reachable = True  # if only on the local network
        self._tell()

    def _note_local_invites(self, advertise: str) -> None:
        interface, port = self._listens_at
        note_invites(interface, advertise, port, self._fingerprint, self._rooms, self._web)

    def _tell(self) -> None:
        self._endpoint.web = self.web
        if self.address:
            note_invites("", *self.address, self._fingerprint, self._rooms, self.web)
        for listener in self.listeners:
            listener()
