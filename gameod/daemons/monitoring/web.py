"""A small HTTP port that only answers GET, and that no client can make grow."""

from collections.abc import Callable, Collection, Coroutine
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from twisted.internet.defer import Deferred
from twisted.internet.error import CannotListenError
from twisted.protocols.policies import WrappingFactory
from twisted.web.http import HTTPChannel, HTTPFactory, Request

from gameod.errors import ServiceError
from gameod.net.address import Address, numeric
from gameod.runtime.reactor import steady_reactor

MAX_CONNECTIONS = 64
"""Past this many, the oldest is closed."""
IDLE_SECONDS = 20
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Reply(NamedTuple):
    """The answer to one HTTP request."""

    body: bytes
    kind: str = "text/plain"
    code: int = 200


Answering = Coroutine[Any, Any, Reply]


class _Request(Request):
    """An HTTP request that may have no body."""

    channel: Any

    def gotLength(self, length: int | None) -> None:
        """Twisted would keep a body of any size on disk."""
        super().gotLength(0)  # type: ignore[no-untyped-call]

    def handleContentChunk(self, data: bytes) -> None:
        self.channel.transport.abortConnection()

    def process(self) -> None:
        Deferred.fromCoroutine(self._respond())

    async def _respond(self) -> None:
        reply = await self.channel.factory.answer(self)
        if self.channel is None:  # whoever asked has gone meanwhile
            return
        self.setResponseCode(reply.code)
        own = {"Content-Type": f"{reply.kind}; charset=utf-8", "Content-Length": len(reply.body)}
        for name, value in (_HEADERS | own).items():
            self.responseHeaders.setRawHeaders(name, [str(value)])
        self.write(reply.body)  # type: ignore[no-untyped-call]
        self.finish()  # type: ignore[no-untyped-call]


class _Channel(HTTPChannel):
    """An HTTP connection that is dropped silently when idle."""

    requestFactory = _Request
    transport: Any

    def timeoutConnection(self) -> None:
        """Twisted's would log each scraper's idle connection."""
        self.transport.abortConnection()


class _Site(HTTPFactory):
    """Answers each request with one function, and keeps no access log."""

    protocol = _Channel  # type: ignore[assignment]
    noisy = False

    def __init__(self, answer: Callable[[Request], Answering]) -> None:
        super().__init__(timeout=IDLE_SECONDS, reactor=steady_reactor())
        self.answer = answer

    def log(self, request: Request) -> None:
        """A line for each scrape would bury the daemon's own."""


class _ConnectionLimit(WrappingFactory):
    """Closes the oldest connections to make room for a new one."""

    noisy = False

    def logPrefix(self) -> str:
        return "HTTP"

    def buildProtocol(self, addr: Any) -> Any:
        self.close_all_but(MAX_CONNECTIONS - 1)
        return super().buildProtocol(addr)

    def close_all_but(self, newest: int) -> None:
        for connection in list(self.protocols)[: max(len(self.protocols) - newest, 0)]:
            connection.transport.abortConnection()


class WebPort:
    """On loopback, a `private` path is refused to a request that names some other host.

    Or else any web page that the operator opens could read it, by pointing its own name there.
    """

    def __init__(
        self,
        interface: str,
        port: int,
        answer: Callable[[str, dict[str, str]], Answering],
        private: Collection[str],
    ) -> None:
        self._answer, self._private = answer, private if Address(interface).is_loopback else ()
        self._factory = _ConnectionLimit(_Site(self._reply))  # type: ignore[no-untyped-call]
        try:
            self._port = steady_reactor().listenTCP(port, self._factory, interface=interface)
        except CannotListenError as error:
            cause = error.socketError.strerror
            raise ServiceError(
                f"cannot serve HTTP on port {port} of {interface}: {cause}"
            ) from error
        self.port: int = self._port.getHost().port

    def close(self) -> None:
        self._port.stopListening()
        self._factory.close_all_but(0)

    async def _reply(self, request: Any) -> Reply:
        path, _, query = request.uri.decode("latin-1").partition("?")
        host = request.getRequestHostname().decode("latin-1").strip("[]").lower()
        if request.method not in (b"GET", b"HEAD"):
            request.setHeader("Allow", "GET, HEAD")
            return Reply(b"nothing can be changed here: use `gameod admin`\n", code=405)
        if path in self._private and not (host == "localhost" or numeric(host)):
            return Reply(b"ask for this page as localhost, or by its IP address\n", code=403)
        return await self._answer(path, dict(parse_qsl(query)))
