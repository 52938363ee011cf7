"""A simulated clock and network that drives real nodes. One seed gives one run, exactly."""

import functools
import heapq
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from random import Random
from typing import Final, Generic, TypeVar

from attrs import Factory, define, evolve, frozen

from gameod.net.link.congestion_control import IP_HEADERS
from gameod.net.node import (
    PAGE_CLOSED,
    STREAM_BUFFER,
    STREAM_LIMIT,
    STREAM_OVERRUN,
    Close,
    Datagram,
    Dial,
    Fanout,
    Listen,
    LogLine,
    MatchLogEntry,
    Node,
    Place,
    Security,
    Write,
)
from gameod.net.udp_addresses import is_group

N = TypeVar("N", bound=Node)
Running = TypeVar("Running", bound=Node, covariant=True)

RETRANSMIT = 0.2
FAST_RETRANSMIT_WRITES, REORDER_RTTS = 2, 0.25
"""With so many writes under way, later segments soon show TCP a loss, and it resends after this
share of a round trip (RFC 8985). A thinner stream, or a second loss, waits for the timeout."""
STREAM_TIMEOUT = 30.0


@frozen
class Conditions:
    """One direction between two hosts. Times are seconds."""

    latency: float = 0.001
    jitter: float = 0
    """Up to this much more delay for each datagram, which reorders them."""
    loss: float = 0
    burst: float = 1
    """The mean length of a run of losses, if above 1."""
    duplicates: float = 0
    rate: float = 0
    """Bytes a second with IP headers, sent one datagram after another; 0 for no cap."""
    buffer: float = 2
    """How long a queue the cap keeps before it drops datagrams."""
    udp: bool = True
    multicast_loss: float = 0
    """Besides `loss`; 1 where multicast is filtered."""
    up: bool = True


@define
class _Wire:
    """One direction of a simulated link: its queue, and its loss."""

    conditions: Conditions
    busy_until: float = 0
    losing: bool = False
    bytes: int = 0


@define(eq=False)
class _End:
    """One end of a stream, with what it has sent that has not arrived."""

    host: "Host[Node]"
    stream: int | None = None
    other: "_End | None" = None
    sending: deque[tuple[float, Callable[[], None]]] = Factory(deque)
    unread: int = 0
    """Bytes on their way, or waiting for the other end to read them."""
    full: bool = False
    written: deque[bytes] = Factory(deque)
    """What the node wrote and the other end has not read, to check what that does read."""
    via: str | None = None
    """The machine of a gateway that the stream passes through."""
    peer_address: str = ""
    """Where an accepted stream seems to come from."""


@frozen(eq=False)
class Visit:
    """A stream that has reached a port which is forwarded."""

    machine: str
    join: Callable[["Host[Node]", str], None]
    """Pass it on to this process, which sees it come from this address."""
    reset: Callable[[], None]
    is_open: Callable[[], bool]

    def close(self) -> None:
        self.reset()


class Host(Generic[Running]):
    """A process, on a machine of its own with a clock of its own."""

    def __init__(
        self,
        network: "Network",
        name: str,
        port: int,
        build: Callable[[float], Running],
        drift: float,
    ) -> None:
        self.name, self.place = name, (name, port)
        self.fingerprint = network.fingerprint(name)
        self.running = True
        self.notes: list[LogLine] = []
        self.entries: list[MatchLogEntry] = []
        self.ends: dict[int, _End] = {}
        self.paused_until = self.stalled_until = 0.0
        self._network, self._speed, self._epoch = network, 1 + drift, network.random.uniform(0, 1e4)
        self.node: Final = build(self.now)

    @property
    def now(self) -> float:
        return self._epoch + self._network.now * self._speed

    def true_time(self, local: float) -> float:
        return (local - self._epoch) / self._speed


class Network:
    """The simulated clock, and the links between hosts."""

    def __init__(self, seed: int = 0, conditions: Conditions | None = None) -> None:
        self.random = Random(seed)
        self.now = 0.0
        self.default = conditions or Conditions()
        self.tamper: Callable[[bytes, Place, Place], bytes | None] | None = None
        """Sees each datagram with its source and destination, and may change or drop it."""
        self.notes: list[tuple[float, str, str]] = []
        """What any host has logged, with the time and its name."""
        self.stream_buffer = STREAM_BUFFER
        """Unread bytes at which a stream pushes back."""
        self.full_streams = 0
        """How often one has."""
        self.stream_losses: list[str] = []
        """Each time that a node read something other than the next that was written to it."""
        self.calling: Host[Node] | None = None
        self.around_call: Callable[[str], AbstractContextManager[object]] = nullcontext
        """Is entered for each call of a node, with the name of its machine."""
        self.worked: dict[str, float] = defaultdict(float)
        """Seconds by machine. Work takes no time, unless it calls `spend`."""
        self.forwarded: dict[Place, Callable[[Visit], None]] = {}
        """TCP ports whose streams go on to another machine."""
        self.behind_nat: set[str] = set()
        """Machines that no other can dial, and that hear only from where they have sent to."""
        self.browsers: set[str] = set()
        """Machines whose processes are pages: they have no UDP, and are closed and not killed."""
        self._nat_mappings: set[tuple[Place, Place]] = set()
        self._hosts: dict[Place, Host[Node]] = {}
        self._machines: set[str] = set()
        self._groups: dict[Place, dict[Host[Node], bool]] = {}
        self._wires: dict[tuple[str, str], _Wire] = {}
        self._agenda: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()

    @staticmethod
    def fingerprint(name: str) -> str:
        return name.encode().hex().zfill(64)[-64:]

    def start(self, name: str, port: int, build: Callable[[float], N], drift: float = 0) -> Host[N]:
        """Run the node that `build` makes from the time. `name` serves as its IP address."""
        host = Host(self, name, port, build, drift)
        self._hosts[host.place] = host
        self._machines.add(name)
        self.at(self.now, lambda: self._tick(host))
        return host

    def stop(self, host: Host[N], machine: bool = False) -> None:
        """Kill a process, whose streams are reset; or its whole machine, which just goes silent."""
        host.running = False
        del self._hosts[host.place]
        if machine:
            self._machines.discard(host.name)
        reason = PAGE_CLOSED if host.name in self.browsers else "connection reset"
        for end in [] if machine else list(host.ends.values()):
            self._disconnect(end, reason)

    def pause(self, host: Host[N], seconds: float) -> None:
        """The process does not run for a while. What is sent to it waits."""
        self._pause_until(host, self.now + seconds)

    def _pause_until(self, host: Host[N], end: float) -> None:
        """During another pause this waits its turn, or later calls would overtake earlier ones."""
        if self.now < host.paused_until:
            self.at(host.paused_until, lambda: self._pause_until(host, end))
        else:
            host.paused_until = end

    def stall(self, host: Host[N], seconds: float) -> None:
        """The process runs, but reads none of its streams for a while."""
        host.stalled_until = self.now + seconds

    def spend(self, seconds: float) -> None:
        """The node that is being called works for so long, and hears nothing meanwhile."""
        if host := self.calling:
            self.worked[host.name] += seconds
            host.paused_until = max(host.paused_until, self.now) + seconds
            host.node.held_up(host.paused_until - self.now, host.now)

    def rebind(self, host: Host[N], port: int) -> None:
        """A NAT gives the host another UDP port."""
        self._hosts[host.name, port] = self._hosts.pop(host.place)
        host.place = host.name, port

    def conditions(self, source: str, target: str) -> Conditions:
        return self._wire(source, target).conditions

    def change(self, source: str, target: str, both: bool = True, **changes: float) -> None:
        """Change some of the `Conditions` from one host to another, and by default back."""
        for pair in ((source, target), (target, source))[: 1 + both]:
            wire = self._wire(*pair)
            queued = max(wire.busy_until - self.now, 0) * wire.conditions.rate
            wire.conditions = evolve(wire.conditions, **changes)  # type: ignore[arg-type]
            if queued and "rate" in changes:  # what is queued takes the wire at the new rate
                wire.busy_until = self.now + queued / (changes["rate"] or math.inf)

    def bytes_sent(self, source: str, target: str) -> int:
        return self._wire(source, target).bytes

    def at(self, time: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._agenda, (time, next(self._order), action))

    def run(self, seconds: float) -> None:
        end, agenda = self.now + seconds, self._agenda
        while agenda and agenda[0][0] <= end:
            self.now, _, action = heapq.heappop(agenda)
            action()
        self.now = end

    def run_until(self, condition: Callable[[], object], limit: float, step: float = 0.05) -> bool:
        """Returns whether the condition came true within `limit` seconds."""
        end = self.now + limit
        while not condition():
            if self.now >= end:
                return False
            self.run(step)
        return True

    def poll(self, host: Host[N]) -> None:
        """Tick a node out of turn, as a game's loop does before each frame."""
        self._call(host, lambda node, now: node.tick(now))

    def send(self, data: bytes, source: Place, target: Place) -> None:
        """Put a datagram on the wire."""
        wire, random = self._wire(source[0], target[0]), self.random
        conditions = wire.conditions
        if source[0] in self.behind_nat:
            self._nat_mappings.add((source, target))
        if self._nat_blocks(source[0], target[0]) and (target, source) not in self._nat_mappings:
            return
        if self.tamper and not (data := self.tamper(data, source, target) or b""):
            return
        if (
            not conditions.up
            or not conditions.udp
            or wire.busy_until - self.now > conditions.buffer
        ):
            return
        sent = self._transmit(wire, len(data))
        if conditions.loss and self._loses(wire):
            return

        def arrive() -> None:
            if host := self._hosts.get(target):
                self._call(host, lambda node, now: node.datagram(data, source, now))

        for _ in range(1 + (random.random() < conditions.duplicates)):
            self.at(sent + conditions.latency + conditions.jitter * random.random(), arrive)

    def _nat_blocks(self, source: str, target: str) -> bool:
        return target in self.behind_nat and source != target

    def _send_from(self, host: Host[N], data: bytes, target: Place) -> None:
        if host.name in self.browsers:
            return
        if not is_group(target[0]):
            self.send(data, host.place, target)
        for member, joined in self._groups.get(target, {}).items():
            loss = self.conditions(host.name, member.name).multicast_loss
            if joined and self.random.random() >= loss:
                self.send(data, host.place, member.place)

    def _wire(self, source: str, target: str) -> _Wire:
        if (source, target) not in self._wires:
            self._wires[source, target] = _Wire(self.default)
        return self._wires[source, target]

    def _transmit(self, wire: _Wire, size: int) -> float:
        wire.bytes += size + IP_HEADERS
        rate = wire.conditions.rate
        wire.busy_until = max(wire.busy_until, self.now) + (
            (size + IP_HEADERS) / rate if rate else 0
        )
        return wire.busy_until

    def _loses(self, wire: _Wire) -> bool:
        """Gilbert's two states, set so that both the share lost and the mean burst come out."""
        loss, burst = wire.conditions.loss, wire.conditions.burst
        if burst > 1 and loss < 1:
            loss = 1 - 1 / burst if wire.losing else loss / (1 - loss) / burst
        wire.losing = self.random.random() < loss
        return wire.losing

    # Driving nodes

    def _tick(self, host: Host[Node]) -> None:
        def tick(node: Node, now: float) -> None:
            wake = max(host.true_time(node.tick(now)), self.now + 1e-4)
            self.at(wake, lambda: self._tick(host))

        self._call(host, tick, last=True)

    def _call(self, host: Host[N], call: Callable[[N, float], object], last: bool = False) -> None:
        if not host.running:
            return
        if self.now < host.paused_until:  # a driver reads what has come before it ticks
            self.at(host.paused_until + 1e-6 * last, lambda: self._call(host, call, last))
            return
        self.calling = host
        with self.around_call(host.name):
            call(host.node, host.now)
        self.calling = None
        self._act(host)

    def _act(self, host: Host[N]) -> None:
        for action in host.node.actions():
            match action:
                case Datagram():
                    self._send_from(host, action.data, action.to)
                case Fanout():
                    for place in action.to:
                        self._send_from(host, action.data, place)
                case Listen(group, join):
                    self._groups.setdefault(group, {})[host] = join
                case Write():
                    self._record_write(host.ends.get(action.stream), action.data)
                case Dial():
                    self._dial(_End(host, action.stream), (action.host, action.port))
                case Close():
                    if end := host.ends.get(action.stream):
                        self._disconnect(end, "connection closed")
                case LogLine():
                    host.notes.append(action)
                    self.notes.append((self.now, host.name, action.text))
                case MatchLogEntry():
                    host.entries.append(action)

    # Streams

    def _carry(self, end: _End, target: str, size: int, arrive: Callable[[], None]) -> None:
        """Deliver in order and without loss: late where a packet is lost, never while cut off."""
        path = [end.host.name, target]
        if end.via and end.other:
            path = [end.host.name, end.via, end.other.host.name]
        wires = [self._wire(*hop) for hop in itertools.pairwise(path)]
        began = due = self.now
        for wire in wires:
            due = max(due, self._transmit(wire, size + 34)) + wire.conditions.latency
            rtt = 2 * wire.conditions.latency
            is_dense = len(end.sending) >= FAST_RETRANSMIT_WRITES
            wait = min(REORDER_RTTS * rtt, RETRANSMIT) if is_dense else RETRANSMIT
            while self.random.random() < min(wire.conditions.loss, 0.9):
                due += wait + rtt
                wait = RETRANSMIT

        def deliver() -> None:
            if not (all(w.conditions.up for w in wires) and self._machines.issuperset(path[1:])):
                if self.now - began < STREAM_TIMEOUT:
                    self.at(self.now + RETRANSMIT, deliver)
                else:
                    self._closed(end, "timed out")
                return
            if end.other and self.now < end.other.host.stalled_until:
                self.at(end.other.host.stalled_until, deliver)
                return
            while end.sending and end.sending[0][0] <= self.now:
                end.sending.popleft()[1]()

        end.sending.append((due, arrive))
        self.at(due, deliver)

    def _dial(self, near: _End, place: Place) -> None:
        """TCP's handshake and then TLS 1.3's: two round trips for the dialler."""
        assert near.stream is not None
        client, binding = near.host, self.random.randbytes(32)
        client.ends[near.stream] = near

        def reached() -> None:
            if forward := self.forwarded.get(place):
                near.via = place[0]
                forward(Visit(client.name, join, lambda: self._reset(near), is_open))
            elif self._nat_blocks(client.name, place[0]):
                return
            elif server := self._hosts.get(place):
                join(server, client.name)
            else:
                back = self.conditions(place[0], client.name).latency
                self.at(self.now + back, lambda: self._closed(near, "connection refused"))

        def is_open() -> bool:
            return client.running and self._is_open(near)

        def join(server: Host[Node], seen_as: str) -> None:
            far = near.other = _End(server, None, near, via=near.via, peer_address=seen_as)
            self._carry(
                far, client.name, 0, lambda: self._carry(near, place[0], 300, lambda: hello(far))
            )

        def hello(far: _End) -> None:
            def accept(node: Node, now: float) -> None:
                far.stream = node.accept(now, far.peer_address)
                far.host.ends[far.stream] = far
                self._carry(far, client.name, 900, lambda: finished(far))

            if far.host.running:
                self._call(far.host, accept)
            else:
                self._closed(near, "connection reset")

        def finished(far: _End) -> None:
            if self._is_open(near):
                theirs = Security(binding, far.peer_address)
                self._carry(near, place[0], 60, lambda: self._secure(far, theirs))
                has_udp = near.host.name not in self.browsers
                ours = Security(binding, place[0], far.host.fingerprint, has_udp=has_udp)
                self._secure(near, ours)

        self._carry(near, place[0], 0, reached)

    def _reset(self, near: _End) -> None:
        """The machine in between ends a stream."""
        for end in filter(None, (near, near.other)):
            delay = self.conditions(near.via or "", end.host.name).latency
            self.at(self.now + delay, functools.partial(self._closed, end, "connection reset"))

    @staticmethod
    def _is_open(end: _End) -> bool:
        return end.stream is not None and end.host.ends.get(end.stream) is end

    def _secure(self, end: _End, security: Security) -> None:
        self._call(end.host, lambda node, now: node.secured(end.stream or 0, security, now))

    def _record_write(self, end: _End | None, data: bytes) -> None:
        if end and end.other:
            end.written.append(data)
            self._write(end, end.other, data)

    def _write(self, end: _End, far: _End, data: bytes) -> None:
        """As a driver does, this pushes back, and closes the stream of a node that goes on."""
        if end.unread > STREAM_LIMIT:
            self._disconnect(end, "connection reset")
            self._tell(end, lambda node, now: node.closed(end.stream or 0, STREAM_OVERRUN, now))
            return

        def read(node: Node, now: float) -> None:
            if end.written.popleft() != data:
                self.stream_losses.append(f"from {end.host.name} to {far.host.name}")
            end.unread -= len(data)
            if end.unread <= self.stream_buffer // 2:
                self._set_full(end, False)
            node.received(far.stream or 0, data, now)

        def arrive() -> None:
            if not far.host.running:
                self._closed(end, "connection reset")
            elif self._is_open(far):
                self._call(far.host, read)

        self._carry(end, far.host.name, len(data), arrive)
        end.unread += len(data)
        if end.unread > self.stream_buffer:
            self._set_full(end, True)

    def _set_full(self, end: _End, full: bool) -> None:
        if full != end.full and self._is_open(end):
            end.full = full
            self.full_streams += full
            self._tell(end, lambda node, now: node.backpressure(end.stream or 0, end.full, now))

    def _tell(self, end: _End, call: Callable[[Node, float], object]) -> None:
        """Call a node once the actions that it has already given are carried out."""
        self.at(self.now, lambda: self._call(end.host, call))

    def _disconnect(self, end: _End, reason: str) -> None:
        del end.host.ends[end.stream or 0]
        if far := end.other:
            self._carry(end, far.host.name, 0, lambda: self._closed(far, reason))

    def _closed(self, end: _End, reason: str) -> None:
        if self._is_open(end):
            del end.host.ends[end.stream or 0]
            self._call(end.host, lambda node, now: node.closed(end.stream or 0, reason, now))
