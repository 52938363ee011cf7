"""An operator's command and its answer, on a TLS stream of their own.

Both ends prove the operator's secret, bound to the stream. The answer is JSON, in pieces.
"""

import hmac
from collections import deque
from collections.abc import Callable, MutableMapping
from random import Random
from typing import Any, NamedTuple

import msgspec

from gameod.net.address import Address
from gameod.net.dialler import Dialler
from gameod.net.endpoint import Endpoint, EndpointNode, TlsConnection
from gameod.net.handshake import Farewell, prove
from gameod.net.message import Malformed, Message, read_json_object
from gameod.net.text import printable
from gameod.protocol.handshake import new_endpoint
from gameod.protocol.operator_daemon import AdminAnswer, AdminHello

PIECE = 8000
MAX_ANSWER = 16 << 20
MAX_READING_SECONDS = 600
"""For an operator to take a long answer."""
PATIENCE = 5.0
"""Seconds for an order to be settled."""

Answer = dict[str, Any]


class Pending(NamedTuple):
    """An answer that holds only once `done` says so. That may refuse, with ValueError."""

    answer: Answer
    done: Callable[[], bool]
    overdue: str = "the mirrors have not agreed on it yet; it may still take effect"

    def poll(self, deadline: float, now: float) -> bool:
        """Whether the answer holds by now. Raises ValueError if it is refused or overdue."""
        is_done = self.done()
        if not is_done and now > deadline:
            raise ValueError(self.overdue)
        return is_done


def _proof(secret: str, connection: TlsConnection, dialler: bool) -> bytes:
    return prove(secret, b" admin " + connection.security.binding, dialler)


class AdminServer:
    """A daemon's end. `carry_out` raises ValueError with a line for the operator."""

    def __init__(
        self,
        endpoint: Endpoint,
        secret: str,
        carry_out: Callable[[AdminHello], Answer | Pending],
        patience: float = PATIENCE,
    ) -> None:
        self._patience = patience
        self._endpoint, self._secret, self._carry_out = endpoint, secret, carry_out
        self._waiting: list[tuple[TlsConnection, Pending, float]] = []
        self._unsent: dict[TlsConnection, deque[AdminAnswer]] = {}

    def hear(self, connection: TlsConnection, hello: AdminHello, now: float) -> None:
        endpoint, host = self._endpoint, connection.security.host
        if not self._secret:
            endpoint.disconnect(
                connection, Farewell("it takes no commands: start it with --admin-file")
            )
        elif not hmac.compare_digest(hello.proof, _proof(self._secret, connection, dialler=True)):
            endpoint.disconnect(
                connection, Farewell("wrong secret: give the text of its --admin-file")
            )
        else:
            said = f"the operator at {host} says: {' '.join((hello.verb, *hello.words))}"
            endpoint.log(said, room=hello.room, address=host, command=hello.verb)
            try:
                result = self._carry_out(hello)
            except ValueError as error:
                endpoint.disconnect(connection, Farewell(str(error)))
                return
            if isinstance(result, Pending):
                self._waiting.append((connection, result, now + self._patience))
            else:
                self._answer(connection, result, now)

    def tick(self, now: float) -> None:
        waiting, self._waiting = self._waiting, []
        for connection, pending, deadline in waiting:
            try:
                is_done = pending.poll(deadline, now)
            except ValueError as error:
                self._endpoint.disconnect(connection, Farewell(str(error)))
                continue
            if is_done:
                self._answer(connection, pending.answer, now)
            else:
                self._waiting.append((connection, pending, deadline))
        for connection in list(self._unsent):
            self._write(connection, now)

    def _answer(self, connection: TlsConnection, answer: Answer, now: float) -> None:
        data = msgspec.json.encode(answer)
        proof = _proof(self._secret, connection, dialler=False)
        self._unsent[connection] = deque(
            AdminAnswer(proof, data[at : at + PIECE], more=at + PIECE < len(data))
            for at in range(0, len(data), PIECE)
        )
        self._write(connection, now)

    def _write(self, connection: TlsConnection, now: float) -> None:
        """The operator disconnects. Doing so here could cut off what a slow link still holds."""
        endpoint, pieces = self._endpoint, self._unsent[connection]
        while pieces and endpoint.writable(connection):
            endpoint.send(connection, pieces.popleft())
        if not endpoint.is_open(connection):
            del self._unsent[connection]
        elif now - connection.began < MAX_READING_SECONDS:
            endpoint.extend(connection, now)


class AdminClient(EndpointNode):
    """The operator's end, as a `Node`. It is finished once it has an `answer` or a `problem`."""

    def __init__(
        self,
        address: Address,
        secret: str,
        command: list[str],
        known: MutableMapping[str, str],
        random: Random,
        now: float,
    ) -> None:
        if len(command) > 64 or any(len(word) > 255 for word in command):
            raise ValueError("a command may have 64 words, of 255 characters each")
        super().__init__(new_endpoint(lambda now: now + 0.1, None, random, now))
        self.answer: Answer | None = None
        self.problem: str | None = None
        _Request(self, address, secret, command, known).dial(now)


class _Request(Dialler):
    """One command, and the pieces of its answer."""

    def __init__(
        self,
        operator: AdminClient,
        address: Address,
        secret: str,
        command: list[str],
        known: MutableMapping[str, str],
    ) -> None:
        super().__init__(operator._endpoint, address, known)
        self._operator, self._secret, self._command = operator, secret, command
        self._data = bytearray()

    def greet(self, connection: TlsConnection, now: float) -> None:
        verb, *words = self._command
        proof = _proof(self._secret, connection, dialler=True)
        self._endpoint.send(connection, AdminHello(proof, self.address.room, verb, words))

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        proof = _proof(self._secret, connection, dialler=False)
        if not isinstance(message, AdminAnswer) or not hmac.compare_digest(message.proof, proof):
            raise Malformed("the answer has no proof of the secret")
        self._data += message.data
        self._endpoint.extend(connection, now)
        if len(self._data) > MAX_ANSWER:
            raise Malformed("the answer is too long")
        if not message.more:
            self._operator.answer = read_json_object(bytes(self._data))
            self._endpoint.disconnect(connection)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self.disconnect()
        self._operator.problem = printable(f"{connection.address}: {farewell.reason}", 1000)
