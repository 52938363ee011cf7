"""Asks an operator's own code whether a player may join, without ever waiting for its answer."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from attrs import field, frozen

from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.text import printable

CHECK_SECONDS = 8.0
"""A little less than a stream may wait to be admitted, so that the player hears why."""
MAX_WAITING = 256
MAX_REASON = 200
_UNAVAILABLE = Farewell("the server cannot check your account now: try again", final=False)


@frozen(kw_only=True)
class Visitor:
    """One who asks to join, and has proved their key."""

    name: str
    id: str
    key: str
    room: str
    address: str
    token: str = field(repr=False)


StartCheck = Callable[[Visitor], Future[object]]
"""The result is True to admit, and False or the text of a reason to refuse."""


class _Waiting(NamedTuple):
    """A connection whose hello has no answer yet."""

    verdict: Future[object]
    deadline: float
    proceed: Callable[[float], Farewell | None]


class AccountChecks:
    """Whatever goes wrong in a check, the player is not admitted."""

    def __init__(self, endpoint: Endpoint, start: StartCheck) -> None:
        self._endpoint, self._start = endpoint, start
        self._waiting: dict[TlsConnection, _Waiting] = {}

    def begin(
        self,
        connection: TlsConnection,
        visitor: Visitor,
        proceed: Callable[[float], Farewell | None],
        now: float,
    ) -> Farewell | None:
        """`proceed` is called with the time if the visitor is accepted, and may still refuse."""
        if len(self._waiting) >= MAX_WAITING:
            return _UNAVAILABLE
        self._endpoint.extend(connection, now)
        self._waiting[connection] = _Waiting(self._start(visitor), now + CHECK_SECONDS, proceed)
        return None

    def __contains__(self, connection: TlsConnection) -> bool:
        return connection in self._waiting

    def tick(self, now: float) -> None:
        for connection, waiting in list(self._waiting.items()):
            is_open = self._endpoint.is_open(connection)
            if is_open and not waiting.verdict.done() and now < waiting.deadline:
                continue
            del self._waiting[connection]
            if is_open and (refusal := self._refusal(waiting.verdict, now) or waiting.proceed(now)):
                self._endpoint.disconnect(connection, refusal)

    def _refusal(self, verdict: Future[object], now: float) -> Farewell | None:
        if not verdict.done():
            problem = f"took over {CHECK_SECONDS:g} s"
        elif error := verdict.exception():
            problem = f"raised {type(error).__name__}"  # whose text may hold the token
        elif (result := verdict.result()) is True:
            return None
        elif result is False or isinstance(result, str):
            return Farewell(printable(result or "your account is not accepted", MAX_REASON))
        else:
            problem = f"returned a {type(result).__name__}, and not True, False or a reason"
        self._endpoint.warn(f"refused a player: the check of accounts {problem}", now)
        return _UNAVAILABLE
