"""One message of 32 bytes in each packet, echoed, for the CPU time of both ends together."""

import asyncio
import ssl
import time

from cryptography.hazmat.primitives.serialization import load_pem_private_key

from benchmarks.support import bare
from benchmarks.support.pair import linked, run_until
from benchmarks.support.table import Row, interleaved
from gameod.runtime.ports import free_ports
from gameod.runtime.tls.identity import new_identity

MESSAGE = bytes(range(32))
IN_FLIGHT = 4


class Rally:
    """Keeps `IN_FLIGHT` messages under way with `send`, until `count` have come back."""

    def __init__(self, send):
        self._send, self._count, self._back = send, 0, 0

    def begin(self, count):
        self._count, self._back, self._began = count, 0, time.process_time()
        for _ in range(IN_FLIGHT):
            self._send()

    def returned(self, data):
        assert data == MESSAGE
        self._back += 1
        if self._back + IN_FLIGHT <= self._count:
            self._send()
        elif self._back == self._count:
            self.rate = self._count / (time.process_time() - self._began)

    def over(self):
        return self._back == self._count

    def play(self, count):
        self.begin(count)
        run_until(self.over)
        return self.rate


class Player:
    """Sends when congestion control lets it, and otherwise at a later tick."""

    def __init__(self):
        self.rally, self._waiting, self._now = None, [], 0

    def send(self, data=MESSAGE):
        if self.link.ready(self._now):
            self.link.send(self._now, data)
        else:
            self._waiting.append(data)

    def payload(self, data, now):
        self._now = now
        (self.rally.returned if self.rally else self.send)(data)

    def tick(self, now):
        self._now, waiting, self._waiting = now, self._waiting, []
        for data in waiting:
            self.send(data)


def by_gameod(count):
    with linked(near := Player(), Player()):
        near.rally = Rally(near.send)
        near.rally.play(3000)  # while the link finds its rate
        return near.rally.play(count)


def by_bare(count):
    ports = bare.Echo().listen(), (near := bare.Sealed()).listen()
    place = "127.0.0.1", ports[0].getHost().port
    rally = Rally(lambda: near.send(MESSAGE, place))
    near.opened = lambda plain, source: rally.returned(plain)
    rate = rally.play(count)
    for port in ports:
        port.stopListening()
    return rate


async def by_aioquic(count):
    from aioquic.asyncio import QuicConnectionProtocol
    from aioquic.asyncio.server import serve
    from aioquic.quic.configuration import QuicConfiguration
    from aioquic.quic.connection import QuicConnection
    from aioquic.quic.events import DatagramFrameReceived

    class Quic(QuicConnectionProtocol):
        rally = None

        def send(self, data=MESSAGE):
            self._quic.send_datagram_frame(data)
            self.transmit()

        def quic_event_received(self, event):
            if isinstance(event, DatagramFrameReceived):
                (self.rally.returned if self.rally else self.send)(event.data)

    def settings(**own):
        return QuicConfiguration(alpn_protocols=["echo"], max_datagram_frame_size=1200, **own)

    identity, place = new_identity(), ("127.0.0.1", free_ports(1)[0])
    key = load_pem_private_key(identity.key, None)
    theirs = settings(is_client=False, certificate=identity.certificate, private_key=key)
    server = await serve(*place, configuration=theirs, create_protocol=Quic)
    transport, near = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: Quic(QuicConnection(configuration=settings(verify_mode=ssl.CERT_NONE))),
        ("127.0.0.1", 0),
    )
    near.connect(place)
    await near.wait_connected()
    near.rally = Rally(near.send)
    near.rally.begin(count)
    async with asyncio.timeout(60):
        while not near.rally.over():
            await asyncio.sleep(0.05)
    transport.close()
    server.close()
    return near.rally.rate


def rows(quick):
    count = 5000 if quick else 20_000
    ours, quic, least = interleaved(
        3 if quick else 7,
        lambda: by_gameod(count),
        lambda: asyncio.run(by_aioquic(count // 4)),
        lambda: by_bare(count),
    )
    yield Row("Echoes of one message a packet, a CPU-second", f"{ours:,.0f}")
    yield Row(
        f"  beside aioquic's {quic:,.0f}", f"{ours / quic:.2f} x", "at least 3 x", ours >= 3 * quic
    )
    what = f"  cost beside a bare echo's {least:,.0f}"
    yield Row(what, f"{least / ours:.2f} x", "at most 2 x", least <= 2 * ours)
