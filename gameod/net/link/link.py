"""An encrypted datagram session: payloads that may be lost, and messages that may not."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from attrs import define

from gameod.net.delta import HISTORY_BYTES
from gameod.net.handshake import Farewell
from gameod.net.link import path_challenge, reliable_channel
from gameod.net.link.cipher import MAX_DATAGRAM, OVERHEAD, WINDOW, Cipher
from gameod.net.link.congestion_control import IP_HEADERS, CongestionController, Departure
from gameod.net.link.fragments import FragmentReceiver, FragmentSender
from gameod.net.link.liveness import MIN_ACK_GAP, MIN_SILENCE, AckGaps
from gameod.net.link.packet import BEFORE_FRAGMENTS, Fields, Packet, read_packet
from gameod.net.link.path_challenge import CHALLENGE_BYTES, PADDING
from gameod.net.link.reliable_channel import PIECE_OVERHEAD, Chunk
from gameod.net.link.sleep import (
    ANSWER_SECONDS,
    MAX_SLEEP_SILENCE,
    SLEEP_SECONDS,
    UNASKED_SECONDS,
    LinkSleep,
)
from gameod.net.message import Malformed, Message, encode
from gameod.net.node import Place
from gameod.net.timing import ProcessingDelay, RttEstimator

Path = Place | int
"""Where datagrams travel: to a UDP address, or through the TLS stream of this number."""

_FIELD_BYTES = 56
"""The other fields of a `Packet`, each at its largest."""
MAX_PAYLOAD = MAX_DATAGRAM - OVERHEAD - _FIELD_BYTES
"""A larger payload goes in fragments."""
SEND_INTERVAL = 0.05
"""Between payloads, and so between acknowledgements until that is measured."""
KEEPALIVE = 0.1
"""An idle link sends this often, so that its loss is noticed within half a second."""
HEARTBEAT = 0.3
"""However long congestion control holds a link back, a bare acknowledgement goes this often."""
MIN_WINDOW = 2 * MAX_DATAGRAM
GRACE = 0.1
"""A link with more bytes in flight than that, unanswered for this much too long, is only probed."""
PROBE_SPACE = 200
"""Bytes of chunks in such a probe: a short message gets through, and adds little to a queue."""
TUNNEL_QUEUE = 0.6
"""Seconds that a datagram may wait in a TLS stream before no more are put behind it."""
MAX_MESSAGE_BYTES = 64 << 20
MAX_BACKLOG = 16 << 20
MAX_IN_FLIGHT = 1024
"""Datagrams. Past this, the oldest counts as lost."""
SAMPLE_GAP, BUSY_GAP = 0.004, 0.13
"""Answers that come more thickly than this tell nothing new of the delay."""
REORDER_SECONDS, REORDER_JITTERS = 0.005, 6
"""A datagram is lost once another has arrived that was sent so much later."""
TIMEOUT_VARIATIONS = 4
"""As in TCP's retransmission timeout (RFC 6298)."""
TIMEOUT_GAPS = 2
"""An acknowledgement waits for the other end's next datagram, which may itself be lost."""
_OWED = WINDOW // 4
"""So many datagrams are acknowledged without waiting for one to send."""
_AT_ONCE = -math.inf
_ROUNDING = 1e-6
"""Seconds by which `flush_at` is early, so that it holds however the times are subtracted."""


class Listener(Protocol):
    """Whoever uses a link. Raising `Malformed` from any of these closes it."""

    def payload(self, data: bytes, now: float) -> None: ...

    def message(self, data: bytes, now: float) -> None: ...

    def receipt(self, label: Any, delivered: bool) -> None:
        """The fate of a labelled payload. One reported lost may yet be reported delivered."""

    def ended(self, farewell: Farewell, now: float) -> None:
        """The other end disconnected or broke the protocol."""


class _Sent(Departure):
    """A datagram in flight."""

    label: Any
    chunks: Sequence[Chunk]
    fragments: Sequence[Chunk]
    lost: bool = False
    timed: bool = True
    """False if its answer may have lain unread, which would spoil the measurement."""


@define(eq=False, init=False, repr=False)
class Link:
    """One end of a session: it acknowledges, resends, paces, and follows a change of address.

    It has slots: a dictionary of so many attributes adds a fifth to the cost of a datagram.
    """

    listener: Listener
    dialler: bool
    place: Place | None
    path: Path | None
    cipher: Cipher
    timing: RttEstimator
    congestion: CongestionController
    sleep: LinkSleep
    began: float
    acked_at: float
    stream_lost_at: float | None
    """When the TLS stream was lost, until an acknowledgement shows that the link lives on."""
    page_closed: bool
    """Whether a browser ended that stream because its user left the page."""
    wait_for_timeouts: bool
    repeats: bool
    repeat_limit: int
    """The most bytes to which repeats may fill a datagram."""
    bytes_received: int
    bytes_sent: int
    fragment_above: int
    """The simulator lowers it, so that any game's payloads go in fragments."""
    _output: Callable[[bytes, Path], None]
    _slack: ProcessingDelay
    _challenge_key: bytes
    _sender: reliable_channel.Sender
    _receiver: reliable_channel.Receiver
    _fragments: FragmentSender | None
    """None until a payload needs it, which on most links is never."""
    _reassembly: FragmentReceiver
    _first_number: int
    _flight: dict[int, _Sent]
    _sent_at: float
    _newest_at: float
    _sample_at: float
    _flush_at: float | None
    """None until `flush_at` is next read. Each use of the link forgets it, or finds it anew."""
    _gaps: AckGaps
    _owed: int
    """Datagrams received since the last was sent."""

    def __init__(
        self,
        binding: bytes,
        place: Place | None,
        output: Callable[[bytes, Path], None],
        now: float,
        *,
        rtt: float,
        message_limit: int,
        challenge_key: bytes = b"",
        first_number: int = 1,
        slack: ProcessingDelay | None = None,
    ) -> None:
        """The end that dialled has a `place`; the other has a `challenge_key` of its own."""
        self.dialler = place is not None
        self.place = self.path = place
        self.cipher = Cipher(binding, self.dialler, first_number)
        self.timing = RttEstimator(rtt)
        self.congestion = CongestionController()
        self.sleep = LinkSleep(SLEEP_SECONDS if self.dialler else UNASKED_SECONDS, woke_at=now)
        self.began = self.acked_at = self._newest_at = now
        self._sample_at = _AT_ONCE
        self._flush_at = None
        self.stream_lost_at = None
        self.page_closed = self.wait_for_timeouts = False
        self.repeats = True
        self.repeat_limit = self.fragment_above = MAX_PAYLOAD
        self.bytes_received = self.bytes_sent = 0
        self._output = output
        self._slack = slack or ProcessingDelay()
        self._challenge_key = challenge_key
        self._sender = reliable_channel.Sender(first_number)
        self._receiver = reliable_channel.Receiver(message_limit, first_number)
        self._owed = 0
        self._fragments = None
        self._reassembly = FragmentReceiver(message_limit, first_number)
        self._first_number = first_number
        self._flight = {}
        self._sent_at = now - KEEPALIVE
        self._gaps = AckGaps(mean=SEND_INTERVAL, mean_unheard=SEND_INTERVAL)

    # How the link is doing

    @property
    def proven(self) -> bool:
        """Whether datagrams have gone both ways."""
        return self.timing.measured

    @property
    def tunnelled(self) -> bool:
        return isinstance(self.path, int)

    @property
    def silence_limit(self) -> float:
        """How long a healthy link might go without an acknowledgement."""
        if self.sleep.drowsy:  # it wakes first
            return math.inf
        return self._gaps.silence_limit(self.timing, self.congestion.loss, self.tunnelled)

    def silent(self, now: float) -> bool:
        """Whether the other end seems not to hear us, or we not to hear it."""
        if self.stream_lost_at is not None:
            unheard = now - max(self._newest_at, self.acked_at)
            gap = min(self._gaps.mean, max(self._gaps.mean_unheard, SEND_INTERVAL))
            if unheard > TIMEOUT_GAPS * gap + MIN_ACK_GAP:
                return True
        return self.is_quiet(now)

    def is_quiet(self, now: float, share: float = 1) -> bool:
        """Whether nothing has been acknowledged for this share of the `silence_limit`."""
        silence = now - self.acked_at
        return silence > share * MIN_SILENCE and silence > share * self.silence_limit

    @property
    def timeout(self) -> float:
        jitter = TIMEOUT_VARIATIONS * self.timing.variation
        gap = SLEEP_SECONDS if self.sleep.drowsy else self._gaps.mean
        return self.timing.rtt + jitter + TIMEOUT_GAPS * gap

    @property
    def backlog(self) -> int:
        """Bytes of messages that wait, besides the largest, which may be a whole state."""
        largest = self._sender.largest + PIECE_OVERHEAD
        return max(self._sender.unsent_bytes - largest, 0)

    @property
    def oversize(self) -> int:
        """The size of a message that is too large to send, or 0. The endpoint ends such a link."""
        return self._sender.largest if self._sender.largest > MAX_MESSAGE_BYTES else 0

    def spare(self, now: float) -> int:
        """How large a datagram may be made by repeating what is not yet acknowledged."""
        if not self.repeats or isinstance(self.path, int):
            return 0
        return min(self.congestion.spare(now), self.repeat_limit)

    def their_time(self, now: float) -> float:
        """The seconds since the other end of a proven link began."""
        return now + self.timing.offset

    def forgive_stall(self, seconds: float) -> None:
        """This process did not run for a while, which is no fault of the other end."""
        self.acked_at += seconds
        for sent in self._flight.values():
            sent.timed = False

    # Sleeping

    def offer_sleep(self) -> None:
        """This end has no news, and expects none. Say it again and again, until `wake`."""
        self.sleep.offer(self.cipher.counter, self.acked_at)

    def wake(self, now: float) -> None:
        """Call it before sending what needs an answer. Silence counts from now."""
        if self.sleep.drowsy:
            self.acked_at = now
        self._flush_at = None
        self.sleep.wake(now)

    # Sending

    def send_message(self, message: Message | bytes) -> None:
        """Queue a reliable message. The endpoint closes a link past `MAX_BACKLOG`."""
        self._sender.put(message if type(message) is bytes else encode(message))
        self._flush_at = None

    def ready(self, now: float) -> bool:
        """Whether to send a payload now."""
        return not (self._fragments and self._fragments.unsent) and self._may_send(now)

    def _may_send(self, now: float) -> bool:
        if self.path is None or (len(self._flight) > 1 and self._unanswered(now)):
            return False
        return self.congestion.ready(now)

    def _unanswered(self, now: float) -> bool:
        """Whether much is in flight and its answer is late: it is in a queue, or the link is down.

        Congestion control learns of a queue only from answers, which may be queued too.
        """
        oldest = next(iter(self._flight.values()))
        if self.congestion.total - oldest.total <= MIN_WINDOW:
            return False
        if self.dialler and not self.proven:  # or the challenge's answer would wait behind it all
            return True
        if self.tunnelled:  # TCP loses nothing, so its queue would grow without bound
            return now - oldest.time > TUNNEL_QUEUE + 2 * self.timing.least_rtt
        return now - oldest.due > self.timeout + GRACE + self.congestion.loss

    def send(self, now: float, payload: bytes = b"", label: Any = None) -> None:
        """Send a datagram, with whatever reliable chunks fit beside the payload."""
        fragments = self._fragments
        if len(payload) > self.fragment_above:
            fragments = self._fragments = fragments or FragmentSender(self._first_number)
            fragments.put_payload(payload, label)
            payload, label = b"", None
        if fragments and (fragments.unsent or fragments.unacked):
            self._send_with_fragments(now, payload, label, fragments)
            return
        chunks: Sequence[Chunk] = ()
        if (sender := self._sender).unsent or sender.unacked:
            chunks = self._take(sender, len(payload), now)
        self._send(now, payload, label, chunks)

    def _take(self, sender: reliable_channel.Sender, used: int, now: float) -> list[Chunk]:
        """For a datagram with so many bytes already. Repeats wait while anything is unsent."""
        chunks = sender.take(MAX_PAYLOAD - used)
        has_others = not sender.unsent and len(sender.unacked) > len(chunks)
        if has_others and (spare := self.spare(now)) > used:
            sender.add_repeats(chunks, spare - used)
        return chunks

    def _send_with_fragments(
        self, now: float, payload: bytes, label: Any, fragments: FragmentSender
    ) -> None:
        """Fragments and messages choose first by turns, so that neither starves the other."""
        senders = [fragments, self._sender]
        if self.cipher.counter % 2:
            senders.reverse()
        used = len(payload)
        taken = {}
        for sender in senders:
            taken[sender] = self._take(sender, used, now)
            used += reliable_channel.size_of(taken[sender])
        self._send(now, payload, label, taken[self._sender], taken[fragments])

    def _send(
        self,
        now: float,
        payload: bytes,
        label: Any,
        chunks: Sequence[Chunk],
        fragments: Sequence[Chunk] = (),
    ) -> None:
        assert self.path is not None
        counter, flight, congestion = self.cipher.counter, self._flight, self.congestion
        rest: Fields = ()
        # Either makes it as long as a challenge, so it gets no padding.
        if self.sleep.idle:
            rest = (*BEFORE_FRAGMENTS, fragments, True)
        elif fragments:
            rest = (*BEFORE_FRAGMENTS, fragments)
        size = self._transmit(now, self.path, payload, chunks, rest) + IP_HEADERS
        due = congestion.sent(size, now)
        flight[counter] = _Sent(now, size, due, congestion.total, label, chunks, fragments)
        self._sent_at, self._owed = now, 0
        if len(flight) > MAX_IN_FLIGHT:
            self._lose(flight.pop(next(iter(flight))))
        self._flush_at = self._next_flush()  # now, while the link is in the CPU's cache

    def _transmit(
        self, now: float, path: Path, payload: bytes, chunks: Sequence[Chunk], rest: Fields
    ) -> int:
        """`rest` has the fields of a `Packet` after `slack`. Returns the datagram's size."""
        cipher = self.cipher
        time = math.floor((now - self.began) * 1e3 + 0.5)
        delay = math.floor((now - self._newest_at) * 1e3 + 0.5)
        packet: Fields = time, cipher.newest, cipher.missing, delay, payload, chunks, self._slack.ms
        plain = encode(packet + rest)
        if self.dialler and len(plain) < CHALLENGE_BYTES:
            plain = encode(packet + PADDING)
        datagram = cipher.seal(plain)
        self.bytes_sent += len(datagram)
        self._output(datagram, path)
        return len(datagram)

    @property
    def flush_at(self) -> float:
        """Until then, or until the link is next used, `flush` would surely do nothing."""
        if self._flush_at is None:
            self._flush_at = self._next_flush()
        return self._flush_at

    def _next_flush(self) -> float:
        sender, fragments = self._sender, self._fragments
        if sender.unsent or sender.resend or (fragments and (fragments.unsent or fragments.resend)):
            return _AT_ONCE
        if self.wait_for_timeouts or self._owed >= _OWED:
            return _AT_ONCE
        if self.sleep.asleep:
            keepalive = self._sent_at + self.sleep.keepalive
            overdue = self.acked_at + min(self.timeout, MAX_SLEEP_SILENCE)
        else:
            keepalive = self._sent_at + KEEPALIVE
            overdue = self.acked_at + self.timing.rtt + TIMEOUT_GAPS * self._gaps.mean
        return (keepalive if keepalive < overdue else overdue) - _ROUNDING

    def flush(self, now: float) -> None:
        """Notice timeouts, and send what cannot wait for the next payload."""
        if self.sleep.drowsy and now - self.acked_at >= MAX_SLEEP_SILENCE:
            self.wake(now)
        keepalive = self.sleep.keepalive if self.sleep.asleep else KEEPALIVE
        deadline = now - self.timeout
        # While acknowledgements come they tell what is lost; the rest is only waiting in a queue.
        if self.wait_for_timeouts or self.acked_at < deadline:
            for sent in self._flight.values():
                if sent.due > deadline:
                    break
                self._lose(sent)
        while (
            self._sender.waiting
            or (self._fragments and self._fragments.waiting)
            or self._owed >= _OWED
            or now - self._sent_at >= keepalive
        ) and self._may_send(now):
            self.send(now)
        if self.path is not None and now - self._sent_at >= keepalive:
            self._keep_alive(now)
        self._flush_at = None

    def _keep_alive(self, now: float) -> None:
        """For a link that may not send as usual."""
        if self.congestion.ready(now):
            self._send(now, b"", None, self._sender.take(PROBE_SPACE))
        elif now - self._sent_at >= HEARTBEAT:
            self._send(now, b"", None, ())

    def probe(self, now: float) -> None:
        """Try UDP while tunnelled. If it works, the challenge that comes back moves the link."""
        assert self.place
        self._transmit(now, self.place, payload=b"", chunks=(), rest=())

    # Receiving

    def receive(self, datagram: bytes, path: Path, now: float) -> bool:
        """Returns whether the datagram was genuine."""
        opened = self.cipher.open(datagram)
        if opened is None:
            return False
        counter, plain = opened
        packet: Packet = read_packet(plain)
        self.bytes_received += len(datagram)
        self._owed += 1
        previous_at = self._newest_at
        if newest := counter == self.cipher.newest:
            self._newest_at = now
            if packet.idle or self.sleep.other_idle:
                self._hear_of_sleep(packet, now)
        if packet.challenge and self.place:
            self.path = self.place
            response = path_challenge.response(packet)
            self._transmit(now, self.place, payload=b"", chunks=(), rest=response)
        elif not self.dialler and path != self.path:
            self._follow_path(path, packet, newest, len(plain))
        self._take_acks(packet, previous_at, now)
        # Behind a queue, packets repeat one acknowledgement, yet each says that we are heard.
        heard_at = now - packet.ack_delay / 1000
        if heard_at > self.acked_at and newest and self.timing.measured:
            self.acked_at = heard_at
        self._flush_at = None
        if packet.chunks:
            deliver = self.listener.message
            for message in self._receiver.take(packet.chunks):
                deliver(message, now)
        if packet.fragments:
            self._take_fragments(packet.fragments, now)
        if packet.payload:
            self.listener.payload(packet.payload, now)
        return True

    def _hear_of_sleep(self, packet: Packet, now: float) -> None:
        if self.sleep.drowsy and not packet.idle:
            self.wake(now)
        self.sleep.hear(packet.idle, packet.ack)
        if self.sleep.asleep and not self.dialler and now - self._sent_at > ANSWER_SECONDS:
            self._keep_alive(now)

    def _take_fragments(self, fragments: list[Chunk], now: float) -> None:
        if self._reassembly.limit < HISTORY_BYTES:  # a small delta could inflate far past the limit
            raise Malformed("this link takes no fragments")
        for payload in self._reassembly.take(fragments):
            self.listener.payload(payload, now)

    def _follow_path(self, path: Path, packet: Packet, newest: bool, size: int) -> None:
        """Follow the dialler to a new path, but send nothing large there before it is proven."""
        if isinstance(path, int):
            if newest:
                self.path = path
        elif path_challenge.is_answered(self._challenge_key, path, packet):
            self.path = path
        elif newest and size >= CHALLENGE_BYTES:
            datagram = self.cipher.seal(path_challenge.challenge(self._challenge_key, path))
            self.bytes_sent += len(datagram)
            self._output(datagram, path)

    def _take_acks(self, packet: Packet, previous_at: float, now: float) -> None:
        """`previous_at` is when the datagram before this one came."""
        ack, flight = packet.ack, self._flight
        if ack >= self.cipher.counter:
            raise Malformed("an acknowledgement of what was never sent")
        newest = flight.get(ack)
        missing, congestion = packet.missing, self.congestion
        for counter in [*flight]:
            age = ack - counter
            if age < 0:
                break
            if age < WINDOW and not missing >> age & 1:
                sent = flight.pop(counter)
                congestion.delivered(sent)
                self._report(sent, True)
            elif self._is_lost(flight[counter], age, newest):
                congestion.lost()
                self._lose(flight.pop(counter))
        if (now >= self._sample_at or self.stream_lost_at is not None) and newest and newest.timed:
            self._measure(newest, packet, previous_at, now)

    def _is_lost(self, missing: _Sent, age: int, newest: _Sent | None) -> bool:
        if self.wait_for_timeouts and not missing.lost:
            return False
        if age >= WINDOW:
            return True
        if newest is None:
            return False
        reordering = REORDER_JITTERS * self.congestion.jitter
        return missing.time < newest.time - REORDER_SECONDS - reordering

    def _measure(self, sent: Departure, packet: Packet, previous_at: float, now: float) -> None:
        if self.timing.measured and not self.sleep.drowsy:
            self._gaps.add(now - self.acked_at, unheard=now - previous_at)
        if self.stream_lost_at is not None and sent.time > self.stream_lost_at:
            self.stream_lost_at = None
        self.acked_at = now
        answered, arrived = packet.time / 1000, (packet.time - packet.ack_delay) / 1000
        extra = self.timing.add(sent.time, arrived, answered, now)
        self.congestion.slack = (self._slack.ms + packet.slack) / 1000
        self.congestion.sample(sent, arrived, extra, now)
        # A busy process's measurements are both costly and imprecise, so it takes fewer.
        gap = BUSY_GAP if self._slack.ms else SAMPLE_GAP
        if self._slack.calm_gap > max(gap, SEND_INTERVAL) and self.congestion.is_calm(now):
            gap = self._slack.calm_gap
            self.congestion.expect_gap()
        self._sample_at = now + gap

    def _lose(self, sent: _Sent) -> None:
        if not sent.lost:
            sent.lost = True
            self._report(sent, delivered=False)

    def _report(self, sent: _Sent, delivered: bool) -> None:
        for number, _ in sent.chunks:
            (self._sender.delivered if delivered else self._sender.lost)(number)
        if sent.label is not None:
            self.listener.receipt(sent.label, delivered)
        if sent.fragments and (fragments := self._fragments):
            for number, _ in sent.fragments:
                (fragments.delivered if delivered else fragments.lost)(number)
            for label in fragments.arrived():
                self.listener.receipt(label, True)
