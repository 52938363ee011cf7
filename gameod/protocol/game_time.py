"""Passes game time along a link."""

import math

from gameod.net.link.link import Link
from gameod.net.timing import GameClock
from gameod.protocol.mirror_player import FULL_SPEED, Time

MAX_DRIFT, DRIFT_INTERVAL = 0.002, 0.2
"""Seconds. A clock that has drifted by more is told anew, but no more often than this."""


class SharedTime:
    """One end's part: it tells the other its game time, or estimates the other's, or both."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._told_offset, self._told_speed = math.inf, 1.0
        self._told_at = -math.inf
        self.heard: Time | None = None

    def tell(self, clock: GameClock, now: float) -> None:
        offset = clock.time(self._link.began)
        has_drifted = abs(offset - self._told_offset) > MAX_DRIFT
        is_due = has_drifted and now - self._told_at > DRIFT_INTERVAL
        if is_due or clock.speed != self._told_speed:
            self._told_offset, self._told_speed = offset, clock.speed
            self._told_at = now
            self._link.send_message(Time(round(offset * 1000), round(clock.speed * FULL_SPEED)))

    def theirs(self, now: float) -> float | None:
        if self.heard is None or not self._link.proven:
            return None
        return self.their_speed * self._link.their_time(now) + self.heard.offset / 1000

    @property
    def their_speed(self) -> float:
        return self.heard.speed / FULL_SPEED if self.heard else 1
