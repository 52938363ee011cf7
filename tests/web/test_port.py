"""HTTP and WebSocket on a real server's own port. No browser and no runtime is needed."""

import contextlib
import random
import socket
import ssl
from http import HTTPStatus

import pytest
from wsproto import events

from gameod.catalog import find_game
from gameod.client.client import Client
from gameod.client.picture import Status
from gameod.connections.connection import connect
from gameod.net.address import Address
from gameod.net.handshake import Contact
from gameod.runtime import streams
from gameod.runtime.reactor import run_reactor
from gameod.runtime.tls.identity import new_identity
from gameod.web import http, port
from gameod.web.http import Response
from gameod.web.port import WebSocketPort
from tests.runtime.nodes import Network, turn_until
from tests.web.raw_browser import BrowserDriver, RawBrowser

LARGE = random.Random(1).randbytes(3_000_000)
FILES = {
    "/": Response.compressed(b"the page " * 50, "text/html", {}),
    "/large": Response(LARGE),
}
RACING = find_game("racing")


class Site(contextlib.ExitStack):
    def __init__(self, per_address=256, **settings):
        super().__init__()
        self.identity, self.others, network = new_identity(), [], Network()
        self.fingerprint = self.identity.fingerprint
        self.callback(network.stop)
        driver, self.port = network.server(self.identity, max_per_address=per_address, **settings)
        self.address = Address("127.0.0.1", self.port, fingerprint=self.fingerprint)
        missing = Response.refusal(HTTPStatus.NOT_FOUND)
        web = WebSocketPort(
            driver,
            lambda path: FILES.get(path, missing),
            per_address,
            identity=self.identity,
            others=lambda: self.others,
        )
        self.callback(web.close)

    def visitor(self, data=b""):
        visitor = Visitor(self.enter_context(socket.create_connection(("127.0.0.1", self.port))))
        visitor.socket.sendall(data)
        visitor.socket.setblocking(False)
        return visitor

    def get(self, path, headers="", method="GET"):
        request = f"{method} {path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n{headers}\r\n"
        head, _, body = self.visitor(request.encode()).until_closed().partition(b"\r\n\r\n")
        return head.decode(), body

    def browser(self, fingerprint=None):
        visitor = self.visitor()
        visitor.page = RawBrowser(visitor.socket.sendall, fingerprint or self.fingerprint)
        visitor.until(lambda: visitor.page.payload or visitor.page.ending)
        return visitor

    def player(self, name, **options):
        driver = BrowserDriver(self.fingerprint)
        client = Client(
            self.address,
            driver.now(),
            name=name,
            random=random.SystemRandom(),
            games=lambda _: RACING,
            **options,
        )
        driver.start(client)
        self.callback(driver.stop)
        turn_until(lambda: client.status in (Status.PLAYING, Status.CLOSED))
        return client


class Visitor:
    def __init__(self, sock):
        self.socket, self.data, self.is_closed, self.page = sock, b"", False, None

    def read(self):
        with contextlib.suppress(BlockingIOError):
            while not self.is_closed:
                try:
                    data = self.socket.recv(1 << 20)
                except ConnectionResetError:
                    data = b""
                self.data += data
                self.is_closed = not data
                if data and self.page:
                    self.page.receive(data)
        return self

    def until(self, condition):
        turn_until(lambda: self.read() and condition())

    def until_closed(self):
        self.until(lambda: self.is_closed)
        return self.data


@pytest.fixture
def site():
    with Site() as site:
        yield site


def test_a_browser_and_a_native_player_meet_on_one_port(site, tmp_path, monkeypatch):
    monkeypatch.setenv("GAMEOD_HOME", str(tmp_path))
    browser = site.player("ada")
    with connect(site.address, name="bob") as native:
        native.seated()
        turn_until(lambda: len(browser.nearby.players) == 2)
        assert (browser.figures.transport, native.client.figures.transport) == ("tls", "udp")


def test_a_browser_is_refused_as_a_native_player_is():
    with Site(per_address=1, password="open sesame") as site:
        assert "password" in site.player("eve").problem
        assert site.player("ada", password="open sesame").status is Status.PLAYING
        assert "limit of 1 players" in site.player("bob", password="open sesame").problem


def test_a_file_is_compressed_only_for_who_accepts_that(site):
    head, body = site.get("/?name=ada")
    assert body == FILES["/"].body
    assert "X-Content-Type-Options: nosniff" in head
    head, body = site.get("/", "Accept-Encoding: gzip, br\r\n")
    assert (body, "Content-Encoding: gzip" in head) == (FILES["/"].gzipped, True)


def test_requests_on_one_connection_are_answered_in_turn(site):
    requests = [
        "GET /large HTTP/1.1\r\nHost: x\r\n\r\n",
        "HEAD /large HTTP/1.1\r\nHost: x\r\n\r\n",
        "GET /nothing HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n",
    ]
    before, _, after = site.visitor("".join(requests).encode()).until_closed().partition(LARGE)
    assert before.startswith(b"HTTP/1.1 200 OK")
    assert [part[:3] for part in after.split(b"HTTP/1.1 ")] == [b"", b"200", b"404"]


def test_https_is_told_from_native_tls_however_its_hello_is_split(site):
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2", "http/1.1"])
    incoming, outgoing, visitor = ssl.MemoryBIO(), ssl.MemoryBIO(), site.visitor()
    tls = context.wrap_bio(incoming, outgoing)

    def turn(step):
        incoming.write(visitor.read().data)
        visitor.data = b""
        with contextlib.suppress(ssl.SSLWantReadError):
            return step() or True
        flight = outgoing.read()
        for piece in flight[:3], flight[3:40], flight[40:]:
            visitor.socket.sendall(piece)
            run_reactor(0.005)
        return False

    turn_until(lambda: turn(tls.do_handshake))
    tls.write(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n")
    assert turn_until(lambda: turn(tls.read)).startswith(b"HTTP/1.1 200 OK")


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"POST / HTTP/1.1\r\nHost: x\r\nConnection: close\r\nContent-Length: 1\r\n\r\na", b"405"),
        (b"GET /\xff\0 HTTP/1.1\r\n\r\n", b"400"),
        (b"GET / HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\n\r\n", b"400"),
        (b"GET / HTTP/1.1\r\nHost: x\r\nCookie: " + b"a" * http.MAX_REQUEST, b""),
    ],
    ids=["a post", "garbage", "half an upgrade", "too long"],
)
def test_a_bad_request_ends_its_connection(site, request_bytes, status):
    assert site.visitor(request_bytes).until_closed()[9:12] == status


def test_a_request_that_never_ends_is_dropped(site, monkeypatch):
    monkeypatch.setattr(http, "ADMISSION_SECONDS", 0.05)
    assert site.visitor(b"GET / HT").until_closed() == b""


def test_the_oldest_connection_makes_way_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr(port, "MAX_CONNECTIONS", 3)
    with Site() as site:
        idle = []
        for _ in range(3):
            idle.append(site.visitor(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n"))
            idle[-1].until(lambda: idle[-1].data)
        assert site.get("/")[1] == FILES["/"].body
        idle[0].until_closed()
        assert not any(visitor.read().is_closed for visitor in idle[1:])


@pytest.mark.parametrize("limit", ["REQUEST", "BYTE"])
def test_one_address_gets_only_so_much(monkeypatch, limit):
    monkeypatch.setattr(port, f"{limit}_RATE", 0)
    monkeypatch.setattr(port, f"{limit}_BURST", 2 / 256 if limit == "REQUEST" else 2)
    with Site() as site:
        assert [site.get("/")[0][9:12] for _ in range(3)] == ["200", "200", "429"]


def test_a_socket_needs_the_fingerprint_which_another_site_lacks(site):
    assert site.browser("0" * 64).page.ending.status_code == 404


def test_a_browser_is_told_of_mirrors_that_come_later(site, monkeypatch):
    monkeypatch.setattr(port, "ROUTES_SECONDS", 0.02)
    visitor = site.browser()
    assert visitor.page.routes == []
    site.others.append(Contact("b", "b.example", 7461, "b" * 64))
    visitor.until(lambda: visitor.page.routes)
    assert visitor.page.routes == [["b.example", 7461, "b" * 64]]


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([events.TextMessage("hello")], "only binary"),
        ([events.BytesMessage(b"x" * 40)], "cannot be decrypted"),
        ([events.BytesMessage(b"x" * 40_000, message_finished=False)] * 2, "over the limit"),
        ([events.Pong()] * 9000, "frames a second"),
    ],
    ids=["text", "forged", "too long", "too many"],
)
def test_a_bad_message_ends_a_socket_with_its_reason(site, monkeypatch, messages, reason):
    monkeypatch.setattr(streams, "LINGER_SECONDS", 30)
    visitor = site.browser()
    visitor.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
    unsent = b"".join(visitor.page.socket.send(message) for message in messages)
    while unsent and not visitor.read().page.ending:
        with contextlib.suppress(BlockingIOError):
            unsent = unsent[visitor.socket.send(unsent) :]
        run_reactor(0)
    visitor.until(lambda: visitor.page.ending)
    assert reason in visitor.page.ending.reason
