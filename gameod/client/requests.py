"""The player's readiness and chat, which are sent to each new home until they show."""

from collections import deque

from attrs import define

from gameod.client.picture import Chat
from gameod.client.replica import Replica
from gameod.protocol.mirror_player import SetReady, Speak

MAX_LINES = 16
PATIENCE = 200
"""Sends to one working home, or ten seconds. A request that does not show by then was refused, or
the game has undone it. This is no time, as a client that stalls has sent nothing."""


@define
class _Request:
    """A message, and the send at which the present home was given it."""

    message: SetReady | Speak
    sent: int | None = None


class Requests:
    """A new home tells all that the last one settled before it gives the seat.

    So a line of chat that has not come back by then is lost, and is said again without a duplicate.
    """

    def __init__(self) -> None:
        self._ready: _Request | None = None
        self._contradicts = False
        """Whether `_ready` undoes a request on its way, so that what the seat shows is no proof."""
        self._lines: deque[_Request] = deque(maxlen=MAX_LINES)
        self._replica: Replica | None = None
        """Each new home, and each new match at the same one, makes another."""
        self._sends = 0

    @property
    def has_new_chat(self) -> bool:
        return bool(self._lines) and self._lines[-1].sent is None

    def set_ready(self, ready: bool) -> None:
        earlier = self._ready
        self._ready = _Request(SetReady(ready))
        if earlier is None:
            self._contradicts = False
        elif earlier.message != self._ready.message:
            self._contradicts = True

    def say(self, line: Speak) -> None:
        self._lines.append(_Request(line))

    def heard(self, chat: Chat) -> None:
        """One of the player's own lines has come back."""
        for request in self._lines:
            if request.sent is not None and request.message == Speak(chat.text, chat.team):
                self._lines.remove(request)
                return

    def take(self, replica: Replica, me: int) -> list[SetReady | Speak]:
        """The messages for this send, to a home that has the seat."""
        self._sends += 1
        is_new = replica is not self._replica
        self._replica = replica
        if not (self._ready or self._lines):
            return []
        requests = [self._ready, *self._lines] if self._ready else self._lines
        due = [request for request in requests if is_new or request.sent is None]
        for request in due:
            request.sent = self._sends
        if self._ready and (self._is_overdue(self._ready) or self._shows(self._ready, replica, me)):
            self._ready = None
        while self._lines and self._is_overdue(self._lines[0]):
            self._lines.popleft()
        return [request.message for request in due]

    def _is_overdue(self, request: _Request) -> bool:
        return request.sent is not None and self._sends - request.sent > PATIENCE

    def _shows(self, ready: _Request, replica: Replica, me: int) -> bool:
        player = replica.players.get(me)
        return bool(player and not self._contradicts and ready.message == SetReady(player.ready))
