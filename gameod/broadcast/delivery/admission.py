"""Who may have a lease at a relay: so many for each address, and relays that have the secret."""

import hmac
from collections import Counter
from collections.abc import Callable

from gameod.broadcast.format.subscription_protocol import Ask, tree_proof
from gameod.net.link.link import Path
from gameod.net.rate_limits import WarningLimiter, source, too_many

MAX_RELAYS = 64
"""Relays below one relay. They take no spectator's place, so a full tree can still grow."""
RELAYS_PER_ADDRESS = 8
"""Where no secret is asked of them."""


class Admission:
    def __init__(
        self, secret: str, per_address: int, host: Callable[[Path], str], complain: WarningLimiter
    ) -> None:
        self._secret, self._per_address = secret, per_address
        self._host, self._complain = host, complain
        self._held: dict[Path, tuple[str, bool]] = {}
        self._counts = Counter[tuple[str, bool]]()

    def claim(self, ask: Ask, path: Path, now: float) -> str:
        """Take a place for a newcomer whose cookie is good, or return why it may not have one."""
        address = source(self._host(path))
        if why := self._refusal(ask, self._counts[address, ask.relay]):
            self._complain(f"told {address}: {why}", now)
        else:
            self._held[path] = address, ask.relay
            self._counts[address, ask.relay] += 1
        return why

    def release(self, path: Path) -> None:
        if key := self._held.pop(path, None):
            self._counts[key] -= 1
            if not self._counts[key]:
                del self._counts[key]

    def _refusal(self, ask: Ask, count: int) -> str:
        if not ask.relay:
            return too_many("spectators", self._per_address) if count >= self._per_address else ""
        if self._secret:
            proved = hmac.compare_digest(ask.token, tree_proof(self._secret, ask.cookie))
            return "" if proved else "wrong secret: a relay below this one needs its --tree-file"
        if count >= RELAYS_PER_ADDRESS:
            return f"one address may have {RELAYS_PER_ADDRESS} relays here, without --tree-file"
        return ""
