"""A trail: one body's events in an `Update`, coded against one that the client has acknowledged.

    [player, newest event, earlier events...]
    event = when, epoch, state        if `back` is 0
          | when, difference...       otherwise
    when  = ago * (MAX_BACK + 1) + back

An event is `ago` ticks before the update's tick. The newest is a difference from the body's newest
event in the update `back` before this one. An earlier one is a difference from the newest.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from gameod.net.caches import transient_cache
from gameod.net.memo import Memo
from gameod.net.message import Malformed, decoder, encode
from gameod.protocol.codec.differences import apply_difference, comparable, difference
from gameod.protocol.codec.limits import MAX_BODY_BYTES
from gameod.protocol.codec.shared import KEPT_BYTES
from gameod.protocol.events import Move
from gameod.protocol.mirror_player import Update

MAX_BACK = 41
"""Updates, or two seconds. `when` then takes one byte for the three ticks of an update."""
MAX_OVERTAKEN = 60
"""A client reads no trails from an update that is so many before the newest that it has had."""
MAX_BODIES = 1 << 16
"""In one update. It is more than a match has seats, and bounds what a client keeps."""
KEPT_DIFFERENCES = 1024
"""Players know of one event by different updates, and a trail is repeated until acknowledged."""

_SentTrail = tuple[bytes, int, Move | None]
"""A trail, the tick of its update, and its baseline."""

_read_fields = decoder(Any)
_FALSE_TRAIL = LookupError, TypeError, ValueError, OverflowError, RecursionError, StopIteration


def write_trail(moves: Sequence[Move], tick: int, baseline: Move | None, back: int) -> bytes:
    """`moves` are of one epoch, oldest first. `baseline` was the newest, `back` updates ago."""
    *earlier, newest = moves
    trail = [newest.player, *_event(newest, tick, baseline, back)]
    for move in earlier:
        trail += _event(move, tick, newest, back=1)
    return encode(trail)


def _event(move: Move, tick: int, baseline: Move | None, back: int) -> list[Any]:
    """As a difference wherever that is possible and shorter."""
    when = (tick - move.tick) * (MAX_BACK + 1)
    if baseline and baseline.epoch == move.epoch and back <= MAX_BACK:
        is_small = len(move.state) <= MAX_BODY_BYTES
        if is_small and (changes := _changes(baseline.state, move.state)):
            return [when + back, *changes]
    return [when, move.epoch, move.state]


@transient_cache(KEPT_DIFFERENCES)
def _changes(old_state: bytes, new_state: bytes) -> list[Any] | None:
    """Their difference, if they have one that is no longer than the new state."""
    old, new = _read_fields(old_state), _read_fields(new_state)
    if not comparable(old, new):
        return None
    changes = difference(old, new)
    try:
        return changes if len(encode(changes)) <= len(new_state) else None
    except OverflowError:
        return None


class TrailReader:
    """Reads the updates of one link, and keeps the events that later ones may be coded against."""

    def __init__(self) -> None:
        self._baselines: dict[int, dict[int, Move]] = {}
        """By the number of an update, each body's newest event in it."""
        self._newest = 0

    def read(self, update: Update) -> list[Move]:
        """Each body's events, oldest first. Raises Malformed."""
        self._forget_before(update.number)
        moves: list[Move] = []
        if not update.trails or update.number < self._newest - MAX_OVERTAKEN:
            return moves
        kept = self._baselines.setdefault(update.number, {})
        try:
            for trail in update.trails:
                player = trail[0]
                _, back = divmod(trail[1], MAX_BACK + 1)
                baseline = self._baselines[update.number - back][player] if back else None
                moves += _trails[encode(trail), update.tick, baseline]
                kept[player] = moves[-1]
        except _FALSE_TRAIL as error:
            raise Malformed(f"a trail cannot be read ({error!r:.100})") from error
        if len(kept) > MAX_BODIES:
            raise Malformed("an update has too many bodies")
        return moves

    def _forget_before(self, number: int) -> None:
        """Drops what no update that may yet be read can refer to."""
        if number <= self._newest:
            return
        span = MAX_OVERTAKEN + MAX_BACK
        for old in range(self._newest - span, min(number - span, self._newest + 1)):
            self._baselines.pop(old, None)
        self._newest = number


def _read_trail(sent: _SentTrail) -> tuple[Move, ...]:
    """Its events, oldest first."""
    trail, tick, baseline = sent
    values = iter(_read_fields(trail))
    player = next(values)
    newest = _move(tick - next(values) // (MAX_BACK + 1), player, baseline, values)
    earlier = []
    for when in values:
        ago, back = divmod(when, MAX_BACK + 1)
        earlier.append(_move(tick - ago, player, newest if back else None, values))
    return *earlier, newest


def _size_of(sent: _SentTrail, moves: tuple[Move, ...]) -> int:
    trail, _, baseline = sent
    size = len(trail) + (len(baseline.state) if baseline else 0)
    for move in moves:
        size += len(move.state)
    return size


_trails = Memo(_read_trail, _size_of, KEPT_BYTES)
"""All the clients of a process that have a body in scope are sent the same."""


def _move(tick: Any, player: Any, baseline: Move | None, values: Iterator[Any]) -> Move:
    if baseline is None:
        epoch = next(values)
        state = next(values)
    else:
        fields = _read_fields(baseline.state)
        apply_difference(fields, values)
        epoch = baseline.epoch
        state = encode(fields)
        if len(state) > MAX_BODY_BYTES:
            raise ValueError("a difference gives too large a body")
    if not (type(tick) is type(player) is type(epoch) is int and type(state) is bytes):
        raise TypeError("an event has a value of the wrong type")
    return Move(tick, player, epoch, state)
