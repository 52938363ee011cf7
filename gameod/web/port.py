"""Browsers on a daemon's own port. Each connection has passed its accept queue, and its limits."""

import functools
from collections.abc import Callable, Iterable
from http import HTTPStatus

from twisted.internet import protocol

from gameod.net.address import numeric
from gameod.net.handshake import Contact
from gameod.net.rate_limits import (
    MAX_PER_ADDRESS,
    AddressBuckets,
    WaitingLine,
    WarningLimiter,
    source,
)
from gameod.runtime.accept_queue import is_tls
from gameod.runtime.driver import Driver, note
from gameod.runtime.loops import Timer, TwistedLoop
from gameod.runtime.streams import Stream, tls_around
from gameod.runtime.tls.identity import Identity
from gameod.web.http import HttpConnection, Response
from gameod.web.noise import Responder, Route, Session
from gameod.web.websocket import WebSocketStream

SOCKET_PREFIX = "/_/socket/"
MAX_CONNECTIONS = 2048
"""Of HTTP. A WebSocket counts as any other stream does."""
REQUEST_RATE, REQUEST_BURST = 1, 64
BYTE_RATE, BYTE_BURST = 10_000, 12_000_000
"""A second and at once, for each player that an address may have: a first visit, and then some."""
ROUTES_SECONDS = 1.0
MAX_ROUTES = 64


class HttpPort:
    """Answers HTTP and HTTPS on the port of a driver that listens. `files` answers a path."""

    def __init__(
        self, driver: Driver, files: Callable[[str], Response], per_address: int = MAX_PER_ADDRESS
    ) -> None:
        self._driver, self._files, self._loop = driver, files, TwistedLoop()
        self._connections = WaitingLine[HttpConnection](MAX_CONNECTIONS)
        places = max(per_address, MAX_PER_ADDRESS)
        self._requests = AddressBuckets(REQUEST_RATE * places, REQUEST_BURST * places)
        self._bytes = AddressBuckets(BYTE_RATE * places, BYTE_BURST * places)
        self._complain = WarningLimiter(note)
        driver.accept_queue.browsers = self._accept

    def close(self) -> None:
        while connection := self._connections.oldest:
            connection.abort()

    def respond(self, path: str, connection: HttpConnection) -> Response:
        now, host = self._loop.now(), connection.host
        allowance = self._bytes.of(host, now)
        if not (self._requests.of(host, now).take(1, now) and allowance.allows(now)):
            self._complain(f"refused {source(host)}: too many requests", now)
            words = "Too many requests have come from your address. Try again in a moment."
            return Response.refusal(HTTPStatus.TOO_MANY_REQUESTS, words, Connection="close")
        response = self._files(path)
        allowance.spend(len(response.body))
        return response

    def open_stream(self, path: str, connection: HttpConnection) -> Stream | Response:
        return Response.refusal(HTTPStatus.NOT_FOUND, Connection="close")

    def forget(self, connection: HttpConnection) -> None:
        self._connections.discard(connection)

    def _accept(self, host: str, first: bytes) -> protocol.Protocol:
        connection = HttpConnection(self, str(numeric(host)), self._loop)
        if evicted := self._connections.add(connection, host):
            evicted.abort()
        return tls_around(connection, self._driver.answering) if is_tls(first) else connection


class WebSocketPort(HttpPort):
    """Also gives the driver's node WebSockets. `others` are the servers that it names to clients.

    It goes on proving the `identity` that it began with, which is the one that others name.
    """

    def __init__(
        self,
        driver: Driver,
        files: Callable[[str], Response],
        per_address: int,
        *,
        identity: Identity,
        others: Callable[[], Iterable[Contact]],
    ) -> None:
        super().__init__(driver, files, per_address)
        self._responder, self._others = Responder(identity), others
        # Another site's page cannot know a fingerprint, so it cannot use its visitors to dial here.
        self._paths = {SOCKET_PREFIX + fingerprint for fingerprint in identity.fingerprints}
        self._streams: set[WebSocketStream] = set()
        self._routes: list[Route] = []
        self._timer: Timer | None = None

    def close(self) -> None:
        super().close()
        self._loop.cancel(self._timer)

    def open_stream(self, path: str, connection: HttpConnection) -> Stream | Response:
        if path not in self._paths:
            return super().open_stream(path, connection)
        make = functools.partial(
            WebSocketStream,
            self._driver,
            loop=self._loop,
            host=connection.host,
            handshake=self._handshake,
            forget=self._streams.discard,
        )
        if not (stream := self._driver.adopt(connection.host, make)):
            return Response.refusal(HTTPStatus.SERVICE_UNAVAILABLE, Connection="close")
        if not self._timer:
            self._update_routes()
        self._streams.add(stream)
        return stream

    def _handshake(self, first: bytes) -> Session:
        return self._responder.answer(first, self._routes)

    def _update_routes(self) -> None:
        named = {(contact.host, contact.port, contact.fingerprint) for contact in self._others()}
        routes = sorted(named)[:MAX_ROUTES]
        if routes != self._routes:
            self._routes = routes
            for stream in list(self._streams):
                stream.send_routes(routes)
        self._timer = self._loop.call_later(ROUTES_SECONDS, self._update_routes)
