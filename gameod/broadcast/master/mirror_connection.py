"""A master relay's seat at a mirror, which moves to another when that one is lost or stopping."""

import functools
import hmac
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from gameod.broadcast.master.frame_cutter import FrameCutter
from gameod.broadcast.settings import RelaySettings
from gameod.net.address import Address
from gameod.net.certificate_pinning import Introductions, check_certificate
from gameod.net.delta import DeltaSeries, apply_delta
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.link import Link
from gameod.net.message import Malformed, Message
from gameod.net.text import printable
from gameod.protocol.mirror_master import (
    FeedUpdate,
    MasterHello,
    MasterWelcome,
    ToMaster,
    prove_master,
    read_motions,
    read_to_master,
)
from gameod.protocol.mirror_player import MAX_FROM_MIRROR, MirrorList
from gameod.protocol.relay_tree import Tree

MAX_MIRRORS = 64
RETRY_SECONDS, REFUSED_SECONDS = 0.5, 5.0


class MirrorConnection:
    """Dials every mirror that it knows, and stays with the first to welcome it."""

    def __init__(
        self,
        endpoint: Endpoint,
        settings: RelaySettings,
        frame_cutter: FrameCutter,
        on_welcome: Callable[[TlsConnection, MasterWelcome, float], None],
    ) -> None:
        self._endpoint, self._secret, self.frame_cutter = endpoint, settings.secret, frame_cutter
        self._servers, self._on_welcome = settings.servers, on_welcome
        self._may_air_private = bool(settings.password) or settings.open
        self._known = settings.known
        self._introductions = Introductions(settings.known)
        self._learnt: dict[str, Address] = {}
        self._connections: dict[Address, TlsConnection] = {}
        self._due: dict[Address, float] = {}
        self._complaints: dict[Address, str] = {}
        self._link: Link | None = None
        self._motions = DeltaSeries()
        self._world = b""
        """The last that the link carried."""
        self._address, self._mirror = self._servers[0], ""
        self._reported = Tree()

    @property
    def following(self) -> str | None:
        return f"{self._mirror} at {self._address}" if self._link else None

    @property
    def refusal(self) -> str | None:
        """Why a mirror last could not be followed, unless one has been since."""
        return next(map(printable, self._complaints.values()), None)

    def report(self, tree: Tree) -> None:
        if self._link and tree != self._reported:
            self._reported = tree
            self._link.send_message(tree)

    def tick(self, now: float) -> None:
        link = self._link
        if link and link.silent(now) and (link.proven or now - link.began > 3):
            self.ended(Farewell("it has gone silent", final=False), now)
        if self._link:
            return
        known = {str(address): address for address in (*self._learnt.values(), *self._servers)}
        self._due = {address: due for address, due in self._due.items() if due > now}
        for address in known.values():
            if address not in self._connections and address not in self._due:
                self._connections[address] = self._endpoint.dial(address, self, now)

    def close(self) -> None:
        if self._link:
            self._endpoint.disconnect(self._link, Farewell("the master relay has stopped"))

    # Admission

    def secured(self, connection: TlsConnection, now: float) -> None:
        assert connection.address
        if reason := check_certificate(connection, self._known):
            self._refuse(connection, reason, now)
            return
        frame_cutter, proof = self.frame_cutter, self._proof(connection)(dialler=True)
        hello = MasterHello(
            room=connection.address.room,
            proof=proof,
            match=frame_cutter.match,
            tick=frame_cutter.tick,
            count=frame_cutter.count,
            may_air_private=self._may_air_private,
        )
        self._endpoint.send(connection, hello)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        assert connection.address
        if not isinstance(message, MasterWelcome):
            raise Malformed("not a mirror's answer")
        if not hmac.compare_digest(message.proof, self._proof(connection)(dialler=False)):
            self._refuse(connection, "wrong secret", now)
            return
        self._link, self._address = (
            self._endpoint.link(connection, MAX_FROM_MIRROR, now),
            connection.address,
        )
        self._link.listener = self
        self._motions = DeltaSeries()
        self._world = b""
        for other in self._connections.values():
            if other is not connection:
                self._endpoint.disconnect(other)
        self._connections, self._complaints = {}, {}
        self._mirror, self._reported = printable(message.mirror), Tree()
        self._endpoint.log(f"following mirror {self.following}")
        self._on_welcome(connection, message, now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        address = connection.address
        assert address
        self._connections.pop(address, None)
        self._due[address] = now + (REFUSED_SECONDS if farewell.final else RETRY_SECONDS)
        self._learn(MirrorList(farewell.mirrors, True, False), address)
        if self._complaints.get(address) != farewell.reason:
            self._complaints[address] = farewell.reason
            self._endpoint.log(f"cannot follow {address}: {farewell.reason}", farewell.final)

    def _refuse(self, connection: TlsConnection, reason: str, now: float) -> None:
        self._endpoint.disconnect(connection)
        self.failed(connection, Farewell(reason), now)

    def _proof(self, connection: TlsConnection) -> Callable[..., bytes]:
        return functools.partial(prove_master, self._secret, connection.security.binding)

    def _learn(self, advice: MirrorList, sender: Address) -> None:
        for contact in advice.others:
            if contact.name in self._learnt or len(self._learnt) < MAX_MIRRORS:
                self._learnt[contact.name] = contact.address(sender)
                self._introductions.add(self._learnt[contact.name])

    # The link

    def message(self, data: bytes, now: float) -> None:
        message: ToMaster = read_to_master(data)
        if not self._link:
            return
        if not isinstance(message, MirrorList):
            self.frame_cutter.add(self._unpacked(message), now)
            return
        self._learn(message, self._address)
        if message.leave and message.others:
            self.ended(Farewell("it is stopping, or has no majority", final=False), now)

    def _unpacked(self, take: FeedUpdate) -> FeedUpdate:
        if take.packed_motions:
            motions = read_motions(self._motions.unpack(take.packed_motions))
            take = replace(take, motions=motions, packed_motions=b"")
        if take.changes is None or take.changes.world is None:
            return take
        self._world = apply_delta(self._world, take.changes.world)
        return replace(take, changes=replace(take.changes, world=self._world))

    def payload(self, data: bytes, now: float) -> None:
        raise Malformed("a mirror sends a master no payloads")

    def receipt(self, label: Any, delivered: bool) -> None:
        """Nothing is labelled."""

    def ended(self, farewell: Farewell, now: float) -> None:
        if self._link:
            self._endpoint.disconnect(
                self._link, Farewell("the master relay is moving", final=False)
            )
            self._endpoint.log(f"lost the mirror at {self._address}: {farewell.reason}", True)
            self._link, self._due[self._address] = None, now + RETRY_SECONDS
