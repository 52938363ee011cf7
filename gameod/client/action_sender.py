"""The player's actions, which are kept until they are settled and sent again to each new home."""

from collections import deque
from typing import Any, NamedTuple

from gameod.client.mirror_session import MirrorSession
from gameod.game import AnyGame
from gameod.protocol.codec.limits import MAX_COMMAND_BYTES
from gameod.protocol.inputs.actions import MAX_UNSETTLED_ACTIONS, MAX_UNSETTLED_BYTES, OnceCodec
from gameod.protocol.mirror_player import Acted, Actions

FRAMING_BYTES = 16
"""Around one action in a message."""


class Unsettled(NamedTuple):
    """An action, and the tick that it is meant for."""

    tick: int
    action: Any


class ActionSender:
    """The oldest action that it keeps has the number after the last that the seat has settled."""

    def __init__(self, game: AnyGame) -> None:
        self._codec = OnceCodec(game, "action")
        self._seat: tuple[str, int] | None = None
        """The match, and the tick at which the seat was taken."""
        self._settled = 0
        self._kept: deque[tuple[Unsettled, bytes]] = deque()
        self._bytes = 0
        self._sent = 0
        """How many of those kept the present home has been sent."""
        self._opening: Acted | None = None
        """The present home's first word of the seat's actions."""
        self._confirmed: deque[tuple[int, Unsettled]] = deque(maxlen=MAX_UNSETTLED_ACTIONS)
        """The last to be settled, each with a tick whose world includes it."""

    @property
    def crowded(self) -> bool:
        """Whether half of a limit is used. A bot then holds back, as nobody can catch its error."""
        return 2 * len(self._kept) > MAX_UNSETTLED_ACTIONS or 2 * self._bytes > MAX_UNSETTLED_BYTES

    def act(self, action: Any, tick: int) -> None:
        data = self._codec.encode(action)
        crowded = len(self._kept) >= MAX_UNSETTLED_ACTIONS
        if crowded or self._bytes + len(data) > MAX_UNSETTLED_BYTES:
            raise ValueError(
                f"too many actions: {len(self._kept):,} with {self._bytes:,} bytes are still on "
                f"their way, and the limits are {MAX_UNSETTLED_ACTIONS:,} and "
                f"{MAX_UNSETTLED_BYTES:,}"
            )
        tick = max(tick, self._kept[-1][0].tick) if self._kept else tick
        self._kept.append((Unsettled(tick, self._codec.decode(data)), data))
        self._bytes += len(data)

    def unsettled(self, tick: int) -> list[Unsettled]:
        """Oldest first, those that the settled world of `tick` does not include."""
        later = []
        for settled_by, unsettled in reversed(self._confirmed):
            if settled_by <= tick:
                break
            later.append(unsettled)
        return [*reversed(later), *(unsettled for unsettled, _ in self._kept)]

    def follow(self, home: MirrorSession) -> None:
        """Let go of what the home says is settled."""
        if not (home.acted and home.replica):
            return
        seat = home.replica.match, home.acted.joined
        if seat != self._seat:
            if self._seat:  # nobody can say which of them reached a seat that is gone
                self._kept.clear()
                self._confirmed.clear()
                self._bytes = 0
            self._seat, self._settled = seat, home.acted.number
        while self._kept and self._settled < home.acted.number:
            unsettled, data = self._kept.popleft()
            self._confirmed.append((home.acted.tick, unsettled))
            self._bytes -= len(data)
            self._settled += 1
            self._sent = max(self._sent - 1, 0)
        if home.first_acted is not self._opening:
            self._opening, self._sent = home.first_acted, 0

    def take(self, home: MirrorSession) -> Actions | None:
        """The next message for the home, if it has the seat and lacks some actions."""
        self.follow(home)
        if not home.acted or self._sent == len(self._kept):
            return None
        first = self._settled + self._sent + 1
        actions, size = [], 0
        while self._sent < len(self._kept):
            unsettled, data = self._kept[self._sent]
            size += len(data) + FRAMING_BYTES
            if size > MAX_COMMAND_BYTES:
                break
            actions.append((unsettled.tick, data))
            self._sent += 1
        return Actions(home.acted.joined, first, actions)
