"""Gets every packet of a broadcast, for a spectator or a relay, by whatever way delivers.

It always has a lease at one relay, which feeds unless multicast or a peer does, and even then it
repairs what they miss before that is due to be shown.
"""

import contextlib
import math
from collections.abc import MutableMapping
from random import Random
from typing import Protocol

from gameod.broadcast.delivery.chat import SPECTATOR, ChatSender, checked_remark, seal
from gameod.broadcast.delivery.fec import sign_on_group
from gameod.broadcast.delivery.lease import Lease
from gameod.broadcast.delivery.packet_history import BEHIND_SECONDS, FROM_START, PacketHistory
from gameod.broadcast.delivery.sources import (
    STARVED_SECONDS,
    MulticastSource,
    PeerSource,
    RelaySource,
)
from gameod.broadcast.delivery.upstream import Upstream
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.packets import (
    Lock,
    PacketKind,
    Programme,
    SignedPacket,
    check,
    read_programme,
    read_standby,
    unbundled,
)
from gameod.broadcast.format.subscription_protocol import (
    ASK_SECONDS,
    MAX_WANTED,
    TAG_BYTES,
    Answer,
    ChatLine,
    ControlMessage,
    Cookie,
    Heard,
    Meet,
    Offer,
    Role,
    Seek,
    read_control,
)
from gameod.net.address import DEFAULT_ROOM, Address
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell, TunnelledDatagram
from gameod.net.link.link import Path
from gameod.net.message import Malformed
from gameod.net.node import Datagram, Place
from gameod.net.token_bucket import TokenBucket
from gameod.net.udp_addresses import is_group, reachable
from gameod.protocol.relay_viewer import RelayWelcome

TAIL_LAG = 0.5
"""A chunk that is so overdue is asked for, though no later one has come to show a gap."""
PEER_LAG, PEER_REPAIR_LAG = 0.7, 2.0
"""Between these a peer is asked for repairs, and after them the relay."""
PARITY_LAG = 3.1
"""By now a block of 2 s and its second of parity have been sent, so the relay is asked."""
FRESH_SECONDS = 1.5
"""A packet that is less overdue shows that its sender keeps up."""
RETRY_SECONDS, SLOW_RETRY_SECONDS, OUTAGE_RETRY_SECONDS = 0.15, 0.3, 0.6
"""The least time between requests: as a rule, to a peer or for a keyframe, and when far behind."""
SKIP_SECONDS = 10.0
"""How long a relay that can be reached is given to repair a chunk."""
START_SECONDS = 2.0
"""How long one who saw the last broadcast waits for the first keyframe of the next."""
FIRST_RTT, HANDSHAKE_RTTS = 0.1, 3
"""The RTT is a guess until a relay's welcome, which takes three: TCP, TLS and the hello."""
RETRY_MARGIN = 0.05
"""Seconds beyond a round trip that an answer is waited for."""
RELAY_PATIENCE = 0.7
"""Seconds beyond two round trips that a relay has to answer, before another is tried."""
MULTICAST_SKIP_LAG = PARITY_LAG + 0.2
"""With no relay to ask, a chunk that parity has not rebuilt by now will never come."""
REDIAL_LAG = STARVED_SECONDS + 0.5
"""The relays that are known by UDP get their chance before a TLS connection is opened."""
STREAM_PATIENCE = 1.4
"""As `RELAY_PATIENCE`, for a stream that carries the broadcast: TCP is slow to mend a loss."""
NAT_OPENING_SECONDS = 0.1
"""A new parent is not asked at once, since it must first open its NAT."""
SEEK_PEER_LAG = 1
"""Only a subscriber that keeps up looks for a peer."""


class SubscriberListener(Protocol):
    """Whoever a subscriber works for."""

    @property
    def needs_content(self) -> bool:
        """Whether it lacks content."""

    def broadcast_began(
        self, programme: Programme, raw: bytes, history: PacketHistory, now: float
    ) -> None:
        """A broadcast begins, or another replaces it."""

    def welcomed(self, connection: TlsConnection, welcome: RelayWelcome, now: float) -> bool:
        """A trusted relay has answered. Returns whether its content channel is now in use."""

    def packet(self, packet: SignedPacket, now: float) -> None:
        """Checked and new, in any order."""

    def skipped(self, keyframe: list[SignedPacket], now: float) -> None:
        """The history's cursor starts, or starts again, from this keyframe."""

    def met(self, meet: Meet, place: Place, now: float) -> None:
        """An introduction to a child or a content peer."""


class Subscriber:
    """`address` is a relay's; or a game group's, with the broadcast's key as its fingerprint.

    A relay's address may have a key in hex as its room. Then no other broadcast is accepted.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        address: Address,
        known: MutableMapping[str, str],
        random: Random,
        listener: SubscriberListener,
        *,
        id: int,
        relay: bool = False,
        multicast: bool = False,
        peers: bool = False,
    ) -> None:
        self._endpoint, self._random, self._listener = endpoint, random, listener
        self._id, self._relay, self._multicast, self._peers = id, relay, multicast, peers
        self.programme: Programme | None = None
        self.history = PacketHistory()
        self.relay_source, self.peer_source = RelaySource(self._lease), PeerSource()
        self.upstream: Upstream | None = None
        self.multicast_source: MulticastSource | None = None
        self.offer: Offer | None = None
        self.seeks_content = False
        self.tree_secret = ""
        self.lock: Lock | None = None
        """Set by the listener in `broadcast_began`. Where there is a password, `say` needs it."""
        self._chat_sender = ChatSender()
        self._lines = TokenBucket(*SPECTATOR, endpoint.now)
        self._public_key, self._past_keys = b"", set[bytes]()
        self._rtt = FIRST_RTT
        self._began_at = endpoint.now
        self._welcomed_at = -math.inf
        self._saw_the_last = False
        self._batch_end: tuple[int, int] | None = None
        """The kind, and the part or `seq`, of the last of as many packets as can be asked for."""
        self._in_use, self._host = False, ""
        self._has_udp = True
        self._is_fed_by_stream = False
        """Whether the last answer of a relay came over TLS."""
        self._home_group: Place | None = None
        self._packet_at = self._repaired_at = -math.inf
        self._stuck_at: tuple[int | None, float] = None, endpoint.now
        """The cursor, and since when it has stood there although packets come."""
        self._chosen = "" if address.room == DEFAULT_ROOM else address.room.lower()
        if is_group(address.host):
            self._public_key = bytes.fromhex(address.fingerprint)
            self.multicast_source = MulticastSource(
                (address.host, address.port), self._public_key[:2], endpoint.act
            )
        else:
            self.upstream = Upstream(endpoint, address, known, random, self._welcomed, self.take)

    def transport(self, now: float) -> str:
        multicast = self.multicast_source
        is_used = multicast and (multicast.delivers(now) or not self.upstream)
        return "multicast" if is_used else "unicast"

    def lag(self, now: float) -> float:
        """How long the broadcast has been stuck."""
        started = self.history.cursor is not None and self.history.newest >= 0
        return self.history.lag(now) if started else now - self._began_at

    def is_following(self, welcome: RelayWelcome) -> bool:
        return bool(welcome.programme) and read_programme(welcome.programme).key == self._public_key

    def say(self, name: str, text: str, now: float) -> None:
        """Send a line to the spectators' chat. Raises ValueError with a line for the user."""
        remark, lease = checked_remark(name, text), self.relay_source.lease
        if not (self.programme and lease and lease.answer and self.history.newest_chunk >= 0):
            raise ValueError("chat needs a relay that is on the air")
        if not lease.answer.chat:
            raise ValueError("this broadcast has no chat")
        lock = self.lock or Lock.of(self.programme, "")
        if not self._lines.take(1, now):
            raise ValueError("too many lines: wait a moment")
        self.pass_on(seal(remark, self.history.newest_chunk, lock, self._random), now)

    def pass_on(self, line: ChatLine, now: float) -> None:
        self._chat_sender.add(line, now)
        self._chat_sender.tick(self.relay_source.lease, now)

    def close(self, now: float) -> None:
        self.relay_source.give_up()
        self.peer_source.drop(now)
        if self.multicast_source:
            self.multicast_source.leave()
        if self.upstream:
            self.upstream.close(now)

    # What comes

    def take(self, data: bytes, path: Path, now: float) -> None:
        if data[:1] == bytes([PacketKind.CONTROL]):
            if message := read_control(data):
                self.hear(message, now)
        elif data[:1] != bytes([PacketKind.SHARD]):
            for raw in unbundled(data):
                self._take_packet(raw, path, now)
        elif (multicast := self.multicast_source) and not isinstance(path, int):
            for raw in multicast.fec_receiver.take(data, path, now):
                packet = self._take_packet(raw, None, now)
                is_chunk = packet is not None and packet.kind == PacketKind.CHUNK
                if packet and is_chunk and self._age(packet, now) < BEHIND_SECONDS:
                    multicast.fresh_at = now

    def hear(self, message: ControlMessage, now: float) -> None:
        """A nonce tells who speaks: a relay with several addresses may answer from any."""
        relay, peer = self.relay_source, self.peer_source
        leases = relay.lease, relay.home_probe, peer.lease
        lease = next((each for each in leases if each and each.nonce == message.nonce), None)
        if not lease:
            return
        match message:
            case Cookie():
                lease.take_cookie(message.cookie, now)
                self._ask(now)
            case Answer() if lease is peer.lease:
                peer.answered(message, self._id, now)
            case Answer() if lease is relay.home_probe:
                relay.probe_answered(message, self.history.newest_chunk, self._id in message.above)
            case Answer():
                self._is_fed_by_stream = isinstance(lease.path, int)
                others: list[Path] = [p for at in message.others if (p := self._place(at, lease))]
                relay.answered(message, others, self._id in message.above, now)
            case Meet() if lease is relay.lease:
                self._meet(message, self._place(message.place, lease), now)
            case Heard() if lease is relay.lease:
                self._chat_sender.heard(message.id)

    def _place(self, spot: Place, teller: Lease) -> Place | None:
        if not self._has_udp:
            return None
        return reachable(spot, self._host if isinstance(teller.path, int) else teller.path[0])

    def _meet(self, meet: Meet, place: Place | None, now: float) -> None:
        if place and meet.role is not Role.PARENT:
            self._listener.met(meet, place, now)
        elif place and self._peers and self.peer_source.wanted(now):
            self.peer_source.lease = self._lease(place, now, meet.token)

    def _take_packet(self, raw: bytes, path: Path | None, now: float) -> SignedPacket | None:
        packet = check(self._public_key, raw) if self._public_key else None
        parent = self.peer_source.lease
        if packet is None:
            if parent and path == parent.path and raw[:1] != bytes([PacketKind.PEER_CONTENT]):
                self.peer_source.drop(now)
        elif packet.kind == PacketKind.PROGRAMME:
            if self.programme is None:
                self._begin_broadcast(read_programme(raw), raw, now)
        elif packet.kind == PacketKind.STANDBY:
            if self.history.add(packet, now) and self.upstream:
                with contextlib.suppress(Malformed):
                    self.upstream.learn_standby(read_standby(packet.data))
        else:
            self._packet_at = now
            if self.history.add(packet, now) and self.programme:
                if packet.kind == PacketKind.KEYFRAME or packet.seq < self.history.newest:
                    self._repaired_at = now
                self._listener.packet(packet, now)
            lease = parent if parent and path == parent.path else path and self.relay_source.lease
            if lease and self._age(packet, now) < FRESH_SECONDS:
                lease.fresh_at = now
            number = packet.part if packet.kind == PacketKind.KEYFRAME else packet.seq
            if self._batch_end == (packet.kind, number):
                self._batch_end = None
                self._stuck_at = self.history.cursor, now  # a large chunk is on its way
                self._ask(now, at_once=True)
        return packet

    def _age(self, packet: SignedPacket, now: float) -> float:
        return self.history.lag(now) + (self.history.next_chunk - packet.chunk) * CHUNK_SECONDS

    def _welcomed(self, connection: TlsConnection, welcome: RelayWelcome, now: float) -> None:
        assert connection.address and self.upstream
        programme = read_programme(welcome.programme) if welcome.programme else None
        if self._chosen and not (programme and programme.key.hex() == self._chosen):
            self.upstream.answered = self.programme is not None
            farewell = Farewell("it does not carry the broadcast in the invite")
            self.upstream.failed(connection, farewell, now)
            return
        self._welcomed_at, self._host = now, connection.security.host
        self._rtt = (now - connection.began) / HANDSHAKE_RTTS
        self._has_udp = connection.security.has_udp
        place = self._host, connection.address.port
        if connection.address == self.upstream.named and self._has_udp:
            self.relay_source.home = place
            self._home_group = welcome.group
        replaces = self.programme is None or self.lag(now) > STARVED_SECONDS
        if programme and programme.key not in {self._public_key, *self._past_keys} and replaces:
            self._begin_broadcast(programme, welcome.programme, now)
        self._in_use = self._listener.welcomed(connection, welcome, now)
        if not programme or programme.key != self._public_key:
            return
        paths: list[Path] = [place, connection.stream] if self._has_udp else [connection.stream]
        self.relay_source.consider(paths, first=True)
        group = self._home_group or welcome.group
        if group and self._multicast and not self.multicast_source:
            with contextlib.suppress(ValueError):
                sign_on_group(group)
                self.multicast_source = MulticastSource(
                    group, self._public_key[:2], self._endpoint.act
                )
        self.tick(now)

    def _begin_broadcast(self, programme: Programme, raw: bytes, now: float) -> None:
        if programme.key != self._public_key and not self.upstream:
            raise Malformed("a programme names another key than its own")
        if self.multicast_source and self.upstream:
            self.multicast_source.leave()
            self.multicast_source = None
        self.relay_source.give_up()
        self.peer_source.drop(now)
        if self.history.cursor is not None:  # one that has not begun may be the newer
            self._past_keys.add(self._public_key)
            self._saw_the_last = True
        self.programme, self._public_key, self._began_at = programme, programme.key, now
        self.lock = None
        if self.upstream:  # by multicast alone, packets may have come before their programme
            self.history = PacketHistory()
        self._listener.broadcast_began(programme, raw, self.history, now)

    # What to do about it

    def tick(self, now: float) -> None:
        heard_at = self._packet_at
        if self.multicast_source:
            heard_at = max(heard_at, self.multicast_source.fec_receiver.heard_at)
        if self.history.cursor != self._stuck_at[0] or now - heard_at > ASK_SECONDS:
            self._stuck_at = self.history.cursor, now
        lag, stuck = self.lag(now), self._needs_keyframe(now)
        may_skip = stuck and self.programme and not self._awaits_start(now)
        if may_skip and (keyframe := self.history.skip()):
            self._listener.skipped(keyframe, now)
            stuck = False
        if self.multicast_source:
            self.multicast_source.sign_on(stuck and not self._has_relay(now))
        if self.upstream:
            self._manage_upstream(self.upstream, lag, now)
            self.relay_source.tick(lag, RELAY_PATIENCE + 2 * self._rtt, now)
            self.peer_source.tick(now)
            self._chat_sender.tick(self.relay_source.lease, now)
            self._ask(now)

    def _wants_start(self) -> bool:
        return self._saw_the_last and self.history.cursor is None and self.history.has_start

    def _awaits_start(self, now: float) -> bool:
        is_early = now - self._began_at < START_SECONDS
        return is_early and self._wants_start() and not self.history.keyframe(0)

    def _has_relay(self, now: float) -> bool:
        return (
            self.relay_source.lease is not None
            and self.relay_source.lease.unanswered(now) < STARVED_SECONDS
        )

    def _needs_keyframe(self, now: float) -> bool:
        """Whether nobody will repair the next chunk, so that only a keyframe can help."""
        lease, cursor, lag = self.relay_source.lease, self.history.cursor, self.lag(now)
        if cursor is None:
            return True
        if lease and lease.answer and lease.answer.oldest > cursor and lag > SKIP_SECONDS:
            return True
        if self.upstream:  # after an outage, a relay must first have its chance
            lag = min(lag, now - self._stuck_at[1])
        return lag > (SKIP_SECONDS if self._has_relay(now) or self._relay else MULTICAST_SKIP_LAG)

    def _manage_upstream(self, upstream: Upstream, lag: float, now: float) -> None:
        starved = self.programme is None or lag > REDIAL_LAG
        needs_stream = self._is_fed_by_stream and lag > TAIL_LAG
        if self._is_fed_by_stream and not needs_stream:
            upstream.reset_backoff()
        hurries = needs_stream and not starved
        upstream.tick(STREAM_PATIENCE + 2 * self._rtt if hurries else math.inf, now)
        connection = upstream.connection
        self.relay_source.forget_streams(but=connection.stream if connection else None)
        lease, needs_content = self.relay_source.lease, self._listener.needs_content
        if connection is None:
            if starved or needs_stream or needs_content:
                upstream.open(now)
        elif self._welcomed_at > connection.began and not (self._in_use and needs_content):
            by_udp = lease and lease.answer and not isinstance(lease.path, int)
            if starved:
                upstream.wait(now)
            elif by_udp:
                upstream.close(now, useful=not needs_content)

    def _ask(self, now: float, at_once: bool = False) -> None:
        history = self.history
        lag = self.lag(now)
        relay_lease = self.relay_source.lease
        parent = self.peer_source.lease
        by_group, by_peer = self.transport(now) == "multicast", self.peer_source.delivers(now)
        if by_group and self.multicast_source:
            self.peer_source.drop(now)
            if lag > PARITY_LAG and history.cursor is not None:
                self.multicast_source.fail(now)
                by_group = False
        retry = max(self._rtt + RETRY_MARGIN, RETRY_SECONDS)
        if lag >= 2 * BEHIND_SECONDS:
            retry = OUTAGE_RETRY_SECONDS
        if parent and self.peer_source.lease and now - parent.since > NAT_OPENING_SECONDS:
            seqs = history.gaps(True) if PEER_LAG < lag <= PEER_REPAIR_LAG else []
            parent.ask(now, max(retry, SLOW_RETRY_SECONDS), fed=True, offer=self.offer, seqs=seqs)
        self.relay_source.probe_home(
            self.offer, lag < PARITY_LAG and history.cursor is not None, now
        )
        if not relay_lease:
            return
        waiting = by_group or (by_peer and lag <= PEER_REPAIR_LAG)
        seqs = [] if waiting else history.gaps(beyond=lag > TAIL_LAG)
        keyframe = history.keyframe_gaps() if self._relay else None
        if needs_keyframe := self._needs_keyframe(now):
            keyframe = history.keyframe_gaps() or (FROM_START if self._wants_start() else 0, [])
            retry = max(retry, SLOW_RETRY_SECONDS)
        if (needs_keyframe or len(seqs) > MAX_WANTED // 2) and now - self._repaired_at < retry:
            retry = ASK_SECONDS  # the last answer is still coming through a narrow link
        seek = Seek.CONTENT * self.seeks_content
        if self._peers and not by_group and lag < SEEK_PEER_LAG and self.peer_source.wanted(now):
            seek |= Seek.PEER
        fed = not (by_group or by_peer)
        recovered = self.multicast_source.fec_receiver.recovered if self.multicast_source else None
        asked = relay_lease.ask(
            now,
            0 if at_once else retry,
            fed=fed,
            offer=self.offer,
            seek=seek,
            seqs=seqs,
            keyframe=keyframe,
            recovered=recovered,
            standby=history.standby.seq if history.standby else 0,
        )
        if asked and keyframe and len(keyframe[1]) == MAX_WANTED:
            self._batch_end = PacketKind.KEYFRAME, keyframe[1][-1]
        elif asked and len(seqs) == MAX_WANTED:
            self._batch_end = PacketKind.CHUNK, seqs[-1]
        if asked and by_peer and seqs:
            self.peer_source.lapse(now)

    def _lease(self, path: Path, now: float, token: bytes = b"") -> Lease:
        nonce = self._random.randbytes(TAG_BYTES)
        return Lease(path, nonce, self._send, now, token, self.tree_secret)

    def _send(self, data: bytes, path: Path) -> None:
        if not isinstance(path, int):
            self._endpoint.act(Datagram(data, path))
        elif (
            self.upstream and (connection := self.upstream.connection) and connection.stream == path
        ):
            self._endpoint.send(connection, TunnelledDatagram(data))
