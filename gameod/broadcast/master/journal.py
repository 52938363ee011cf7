"""Tells the standby what the master does, and holds back the effects until the standby knows."""

from collections import deque
from collections.abc import Callable

from gameod.broadcast.format.standby_protocol import JournalEntry


class Journal:
    """So the audience and the recording never have anything that the standby would redo."""

    def __init__(self) -> None:
        self.send: Callable[[JournalEntry], None] | None = None
        """To the standby, if there is one."""
        self.count = 0
        """Of the entries so far."""
        self._is_holding = False
        self._effects: deque[tuple[int, Callable[[], None]]] = deque()

    def add(self, entry: JournalEntry, effect: Callable[[], None] | None = None) -> None:
        if self.send:
            self.send(entry)
        self.count += 1
        if effect and self._is_holding:
            self._effects.append((self.count, effect))
        elif effect:
            effect()

    def hold(self) -> None:
        """From now on an effect waits for `commit`."""
        self._is_holding = True

    def commit(self, count: int) -> None:
        """The standby has so many entries."""
        while self._effects and self._effects[0][0] <= count:
            self._effects.popleft()[1]()

    def release(self) -> None:
        """Nobody else can go on with the broadcast, so nothing need wait."""
        self._is_holding = False
        self.commit(self.count)

    def discard(self) -> None:
        """The other has gone on with the broadcast, so what waits must never happen."""
        self._is_holding = False
        self._effects.clear()
