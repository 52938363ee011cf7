"""A gateway, as a `Node`: it answers hosts on its own port, and lends each of them another."""

import hmac
import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, Protocol

from attrs import asdict, define, field, frozen

from gameod.gateway.lease import Lease, Quota, Traffic
from gameod.gateway.reservations import Reservation, Reservations
from gameod.gateway.wire import LEASE_SECONDS, party_secret, permit
from gameod.net.endpoint import EndpointNode, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message
from gameod.net.player_key import check_proof
from gameod.net.rate_limits import AddressBuckets, source
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.gateway_host import (
    LeaseGranted,
    LeaseRenewal,
    LeaseRequest,
    LeaseTaken,
    VisitorWaiting,
)
from gameod.protocol.handshake import new_endpoint

DEFAULT_PORTS = range(7500, 8000)
MAX_PER_ADDRESS = 16
"""Leases. A household runs a few mirrors and a relay."""
MAX_GUESTS = 8
PARTY_SECONDS = 4 * 3600
"""How long after its host was last here a party's guests may hold leases without the secret."""
MAX_CONNECTIONS = 16384
"""Of all hosts together. Beyond this, each has only an equal part of it."""
REQUEST_RATE, REQUEST_BURST = 1 / 16, 4
"""A second and at once, for each lease that an address may hold. Each may write a file."""
RENEWAL_RATE, RENEWAL_BURST = 5, 50
BIND_ATTEMPTS = 20
"""Other programs may have some of the ports."""
REVIEW_SECONDS = 1.0
TICK_SECONDS = 0.1
SHOWN_LEASES = 200

IS_GATEWAY = "this is a gateway: use the invite that the game's host was given, with its own port"
PARTY_IS_OVER = "the game that you were a guest of is over"


@frozen(kw_only=True)
class GatewaySettings:
    ports: range = DEFAULT_PORTS
    secret: str = field(default="", repr=False)
    advertise: str = ""
    https: bool = False
    max_per_address: int = MAX_PER_ADDRESS
    quota: Quota = field(factory=Quota)
    reservations: Sequence[Reservation] = ()
    keep_reservations: Callable[[list[Reservation]], object] = lambda _: None


class Ports(Protocol):
    """The sockets of the lent ports, which belong to the driver."""

    def open(self, lease: Lease) -> bool:
        """Listen at the lease's port and give it what comes there. False if the port is taken."""

    def close(self, lease: Lease) -> None: ...


@define(eq=False)
class _Tenant:
    """A host that holds a lease."""

    connection: TlsConnection
    request: LeaseRequest
    lease: Lease
    began: float
    heard_at: float
    renewals: TokenBucket

    @property
    def host(self) -> str:
        return self.connection.security.host


class _Refusal(Exception):
    """Why a host gets no lease."""


class Gateway(EndpointNode):
    """A lease lasts as long as its stream, and the reservation of its port outlasts both."""

    def __init__(self, settings: GatewaySettings, ports: Ports, random: Random, now: float) -> None:
        self._leases = _Leases(settings, ports, random, now)
        self.traffic = self._leases.traffic
        super().__init__(self._leases.endpoint)

    def close(self) -> None:
        self._leases.close()

    def figures(self, now: float) -> dict[str, Any]:
        return self._leases.figures(now)


class _Leases:
    """Answers the hosts' streams."""

    def __init__(self, settings: GatewaySettings, ports: Ports, random: Random, now: float) -> None:
        self._settings, self._ports, self._random = settings, ports, random
        self.endpoint = new_endpoint(self._tick, self, random, now)
        self.traffic = Traffic()
        self._reservations = Reservations(
            settings.ports,
            settings.max_per_address,
            settings.reservations,
            settings.keep_reservations,
            random,
        )
        share = max(settings.max_per_address, MAX_PER_ADDRESS)
        self._requests = AddressBuckets(REQUEST_RATE * share, REQUEST_BURST * share)
        self._by_stream: dict[int, _Tenant] = {}
        self._by_port: dict[int, _Tenant] = {}
        self._seen_at = {each.party: now for each in self._reservations if each.party}
        """When the host of each party was last here."""
        self._connections = self._refused = 0
        self._reviewed_at = now

    def close(self) -> None:
        for tenant in list(self._by_port.values()):
            self._end(tenant, "the gateway is stopping")

    def figures(self, now: float) -> dict[str, Any]:
        tenants = sorted(self._by_port.values(), key=lambda each: -each.lease.connections)
        return {
            "hosts": len(tenants),
            "ports": len(self._settings.ports),
            "secret": bool(self._settings.secret),
            "refused_leases": self._refused,
            "open_connections": sum(each.lease.connections for each in tenants),
            "flows": sum(each.lease.flows for each in tenants),
            **asdict(self.traffic),
            "leases": [
                {
                    "port": each.lease.port,
                    "host": each.host,
                    "udp": each.lease.has_udp,
                    "connections": each.lease.connections,
                    "flows": each.lease.flows,
                    "bytes": each.lease.bytes,
                    "seconds": now - each.began,
                }
                for each in tenants[:SHOWN_LEASES]
            ],
        }

    def _tick(self, now: float) -> float:
        if (elapsed := now - self._reviewed_at) >= REVIEW_SECONDS:
            self._reviewed_at = now
            for tenant in list(self._by_port.values()):
                tenant.heard_at += elapsed - REVIEW_SECONDS  # the gateway itself was held up
                if now - tenant.heard_at > LEASE_SECONDS:
                    self._end(tenant, "the lease has run out")
                elif self._has_overstayed(tenant.request, now):
                    self._end(tenant, PARTY_IS_OVER)
                else:
                    tenant.lease.review(now)
            self._connections = sum(each.lease.connections for each in self._by_port.values())
        return now + TICK_SECONDS

    # A host's stream

    def secured(self, connection: TlsConnection, now: float) -> None:
        """Whoever dialled speaks first."""

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if tenant := self._by_stream.get(connection.stream):
            self._renew(tenant, message, now)
        elif not isinstance(message, LeaseRequest):
            self.endpoint.disconnect(connection, Farewell(IS_GATEWAY))
        else:
            try:
                self._grant(connection, message, now)
            except _Refusal as refusal:
                self._refused += 1
                self.endpoint.warn(f"refused {source(connection.security.host)}: {refusal}", now)
                self.endpoint.disconnect(connection, Farewell(str(refusal)))

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        if tenant := self._by_stream.get(connection.stream):
            self._end(tenant, farewell.reason)

    def _renew(self, tenant: _Tenant, message: Message, now: float) -> None:
        if not isinstance(message, LeaseRenewal):
            raise Malformed("not a renewal")
        if not tenant.renewals.take(1, now):
            raise Malformed(f"over {RENEWAL_RATE} renewals a second")
        tenant.heard_at = now
        if not tenant.request.guest:
            self._seen_at[tenant.request.party] = now
        tenant.lease.confirm(message.cookie)
        self.endpoint.send(tenant.connection, message)

    def _end(self, tenant: _Tenant, reason: str) -> None:
        lease = tenant.lease
        del self._by_stream[tenant.connection.stream], self._by_port[lease.port]
        self.endpoint.disconnect(tenant.connection, Farewell(reason, final=False))
        lease.close()
        self._ports.close(lease)
        self._reservations.touch(lease.port)
        self.endpoint.log(f"port {lease.port} is closed: {reason}", address=tenant.host)

    # Granting

    def _grant(self, connection: TlsConnection, request: LeaseRequest, now: float) -> None:
        host, settings = connection.security.host, self._settings
        if not self._requests.of(host, now).take(1, now):
            raise _Refusal("too many requests from your address")
        self._authenticate(request, connection.security.binding, now)
        same_key = (each for each in self._by_port.values() if each.request.key == request.key)
        old = next(same_key, None)
        if old and old.request.party != request.party:
            self.endpoint.send(old.connection, LeaseTaken())
            self._end(old, "a newer process has the lease")
            old = None
        self._check_shares(request, host, old)
        if old:  # only its stream was lost, so its visitors stay
            del self._by_stream[old.connection.stream]
            self.endpoint.disconnect(old.connection)
        lease = old.lease if old else self._open(request, now)
        lease.fingerprint = request.fingerprint
        renewals = TokenBucket(RENEWAL_RATE, RENEWAL_BURST, now)
        tenant = _Tenant(connection, request, lease, began=now, heard_at=now, renewals=renewals)
        self._by_stream[connection.stream] = self._by_port[lease.port] = tenant
        self._reserve(tenant, now)
        self.endpoint.admit(connection)
        granted = LeaseGranted(settings.advertise, lease.port, lease.token, settings.https)
        self.endpoint.send(connection, granted)
        self.endpoint.log(f"port {lease.port} is lent to {host}", address=host)

    def _authenticate(self, request: LeaseRequest, binding: bytes, now: float) -> None:
        if secret := self._settings.secret:
            if not request.permit:
                raise _Refusal("this gateway needs its secret: give --gateway-secret-file")
            if request.guest:
                secret = party_secret(secret, request.party)
            if not hmac.compare_digest(request.permit, permit(secret, binding)):
                raise _Refusal("its secret is not the one in --gateway-secret-file")
            if self._has_overstayed(request, now):
                raise _Refusal(PARTY_IS_OVER)
        try:
            check_proof(request.key, request.proof, binding)
        except ValueError:
            raise Malformed("no proof of owning that lease") from None

    def _has_overstayed(self, request: LeaseRequest, now: float) -> bool:
        if not (self._settings.secret and request.guest):
            return False
        return now - self._seen_at.get(request.party, -math.inf) > PARTY_SECONDS

    def _check_shares(self, request: LeaseRequest, host: str, old: _Tenant | None) -> None:
        others = [each for each in self._by_port.values() if each is not old]
        limit = self._settings.max_per_address
        if sum(source(each.host) == source(host) for each in others) >= limit:
            raise _Refusal(f"your address has its limit of {limit} ports at this gateway")
        guests = sum(each.request.guest for each in others if each.request.party == request.party)
        if request.guest and guests >= MAX_GUESTS:
            raise _Refusal(f"a host may bring {MAX_GUESTS} guests to this gateway")

    def _open(self, request: LeaseRequest, now: float) -> Lease:
        key, ports = request.key.hex(), self._settings.ports
        if request.insist and request.port not in ports:
            raise _Refusal(f"it lends ports {ports[0]} to {ports[-1]}, and not {request.port}")
        choices = self._reservations.choices(key, request.port)
        if request.insist:
            # With a secret, the hosts are one operator's, who may give a port to a new machine.
            is_trusted = self._settings.secret and not request.guest
            is_open = is_trusted or self._reservations.is_open_to(key, request.port)
            choices = [request.port] if is_open else []
        for port in [port for port in choices if port not in self._by_port][:BIND_ATTEMPTS]:
            lease = self._new_lease(port, now)
            if self._ports.open(lease):
                return lease
        raise _Refusal(f"port {request.port} is taken" if request.insist else "it has no free port")

    def _new_lease(self, port: int, now: float) -> Lease:
        def tell_host(message: VisitorWaiting) -> bool:
            connection = self._by_port[port].connection
            if is_writable := not connection.full:
                self.endpoint.send(connection, message)
            return is_writable

        return Lease(
            port,
            self._settings.quota,
            self.traffic,
            self._random,
            now,
            tell_host=tell_host,
            is_crowded=self._is_crowded,
        )

    def _is_crowded(self, lease: Lease) -> bool:
        most = max(MAX_CONNECTIONS, self._settings.quota.connections)
        return self._connections >= most and lease.connections >= most / len(self._by_port)

    def _reserve(self, tenant: _Tenant, now: float) -> None:
        request = tenant.request
        reservation = Reservation(
            port=tenant.lease.port,
            key=request.key.hex(),
            source=source(tenant.host),
            party="" if request.guest else request.party,
        )
        self._reservations.reserve(reservation, in_use=self._by_port.__contains__)
        parties = {each.party for each in self._reservations if each.party}
        parties |= {each.request.party for each in self._by_port.values()} & self._seen_at.keys()
        self._seen_at = {party: self._seen_at.get(party, now) for party in parties}
