"""An outcome on the wire: a mirror encodes it once, and players and spectators read it alike."""

import msgspec
from attrs import evolve

from gameod.game import Outcome
from gameod.net.message import read_json_object
from gameod.protocol.log_lines import log_line
from gameod.protocol.mirror_player import Announced


def announce(outcome: Outcome) -> Announced:
    details = msgspec.json.encode(dict(outcome.details))
    return Announced(outcome.type, outcome.tick, list(outcome.actors), outcome.weight, details)


def read_outcome(item: Announced) -> Outcome:
    """One that has a `source` gets its `line` too. Raises Malformed."""
    details = read_json_object(item.details)
    outcome = Outcome(item.kind, item.tick, tuple(item.actors), item.weight, details)
    if item.source is None:
        return outcome
    room, match, seq = item.source
    return evolve(outcome, line=log_line(outcome, room=room, match=match, seq=seq))
