"""Chooses a match for a player who will take any."""

import math
from collections.abc import Iterable

from gameod.directory.entry import Entry

NEAR_ENOUGH = 0.04
"""Seconds of round trip that are worth spending on company."""


def best_match(entries: Iterable[Entry], game: str) -> Entry | None:
    """Of the open ones that are about as near as the nearest, the one with the most people."""
    rtts = [
        (math.inf if entry.rtt is None else entry.rtt, entry)
        for entry in entries
        if entry.kind == "join" and entry.game == game and entry.address and not entry.password
    ]
    limit = min((rtt for rtt, _ in rtts), default=0) + NEAR_ENOUGH
    near = [(entry.bots - entry.players, rtt, entry) for rtt, entry in rtts if rtt <= limit]
    return min(near, key=lambda rank: rank[:2])[2] if near else None
