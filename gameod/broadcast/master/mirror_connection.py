"""A master relay's seat at a mirror, which moves to another when that one is lost or stopping."""

import hmac
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from gameod.broadcast.master.frame_cutter import FrameCutter
from gameod.broadcast.settings import RelaySettings
from gameod.net.address import Address
from gameod.net.delta import DeltaSeries, apply_delta
from gameod.net.dialler import Backoff, DiallerGroup
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.link.link import Link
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

REDIAL = Backoff(0.5, refused=5)
PROVE_SECONDS = 3.0
"""A new link may be silent for so long, since it may be opening its tunnel."""


class MirrorConnection:
    """Dials every mirror that it knows, and stays with the first to welcome it."""

    def __init__(
        self,
        endpoint: Endpoint,
        settings: RelaySettings,
        on_welcome: Callable[[TlsConnection, MasterWelcome, float], None],
    ) -> None:
        self._endpoint, self._secret = endpoint, settings.secret
        self.frame_cutter: FrameCutter | None = None
        """A standby has none. It follows only to know the mirrors, and that they would have it."""
        self._servers, self._on_welcome = settings.servers, on_welcome
        self._may_air_private = bool(settings.password) or settings.open
        self._diallers = DiallerGroup(endpoint, self, settings.known, REDIAL)
        self._complaints: dict[Address, str] = {}
        self._link: Link | None = None
        self._motions = DeltaSeries()
        self._world = b""
        """The last that the link carried."""
        self._address, self._mirror = self._servers[0], ""
        self._reported = Tree()
        self.mirrors: frozenset[str] = frozenset()
        """The names of those that were in the match when it last worked."""

    @property
    def following(self) -> str | None:
        return f"{printable(self._mirror)} at {self._address}" if self._link else None

    @property
    def refusal(self) -> str | None:
        """Why a mirror last could not be followed, unless one has been since."""
        return next(map(printable, self._complaints.values()), None)

    @property
    def addresses(self) -> Iterable[Address]:
        """Of all the mirrors that it knows."""
        addresses = *self._diallers.contacts.values(), *self._servers
        return {str(address): address for address in addresses}.values()

    def start_again(self, frame_cutter: FrameCutter | None) -> None:
        """Ask for the match anew, from where this cutter is."""
        self.frame_cutter = frame_cutter
        self._diallers.disconnect()
        self._leave("the master relay starts again")

    def report(self, tree: Tree) -> None:
        if self._link and tree != self._reported:
            self._reported = tree
            self._link.send_message(tree)

    def tick(self, now: float) -> None:
        link = self._link
        if link and link.silent(now) and (link.proven or now - link.began > PROVE_SECONDS):
            self.ended(Farewell("it has gone silent", final=False), now)
        if not self._link:
            self._diallers.dial(self.addresses, now)

    def close(self) -> None:
        if self._link:
            self._endpoint.disconnect(self._link, Farewell("the master relay has stopped"))

    def _leave(self, reason: str) -> None:
        if self._link:
            self._endpoint.disconnect(self._link, Farewell(reason, final=False))
            self._link = None

    # Admission

    def secured(self, connection: TlsConnection, now: float) -> None:
        assert connection.address
        frame_cutter = self.frame_cutter or FrameCutter(hold=0)
        hello = MasterHello(
            room=connection.address.room,
            proof=prove_master(self._secret, connection.security.binding, dialler=True),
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
        proof = prove_master(self._secret, connection.security.binding, dialler=False)
        if not hmac.compare_digest(message.proof, proof):
            self._diallers.fail(connection, Farewell("wrong secret"), now)
            return
        self._address = connection.address
        self._link = self._endpoint.link(connection, MAX_FROM_MIRROR, now)
        self._link.listener = self
        self._motions = DeltaSeries()
        self._world = b""
        self._diallers.release(connection)
        self._complaints.clear()
        self._mirror, self._reported = message.mirror, Tree()
        self._endpoint.log(f"following mirror {self.following}")
        self._on_welcome(connection, message, now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        address = connection.address
        assert address
        self._diallers.learn(farewell.mirrors, address)
        if self._complaints.get(address) != farewell.reason:
            self._complaints[address] = farewell.reason
            is_redirect = any(not other.host for other in farewell.mirrors)  # to a worker
            prefix = f"{address} says" if is_redirect else f"cannot follow {address}"
            self._endpoint.log(f"{prefix}: {farewell.reason}", farewell.final)

    # The link

    def message(self, data: bytes, now: float) -> None:
        message: ToMaster = read_to_master(data)
        if not self._link:
            return
        if not isinstance(message, MirrorList):
            if self.frame_cutter:
                self.frame_cutter.add(self._unpacked(message), now)
            return
        self._diallers.learn(message.others, self._address)
        if message.working and not message.leave:
            self.mirrors = frozenset([self._mirror, *(other.name for other in message.others)])
        if message.leave and message.others:
            self.ended(Farewell("it is stopping, or has no majority", final=False), now)

    def _unpacked(self, update: FeedUpdate) -> FeedUpdate:
        if update.packed_motions:
            motions = read_motions(self._motions.unpack(update.packed_motions))
            update = replace(update, motions=motions, packed_motions=b"")
        if update.changes is None or update.changes.world is None:
            return update
        self._world = apply_delta(self._world, update.changes.world)
        return replace(update, changes=replace(update.changes, world=self._world))

    def payload(self, data: bytes, now: float) -> None:
        raise Malformed("a mirror sends a master no payloads")

    def receipt(self, label: Any, delivered: bool) -> None:
        """Nothing is labelled."""

    def ended(self, farewell: Farewell, now: float) -> None:
        if self._link:
            self._leave("the master relay is moving")
            self._endpoint.log(
                f"lost the mirror at {self._address}: {farewell.reason}", warning=True
            )
            self._diallers[self._address].back_off(now)
