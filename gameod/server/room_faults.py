"""Keeps a saved room from failing in a loop, whether its save or a player is the cause."""

from collections import Counter, deque
from typing import NamedTuple

from gameod.net.handshake import Farewell
from gameod.protocol.mirror_mirror import RoomEnded
from gameod.protocol.mirror_player import Expelled

MEMORY_SECONDS = 600.0
"""For so long a fault counts, and so a room stays closed or a player barred."""
MAX_FAULTS = 1024
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1.0, 8.0
"""Before a room comes back. The wait doubles, but its clients try for longer still."""
REFUSED_SECONDS = 30.0
"""Before a save that could not be read is tried again."""
SAME_TICK_FAULTS = 3
"""So many at one tick show that the save itself leads to the fault."""
STRIKES = 2
"""Others may have acted in the tick of one fault, but hardly in those of two."""


class _Fault(NamedTuple):
    room: str
    time: float
    ended: RoomEnded


class RoomFaults:
    def __init__(self) -> None:
        self._faults: deque[_Fault] = deque(maxlen=MAX_FAULTS)

    def add(self, room: str, ended: RoomEnded, now: float) -> None:
        self._faults.append(_Fault(room, now, ended))

    def last(self, room: str) -> RoomEnded | None:
        return next((fault.ended for fault in reversed(self._faults) if fault.room == room), None)

    def has_failed(self, room: str, now: float) -> bool:
        return any(not fault.ended.refused for fault in self._recent(room, now))

    def closed(self, room: str, now: float) -> Farewell | None:
        """Why the room may not open now, if so."""
        if not (faults := self._recent(room, now)):
            return None
        last = faults[-1]
        if last.ended.refused:
            return Expelled(last.ended.reason) if now - last.time < REFUSED_SECONDS else None
        if self.is_stuck(room, now):
            return Expelled("the room is closed: its game keeps failing at one point of its save")
        if now - last.time < min(FIRST_WAIT_SECONDS * 2 ** (len(faults) - 1), LONGEST_WAIT_SECONDS):
            return Farewell("the room has failed, and is going back to its last save", final=False)
        return None

    def is_stuck(self, room: str, now: float) -> bool:
        ticks = [fault.ended.tick for fault in self._recent(room, now)[-SAME_TICK_FAULTS:]]
        return len(ticks) == SAME_TICK_FAULTS and len(set(ticks)) == 1

    def barred(self, room: str, key: str, now: float) -> Farewell | None:
        """`key` is a player's fingerprint."""
        faults = self._recent(room, now)
        if Counter(key for fault in faults for key in fault.ended.suspects)[key] < STRIKES:
            return None
        return Expelled("the game has failed twice just as you acted: try again in ten minutes")

    def _recent(self, room: str, now: float) -> list[_Fault]:
        faults = (fault for fault in self._faults if fault.room == room)
        return [fault for fault in faults if now - fault.time < MEMORY_SECONDS]
