"""A gateway and a host that uses one, each given what the other end or a stranger might send.

An input is a list of steps: what happens, who does it, and some bytes. A request is signed and
given the secret's proof again after it is changed, and a datagram may be given the real token.
"""

from random import Random

from msgspec.structs import replace

from fuzz.mutation import encode, read
from gameod.gateway import wire
from gameod.gateway.client import GatewayAccess, LeaseHolder, ThroughGateway
from gameod.gateway.gateway import Gateway, GatewaySettings
from gameod.gateway.lease import Quota
from gameod.net.address import Address
from gameod.net.endpoint import EndpointNode
from gameod.net.framing import frame
from gameod.net.handshake import Ping, write_handshake
from gameod.net.node import Datagram, Dial, Fanout, Security, Write
from gameod.net.player_key import PlayerKey
from gameod.net.rate_limits import source
from gameod.protocol.gateway_host import (
    LeaseGranted,
    LeaseRenewal,
    LeaseRequest,
    LeaseTaken,
    VisitorWaiting,
)
from gameod.protocol.handshake import new_endpoint, read_handshake

_SECRET, _BINDING, _TOKEN = "the secret", bytes(32), b"12345678"
_HEAD = write_handshake(Ping())[4:12]
_HOSTS = "192.0.2.1", "192.0.2.2", "2001:db8::1", "2001:db8:1::1"
_GATEWAY = "198.51.100.1"
_QUOTA = Quota(rate=4000, connections=3)
_STEPS = (
    "request", "say", "hang_up", "wait", "keepalive", "confirm", "visit", "dial_back", "datagram",
    "host_datagram", "gateway_says", "gateway_datagram",
)  # fmt: skip


def _place(who):
    return _HOSTS[who % len(_HOSTS)], 1 + who // len(_HOSTS)


class _Stream:
    def __init__(self, place):
        self.place = place

    def close(self):
        pass


class _Scene:
    """The methods in `_STEPS` each take a number below 256, and bytes."""

    def __init__(self):
        self._now, self._leases, self._streams, self._tickets = 0.0, [], {}, []
        self._connected, self._sent, self._cookie = set(), [], b""
        settings = GatewaySettings(ports=range(1, 4), secret=_SECRET, quota=_QUOTA)
        self._gateway = Gateway(settings, self, Random(1), 0)
        self._endpoint = endpoint = new_endpoint(lambda now: now + 1, None, Random(1), 0)
        endpoint.on_stray_datagram = lambda data, place, _: endpoint.act(Fanout(data, [place]))
        self._holder = LeaseHolder(
            endpoint,
            GatewayAccess(address=Address(_GATEWAY)),
            seed=bytes(32),
            fingerprint="",
            known={},
            dial_back=self._check_dial_back,
            random=Random(1),
        )
        self._host, self._host_stream = ThroughGateway(EndpointNode(endpoint), self._holder), 0
        self.wait(0, b"")

    @property
    def has_leased(self):
        return bool(self._leases or self._holder.granted)

    # The gateway's driver

    def open(self, lease):
        assert all(lease.port != other.port for other in self._leases), "a port was lent twice"
        self._leases.append(lease)
        return True

    def close(self, lease):
        self._leases.remove(lease)

    def request(self, who, data):
        if asked := read(data, LeaseRequest):
            key = PlayerKey(bytes([who % 5]) * 32)
            secret = wire.party_secret(_SECRET, asked.party) if asked.guest else _SECRET
            permit, proof = wire.permit(secret, _BINDING), key.prove(_BINDING)
            data = encode(replace(asked, key=key.public, proof=proof, permit=permit))
        stream = self._streams[who] = self._gateway.accept(self._now, _place(who)[0])
        self._gateway.secured(stream, Security(_BINDING, _place(who)[0]), self._now)
        self.say(who, data)

    def say(self, who, data):
        self._gateway.received(self._streams.get(who, 0), frame(_HEAD + data), self._now)

    def hang_up(self, who, data):
        self._gateway.closed(self._streams.get(who, 0), "closed", self._now)

    def wait(self, who, data):
        self._now += who / 8
        self._gateway.tick(self._now)
        self._host.tick(self._now)

    def keepalive(self, who, data):
        for lease in self._leases:
            self._forward(lease, wire.keepalive(lease.token) + data, _place(who))

    def confirm(self, who, data):
        self.say(who, encode(LeaseRenewal(self._cookie)))

    def visit(self, who, data):
        for lease in self._leases:
            lease.offer(_Stream(_place(who)), _place(who), self._now)

    def dial_back(self, who, data):
        ticket = (self._tickets.pop(0) if self._tickets else b"") + data
        for lease in self._leases:
            if stream := lease.claim(ticket):
                self._connected.add((lease, source(stream.place[0])))
                assert not lease.claim(ticket), "a ticket worked twice"
                if who % 2:
                    lease.release(stream)

    def datagram(self, who, data):
        for lease in self._leases:
            self._forward(lease, data, _place(who))

    def host_datagram(self, who, data):
        for lease in self._leases:
            self._forward(lease, wire.header(lease.token, _place(who)) + data, _place(0))

    def _forward(self, lease, data, sender):
        lease.forward([(data, sender)], lambda *sent: self._sent.append(sent), self._now)
        assert len(self._sent) <= 1, "a datagram was multiplied"
        if not self._sent:
            return
        out, place = self._sent.pop()
        if out == wire.header(lease.token, sender) + data:
            assert (lease, source(sender[0])) in self._connected, "a stranger was let in"
        elif out == data[wire.HEADER_BYTES :]:
            assert (lease, source(place[0])) in self._connected, "a stranger was sent to"
        else:
            assert (place, len(out)) == (sender, len(data)), "a keepalive was amplified"
            self._cookie = out.removeprefix(lease.token)

    # The host's driver

    def gateway_says(self, who, data):
        self._host.received(self._host_stream, frame(_HEAD + data), self._now)

    def gateway_datagram(self, who, data):
        token = self._holder.granted.token if self._holder.granted and who % 2 else b""
        self._host.datagram(token + data, self._holder.place or (_GATEWAY, 1), self._now)

    def _check_dial_back(self, place, first, visitor):
        assert place[0] == _GATEWAY, "the host was sent to another machine"

    def act(self):
        for action in self._gateway.actions():
            message = read_handshake(action.data[4:]) if isinstance(action, Write) else None
            if isinstance(message, VisitorWaiting):
                self._tickets.append(message.ticket)
        for action in self._host.actions():
            if isinstance(action, Dial):
                self._host_stream = action.stream
                self._host.secured(action.stream, Security(_BINDING, _GATEWAY), self._now)
            elif isinstance(action, Datagram):
                assert action.to[0] == _GATEWAY
        if public := self._endpoint.public_address:
            Address.parse(Address(*public).invite)
        for lease in self._leases:
            assert max(lease.connections, lease.flows) <= _QUOTA.connections, "past the quota"
        self._gateway.figures(self._now)


def _input(*steps):
    def word(data):
        return data if isinstance(data, bytes) else encode(data)

    return encode([(_STEPS.index(name), who, word(data)) for name, who, data in steps])


def seeds():
    request = LeaseRequest(b"", b"", b"", "0" * 16, "f")
    opening = ("request", 0, request), ("keepalive", 0, b""), ("confirm", 0, b"")
    playing = []
    for who in 1, 5, 9, 2:
        playing += [("visit", who, b""), ("dial_back", who, b""), ("datagram", who, b"command")]
        playing.append(("host_datagram", who, b"update" * 100))
    yield _input(*opening, *playing, ("datagram", 3, b"forged"), ("wait", 9, b""))
    yield _input(*opening, *playing, *[("confirm", 0, b""), ("wait", 9, b"")] * 35, *playing)
    guest = replace(request, guest=True, port=2, insist=True)
    rival = replace(request, party="1" * 16)
    others = ("request", 1, guest), ("request", 5, request), ("request", 10, rival)
    yield _input(*opening, *others, ("hang_up", 1, b""), ("request", 2, rival))
    datagram = wire.header(b"", _place(2)) + b"command"
    yield _input(
        ("gateway_says", 0, LeaseGranted("gateway.example", 7500, _TOKEN)),
        ("gateway_datagram", 1, b"a cookie"),
        ("gateway_says", 0, VisitorWaiting(bytes(16), _place(2))),
        ("gateway_datagram", 1, datagram),
        ("wait", 50, b""),
        ("gateway_says", 0, LeaseRenewal()),
        ("gateway_says", 0, LeaseTaken()),
        ("wait", 200, b""),
        ("gateway_says", 0, LeaseGranted("", 7501, _TOKEN)),
    )


def run(data):
    scene = _Scene()
    scene.act()
    for kind, who, piece in read(data, list[tuple[int, int, bytes]]) or ():
        getattr(scene, _STEPS[kind % len(_STEPS)])(who % 256, piece)
        scene.act()
    return scene.has_leased
