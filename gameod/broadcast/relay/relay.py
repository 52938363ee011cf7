"""A relay, as a `Node`. The master makes the broadcast, and every other passes on its bytes."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from random import Random
from typing import cast

from gameod.broadcast.delivery.admission import Admission
from gameod.broadcast.delivery.chat import ChatReceiver
from gameod.broadcast.delivery.fec import FecSender
from gameod.broadcast.delivery.packet_history import PacketHistory
from gameod.broadcast.delivery.publisher import Publisher
from gameod.broadcast.delivery.subscriber import Subscriber
from gameod.broadcast.format.packets import PacketKind, Programme, SignedPacket
from gameod.broadcast.format.recording import BroadcastWriter, Recorder
from gameod.broadcast.format.subscription_protocol import Ask, ChatPost, Meet, Offer, read_control
from gameod.broadcast.master.delay_buffer import DelayBuffer
from gameod.broadcast.master.master import Master
from gameod.broadcast.master.mixer import Mixer
from gameod.broadcast.master.pairing import Pairing
from gameod.broadcast.relay.console_server import ConsoleServer
from gameod.broadcast.relay.introducer import Introducer
from gameod.broadcast.relay.tls_server import TlsServer
from gameod.broadcast.settings import MAX_DELAY, RelaySettings
from gameod.content.delivery.copier import Copier
from gameod.content.delivery.pack_server import PackServer
from gameod.content.pack.file import Pack
from gameod.net.address import Address
from gameod.net.endpoint import Endpoint, EndpointNode, TlsConnection
from gameod.net.handshake import Contact
from gameod.net.link.link import Path
from gameod.net.node import Datagram, Fanout, Place
from gameod.net.text import printable
from gameod.protocol.admin import AdminServer, Answer
from gameod.protocol.handshake import new_endpoint
from gameod.protocol.operator_daemon import AdminHello
from gameod.protocol.relay_tree import Children, Tree, report
from gameod.protocol.relay_viewer import RelayWelcome

TICK_SECONDS = 0.05
COUNT_SECONDS = 1.0
"""How often the report of the tree is made anew."""


class Relay(EndpointNode):
    def __init__(
        self,
        settings: RelaySettings,
        random: Random,
        now: float,
        recorder: Recorder | None = None,
        make_endpoint: Callable[..., Endpoint] = new_endpoint,
    ) -> None:
        self.settings, self._recorder = settings, recorder
        self._tls_server = TlsServer(settings, self._welcome, self._take)
        super().__init__(endpoint := make_endpoint(self._run, self._tls_server, random, now))
        self._tls_server.endpoint, endpoint.on_stray_datagram = endpoint, self._take
        self.publisher = Publisher(self._send, settings.max_spectators, random)
        self.publisher.admission = Admission(
            settings.tree_secret, settings.max_per_address, self._tls_server.host, endpoint.warn
        )
        self.publisher.trusts_relays = bool(settings.tree_secret)
        self.publisher.chat = settings.chat
        self._console_server = ConsoleServer(endpoint, self._tls_server, settings)
        self.programme: Programme | None = None
        self._introducer = Introducer(self.publisher, random)
        self._me = Contact(
            f"{self.publisher.id:08x}", settings.advertise, settings.port, settings.fingerprint
        )
        self._raw_programme = b""
        self._lineage = [self._me]
        self._complaint = ""
        self._tree, self._counted_at = Tree(), now
        self._fec_sender: FecSender | None = None
        self._writer: BroadcastWriter | None = None
        """Of a relay below another. A master's delay buffers write their own."""
        self._has_started = False
        self.master: Master | None = None
        self.pairing: Pairing | None = None
        self._subscriber: Subscriber | None = None
        if settings.upstream:
            self._subscriber = Subscriber(
                endpoint,
                settings.upstream,
                settings.known,
                random,
                self,
                id=self.publisher.id,
                relay=True,
            )
            self._subscriber.tree_secret = settings.tree_secret
            hear_chat = self._subscriber.pass_on
        elif settings.standby:
            self.master = Master(endpoint, settings, random, recorder, self)
            self.pairing = Pairing(endpoint, settings, settings.standby, self.master, random)
            self._tls_server.pairing = self.pairing.admit
            self._console_server.pairing = self.pairing
            hear_chat = self.pairing.hear_chat
        else:
            self.master = Master(endpoint, settings, random, recorder, self)
            self.master.take_over(now)
            hear_chat = self.master.hear_chat
        self._tls_server.admin_server = AdminServer(
            endpoint, settings.admin_secret, self._admin_command
        )
        self._chat_receiver = ChatReceiver(self.publisher, hear_chat)

    @property
    def lineage(self) -> list[Contact]:
        """This relay, those above it and the standby master, which a spectator may turn to."""
        upstream = self._subscriber and self._subscriber.upstream
        masters = upstream.masters if upstream else ()
        others = [Contact("standby", each.host, each.port, each.fingerprint) for each in masters]
        if self.pairing and self.pairing.contact:
            others.append(self.pairing.contact)
        return self._lineage + others

    @property
    def above(self) -> list[str]:
        """Where the nearest relays above are, the furthest first."""
        lease = self._subscriber.relay_source.lease if self._subscriber else None
        if not (lease and lease.answer):
            return []
        named = [(contact.host, contact.port) for contact in self._lineage[1:]]
        places = named if isinstance(lease.path, int) else self.publisher.relays_above
        return [printable(str(Address(*place))) for place in reversed(places)]

    @property
    def below(self) -> Children:
        children: Children = []
        for path, relay in self.publisher.relays.items():
            name = self._tls_server.host(path) if isinstance(path, int) else str(Address(*path))
            children.append((name, (relay.offer and relay.offer.tree) or Tree()))
        return children

    @property
    def role(self) -> str:
        """For an operator."""
        if self.pairing:
            return self.pairing.summary
        return "master" if self.master else f"below {self.settings.upstream}"

    @property
    def content_bytes(self) -> int:
        return self._endpoint.content_bytes

    def close(self, now: float) -> None:
        if self._subscriber:
            self._subscriber.close(now)
        if self.pairing:
            self.pairing.close(now)
        if self.master:
            self.master.close(now)
        if self._recorder:
            self._recorder.close()
            self._recorder = self._writer = None

    def _run(self, now: float) -> float:
        due = now + TICK_SECONDS
        self.publisher.tick(now)
        if now - self._counted_at >= COUNT_SECONDS:
            self._tree, self._counted_at = report(self.publisher.spectators, self.below), now
        if self.master:
            self._lead(self.master, now)
            due = min(due, self.master.due)
        elif self._subscriber:
            self._follow(self._subscriber, now)
        self._read(now)
        if self._fec_sender:
            self._fec_sender.tick(now)
        self._introducer.tick(now)
        self._tls_server.tick(now)
        self._console_server.tick(now)
        return due

    def _admin_command(self, hello: AdminHello) -> Answer:
        """An operator's command. Raises ValueError."""
        programme, master = self.programme, self.master
        if hello.verb == "status":
            return {
                "relay": self.role,
                "game": programme and programme.game,
                "delay": programme and programme.delay,
                "next_delay": master and master.delay,
                "spectators": self.publisher.spectators,
                "relays_below": len(self.publisher.relays),
            }
        if hello.verb != "delay":
            raise ValueError("this is a relay: it takes status and, if it is the master, delay")
        if not (master and master.is_active):
            raise ValueError("the delay is set at the master relay that is on the air")
        with contextlib.suppress(ValueError):
            if 0 <= (seconds := float(" ".join(hello.words))) <= MAX_DELAY:
                if seconds != master.delay:
                    master.set_delay(seconds, self._endpoint.now)
                return {"done": f"what is played from now on airs {seconds:g} s later"}
        raise ValueError(f"a delay is a number of seconds from 0 to {MAX_DELAY}")

    # As a master's listener

    @property
    def history(self) -> PacketHistory:
        return self.publisher.history

    def went_on_air(self, mixer: Mixer, now: float) -> None:
        buffer = mixer.delay_buffer
        self._read(now)
        self._console_server.go_on_air(mixer, now)
        if buffer.signed_programme == self._raw_programme:  # a standby that has paired again
            self.publisher.history = PacketHistory()
        else:
            self.broadcast_began(buffer.programme, buffer.signed_programme, PacketHistory(), now)

    def pack_ready(self, delay_buffer: DelayBuffer) -> None:
        if delay_buffer.pack and delay_buffer.public_pack and not self._tls_server.pack_server:
            self._serve_pack(delay_buffer.public_pack)
            if delay_buffer.pack is not delay_buffer.public_pack and self.settings.director_secret:
                self._tls_server.console_pack_server = PackServer(
                    delay_buffer.pack, exhaustive=True
                )

    def aired(self, packets: list[SignedPacket], now: float) -> None:
        history = self.publisher.history
        for packet in packets:
            history.add(packet, now)
            self.packet(packet, now)
        if history.cursor is None:
            while history.skip():  # a standby has been sent the last minute, and casts only the new
                pass

    # Upwards

    def _lead(self, master: Master, now: float) -> None:
        pairing = self.pairing
        master.tick(now, may_air=not pairing or pairing.is_on_air)
        master.mirror_connection.report(self._tree)
        if pairing:
            pairing.tick(now)
            self.publisher.relays_above = [pairing.place] if pairing.place else []

    def _follow(self, subscriber: Subscriber, now: float) -> None:
        publisher, lease = self.publisher, subscriber.relay_source.lease
        subscriber.offer = Offer(publisher.id, True, publisher.free, tree=self._tree)
        subscriber.tick(now)
        if lease and lease.answer and lease.answer.admitted:
            own = [] if isinstance(lease.path, int) else [lease.path]
            if own and own != publisher.relays_above[:1]:
                self._endpoint.log(f"fed by the relay at {Address(*own[0])}")
            publisher.above = lease.answer.above
            publisher.relays_above = [*own, *lease.answer.others]
            publisher.chat = lease.answer.chat
        if subscriber.upstream and subscriber.upstream.refusal:
            self._complain(subscriber.upstream.refusal.reason)
        elif subscriber.relay_source.refused:
            self._complain(
                f"cannot follow {self.settings.upstream}: {subscriber.relay_source.refused}"
            )

    def _complain(self, text: str) -> None:
        if text != self._complaint:
            self._complaint = text
            self._endpoint.log(text, warning=True)

    def _copy(self, connection: TlsConnection) -> bool:
        if self.programme and self.needs_content:
            write = functools.partial(self._endpoint.write_content, connection)
            scene = None if self.programme.salt else self.programme.scene  # a sealed pack hides it
            connection.on_content = Copier(scene, write, self._serve_pack).received
        return self.needs_content

    def _serve_pack(self, pack: Pack) -> None:
        self._tls_server.pack_server = PackServer(pack, exhaustive=True)
        if self._writer:
            self._writer.pack(pack)

    # As a subscriber's listener

    @property
    def needs_content(self) -> bool:
        return bool(self.programme and self.programme.scene and not self._tls_server.pack_server)

    def broadcast_began(
        self, programme: Programme, raw: bytes, history: PacketHistory, now: float
    ) -> None:
        self.programme, self._raw_programme, self.publisher.history = programme, raw, history
        self._tls_server.reset(now)
        settings = self.settings
        self._endpoint.log(f"broadcasting {printable(programme.game)}, {programme.delay:g} s late")
        if settings.group:
            self._fec_sender = settings.fec_sender(
                raw, settings.group, self._multicast, settings.parity
            )
            invite = Address(*settings.group, fingerprint=programme.key.hex()).invite
            self._endpoint.log(f"to watch by multicast alone: {invite}")
        if self._recorder and not self.master:
            self._writer, self._has_started = self._recorder.programme(raw), False

    def welcomed(self, connection: TlsConnection, welcome: RelayWelcome, now: float) -> bool:
        assert connection.address
        if any(contact.name == self._me.name for contact in welcome.lineage):
            self._complain(
                f"refused a loop: {connection.address} gets its broadcast from this relay"
            )
            return False
        self._lineage = [self._me]
        for contact in welcome.lineage[:31]:
            address = contact.address(connection.address)
            self._lineage.append(
                Contact(contact.name, address.host, address.port, contact.fingerprint)
            )
        has_our_content = welcome.content and welcome.programme == self._raw_programme
        return has_our_content and self._copy(connection)

    def packet(self, packet: SignedPacket, now: float) -> None:
        self.publisher.publish(packet, now)
        if packet.kind != PacketKind.KEYFRAME:
            return
        if keyframe := self.publisher.history.keyframe(packet.chunk):
            if self._fec_sender:
                self._fec_sender.keyframe(keyframe, now)
            if self._writer:
                self._writer.signed(keyframe)

    def skipped(self, keyframe: list[SignedPacket], now: float) -> None:
        if self._writer:
            if self._has_started:
                self._writer.gap()
            self._writer.start_at(keyframe)
        self._has_started = True

    def met(self, meet: Meet, place: Place, now: float) -> None:
        """Relays are not introduced to anyone."""

    # Downwards

    def _read(self, now: float) -> None:
        for chunk in self.publisher.history.read():
            if self._fec_sender:
                self._fec_sender.chunk(chunk, now)
            if self._writer:
                self._writer.signed(chunk)

    def _welcome(self) -> RelayWelcome:
        content, sharers = self._tls_server.pack_server is not None, self._introducer.has_content
        me, *above = self._lineage
        if public := self._endpoint.public_address:
            me = Contact(me.name, *public, me.fingerprint)
        return RelayWelcome(
            self._raw_programme, [me, *above], self.settings.group, content, sharers
        )

    def _take(self, data: bytes, path: Path, now: float) -> None:
        if self.pairing and not self.pairing.should_feed:
            return
        if not data or data[0] != PacketKind.CONTROL:
            if self._subscriber and not isinstance(path, int):
                self._subscriber.take(data, path, now)
        elif message := read_control(data):
            subscription = self.publisher.hear(message, path, now)
            if subscription and isinstance(message, Ask):
                self._introducer.hear(subscription, message, now)
            elif isinstance(message, ChatPost):
                self._chat_receiver.hear(message, path, self._tls_server.host(path), now)
            elif self._subscriber:
                self._subscriber.hear(message, now)

    def _send(self, data: bytes, paths: Sequence[Path]) -> None:
        places = cast("Sequence[Place]", paths)
        if int in map(type, paths):
            places = [path for path in paths if not isinstance(path, int)]
            for path in paths:
                if isinstance(path, int):
                    self._tls_server.carry(data, path)
        self._endpoint.act(Fanout(data, places))

    def _multicast(self, data: bytes, group: Place) -> None:
        self._endpoint.act(Datagram(data, group))
