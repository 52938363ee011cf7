"""Picks the stretches of a recording that are worth seeing. Places are counted in chunks."""

import bisect
import itertools
import math
from typing import Literal, NamedTuple

from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.viewer.playhead import CUE_CHUNKS
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.game import Outcome

WEIGHTY = 30
BEFORE, AFTER = 13, 7
"""Chunks that a highlight shows around its outcome."""
LEAST_BEFORE, LEAST_AFTER = 5, 2
"""A shot of the director's must cover so much about an outcome, to be used for it."""
FAVOUR = 12
"""The weight that an outcome gains if the director showed it, and again if it was replayed."""
TITLE_CHUNKS, CLOSING_CHUNKS = 10, 18
LATEST_REPLAY = 1500
"""A replay of an outcome is looked for over so many chunks after it."""


class Highlight(NamedTuple):
    """A stretch of a recording to show."""

    chunks: range
    shot: CameraShot | None = None
    """In place of the director's."""
    card: Literal["title", "closing"] | None = None
    """If so, the first chunk stands still behind it for as long as the others would take."""


class _AiredShot(NamedTuple):
    """One live shot of the director's, or one replay with all its changes of speed."""

    chunks: range
    actors: set[int]
    replayed: list[float]
    """The least and the greatest place that a replay shows; empty for a live shot."""


def is_weighty(outcome: Outcome) -> bool:
    return outcome.weight >= WEIGHTY


def highlights(recording_player: RecordingPlayer, within: range, length: float) -> list[Highlight]:
    """The weightiest outcomes that fit in `length` chunks, but at least one, in their order.

    Each is as the director showed and replayed it, or else in a chase of its first actor. Those
    of one tick count as one, as a crash does with the win that it decides.
    """
    recording_player.survey()
    aired_shots, moments = _aired_shots(recording_player), []
    for at, marks in itertools.groupby(recording_player.marks, key=lambda mark: mark.at):
        outcomes = [mark.outcome for mark in marks if mark.outcome.weight > 0]
        place = math.floor(at / CHUNK_SECONDS)
        if place in within and any(map(is_weighty, outcomes)):
            parts = max((_directed(aired_shots, place, each, within) for each in outcomes), key=len)
            merit = sum(each.weight for each in outcomes) + FAVOUR * min(len(parts), 2)
            moments.append((-merit, place, parts or [_chase(place, outcomes[0], within)]))
    chosen: list[tuple[int, list[Highlight]]] = []
    used: set[int] = set()
    for _, place, parts in sorted(moments, key=lambda moment: moment[:2]):
        chunks = {chunk for part in parts for chunk in part.chunks}
        if not chosen or (used.isdisjoint(chunks) and len(used) + len(chunks) <= length):
            chosen.append((place, parts))
            used |= chunks
    return [part for _, parts in sorted(chosen, key=lambda each: each[0]) for part in parts]


def with_cards(
    recording_player: RecordingPlayer, scenes: list[Highlight], within: range
) -> list[Highlight]:
    """Between a title and the scores: those of the last match that ends, or else the latest."""
    ends = (mark.at for mark in recording_player.marks if mark.outcome.type == "match_end")
    places = [place for at in ends if (place := math.floor(at / CHUNK_SECONDS) + 1) in within]
    first, last = scenes[0].chunks.start, max(places, default=within[-1])
    wide = CameraShot(Framing.OVERHEAD)
    return [
        Highlight(range(first, first + TITLE_CHUNKS), wide, "title"),
        *scenes,
        Highlight(range(last, last + CLOSING_CHUNKS), wide, "closing"),
    ]


def _aired_shots(recording_player: RecordingPlayer) -> list[_AiredShot]:
    cues = [(place, layers.cue) for place, layers in recording_player.layers.items() if layers.cue]
    end = round(recording_player.span[1] / CHUNK_SECONDS)
    if cues:  # a master that was killed has left frames without cues
        end = min(end, cues[-1][0] + CUE_CHUNKS)
    stops = [place for place, _ in cues[1:]] + [end]
    aired_shots: list[_AiredShot] = []
    last: Cue | None = None
    began = 0
    for (start, cue), stop in zip(cues, stops, strict=False):
        began = began if cue == last else start
        ends = (cue.shown(cue.since + at - began) - cue.since + began for at in (start, stop))
        shown = list(ends) if cue.clip else []
        if last and (last.shot, bool(last.clip)) == (cue.shot, bool(cue.clip)):
            before = aired_shots.pop()
            start, shown = before.chunks.start, before.replayed + shown
        replayed = [min(shown), max(shown)] if shown else []
        aired_shots.append(_AiredShot(range(start, stop), set(cue.shot.actors), replayed))
        last = cue
    return aired_shots


def _directed(
    aired_shots: list[_AiredShot], place: int, outcome: Outcome, within: range
) -> list[Highlight]:
    first, last = (
        bisect.bisect(aired_shots, at, key=lambda aired_shot: aired_shot.chunks.stop)
        for at in (place, place + LATEST_REPLAY)
    )
    parts = []
    for chunks, actors, replayed in aired_shots[first : last + 1]:
        if not actors.issuperset(outcome.actors[:1]):
            continue
        if not replayed and place - LEAST_BEFORE in chunks and place + LEAST_AFTER in chunks:
            parts.append(Highlight(_common(range(place - BEFORE, place + AFTER), chunks, within)))
        elif replayed and replayed[0] <= place <= replayed[1] and chunks[-1] in within:
            parts.append(Highlight(_common(chunks, within)))
    return parts


def _chase(place: int, outcome: Outcome, within: range) -> Highlight:
    shot = CameraShot(Framing.CHASE if outcome.actors else Framing.OVERHEAD, outcome.actors[:1])
    return Highlight(_common(range(place - BEFORE, place + AFTER), within), shot)


def _common(*ranges: range) -> range:
    return range(max(each.start for each in ranges), min(each.stop for each in ranges))
