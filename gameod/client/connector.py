"""Finds a mirror that will have the player: at first, after a loss, and when another is nearer."""

from collections.abc import Callable, Iterable, MutableMapping

from attrs import evolve
from msgspec.structs import replace

from gameod.net.address import Address
from gameod.net.dialler import Backoff, DiallerGroup
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.message import Malformed, Message
from gameod.net.player_key import Prover
from gameod.protocol.mirror_player import Expelled, PlayerHello, Welcome

REDIAL = Backoff(0.4)
"""Short, and never longer: a player is waiting, and gives up soon."""
HELLO_SECONDS = 1.0
"""How long to wait for the answer to a hello, beyond twice the time that its handshake took."""


class Connector:
    """Dials several mirrors at once, and sends its hello to the first to answer: the nearest."""

    def __init__(
        self,
        endpoint: Endpoint,
        hello: PlayerHello,
        key: Prover,
        known: MutableMapping[str, str],
        on_welcome: Callable[[TlsConnection, Welcome, float], None],
    ) -> None:
        self._endpoint, self._hello, self._on_welcome = endpoint, hello, on_welcome
        self._key = key
        self.diallers = DiallerGroup(endpoint, self, known, REDIAL)
        self.refusal: Farewell | None = None
        """The last, with the address in its reason."""
        self.expulsion: str | None = None
        """Why the operator will not have this player, once a mirror has said so."""
        self.heard = hello.heard
        self._greeted: TlsConnection | None = None
        self._answer_due = 0.0
        self._is_preparing = False
        self._prepared: TlsConnection | None = None

    def prepare(self, addresses: Iterable[Address], now: float) -> None:
        """Dial, but send no hello until `connect`: the home may yet prove to be there."""
        if not (self._greeted or self._prepared):
            self._is_preparing = True
            self.diallers.dial(addresses, now)

    def stop_preparing(self) -> None:
        if self._is_preparing:
            self._is_preparing, self._prepared = False, None
            self.diallers.disconnect()

    def connect(self, addresses: Iterable[Address], now: float) -> None:
        prepared, self._prepared, self._is_preparing = self._prepared, None, False
        if prepared:
            self._greet(prepared, now)
        greeted = self._greeted
        if greeted and now > self._answer_due and len(self.diallers.contacts) > 1:
            self.diallers.fail(greeted, Farewell("no answer", final=False), now)
        if not self._greeted:
            self.diallers.dial(addresses, now)

    def secured(self, connection: TlsConnection, now: float) -> None:
        self.diallers.disconnect(but=connection)
        if self._is_preparing:
            self._prepared = connection
        else:
            self._greet(connection, now)

    def _greet(self, connection: TlsConnection, now: float) -> None:
        self._greeted = connection
        self._answer_due = now + HELLO_SECONDS + 2 * (now - connection.began)
        self._hello = replace(self._hello, visit=self._hello.visit + 1, heard=self.heard)
        proof = self._key.prove(connection.security.binding)
        self._endpoint.send(connection, replace(self._hello, key=self._key.public, proof=proof))

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, Welcome):
            raise Malformed("not a server's answer")
        assert connection.address
        pinned = evolve(connection.address, fingerprint=connection.security.fingerprint)
        self.diallers.contacts[message.mirror] = pinned
        self._on_welcome(connection, message, now)
        self._hello = replace(self._hello, eager=False)
        self.diallers.release(connection)
        self._greeted = None

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        assert connection.address
        if self._greeted is connection:
            self._greeted = None
        if self._prepared is connection:
            self._prepared = None
        self.diallers.learn(farewell.mirrors, connection.address)
        reason = f"cannot join {connection.address}: {farewell.reason}"
        self.refusal = Farewell(reason, farewell.final)
        if isinstance(farewell, Expelled):
            self.expulsion = reason
