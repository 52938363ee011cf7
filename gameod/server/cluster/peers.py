"""Links to the other mirrors: dialling them, proving the secret, and keeping one link to each."""

import functools
import hmac
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from gameod.net.address import Address
from gameod.net.dialler import Backoff, ForwardingDialler
from gameod.net.endpoint import TlsConnection
from gameod.net.handshake import Contact, Farewell, prove
from gameod.net.link.link import Link
from gameod.net.message import Malformed, Message
from gameod.net.text import checked_name
from gameod.protocol.events import Member
from gameod.protocol.game_time import SharedTime
from gameod.protocol.mirror_mirror import (
    Digest,
    FromPeer,
    MirrorAddress,
    MirrorHello,
    MirrorStatus,
    RoomEnded,
    Sync,
    read_from_peer,
    read_sync,
)
from gameod.protocol.mirror_player import MAX_FROM_MIRROR, Time
from gameod.server.cluster.agreement import SharedSettings
from gameod.server.events.event_sender import EventSender
from gameod.server.room_context import EndedElsewhere, RoomContext
from gameod.server.settings import ServerSettings

DEAD_LINK_SECONDS = 4.0
"""A link that has been silent for this long is closed, and dialled again."""
REDIAL = Backoff(0.25, growth=2, longest=2, refused=5)
_UNKNOWN = MirrorStatus(view=None, working=False, has_state=False, leaving=False, linked=())


class Peer:
    """Another mirror, and the link to it."""

    def __init__(self, peers: "Peers", member: Member, link: Link, contact: Contact) -> None:
        self._peers = peers
        self.member, self.link, self.contact = member, link, contact
        self.time = SharedTime(link)
        self.status = _UNKNOWN
        self.event_sender: EventSender | None = None
        self.digests: deque[Digest] = deque(maxlen=256)
        """Its reports that this mirror has not yet caught up with."""
        self.wants_snapshot = 0
        """The number of the view in which it asked."""
        self.contacts: dict[str, Contact] = {}
        """Of other mirrors, as it reported them."""
        self._last_sent: dict[object, FromPeer] = {}
        link.listener = self

    def alive(self, now: float, pause: float = 0) -> bool:
        """It may be silent for `pause` seconds longer than usual, unless its stream has closed."""
        if self.link.stream_lost_at is None:
            now -= pause
        return self.status is not _UNKNOWN and self.link.proven and not self.link.silent(now)

    def in_match(self, match: str) -> bool:
        """Whether it is in this match, or in none as yet."""
        view = self.status.view
        return view is None or view.match == match

    def send_if_changed(self, message: FromPeer, about: str = "") -> None:
        """Send a message, unless it repeats the last of its kind and subject on this link."""
        if self._last_sent.get((type(message), about)) != message:
            self._last_sent[type(message), about] = message
            self.link.send_message(message)

    def payload(self, data: bytes, now: float) -> None:
        self._peers.on_sync(self, read_sync(data), now)

    def message(self, data: bytes, now: float) -> None:
        message: FromPeer = read_from_peer(data)
        if isinstance(message, Time):
            self.time.heard = message
        elif isinstance(message, MirrorStatus):
            self.status = message
        elif isinstance(message, MirrorAddress):
            if message.contact.name == self.member.name:
                self.contact = message.contact
            else:
                self.contacts[message.contact.name] = message.contact
        else:
            self._peers.on_message(self, message, now)

    def receipt(self, label: Any, delivered: bool) -> None:
        if self.event_sender and not delivered:
            self.event_sender.lost(label)

    def ended(self, farewell: Farewell, now: float) -> None:
        self._peers.forget(self, farewell)


class _Target(ForwardingDialler):
    """An address to keep a link to. One that came with no `name` is the operator's."""

    def __init__(self, peers: "Peers", address: Address, name: str = "") -> None:
        super().__init__(peers._endpoint, address, backoff=REDIAL)
        self.handler = peers
        self.name, self.configured = name, not name
        self.logged = ""
        """The last reason for a failure, which is not logged twice in a row."""


class Peers:
    """One room's links to the other mirrors, whichever end dialled."""

    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        me: Member,
        on_sync: Callable[[Peer, Sync, float], None],
        on_message: Callable[[Peer, FromPeer, float], None],
    ) -> None:
        self._context, self._endpoint = context, context.endpoint
        self._settings = settings
        self.me, self.on_sync, self.on_message = me, on_sync, on_message
        self.linked: dict[str, Peer] = {}
        self._targets = {str(address): _Target(self, address) for address in settings.peers}

    @functools.cached_property
    def shared_settings(self) -> SharedSettings:
        return SharedSettings(self._settings)

    @property
    def configured(self) -> int:
        """How many mirrors the operator named, counting this one, and each only once."""
        names = {t.name or key for key, t in self._targets.items() if t.configured}
        return len(names | {self.me.name})

    def of(self, member: Member) -> Peer | None:
        peer = self.linked.get(member.name)
        return peer if peer and peer.member == member else None

    def forget(self, peer: Peer, farewell: Farewell | None = None) -> None:
        if self.linked.get(peer.member.name) is peer:
            del self.linked[peer.member.name]
        if isinstance(farewell, RoomEnded):
            self._context.fault = EndedElsewhere(farewell, peer.member.name)
        elif farewell and farewell.final:
            self._context.warn(f"the link to mirror {peer.member.name} closed: {farewell.reason}")

    def drop(self, peer: Peer, reason: str) -> None:
        self._endpoint.disconnect(peer.link, Farewell(reason, final=False))
        self.forget(peer)

    def become(self, me: Member) -> None:
        """Start again as a new member, on new links."""
        self.me = me
        self.close(Farewell("restarting"))

    def flush(self, now: float) -> None:
        """An endpoint with many links does this too seldom for a mirror's."""
        for peer in self.linked.values():
            peer.link.flush(now)

    def close(self, farewell: Farewell) -> None:
        if not isinstance(farewell, RoomEnded):
            farewell = Farewell(farewell.reason, final=False)
        for peer in self.linked.values():
            self._endpoint.disconnect(peer.link, farewell)
        self.linked.clear()
        for target in self._targets.values():
            target.disconnect()
            target.reset_backoff()
            target.redial_at = 0

    def tick(self, now: float) -> None:
        for peer in list(self.linked.values()):
            link = peer.link
            closed = link.stream_lost_at is not None and link.silent(now)
            if closed or now - link.acked_at > DEAD_LINK_SECONDS + link.silence_limit:
                self.drop(peer, "silent")
        self._learn_targets()
        for target in self._targets.values():
            if target.name != self.me.name and target.name not in self.linked:
                target.dial(now)

    def _learn_targets(self) -> None:
        """Also dial the mirrors that peers are linked to, for as long as they are."""
        known = {self.me.name, *(t.name for t in self._targets.values() if t.configured)}
        learnt = {
            contact.name: contact.address(Address(peer.contact.host))
            for peer in self.linked.values()
            for member in peer.status.linked
            if member.name not in known and (contact := peer.contacts.get(member.name))
        }
        for key, target in list(self._targets.items()):
            if not target.configured and not target.connection and target.name not in learnt:
                del self._targets[key]
        for name, address in learnt.items():
            if str(address) not in self._targets:
                self._targets[str(address)] = _Target(self, address, name)

    # Admission, as the one who dials

    def secured(self, connection: TlsConnection, now: float) -> None:
        self._endpoint.send(connection, self._hello(connection))

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, MirrorHello):
            raise Malformed("not a mirror's answer")
        target = self._target(connection)
        if refusal := self._refusal(connection, message):
            target.disconnect(refusal)
            linked_to = [message.contact] if refusal.mirrors else []
            target.failed(connection, replace(refusal, mirrors=linked_to), now)
            return
        target.name, target.logged = message.contact.name, ""
        target.connection = None  # it becomes the link
        target.reset_backoff()
        target.pause(REDIAL.first, now)
        self._add(connection, message, now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        target = self._target(connection)
        if farewell.mirrors:  # not a fault: the address is this mirror, or one that it is linked to
            target.name = farewell.mirrors[0].name
        elif farewell.reason != target.logged:
            target.logged = farewell.reason
            self._context.log(f"cannot link to {target.address}: {farewell.reason}", farewell.final)

    def _target(self, connection: TlsConnection) -> _Target:
        return self._targets[str(connection.address)]

    # Admission, as the one who is dialled

    def answer(self, connection: TlsConnection, hello: MirrorHello, now: float) -> None:
        if refusal := self._refusal(connection, hello):
            self._endpoint.disconnect(connection, refusal)
            if refusal.final:
                host = connection.security.host
                self._endpoint.warn(f"refused a mirror at {host}: {refusal.reason}", now)
        else:
            self._endpoint.send(connection, self._hello(connection))
            self._add(connection, hello, now)

    # Both

    def _hello(self, connection: TlsConnection) -> MirrorHello:
        settings = self._settings
        proof = prove(
            settings.secret, connection.security.binding, dialler=connection.address is not None
        )
        return MirrorHello(
            room=self._context.name,
            contact=self.contact,
            boot=self.me.boot,
            proof=proof,
            game=settings.game_name,
            version=self.shared_settings.version,
            settings=self.shared_settings.settings(connection.security.binding),
            lock=self._context.lock,
            wanted=self._context.wanted,
            opener=self._context.opener,
            rules=self._context.rules,
            begun=self._context.begun,
        )

    @property
    def contact(self) -> Contact:
        """This mirror's own."""
        settings = self._settings
        host, port = self._endpoint.public_address or (settings.advertise, settings.port)
        return Contact(self.me.name, host, port, settings.fingerprint)

    def _refusal(self, connection: TlsConnection, hello: MirrorHello) -> Farewell | None:
        secret, dialled = self._settings.secret, connection.address is not None
        proof = prove(secret, connection.security.binding, dialler=not dialled)
        if not secret or not hmac.compare_digest(hello.proof, proof):
            return Farewell("wrong secret: mirrors must have the same text in --secret-file")
        if reason := self.shared_settings.disagreement(hello, connection.security.binding):
            return Farewell(reason)
        try:
            member = Member(checked_name(hello.contact.name), hello.boot)
        except ValueError as error:
            return Farewell(str(error))
        old = self.linked.get(member.name)
        if member.name == self.me.name and member != self.me:
            return Farewell(f"two mirrors are named {member.name}: give each its own --name")
        if member == self.me or (old and old.member == member and self._prefer(old, dialled)):
            return Farewell("already linked", final=False, mirrors=[self.contact])
        if old and old.member != member and old.alive(self._endpoint.now):
            return Farewell(f"another mirror named {member.name} is still linked", final=False)
        return None

    def _prefer(self, old: Peer, dialled: bool) -> bool:
        """Of two links to a mirror keep one that works, or else the one the lower name dialled."""
        if old.link.proven:
            return not old.link.silent(self._endpoint.now)
        return old.link.dialler != dialled and old.link.dialler == (self.me < old.member)

    def _add(self, connection: TlsConnection, hello: MirrorHello, now: float) -> None:
        self._context.wake(now)
        contact = hello.contact
        if old := self.linked.get(contact.name):
            self.drop(old, "replaced")
        if not contact.host:
            seen = connection.address or Address(connection.security.host, contact.port)
            contact = replace(contact, host=seen.host, port=seen.port)
        link = self._endpoint.link(connection, MAX_FROM_MIRROR, now)
        self.linked[contact.name] = Peer(self, Member(contact.name, hello.boot), link, contact)
