"""The one way to dial: open a TLS stream, check the certificate, and redial after a backoff."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, MutableMapping
from random import Random

from attrs import frozen

from gameod.net.address import Address
from gameod.net.certificate_pinning import Introductions, check_certificate
from gameod.net.endpoint import ConnectionHandler, Endpoint, TlsConnection
from gameod.net.handshake import MAX_CONTACTS, Contact, Farewell
from gameod.net.message import Message


@frozen
class Backoff:
    """Seconds between a failure and the next attempt. They grow from `first` to `longest`."""

    first: float
    growth: float = 1
    longest: float = math.inf
    refused: float | None = None
    """The wait after a final farewell, if that is another."""


NEVER = Backoff(math.inf)


class Dialler(ABC):
    """At most one outgoing connection to `address`. Its owner calls `dial` while it wants one.

    `known` pins certificates; without it only a fingerprint in the address counts. With `random`,
    each wait is cut by up to half, so that a crowd does not redial together.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        address: Address,
        known: MutableMapping[str, str] | None = None,
        backoff: Backoff = NEVER,
        random: Random | None = None,
    ) -> None:
        self.address = address
        self.connection: TlsConnection | None = None
        self.redial_at = -math.inf
        self._endpoint, self._known = endpoint, known
        self._backoff, self._random = backoff, random
        self._wait = backoff.first

    def dial(self, now: float) -> bool:
        """Returns whether it began an attempt, which it does if it has none and may redial."""
        if self.connection or now < self.redial_at:
            return False
        self.connection = self._endpoint.dial(self.address, self, now)
        return True

    def disconnect(self, farewell: Farewell | None = None) -> None:
        if self.connection:
            self._endpoint.disconnect(self.connection, farewell)
            self.connection = None

    def reset_backoff(self) -> None:
        self._wait = self._backoff.first

    def back_off(self, now: float, refused: bool = False) -> None:
        backoff = self._backoff
        self.pause(backoff.refused if refused and backoff.refused else self._wait, now)
        self._wait = min(backoff.growth * self._wait, backoff.longest)

    def pause(self, seconds: float, now: float) -> None:
        jitter = self._random.uniform(0.5, 1) if self._random else 1
        self.redial_at = now + seconds * jitter

    def secured(self, connection: TlsConnection, now: float) -> None:
        if reason := check_certificate(connection, {} if self._known is None else self._known):
            self.failed(connection, Farewell(reason), now)
        else:
            self.greet(connection, now)

    @abstractmethod
    def greet(self, connection: TlsConnection, now: float) -> None:
        """The certificate is good, and the dialler speaks first."""

    @abstractmethod
    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None: ...

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        """The endpoint calls this, and so may an owner that gives the connection up."""
        self.disconnect()
        self.back_off(now, refused=farewell.final)


class ForwardingDialler(Dialler):
    """Passes on to a `handler`, whose `secured` is called only for a good certificate."""

    handler: ConnectionHandler

    def greet(self, connection: TlsConnection, now: float) -> None:
        self.handler.secured(connection, now)

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        self.handler.message_received(connection, message, now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        super().failed(connection, farewell, now)
        self.handler.failed(connection, farewell, now)


class DiallerGroup:
    """Dials several equivalent servers at once, for a `handler` that will keep one of them."""

    def __init__(
        self,
        endpoint: Endpoint,
        handler: ConnectionHandler,
        known: MutableMapping[str, str],
        backoff: Backoff,
    ) -> None:
        self.contacts: dict[str, Address] = {}
        """The servers that it has been told of, by name."""
        self._endpoint, self._handler = endpoint, handler
        self._known, self._backoff = known, backoff
        self._introductions = Introductions(known)
        self._diallers: dict[Address, Dialler] = {}

    @property
    def busy(self) -> bool:
        return any(dialler.connection for dialler in self._diallers.values())

    def __getitem__(self, address: Address) -> Dialler:
        if address not in self._diallers:
            dialler = ForwardingDialler(self._endpoint, address, self._known, self._backoff)
            dialler.handler = self._handler
            self._diallers[address] = dialler
        return self._diallers[address]

    def learn(self, contacts: Iterable[Contact], sender: Address) -> None:
        for contact in contacts:
            self.contacts.pop(contact.name, None)
            self.contacts[contact.name] = contact.address(sender)
            self._introductions.add(self.contacts[contact.name])
            if len(self.contacts) > MAX_CONTACTS:
                del self.contacts[next(iter(self.contacts))]

    def dial(self, addresses: Iterable[Address], now: float) -> None:
        for address, dialler in list(self._diallers.items()):
            if not dialler.connection and now >= dialler.redial_at:
                del self._diallers[address]
        for address in addresses:
            self[address].dial(now)

    def fail(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        assert connection.address
        self[connection.address].failed(connection, farewell, now)

    def disconnect(self, but: TlsConnection | None = None) -> None:
        for dialler in self._diallers.values():
            if dialler.connection is not but:
                dialler.disconnect()

    def release(self, connection: TlsConnection) -> None:
        """The handler has made a link of this connection, so the others are not needed."""
        assert connection.address
        self[connection.address].connection = None
        self.disconnect()
