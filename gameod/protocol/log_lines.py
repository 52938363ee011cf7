"""An outcome as a line of the match log."""

from collections.abc import Mapping
from typing import Any

from gameod.game import Outcome

LOG_FORMAT = 1
STANDARD_FIELDS = ("type", "room", "tick", "match", "seq", "format")
"""Those that every line has."""


def log_line(outcome: Outcome, *, room: str, match: str, seq: int) -> dict[str, Any]:
    """A field whose name is taken by another value is kept as `details.NAME` or `log.NAME`."""
    head = {"type": outcome.type, "room": room, "tick": outcome.tick}
    tail = {"match": match, "seq": seq, "format": LOG_FORMAT}
    log = _renamed(outcome.log, prefix="log.", taken={**head, **tail})
    details = _renamed(outcome.details, prefix="details.", taken={**head, **tail, **log})
    fields = {**head, **details, **log}
    return {name: value for name, value in fields.items() if name not in tail} | tail


def _renamed(fields: Mapping[str, Any], prefix: str, taken: Mapping[str, Any]) -> dict[str, Any]:
    kept = {}
    for name, value in fields.items():
        if name in taken and (type(value), value) != (type(taken[name]), taken[name]):
            while name in taken or name in fields or name in kept:
                name = prefix + name
        kept[name] = value
    return kept
