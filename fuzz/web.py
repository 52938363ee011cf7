"""One browser's connection: its HTTP requests, its WebSocket frames and its Noise messages.

An input is a list of steps. Each sends bytes as they are, as a frame, or as an encrypted message,
or it lets the write buffer fill or drain.
"""

import contextlib
from http import HTTPStatus

from twisted.internet.task import Clock
from twisted.internet.testing import StringTransport
from wsproto import events
from wsproto.utilities import LocalProtocolError

from fuzz.mutation import encode, read
from gameod.runtime.tls.identity import new_identity
from gameod.web.http import MAX_REQUEST, HttpConnection, Response
from gameod.web.noise import Responder
from gameod.web.websocket import WebSocketStream
from tests.web.raw_browser import RawBrowser

_RESPONDER = Responder(new_identity())
_PAGE = Response.compressed(b"page " * 20_000, "text/html", {})
_GET = b"GET /main?name=ada HTTP/1.1\r\nHost: a\r\nAccept-Encoding: gzip\r\n\r\n"
_UPGRADE = (
    b"GET /_/socket/0 HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n"
    b"Sec-WebSocket-Extensions: permessage-deflate\r\nSec-WebSocket-Protocol: a, b\r\n\r\n"
)
_PING, _CLOSE = b"\x89\x81\0\0\0\0a", b"\x88\x82\0\0\0\0\x03\xe9"
RAW, UPGRADE, FRAME, SEALED, PAUSE, RESUME = range(6)


class _Transport(StringTransport):
    def setTcpNoDelay(self, enabled):
        pass


class _Loop(Clock):
    now, call_later = Clock.seconds, Clock.callLater

    def cancel(self, timer):
        if timer and timer.active():
            timer.cancel()


class _Daemon:
    """Stands for the port and the driver, and notes what a node would be told."""

    def __init__(self):
        self.loop, self.stream = _Loop(), None
        self.answered, self.is_secured, self.messages, self.endings = 0, False, [], 0

    def respond(self, path, connection):
        self.answered += 1
        return _PAGE

    def open_stream(self, path, connection):
        if path != "/_/socket/0":
            return Response.refusal(HTTPStatus.NOT_FOUND, Connection="close")
        assert self.stream is None
        self.stream = WebSocketStream(
            self,
            1,
            self.loop,
            host=connection.host,
            handshake=lambda first: _RESPONDER.answer(first, []),
            forget=self.forget,
        )
        return self.stream

    def forget(self, connection):
        pass

    def secured(self, stream, security):
        assert not self.is_secured
        self.is_secured = True

    def received(self, stream, data):
        assert self.is_secured
        self.messages.append(data)

    def backpressure(self, stream, full):
        pass

    def ended(self, stream, reason):
        self.endings += 1


class _Visit:
    def __init__(self):
        self.daemon, self.transport = _Daemon(), _Transport()
        self.connection = HttpConnection(self.daemon, "192.0.2.1", self.daemon.loop)
        self.connection.makeConnection(self.transport)
        self.page, self.sealed = None, []

    def send(self, data):
        if data and not self.transport.disconnecting:
            self.connection.dataReceived(data)

    def take(self, step, data):
        if step == RAW:
            self.send(data)
        elif step == UPGRADE and not self.page and not self.daemon.stream:
            self._upgrade()
        elif step in (PAUSE, RESUME) and (producer := self.transport.producer):
            producer.pauseProducing() if step == PAUSE else producer.resumeProducing()
        elif step in (FRAME, SEALED) and self.page and self.page.payload:
            if step == SEALED:
                self.sealed.append(data[1:])
                data = self.page.noise.encrypt(data)
            with contextlib.suppress(LocalProtocolError):  # the server has closed it
                self.page.send_event(events.BytesMessage(data))

    def _upgrade(self):
        self.transport.clear()
        self.page = RawBrowser(self.send, "0")
        while self.daemon.stream and not self.page.payload and self.transport.value():
            answer = self.transport.value()
            self.transport.clear()
            if not (self.daemon.is_secured or answer.startswith(b"HTTP/1.1 101")):
                return
            self.page.receive(answer)


def seeds():
    post = b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n"
    yield encode([(RAW, _GET), (PAUSE, b""), (RAW, post + _GET), (RESUME, b"")])
    yield encode([(RAW, _GET.replace(b"GET", b"HEAD").replace(b"1.1", b"1.0"))])
    yield encode([(RAW, _UPGRADE + b"\x82\xa0\0\0\0\0" + bytes(range(32)) + _PING), (RAW, _CLOSE)])
    yield encode([(UPGRADE, b""), (SEALED, b"\0hello"), (RAW, _PING), (SEALED, b"\0again")])
    yield encode([(RAW, _GET), (UPGRADE, b""), (SEALED, b"\0hello"), (FRAME, bytes(40))])


def run(data):
    """Nothing raises, the node gets only what was encrypted for it, and no timer is left."""
    if not (steps := read(data, list[tuple[int, bytes]])):
        return False
    visit = _Visit()
    for step, some in steps[:32]:
        visit.take(step, some[: 2 * MAX_REQUEST])
    visit.connection.connectionLost()
    daemon = visit.daemon
    assert daemon.messages == visit.sealed[: len(daemon.messages)]
    assert daemon.endings == (daemon.stream is not None)
    assert daemon.loop.getDelayedCalls() == []
    return bool(daemon.answered or daemon.is_secured)
