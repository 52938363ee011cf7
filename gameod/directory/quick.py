"""Chooses a match for a player who will take any."""

import math
from collections.abc import Iterable

from gameod.directory.entry import Entry

NEAR_ENOUGH = 0.04
"""Seconds of round trip that are worth spending on company."""


def best_match(entries: Iterable[Entry], game: str) -> Entry | None:
    """Of the open ones that are about as near as the nearest, the one with the most people."""
    joinable = [
        entry
        for entry in entries
        if entry.kind == "join" and entry.game == game and entry.address and not entry.password
    ]
    limit = min(map(_rtt, joinable), default=0) + NEAR_ENOUGH
    near = [entry for entry in joinable if _rtt(entry) <= limit]
    return max(near, key=lambda entry: (entry.players - entry.bots, -_rtt(entry)), default=None)


def _rtt(entry: Entry) -> float:
    return math.inf if entry.rtt is None else entry.rtt
