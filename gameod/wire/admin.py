"""An operator's command and its answer, on a TLS stream of their own.

Both ends prove the operator's secret, bound to the stream. The answer is JSON, in pieces.
"""

import hmac
from collections import deque
from collections.abc import Callable, MutableMapping
from random import Random
from typing import Any, NamedTuple

import msgspec

from gameod.wire.address import Address
from gameod.wire.admission import AdminAnswer, AdminHello, Farewell, Greeting, prove
from gameod.wire.codec import Malformed, read_json_object
from gameod.wire.switchboard import Call, Endpoint, Switchboard
from gameod.wire.text import printable
from gameod.wire.trust import doubt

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


def _proof(secret: str, call: Call, dialler: bool) -> bytes:
    return prove(secret, b" admin " + call.security.binding, dialler)


class Office:
    """A daemon's end. `carry_out` raises ValueError with a line for the operator."""

    def __init__(
        self, board: Switchboard, secret: str, carry_out: Callable[[AdminHello], Answer | Pending]
    ) -> None:
        self._board, self._secret, self._carry_out = board, secret, carry_out
        self._waiting: list[tuple[Call, Pending, float]] = []
        self._unsent: dict[Call, deque[AdminAnswer]] = {}

    def hear(self, call: Call, hello: AdminHello, now: float) -> None:
        board, host = self._board, call.security.host
        if not self._secret:
            board.hang_up(call, Farewell("it takes no commands: start it with --admin-file"))
        elif not hmac.compare_digest(hello.proof, _proof(self._secret, call, True)):
            board.hang_up(call, Farewell("wrong secret: give the text of its --admin-file"))
        else:
            said = f"the operator at {host} says: {' '.join((hello.verb, *hello.words))}"
            board.note(said, room=hello.room, address=host, command=hello.verb)
            try:
                result = self._carry_out(hello)
            except ValueError as error:
                board.hang_up(call, Farewell(str(error)))
                return
            if isinstance(result, Pending):
                self._waiting.append((call, result, now + PATIENCE))
            else:
                self._answer(call, result, now)

    def tick(self, now: float) -> None:
        waiting, self._waiting = self._waiting, []
        for call, pending, deadline in waiting:
            try:
                done = pending.done()
            except ValueError as error:
                self._board.hang_up(call, Farewell(str(error)))
                continue
            if done:
                self._answer(call, pending.answer, now)
            elif now > deadline:
                self._board.hang_up(call, Farewell(pending.overdue))
            else:
                self._waiting.append((call, pending, deadline))
        for call in list(self._unsent):
            self._write(call, now)

    def _answer(self, call: Call, answer: Answer, now: float) -> None:
        data, proof = msgspec.json.encode(answer), _proof(self._secret, call, False)
        self._unsent[call] = deque(
            AdminAnswer(proof, data[at : at + PIECE], more=at + PIECE < len(data))
            for at in range(0, len(data), PIECE)
        )
        self._write(call, now)

    def _write(self, call: Call, now: float) -> None:
        """The operator hangs up. To do so here could cut off what a slow link has yet to carry."""
        board, pieces = self._board, self._unsent[call]
        while pieces and board.writable(call):
            board.say(call, pieces.popleft())
        if not board.is_open(call):
            del self._unsent[call]
        elif now - call.began < MAX_READING_SECONDS:
            board.extend(call, now)


class Operator(Endpoint):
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
        super().__init__(Switchboard(lambda now: now + 0.1, None, random, now))
        self.answer: Answer | None = None
        self.problem: str | None = None
        self._board.dial(address, _Request(self, self._board, secret, command, known), now)


class _Request:
    def __init__(
        self,
        operator: Operator,
        board: Switchboard,
        secret: str,
        command: list[str],
        known: MutableMapping[str, str],
    ) -> None:
        self._operator, self._board, self._secret = operator, board, secret
        self._command, self._known, self._data = command, known, bytearray()

    def secured(self, call: Call, now: float) -> None:
        assert call.address
        if reason := doubt(call, self._known):
            self._board.hang_up(call)
            self.failed(call, Farewell(reason), now)
            return
        verb, *words = self._command
        proof = _proof(self._secret, call, True)
        self._board.say(call, AdminHello(proof, call.address.room, verb, words))

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        proof = _proof(self._secret, call, False)
        if not isinstance(message, AdminAnswer) or not hmac.compare_digest(message.proof, proof):
            raise Malformed("the answer has no proof of the secret")
        self._data += message.data
        self._board.extend(call, now)
        if len(self._data) > MAX_ANSWER:
            raise Malformed("the answer is too long")
        if not message.more:
            self._operator.answer = read_json_object(bytes(self._data))
            self._board.hang_up(call)

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        self._operator.problem = printable(f"{call.address}: {farewell.reason}", 1000)
