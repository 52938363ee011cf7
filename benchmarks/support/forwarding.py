"""The other processes of the gateway's benchmark.

`python -m benchmarks.support.forwarding hosts COUNT GATEWAY` runs hosts that echo each datagram,
and prints each one's own port and its lent one. `... bare PORT...` forwards to those ports in
the least that Python can do, and prints its own.
"""

import random
import select
import socket
import sys

from gameod.daemons.common.internet import InternetAccess
from gameod.directory.listed import Publicity
from gameod.gateway.client import GatewayAccess
from gameod.net.address import Address
from gameod.net.endpoint import EndpointNode
from gameod.net.node import Datagram
from gameod.protocol.handshake import new_endpoint
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.tls.identity import new_identity

LOOPBACK = "127.0.0.1"
UPDATE_PADDING = bytes(200)
"""With it, an answer is as large as an update among 16 cars that bots drive."""


def start_host(gateway):
    driver, identity = Driver(), new_identity()
    port = driver.listen(identity, 0, LOOPBACK, per_address=10_000)
    endpoint = new_endpoint(lambda now: now + 0.05, None, random.SystemRandom(), driver.now())
    endpoint.on_stray_datagram = lambda data, source, _: endpoint.act(
        Datagram(data + UPDATE_PADDING, source)
    )
    publicity = Publicity(gateway=GatewayAccess(address=gateway))
    internet = InternetAccess(
        EndpointNode(endpoint), driver, publicity, identity, listens_at=(LOOPBACK, port), known={}
    )
    internet.listeners.append(
        lambda: internet.address and print("host", port, internet.address[1], flush=True)
    )
    driver.start(internet.node)


def forward_one(sock, host):
    read, send = sock.recvfrom, sock.sendto
    while True:
        data, source = read(2048)
        if source == host:
            send(data[2:], (LOOPBACK, int.from_bytes(data[:2])))
        else:
            send(source[1].to_bytes(2) + data, host)


def forward_many(pairs):
    poll, by_number = select.epoll(), {}
    for sock, host in pairs:
        poll.register(sock, select.EPOLLIN)
        by_number[sock.fileno()] = sock.recvfrom, sock.sendto, host
    while True:
        for number, _ in poll.poll():
            read, send, host = by_number[number]
            data, source = read(2048)
            if source == host:
                send(data[2:], (LOOPBACK, int.from_bytes(data[:2])))
            else:
                send(source[1].to_bytes(2) + data, host)


def bare(ports):
    pairs = []
    for port in ports:
        sock = socket.socket(type=socket.SOCK_DGRAM)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        sock.bind((LOOPBACK, 0))
        pairs.append((sock, (LOOPBACK, port)))
    print("ports", *(sock.getsockname()[1] for sock, _ in pairs), flush=True)
    if len(pairs) == 1:
        forward_one(*pairs[0])
    forward_many(pairs)


if __name__ == "__main__":
    if sys.argv[1] == "bare":
        bare([int(word) for word in sys.argv[2:]])
    for _ in range(int(sys.argv[2])):
        start_host(Address.parse(sys.argv[3]))
    steady_reactor().run()
