"""How the two ends of a link agree to send only once a second, while neither has news.

An end that is idle says so in each of its datagrams. With both idle the link is *drowsy*, and
silence is no sign of a fault. An end falls *asleep* only when its word has been acknowledged, so a
lost datagram never leaves the other end waiting for more. The first datagram without the word
wakes the link.
"""

import math
from collections.abc import Callable

from attrs import define

SLEEP_SECONDS = 1.0
"""Between the datagrams of a link that is asleep."""
ANSWER_SECONDS, UNASKED_SECONDS = 0.9 * SLEEP_SECONDS, 1.25 * SLEEP_SECONDS
"""After so long the end that was dialled answers a datagram, and sends one unasked. An answer's
time shows nothing of when its sender ticks, and so of whether a secret has woken a room."""
AWAKE_SECONDS = 1.0
"""An end must have been heard so long after waking before it is idle again. So its news has had
time to arrive through losses, and a dead link stays awake until it is found silent."""
MAX_SLEEP_SILENCE = 3.25 * SLEEP_SECONDS
"""Then a drowsy link wakes. That is a datagram each way, and one more for a loss. It leaves a
player time to reach another mirror while a lost one's seats are kept."""


@define
class LinkSleep:
    """One end's part in that."""

    keepalive: float
    """While it is asleep."""
    _woke_at: float
    idle: bool = False
    other_idle: bool = False
    drowsy: bool = False
    asleep: bool = False
    on_wake: Callable[[float], None] | None = None
    """Called with the time when the link stops being drowsy."""
    _first_idle: float = math.inf
    """The counter of the first datagram that says so."""

    def offer(self, next_counter: int, acked_at: float) -> None:
        if not self.idle and acked_at > self._woke_at + AWAKE_SECONDS:
            self.idle, self._first_idle = True, next_counter
            self.drowsy = self.other_idle

    def hear(self, other_idle: bool, ack: int) -> None:
        """Of the newest datagram. The link wakes first, if this ends its drowsiness."""
        self.other_idle = other_idle
        self.drowsy = self.idle and other_idle
        self.asleep = self.drowsy and ack >= self._first_idle

    def wake(self, now: float) -> None:
        was_drowsy = self.drowsy
        self.idle = self.drowsy = self.asleep = False
        self._woke_at = now
        if was_drowsy and self.on_wake:
            self.on_wake(now)
