"""An outcome as a spectator gets it."""

from attrs import evolve

from gameod.game import Outcome
from gameod.net.message import Malformed, read_json_object
from gameod.protocol.log_lines import STANDARD_FIELDS, log_line
from gameod.protocol.mirror_player import Announced, Said


def read_outcome(item: Announced | Said) -> Outcome:
    """Its details are those that players got. Raises Malformed."""
    if not isinstance(item, Announced):
        raise Malformed("a broadcast's news are outcomes alone")
    if item.source is None:
        return _read_format_1(item)
    room, match, seq = item.source
    details = read_json_object(item.details)
    outcome = Outcome(item.kind, item.tick, tuple(item.actors), item.weight, details)
    return evolve(outcome, line=log_line(outcome, room=room, match=match, seq=seq))


def _read_format_1(item: Announced) -> Outcome:
    """Recordings of format 1 hold the whole line of the match log in place of the details."""
    line = read_json_object(item.details)
    kind, tick = line.get("type"), line.get("tick")
    if not isinstance(kind, str) or not isinstance(tick, int):
        raise Malformed("an outcome has no type or tick")
    details = {name: value for name, value in line.items() if name not in STANDARD_FIELDS}
    return Outcome(kind, tick, tuple(item.actors), item.weight, details, line=line)
