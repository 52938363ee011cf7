"""A host's side: keeps a lease at a gateway, and carries the node's traffic through it."""

import math
from collections.abc import Callable, MutableMapping
from random import Random

from attrs import field, frozen

from gameod.gateway import wire
from gameod.gateway.wire import HEADER_BYTES, KEEPALIVE_BYTES, LEASE_SECONDS, RENEW_SECONDS
from gameod.net.address import Address, numeric
from gameod.net.dialler import Backoff, Dialler
from gameod.net.endpoint import Endpoint, EndpointNode, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message
from gameod.net.node import Action, Datagram, Fanout, Place
from gameod.net.player_key import SEED_BYTES, PlayerKey
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.gateway_host import (
    TOKEN_BYTES,
    LeaseGranted,
    LeaseRenewal,
    LeaseRequest,
    LeaseTaken,
    VisitorWaiting,
)

REDIAL = Backoff(0.25, growth=1.15, longest=5, refused=10)
"""Quick at first, since players wait only 20 s for a gateway that restarts."""
FIRST_KEEPALIVE_SECONDS = 0.2
NO_UDP_SECONDS = 5.0
DIAL_BACK_RATE, DIAL_BACK_BURST = 256, 2048
"""Bounds the connections that a gateway can make this host open."""
ROUTE_SECONDS = 15.0
"""A player is answered through the gateway for at least so long after being heard through it."""
MAX_ROUTES = 100_000

DialBack = Callable[[Place, bytes, Place], object]
"""Connect to the first place, write the bytes, and accept the connection as from the second."""


@frozen(kw_only=True)
class GatewayAccess:
    """Which gateway to use, and how."""

    address: Address
    secret: str = field(default="", repr=False)
    port: int = 0
    """The only port that will do, or 0 for any."""
    party: str = ""
    """For a guest, its host's party. `secret` is then that party's."""


class LeaseHolder(Dialler):
    """Holds the lease, and dials again for as long as it takes. `seed` makes the lease its own."""

    def __init__(
        self,
        endpoint: Endpoint,
        access: GatewayAccess,
        *,
        seed: bytes,
        fingerprint: str,
        known: MutableMapping[str, str],
        dial_back: DialBack,
        random: Random,
    ) -> None:
        super().__init__(endpoint, access.address, known, REDIAL, random)
        self._access, self._fingerprint, self._dial_back = access, fingerprint, dial_back
        self._key, self._random_bytes = PlayerKey(seed), random.randbytes
        self._party = access.party or random.randbytes(8).hex()
        self.granted: LeaseGranted | None = None
        """The newest, which players may go on using while only the stream is lost."""
        self.place: Place | None = None
        """Where the lent port is."""
        self.problem: str | None = "no answer yet"
        """Why it has no lease now."""
        self.on_change: Callable[[], object] = lambda: None
        """Called when `problem` or the public address has changed."""
        self._logged: set[bool] = set()
        """Whether this outage has been logged as a failure, and as a refusal."""
        self._cookie = b""
        self._has_warned_of_udp = False
        self._heard_at = self._renewed_at = self._probed_at = self._udp_at = -math.inf
        self._ticked_at = endpoint.now
        self._dial_backs = TokenBucket(DIAL_BACK_RATE, DIAL_BACK_BURST, endpoint.now)
        endpoint.is_reachable = False

    def for_guests(self) -> GatewayAccess:
        """Lets a guest take a lease too, without the gateway's secret. Raises ValueError."""
        public = self._endpoint.public_address
        if self.problem or not (public and self.connection):
            raise ValueError("the host is waiting for its gateway")
        fingerprint = self.connection.security.fingerprint
        return GatewayAccess(
            address=Address(public[0], self.address.port, fingerprint=fingerprint),
            secret=wire.party_secret(self._access.secret, self._party),
            party=self._party,
        )

    def tick(self, now: float) -> None:
        # Time for which this process did not run does not count as the gateway's silence.
        stall = max(now - self._ticked_at - RENEW_SECONDS, 0)
        self._ticked_at = now
        self._heard_at += stall
        self._udp_at += stall
        if not self.connection:
            if self.dial(now):
                self._heard_at = now
        elif now - self._heard_at > LEASE_SECONDS:
            self.failed(self.connection, Farewell("no answer", final=False), now)
        elif not self.problem:
            if now - self._renewed_at >= RENEW_SECONDS:
                self._renew(now)
            self._keep_udp_open(now)

    def take_cookie(self, cookie: bytes, now: float) -> None:
        """The answer to a keepalive has come."""
        self._udp_at, self._has_warned_of_udp = now, False
        if cookie != self._cookie:
            self._cookie = cookie
            if not self.problem and now - self._renewed_at >= FIRST_KEEPALIVE_SECONDS:
                self._renew(now)

    def greet(self, connection: TlsConnection, now: float) -> None:
        access, binding = self._access, connection.security.binding
        request = LeaseRequest(
            key=self._key.public,
            proof=self._key.prove(binding),
            permit=wire.permit(access.secret, binding),
            party=self._party,
            fingerprint=self._fingerprint,
            guest=bool(access.party),
            port=access.port or (self.granted.port if self.granted else 0),
            insist=bool(access.port),
        )
        self._endpoint.send(connection, request)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        self._heard_at = now
        if isinstance(message, LeaseGranted) and self.problem:
            self._begin(connection, message, now)
        elif self.problem:
            raise Malformed("not a gateway's answer")
        elif isinstance(message, VisitorWaiting):
            self._fetch(message, now)
        elif isinstance(message, LeaseTaken):
            self._key, self.granted = PlayerKey(self._random_bytes(SEED_BYTES)), None
            self.failed(connection, Farewell("another host has the same key", final=False), now)
        elif not isinstance(message, LeaseRenewal):
            raise Malformed("not a gateway's message")

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        super().failed(connection, farewell, now)
        self._endpoint.is_reachable = False
        if farewell.reason != self.problem:
            self.problem = farewell.reason or "no reason was given"
            self.on_change()
        if farewell.final not in self._logged:
            self._logged.add(farewell.final)
            text = f"no port at the gateway {self.address}: {self.problem}; will keep trying"
            self._endpoint.log(text, warning=True)

    def _begin(self, connection: TlsConnection, granted: LeaseGranted, now: float) -> None:
        endpoint, host = self._endpoint, granted.host or self.address.host
        try:
            Address.parse(str(Address(host, granted.port)))
        except ValueError:
            raise Malformed("the gateway's name is no host's") from None
        endpoint.admit(connection)
        self.reset_backoff()
        self._logged.clear()
        self.granted, self.place = granted, (connection.security.host, granted.port)
        self.problem, self._cookie = None, b""
        self._udp_at, self._probed_at = now, -math.inf
        self._renewed_at = now - FIRST_KEEPALIVE_SECONDS
        endpoint.public_address = host, granted.port
        endpoint.is_reachable = True
        endpoint.log(f"the gateway {self.address} lends port {granted.port}")
        self._keep_udp_open(now)
        self.on_change()

    def _renew(self, now: float) -> None:
        assert self.connection
        self._renewed_at = now
        self._endpoint.send(self.connection, LeaseRenewal(self._cookie))

    def _keep_udp_open(self, now: float) -> None:
        assert self.granted and self.place
        is_opening = not self._cookie and now - self._udp_at < NO_UDP_SECONDS
        if now - self._probed_at < (FIRST_KEEPALIVE_SECONDS if is_opening else RENEW_SECONDS):
            return
        self._probed_at = now
        self._endpoint.act(Datagram(wire.keepalive(self.granted.token), self.place))
        if now - self._udp_at > NO_UDP_SECONDS and not self._has_warned_of_udp:
            self._has_warned_of_udp = True
            where = Address(*self.place)
            self._endpoint.log(f"UDP does not reach {where}, so players will use TCP", warning=True)

    def _fetch(self, waiting: VisitorWaiting, now: float) -> None:
        assert self.place
        if not (ip := numeric(waiting.place[0])):
            raise Malformed("a visitor's address is no IP address")
        if self._dial_backs.take(1, now):
            visitor = str(ip), waiting.place[1]
            self._dial_back(self.place, wire.DIAL_BACK + waiting.ticket, visitor)


class ThroughGateway:
    """A `Node` around another, to which players behind the gateway seem to come directly."""

    def __init__(self, node: EndpointNode, holder: LeaseHolder) -> None:
        self._node, self._holder = node.endpoint, holder
        self.accept, self.secured = node.accept, node.secured
        self.received, self.closed = node.received, node.closed
        self.backpressure, self.held_up = node.backpressure, node.held_up
        self._places: dict[bytes, Place] = {}
        """By header: those heard through the gateway since `_swept_at`."""
        self._headers: dict[Place, bytes] = {}
        """Of those, and of those heard in the period before."""
        self._swept_at = -math.inf

    def tick(self, now: float) -> float:
        due = self._node.tick(now)
        self._holder.tick(now)
        if now - self._swept_at > ROUTE_SECONDS:
            self._swept_at = now
            self._headers = {place: header for header, place in self._places.items()}
            self._places = {}
        return due

    def datagram(self, data: bytes, source: Place, now: float) -> None:
        if source != self._holder.place:
            if header := self._headers.pop(source, None):  # it has found a direct way
                self._places.pop(header, None)
            self._node.datagram(data, source, now)
        elif place := self._places.get(data[:HEADER_BYTES]) or self._learn(data, now):
            self._node.datagram(data[HEADER_BYTES:], place, now)

    def actions(self) -> list[Action]:
        headers, gateway = self._headers, self._holder.place
        if not (headers and gateway):
            return self._node.actions()
        actions: list[Action] = []
        for action in self._node.actions():
            if type(action) is Datagram and (header := headers.get(action.to)):
                actions.append(Datagram(header + action.data, gateway))
            elif type(action) is Fanout:
                data = action.data
                actions += [
                    Datagram(headers[to] + data, gateway) for to in action.to if to in headers
                ]
                actions.append(Fanout(data, [to for to in action.to if to not in headers]))
            else:
                actions.append(action)
        return actions

    def _learn(self, data: bytes, now: float) -> Place | None:
        """Where a datagram with a new header is from, if it is the gateway's and a player's."""
        granted = self._holder.granted
        if not granted or not data.startswith(granted.token):
            return None
        if len(data) == KEEPALIVE_BYTES:
            self._holder.take_cookie(data[TOKEN_BYTES:], now)
        if len(data) < HEADER_BYTES or len(self._places) >= MAX_ROUTES:
            return None
        header = data[:HEADER_BYTES]
        place = self._places[header] = wire.place_in(header)
        self._headers[place] = header
        return place
