"""Passes game time along a link."""

import math

from gameod.wire.link import Link
from gameod.wire.play import Time
from gameod.wire.timing import Clock


class SharedTime:
    """One end's part: it tells the other its game time, or reckons the other's, or both."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._told, self._told_at = math.inf, -math.inf
        self.heard: Time | None = None

    def tell(self, clock: Clock, now: float) -> None:
        offset = clock.offset + self._link.began
        if abs(offset - self._told) > 0.002 and now - self._told_at > 0.2:
            self._told, self._told_at = offset, now
            self._link.put(Time(round(offset * 1000)))

    def theirs(self, now: float) -> float | None:
        if self.heard is None or not self._link.proven:
            return None
        return self._link.their_time(now) + self.heard.offset / 1000
