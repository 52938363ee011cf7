"""Reliable messages of 32 bytes, in batches, for the CPU time of sender and receiver together."""

import contextlib
import time

from benchmarks.support.pair import linked, run_until
from benchmarks.support.table import Row, interleaved
from gameod.runtime.ports import free_ports

BATCH = 1000
MESSAGES = [b"%032d" % number for number in range(BATCH)]


class Tally:
    """Each library hands every message to a Python call, as it would in a game."""

    def __init__(self):
        self.got = []

    def message(self, data, now=None):
        self.got.append(data)

    def rate(self, batches, began):
        spent = time.process_time() - began
        assert self.got == MESSAGES * batches, "messages were lost, changed or out of order"
        count, self.got = len(self.got), []
        return count / spent

    def tick(self, now):
        pass


class Source:
    batches = 0

    def tick(self, now):
        if self.batches and not self.link.backlog:
            self.batches -= 1
            put = self.link.send_message
            for message in MESSAGES:
                put(message)


def by_gameod(batches):
    with linked(source := Source(), tally := Tally()):

        def send(batches):
            began, source.batches = time.process_time(), batches
            run_until(lambda: len(tally.got) == BATCH * batches)
            return tally.rate(batches, began)

        send(40)  # while the link finds its rate
        return send(batches)


def by_enet(batches):
    import enet

    address, tally = enet.Address(b"127.0.0.1", free_ports(1)[0]), Tally()
    server, client = enet.Host(address, 1, 1, 0, 0), enet.Host(None, 1, 1, 0, 0)
    peer = client.connect(address, 1)
    while client.service(1).type != enet.EVENT_TYPE_CONNECT:
        server.service(1)
    began = time.process_time()
    for batch in range(1, batches + 1):
        for message in MESSAGES:
            peer.send(0, enet.Packet(message, enet.PACKET_FLAG_RELIABLE))
        while len(tally.got) < BATCH * batch:
            client.service(0)
            while (event := server.service(0)).type != enet.EVENT_TYPE_NONE:
                if event.type == enet.EVENT_TYPE_RECEIVE:
                    tally.message(event.packet.data)
    return tally.rate(batches, began)


def by_podsixnet(batches):
    from PodSixNet.Channel import Channel
    from PodSixNet.EndPoint import EndPoint
    from PodSixNet.Server import Server

    address, tally = ("127.0.0.1", free_ports(1)[0]), Tally()

    class Receiver(Channel):
        def Network_m(self, data):
            tally.message(data["d"].encode())

    server, client = Server(Receiver, address), EndPoint(address)
    client.DoConnect()
    with contextlib.redirect_stdout(None):  # it prints each connection
        while not (client.isConnected and server.channels):
            client.Pump()
            server.Pump()
    texts, began = [message.decode() for message in MESSAGES], time.process_time()
    for batch in range(1, batches + 1):
        for text in texts:
            client.Send({"action": "m", "d": text})
        while len(tally.got) < BATCH * batch:
            client.Pump()
            server.Pump()
    rate = tally.rate(batches, began)
    for each in (client, *server.channels, server):
        each.close()
    return rate


def rows(quick):
    batches = 30 if quick else 100
    ours, enet, podsixnet = interleaved(
        3 if quick else 7,
        lambda: by_gameod(batches),
        lambda: by_enet(batches),
        lambda: by_podsixnet(batches // 2),
    )
    yield Row("Reliable 32-byte messages, a CPU-second", f"{ours:,.0f}")
    for name, theirs, target in ("pyenet", enet, 1.1), ("PodSixNet", podsixnet, 4):
        what, ratio = f"  beside {name}'s {theirs:,.0f}", ours / theirs
        yield Row(what, f"{ratio:.2f} x", f"at least {target} x", ratio >= target)
