"""A binary delta: bytes as copies from others that both ends have, and literals between them.

A delta is a MessagePack array of `_Edit`s, deflated with the end of the old bytes as dictionary.
Its size follows the change and not the state. All scanning is done by `bytes.find` and by
comparing slices, so the time spent in Python follows the change too.
"""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from gameod.net.deflate import MAX_INFLATED, deflate, inflate
from gameod.net.message import Malformed, decoder, encode

MAX_EDITS = 30_000
"""Bounds the time that a delta takes to make. What is left after so many goes as one literal."""
HISTORY_BYTES = 256 << 10
"""How much a `DeltaSeries` keeps to copy from: sixteen of the largest bodies."""
_SMALL_STATE = 1024
"""Deflate's dictionary alone does as well for a state up to this size."""
_DICTIONARY_BYTES = 32_000
"""About the size of deflate's window."""
_FAST_DEFLATE_BYTES = 64_000
"""More than this is deflated at the quickest level."""
_SHORT_ANCHOR, _FAR_ANCHOR, _LONG_ANCHOR = 12, 48, 256
"""Bytes that must be equal to begin a copy. Repetitive data has false matches of the short one."""
_NEAR = 1024
"""How far from its expected place an anchor is sought at first."""
_REACH = 256
"""Within a long difference, an anchor is sought this many times as far as was skipped."""

_Edit = tuple[bytes, int, Annotated[int, Meta(ge=0)]]
"""A literal, then a copy: its start, from the end of the last copy, and its length."""
_read_edits = decoder(list[_Edit])


class _Match(NamedTuple):
    """`after[start:]` begins as `before[start + shift:]` does."""

    start: int
    shift: int


def make_delta(before: bytes, after: bytes) -> bytes:
    """What `apply_delta` needs, besides `before`, to give `after`."""
    edits = [(after, 0, 0)] if len(after) <= _SMALL_STATE else list(_edits(before, after))
    plain = encode(edits)
    level = 1 if len(plain) > _FAST_DEFLATE_BYTES else 6
    return deflate(before[-_DICTIONARY_BYTES:], plain, level)


def apply_delta(before: bytes, delta: bytes) -> bytes:
    """The reverse of `make_delta`. Raises Malformed, also for a result over `MAX_INFLATED`."""
    plain, rest = inflate(before[-_DICTIONARY_BYTES:], delta)
    if rest:
        raise Malformed("bytes follow a delta")
    source = memoryview(before)
    after = bytearray()
    end = 0
    for literal, jump, length in _read_edits(plain):
        start = end + jump
        end = start + length
        if start < 0 or end > len(before):
            raise Malformed("a delta copies from outside its state")
        if len(after) + len(literal) + length > MAX_INFLATED:
            raise Malformed(f"a delta gives more than {MAX_INFLATED >> 20} MiB")
        after += literal
        after += source[start:end]
    return bytes(after)


class DeltaSeries:
    """One end of a series of messages, each a delta from those before it. None may be lost."""

    def __init__(self) -> None:
        self._history = b""
        """The newest comes first, which is where a delta looks first."""

    def pack(self, message: bytes) -> bytes:
        delta = make_delta(self._history, message)
        self._history = (message + self._history)[:HISTORY_BYTES]
        return delta

    def unpack(self, delta: bytes) -> bytes:
        message = apply_delta(self._history, delta)
        self._history = (message + self._history)[:HISTORY_BYTES]
        return message


def _edits(before: bytes, after: bytes) -> Iterator[_Edit]:
    suffix = _equal_before(before, len(before), after, len(after), len(after))
    matcher = _Matcher(before, after[: len(after) - suffix])
    done = copied_to = 0
    match: _Match | None = _Match(start=0, shift=0)
    for _ in range(MAX_EDITS):
        if match is None:
            break
        source = match.start + match.shift
        length = _equal_after(before, source, matcher.after, match.start)
        yield after[done : match.start], source - copied_to, length
        done = match.start + length
        copied_to = source + length
        match = matcher.next_match(done, match.shift)
    yield matcher.after[done:], len(before) - suffix - copied_to, suffix


class _Matcher:
    """Finds where `after` is like `before` again, after a difference."""

    def __init__(self, before: bytes, after: bytes) -> None:
        self.before = before
        self.after = after
        self._misses = 0
        """How often in a row no long anchor was found."""
        self._search_all_at = 4
        """The misses after which the whole state is searched. That is slow, so this doubles."""

    def next_match(self, start: int, shift: int) -> _Match | None:
        """`shift` is that of the copy which ended at `start`."""
        if match := self._long_match(start, shift):
            return match
        match = self._short_match(start, shift)
        if match and match.shift != shift and match.start - start > _LONG_ANCHOR:
            # The search skipped ahead to find the new shift, and may have passed earlier matches.
            return min(match, self._short_match(start, match.shift) or match)
        return match

    def _long_match(self, start: int, shift: int) -> _Match | None:
        """Where changes are dense this fails, so it is tried after 4, 8, 16... misses only."""
        misses = self._misses
        self._misses += 1
        if misses > 4 and misses.bit_count() > 1:
            return None
        radius = _NEAR
        if misses >= self._search_all_at:
            radius = len(self.before)
            self._search_all_at *= 2
        match = self._find(start, _SHORT_ANCHOR, _LONG_ANCHOR, shift, radius)
        if match:
            self._misses = 0
        return match

    def _short_match(self, start: int, shift: int) -> _Match | None:
        """Skips ahead and looks further by doubling, so that a long difference takes few steps."""
        skip = 1
        while start + skip < len(self.after):
            if skip < _LONG_ANCHOR:
                match = self._find(start, skip, _SHORT_ANCHOR, shift, _NEAR)
            else:
                match = self._find(start, skip, _FAR_ANCHOR, shift, _REACH * skip)
            if match:
                return match
            skip *= 2
        return None

    def _find(self, start: int, skip: int, size: int, shift: int, radius: int) -> _Match | None:
        """Seek the anchor at `start + skip`, and extend its match back towards `start`."""
        at = start + skip
        anchor = self.after[at : at + size]
        if len(anchor) < size:
            return None
        found = _nearest(self.before, anchor, at + shift, radius)
        if found < 0:
            return None
        back = _equal_before(self.before, found, self.after, at, skip)
        return _Match(start=at - back, shift=found - at)


def _nearest(data: bytes, anchor: bytes, expected: int, radius: int) -> int:
    """Where the anchor is that lies closest to `expected`, or -1."""
    ahead = data.find(anchor, expected, expected + radius + len(anchor))
    if ahead == expected:
        return ahead
    if ahead >= 0:
        radius = ahead - expected
    low, high = max(expected - radius, 0), expected + len(anchor) - 1
    # Only `find` takes linear time whatever the data, so `rfind` is kept for short distances.
    behind = data.find(anchor, low, high) if radius > 8 * _NEAR else data.rfind(anchor, low, high)
    return behind if behind >= 0 else ahead


def _equal_after(one: bytes, one_start: int, other: bytes, other_start: int) -> int:
    """How many bytes are equal from these places on."""
    most = min(len(one) - one_start, len(other) - other_start)
    equal, step = 0, 64
    while size := min(step, most - equal):
        ours = one[one_start + equal : one_start + equal + size]
        theirs = other[other_start + equal : other_start + equal + size]
        if ours != theirs:
            return equal + size - _differing_bytes(ours, theirs, "big")
        equal += size
        step = min(2 * step, 4096)
    return equal


def _equal_before(one: bytes, one_end: int, other: bytes, other_end: int, most: int) -> int:
    """How many bytes, up to `most`, are equal just before these places."""
    most = min(most, one_end, other_end)
    equal, step = 0, 64
    while size := min(step, most - equal):
        ours = one[one_end - equal - size : one_end - equal]
        theirs = other[other_end - equal - size : other_end - equal]
        if ours != theirs:
            return equal + size - _differing_bytes(ours, theirs, "little")
        equal += size
        step = min(2 * step, 4096)
    return equal


def _differing_bytes(one: bytes, other: bytes, order: Literal["big", "little"]) -> int:
    """The count of bytes from the most significant one that differs to the least significant."""
    difference = int.from_bytes(one, order) ^ int.from_bytes(other, order)
    return (difference.bit_length() + 7) // 8
