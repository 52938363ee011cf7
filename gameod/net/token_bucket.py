"""A token bucket."""


class TokenBucket:
    """Allows `rate` a second, and `burst` at once."""

    def __init__(self, rate: float, burst: float, now: float) -> None:
        self.rate, self._burst = rate, burst
        self._left, self._at = burst, now

    def allows(self, now: float) -> bool:
        return self.left(now) > 0

    def is_full(self, now: float) -> bool:
        return self.left(now) >= self._burst

    def take(self, amount: float, now: float) -> bool:
        """Spend it, if there is that much."""
        if enough := self.left(now) >= amount:
            self._left -= amount
        return enough

    def left(self, now: float) -> float:
        self._left, self._at = min(self._left + self.rate * (now - self._at), self._burst), now
        return self._left

    def spend(self, amount: float) -> None:
        """What must be sent may run into debt, of up to a burst."""
        self._left = max(self._left - amount, -self._burst)
