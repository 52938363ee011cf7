"""Finds a mirror that will have the player: at first, after a loss, and when another is nearer."""

import math
from collections.abc import Callable, Iterable, MutableMapping

from attrs import evolve
from msgspec.structs import replace

from gameod.net.address import Address
from gameod.net.certificate_pinning import Introductions, check_certificate
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Contact, Farewell, Ping
from gameod.net.message import Malformed, Message
from gameod.protocol.mirror_player import BANNED, REMOVED, PlayerHello, Welcome

MAX_MIRRORS = 64
RETRY_SECONDS = 0.4
HELLO_SECONDS = 1.0
"""How long to wait for the answer to a hello, beyond the time that its handshake took."""
PINGS = 3


class Connector:
    """Dials several mirrors at once, and says hello to the first to answer: the nearest."""

    def __init__(
        self,
        endpoint: Endpoint,
        hello: PlayerHello,
        known: MutableMapping[str, str],
        on_welcome: Callable[[TlsConnection, Welcome, float], None],
    ) -> None:
        self._endpoint, self._hello, self._known, self._on_welcome = (
            endpoint,
            hello,
            known,
            on_welcome,
        )
        self.mirrors: dict[str, Address] = {}
        """Every mirror that the client has been told of, by name."""
        self.refusal: Farewell | None = None
        """The last, with the address in its reason."""
        self._introductions = Introductions(known)
        self.expulsion: str | None = None
        """Why the operator will not have this player, once a mirror has said so."""
        self._connections: dict[Address, TlsConnection] = {}
        self._greeted: tuple[TlsConnection, float] | None = None
        self._retry_at: dict[Address, float] = {}

    @property
    def busy(self) -> bool:
        return bool(self._connections)

    def learn(self, contacts: Iterable[Contact], sender: Address) -> None:
        for contact in contacts:
            self.mirrors.pop(contact.name, None)
            self.mirrors[contact.name] = contact.address(sender)
            self._introductions.add(self.mirrors[contact.name])
            if len(self.mirrors) > MAX_MIRRORS:
                del self.mirrors[next(iter(self.mirrors))]

    def seek(self, addresses: Iterable[Address], now: float) -> None:
        if self._greeted and now > self._greeted[1] and len(self.mirrors) > 1:
            connection = self._greeted[0]
            self._endpoint.disconnect(connection)
            self.failed(connection, Farewell("no answer", final=False), now)
        self._retry_at = {address: at for address, at in self._retry_at.items() if at > now}
        for address in addresses if not self._greeted else ():
            if address not in self._connections and address not in self._retry_at:
                self._connections[address] = self._endpoint.dial(address, self, now)

    def shun(self, address: Address, now: float) -> None:
        self._retry_at[address] = now + RETRY_SECONDS

    def stop(self, but: TlsConnection | None = None) -> None:
        for address, connection in list(self._connections.items()):
            if connection is not but:
                self._endpoint.disconnect(connection)
                del self._connections[address]
        self._greeted = None

    def secured(self, connection: TlsConnection, now: float) -> None:
        if reason := check_certificate(connection, self._known):
            self._endpoint.disconnect(connection)
            self.failed(connection, Farewell(reason), now)
            return
        self.stop(but=connection)
        self._greeted = connection, now + HELLO_SECONDS + 2 * (now - connection.began)
        self._hello = replace(self._hello, visit=self._hello.visit + 1)
        self._endpoint.send(connection, self._hello)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, Welcome):
            raise Malformed("not a server's answer")
        assert connection.address
        self.mirrors[message.mirror] = evolve(
            connection.address, fingerprint=connection.security.fingerprint
        )
        self._on_welcome(connection, message, now)
        self._hello = replace(self._hello, eager=False)
        self._connections.clear()
        self._greeted = None

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        assert connection.address
        self._connections.pop(connection.address, None)
        if self._greeted and self._greeted[0] is connection:
            self._greeted = None
        self.shun(connection.address, now)
        self.learn(farewell.mirrors, connection.address)
        self.refusal = Farewell(
            f"cannot join {connection.address}: {farewell.reason}", farewell.final
        )
        if farewell.reason.startswith((BANNED, REMOVED)):
            self.expulsion = self.refusal.reason


class Pinger:
    """Measures the round trip to one mirror."""

    def __init__(self, endpoint: Endpoint, address: Address, now: float) -> None:
        self._endpoint, self._left, self._sent_at = endpoint, PINGS, now
        self.address = address
        self.rtt = math.inf
        self.done = False
        endpoint.dial(address, self, now)

    def secured(self, connection: TlsConnection, now: float) -> None:
        self._sent_at = now
        self._endpoint.send(connection, Ping())

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        self.rtt, self._left = min(self.rtt, now - self._sent_at), self._left - 1
        if self._left:
            self.secured(connection, now)
        else:
            self._endpoint.disconnect(connection)
            self.done = True

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self.done = True
