"""Tells TCP's head-of-line blocking from a queue in the network.

A lost segment holds up all that follows it for a round trip or more, in either direction. The
credits for those writes come late, although they met no queue and have long left the wire. A
queue grows by one write at a time and stays. A stall begins with a jump, and ends by itself.
"""

import math

JUMP_RTTS, LEAST_JUMP = 0.75, 0.02
"""A retransmission takes at least a round trip. A shorter jump than so many seconds is jitter."""
PATIENCE_RTTS, LEAST_PATIENCE = 8, 0.3
"""A delay that outlasts several retransmissions in a row, and TCP's least timeout, is a queue."""
MEMORY_SECONDS = 3.0
"""For so long after one stall, another is expected."""


class Stalls:
    """Follows the delays of one stream's writes."""

    def __init__(self) -> None:
        self._queue = 0.0
        """What the last write met that was not held up."""
        self._jumped_at: float | None = None
        """When a delay first came that may be a stall's, until it has gone or is believed."""
        self._believe_at = math.inf
        self._released_at = self._ended_at = -math.inf

    def expected(self, now: float) -> bool:
        """Whether late credits are likelier to be stalled than to be queued."""
        return now - self._ended_at < MEMORY_SECONDS

    def held_up(self, delay: float, rtt: float, noise: float, now: float) -> bool:
        """Whether a stall caused this delay beyond `rtt`, of a write that is credited now.

        `noise` is by how much the delays of two writes may differ without one.
        """
        excess = delay - self._queue
        if excess > max(JUMP_RTTS * rtt, LEAST_JUMP) + noise:
            if self._jumped_at is None:
                self._jumped_at = now
            if now - self._jumped_at >= max(PATIENCE_RTTS * rtt, LEAST_PATIENCE):
                # These credits may be the end of a long stall. A queue would delay later ones too.
                self._believe_at = min(self._believe_at, now + rtt)
            if now < self._believe_at:
                self._released_at = now
                return True
            self._ended_at = -math.inf
        elif now - excess < self._released_at:  # it waited for the same segment
            return True
        elif self._jumped_at is not None:
            self._ended_at = now
        self._queue, self._jumped_at, self._believe_at = delay, None, math.inf
        return False
