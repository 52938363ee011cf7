"""A decoded chunk, as all who read a broadcast see it: viewers, the director and recordings.

A position is a chunk's number, with the fraction that has passed.
"""

import functools
from typing import NamedTuple

from attrs import define

from gameod.broadcast.format.frames import BroadcastFrame, FrameState
from gameod.game import Outcome
from gameod.net.message import Malformed, read_json_object
from gameod.protocol.log_lines import STANDARD_FIELDS
from gameod.protocol.mirror_player import Announced, Said
from gameod.protocol.outcomes import read_outcome

_LAST_FRACTION = 0.999
"""The last tick of a chunk must still have a position within it."""


class Mark(NamedTuple):
    """An outcome, at its place on a timeline."""

    at: float
    outcome: Outcome


@define(slots=False)
class Chunk:
    """A frame with its number, and the ticks that it runs between."""

    number: int
    start: int
    end: int
    frame: BroadcastFrame

    @classmethod
    def read(cls, number: int, state: FrameState, data: bytes) -> "Chunk":
        """The state moves on to its end. Raises Malformed."""
        before = state.tick
        frame = state.read(data)
        wholes = (cut for cut in frame.cuts if cut.changes and cut.changes.match is not None)
        start = next((cut.tick for cut in wholes), before)
        return cls(number=number, start=start, end=max(start, frame.tick), frame=frame)

    def position(self, tick: int) -> float:
        fraction = (tick - self.start) / max(self.end - self.start, 1)
        return self.number + max(0, min(fraction, _LAST_FRACTION))

    @functools.cached_property
    def marks(self) -> list[Mark]:
        """Its outcomes, each at its position. Raises Malformed."""
        news = ((cut, item) for cut in self.frame.cuts if cut.changes for item in cut.changes.news)
        return [Mark(self.position(cut.tick), _read_news(item)) for cut, item in news]

    @functools.cached_property
    def game_cues(self) -> list[Mark]:
        """What the game's step has cued, each at its position. Raises Malformed."""
        cues = (cue for cut in self.frame.cuts if cut.changes for cue in cut.changes.cues)
        return [Mark(self.position(cue.tick), read_outcome(cue)) for cue in cues]


def _read_news(item: Announced | Said) -> Outcome:
    if not isinstance(item, Announced):
        raise Malformed("a broadcast's news are outcomes alone")
    if item.source is not None:
        return read_outcome(item)
    # Recordings of format 1 hold the whole line of the match log in place of the details.
    line = read_json_object(item.details)
    kind, tick = line.get("type"), line.get("tick")
    if not isinstance(kind, str) or not isinstance(tick, int):
        raise Malformed("an outcome has no type or tick")
    details = {name: value for name, value in line.items() if name not in STANDARD_FIELDS}
    return Outcome(kind, tick, tuple(item.actors), item.weight, details, line=line)
