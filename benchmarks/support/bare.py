"""The least that an encrypted echo on Twisted can do: ChaCha20-Poly1305, and nothing else.

`python -m benchmarks.support.bare PORT SIZE` answers each datagram with one of SIZE bytes.
"""

import sys

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from twisted.internet.protocol import DatagramProtocol

from gameod.net.link.cipher import OVERHEAD
from gameod.runtime.reactor import steady_reactor

_CIPHER = ChaCha20Poly1305(bytes(32))


class Sealed(DatagramProtocol):
    noisy, counter = False, 0

    def send(self, plain, to):
        self.counter += 1
        nonce = self.counter.to_bytes(12)
        self.transport.write(nonce + _CIPHER.encrypt(nonce, plain, None), to)

    def datagramReceived(self, datagram, source):
        self.opened(_CIPHER.decrypt(datagram[:12], datagram[12:], None), source)

    def listen(self, port=0):
        return steady_reactor().listenUDP(port, self, "127.0.0.1")


class Echo(Sealed):
    def __init__(self, answer=None):
        self._answer = answer

    def opened(self, plain, source):
        self.send(self._answer or plain, source)


if __name__ == "__main__":
    Echo(bytes(int(sys.argv[2]) - OVERHEAD)).listen(int(sys.argv[1]))
    print("listening", flush=True)
    steady_reactor().run()
