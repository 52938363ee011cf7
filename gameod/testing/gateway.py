"""The production gateway on the simulated network, and a cluster whose machines are behind NAT."""

import hashlib
import ipaddress
from collections.abc import Callable
from random import Random
from typing import Any

from attrs import evolve

from gameod.client.client import Client
from gameod.game import AnyGame
from gameod.gateway import wire
from gameod.gateway.client import GatewayAccess, LeaseHolder, ThroughGateway
from gameod.gateway.gateway import Gateway, GatewaySettings
from gameod.gateway.lease import Lease
from gameod.gateway.reservations import Reservation
from gameod.net.address import Address
from gameod.net.endpoint import EndpointNode
from gameod.net.node import Place
from gameod.protocol.handshake import new_endpoint
from gameod.server.server import Server
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation
from gameod.testing.network import Host, Network, Visit

GATEWAY = "gateway"
"""Its machine."""
SECRET = "a secret of the simulated gateway"
FIRST_ADDRESS = ipaddress.IPv4Address("198.51.100.1")
RELEASE_SECONDS = 0.1


class _LentPort(EndpointNode):
    """A node that only hands its datagrams to a function."""

    def __init__(self, forward: Callable[[bytes, Place], None], now: float) -> None:
        super().__init__(new_endpoint(lambda now: now + 60, None, Random(0), now))
        self.endpoint.on_stray_datagram = lambda data, source, _: forward(data, source)


class SimulatedGateway:
    """It is the gateway's driver. Each machine has an IP address, which is all that hosts see."""

    def __init__(self, network: Network, **settings: Any) -> None:
        self._network = network
        self._settings = GatewaySettings(keep_reservations=self._keep, **settings)
        self.reservations: list[Reservation] = []
        """What is on its disk."""
        self.host: Host[Gateway] | None = None
        self._addresses: dict[str, str] = {}
        self._machines: dict[str, str] = {}
        self._ports: dict[int, tuple[Lease, Host[_LentPort]]] = {}
        self._visits: dict[Visit, Lease] = {}
        self._has_connected: set[tuple[str, int]] = set()
        """Each machine that has opened a TCP connection, with the port."""
        self.start()
        self._release()

    def address_of(self, machine: str) -> str:
        if machine not in self._addresses:
            address = self._addresses[machine] = str(FIRST_ADDRESS + len(self._addresses))
            self._machines[address] = machine
        return self._addresses[machine]

    def start(self) -> None:
        self._reset_visits()  # after a power cut, the new machine resets the old connections
        settings = evolve(self._settings, reservations=self.reservations)
        random = Random(self._network.random.getrandbits(64))
        self.host = self._network.start(
            GATEWAY, wire.DEFAULT_PORT, lambda now: Gateway(settings, self, random, now)
        )

    def kill(self, machine: bool = False) -> None:
        """As `kill -9`; or, for the whole machine, as a power cut."""
        assert self.host
        for lease, _ in list(self._ports.values()):
            self.close(lease)
        if not machine:
            self._reset_visits()
        self._network.stop(self.host, machine)
        self.host = None

    def attach(
        self, host: Host[Any], access: GatewayAccess | None = None, seed: str | None = None
    ) -> LeaseHolder:
        """Give a server or a relay that has just been started the option `--gateway`."""
        node = host.node
        holder = LeaseHolder(
            node.endpoint,
            access or self.access(),
            seed=hashlib.sha256((seed or repr(host.place)).encode()).digest(),
            fingerprint=host.fingerprint,
            known={},
            dial_back=lambda *how: self._dial_back(host, *how),
            random=Random(self._network.random.getrandbits(64)),
        )
        wrapper = ThroughGateway(node, holder)
        node.tick, node.datagram, node.actions = wrapper.tick, wrapper.datagram, wrapper.actions
        return holder

    def access(self, port: int = 0) -> GatewayAccess:
        address = Address(GATEWAY, wire.DEFAULT_PORT)
        return GatewayAccess(address=address, secret=self._settings.secret, port=port)

    # What the gateway calls

    def open(self, lease: Lease) -> bool:
        def forward(data: bytes, source: Place) -> None:
            if self.host:
                sender = self.address_of(source[0]), source[1]
                lease.forward([(data, sender)], send, self.host.now)

        def send(data: bytes, place: Place) -> None:
            machine = self._machines[place[0]]
            is_for_host = data.startswith(lease.token)
            if not is_for_host and (machine, lease.port) not in self._has_connected:
                raise Violation(f"the gateway sent a datagram to {machine}, which never connected")
            self._network.send(data, (GATEWAY, lease.port), (machine, place[1]))

        port = self._network.start(GATEWAY, lease.port, lambda now: _LentPort(forward, now))
        self._ports[lease.port] = lease, port
        self._network.forwarded[port.place] = lambda visit: self._visited(lease, visit)
        return True

    def close(self, lease: Lease) -> None:
        _, port = self._ports.pop(lease.port)
        del self._network.forwarded[port.place]
        self._network.stop(port)

    def _keep(self, reservations: list[Reservation]) -> None:
        self.reservations = reservations

    # TCP

    def _visited(self, lease: Lease, visit: Visit) -> None:
        assert self.host
        self._has_connected.add((visit.machine, lease.port))
        self._visits[visit] = lease
        lease.offer(visit, (self.address_of(visit.machine), 1), self.host.now)
        self._network.poll(self.host)

    def _dial_back(self, host: Host[Any], place: Place, first: bytes, visitor: Place) -> None:
        def arrive() -> None:
            is_up = self._network.conditions(host.name, GATEWAY).up
            if is_up and host.running and place[1] in self._ports:
                lease, _ = self._ports[place[1]]
                if isinstance(visit := lease.claim(first.removeprefix(wire.DIAL_BACK)), Visit):
                    visit.join(host, visitor[0])

        handshake_and_ticket = 3 * self._network.conditions(host.name, GATEWAY).latency
        self._network.at(self._network.now + handshake_and_ticket, arrive)

    def _release(self) -> None:
        for visit in [visit for visit in self._visits if not visit.is_open()]:
            self._visits.pop(visit).release(visit)
        self._network.at(self._network.now + RELEASE_SECONDS, self._release)

    def _reset_visits(self) -> None:
        visits, self._visits = self._visits, {}
        for visit in visits:
            visit.close()


class NatCluster(Cluster):
    """Every mirror and player is behind a NAT of its own, and they meet only through a gateway.

    With the setting `friends`, mirror a is a host's and the others are its guests'.
    """

    def __init__(self, game: AnyGame, mirrors: int = 3, **options: Any) -> None:
        super().__init__(game, mirrors, started=False, **options)
        self.gateway = SimulatedGateway(self.network, secret=SECRET)
        self.leases: dict[str, LeaseHolder] = {}
        for name in self.names:
            self.start(name)

    def address(self, mirror: str) -> Address:
        return Address(GATEWAY, GatewaySettings().ports[self.names.index(mirror)])

    def start(self, name: str, /, **settings: Any) -> Host[Server]:
        others = [other for other in self.names if other != name]
        if self._settings.friends:
            others = [] if name == self.names[0] else self.names[:1]
        self.network.behind_nat.add(name)
        host = super().start(name, **{"peers": tuple(map(self.address, others)), **settings})
        self.leases[name] = self.gateway.attach(host, self.gateway.access(self.address(name).port))
        return host

    def join(self, mirror: str | Address, name: str = "", **options: Any) -> Host[Client]:
        address = self.address(mirror) if isinstance(mirror, str) else mirror
        host = super().join(address, name, **options)
        self.network.behind_nat.add(host.name)
        return host
