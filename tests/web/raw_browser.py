"""A page's side of a stream, in Python. Its handshake is the `noiseprotocol` package's."""

import hashlib
import hmac
import json

from noise.connection import NoiseConnection
from twisted.internet import protocol
from wsproto import ConnectionType, WSConnection, events

from gameod.net.node import Security
from gameod.runtime.driver import Driver
from gameod.runtime.streams import Stream


def initiator():
    noise = NoiseConnection.from_name(b"Noise_NX_25519_ChaChaPoly_SHA256")
    noise.set_as_initiator()
    noise.set_prologue(b"gameod web 1")
    noise.start_handshake()
    return noise


def binding_of(noise, payload):
    return hmac.digest(bytes.fromhex(payload["secret"]), noise.get_handshake_hash(), "sha256")


class RawBrowser:
    """It gives its bytes to `send`, and is given the server's by `receive`."""

    def __init__(self, send, fingerprint):
        self.socket, self.noise = WSConnection(ConnectionType.CLIENT), initiator()
        self.payload = self.routes = self.ending = None
        """The handshake's, the newest that were named, and the event that refused or closed it."""
        self._send, self._message = send, b""
        self.send_event(events.Request("127.0.0.1", f"/_/socket/{fingerprint}"))

    def send_event(self, event):
        self._send(self.socket.send(event))

    def write(self, data):
        self.send_event(events.BytesMessage(self.noise.encrypt(b"\0" + data)))

    def receive(self, data):
        """Returns the bytes of the stream that have come."""
        self.socket.receive_data(data)
        stream = b""
        for event in self.socket.events():
            if isinstance(event, events.AcceptConnection):
                self.send_event(events.BytesMessage(bytes(self.noise.write_message())))
            elif isinstance(event, events.RejectConnection | events.CloseConnection):
                self.ending = event
            elif isinstance(event, events.BytesMessage):
                self._message += event.data
                if event.message_finished:
                    stream += self._take(self._message)
                    self._message = b""
        return stream

    def _take(self, message):
        if self.payload is None:
            self.payload = json.loads(self.noise.read_message(message))
            self.routes = self.payload["routes"]
            return b""
        plain = self.noise.decrypt(message)
        if plain[0] == 1:
            self.routes = json.loads(plain[1:])
            return b""
        return plain[1:]

    def security(self, host):
        fingerprint = hashlib.sha256(bytes.fromhex(self.payload["key"])).hexdigest()
        return Security(binding_of(self.noise, self.payload), host, fingerprint, has_udp=False)


class _Dialled(Stream):
    fingerprint = ""
    dialling = None

    def close(self):
        if self.connected or self.dialling.called:
            super().close()
        else:
            self.closing = True
            self.dialling.cancel()

    def connectionMade(self):
        super().connectionMade()
        self.browser = RawBrowser(super().write, self.fingerprint)

    def write(self, data):
        self.browser.write(data)

    def dataReceived(self, data):
        was_secured = self.browser.payload is not None
        stream = self.browser.receive(data)
        if self.browser.payload and not was_secured:
            self._owner.secured(self, self.browser.security(self.transport.getPeer().host))
        if stream:
            self._owner.received(self, stream)


class BrowserDriver(Driver):
    """Runs a real client on WebSockets, to servers that have this fingerprint."""

    def __init__(self, fingerprint):
        super().__init__()
        self._fingerprint = fingerprint
        self._udp.send = lambda datagrams: None

    def _dial(self, number, host, port):
        stream = self._streams[number] = _Dialled(self, number, self._loop)
        stream.fingerprint = self._fingerprint
        factory = protocol.Factory.forProtocol(lambda: stream)
        factory.noisy = False
        stream.dialling = self._loop.connect(host, port, None, factory)
        stream.dialling.addErrback(stream.connectionLost)
