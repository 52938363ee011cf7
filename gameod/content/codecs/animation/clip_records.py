"""A clip's records. Each adds tracks, keys or both, and the encoder holds what the decoder will."""

import struct
import zlib
from collections.abc import Sequence

import numpy as np

from gameod.content.codecs.animation.curves import MAX_SECONDS, TICKS, Curves, Tracks
from gameod.content.codecs.animation.rig import INTERPOLATIONS, PATHS
from gameod.content.codecs.animation.skeleton import MAX_NODES
from gameod.content.codecs.byte_planes import from_planes, to_planes
from gameod.content.codecs.files import BARE
from gameod.content.codecs.mesh.arrays import (
    Ints,
    group_starts,
    leads,
    pair_keys,
    split_keys,
    unzigzag,
    zigzag,
)
from gameod.net.message import Malformed

VERSION = 1
HEADER = struct.Struct(">BII")
"""The version, the duration in ticks, and the ticks in a frame, on which every key falls."""
MAX_KEYS = 100_000
"""Of a clip. The work for a record grows with them."""
RECORD_KEYS = 256
"""The most in one record, which then has under 16,000 bytes even if it does not deflate."""
VALUE_BITS = 28
LOWEST_EXPONENT, HIGHEST_EXPONENT = -64, 26
"""A track's numbers count in steps of 2 to the power of its exponent."""
PATH, TARGET, INTERPOLATION, EXPONENT = range(4)
"""The columns of the table of tracks."""
_MOST_NUMBERS = 2 + RECORD_KEYS * (4 + 2 + 12)


class HeldKeys:
    """The tracks and keys of a clip so far, as whole numbers."""

    def __init__(self, duration: int, frame: int) -> None:
        self.duration, self.frame = duration, frame
        self.table = np.zeros((0, 4), np.int64)
        self._stamps = np.zeros(0, np.int64)
        self._values = np.zeros((0, 3, 4), np.int32)

    def curves(self) -> Curves:
        owners, _ = split_keys(self._stamps)
        keys = self._values * 2.0 ** self.table[owners, EXPONENT, None, None]
        return Curves(tracks_of(self.table), self._stamps, keys, self.duration)

    def write(self, new_tracks: Ints, stamps: Ints, values: Ints) -> bytes:
        """`stamps` must rise, and include a key of each new track."""
        table = np.vstack([self.table, new_tracks])
        owners, ticks = split_keys(stamps)
        frames = ticks // self.frame
        residuals = (values - self._guess(stamps)).transpose(1, 2, 0)
        numbers = [
            np.array([len(new_tracks), len(stamps)], np.int64),
            np.diff(new_tracks, axis=0, prepend=0).T.ravel(),
            np.diff(owners, prepend=0),
            np.where(leads(owners), frames, np.diff(frames, prepend=0)),
            residuals[tracks_of(table[owners]).used().transpose(1, 2, 0)],
        ]
        self._add(table, stamps, values)
        return _deflate(np.concatenate(numbers))

    def read(self, body: bytes) -> None:
        """Raises Malformed, and then changes nothing."""
        numbers = _inflate(body)
        new, count = numbers[:2].tolist()
        if not 0 <= new <= count <= RECORD_KEYS or not 0 < 2 * count <= len(numbers) - 2 - 4 * new:
            raise Malformed("a clip's record holds too much, or is cut short")
        ends = np.cumsum([4 * new, count, count])
        new_tracks, track_gaps, frame_gaps, residuals = np.split(numbers[2:], ends)
        table = _checked(np.vstack([self.table, new_tracks.reshape(4, new).T.cumsum(0)]))
        stamps = self._read_stamps(track_gaps.cumsum(), frame_gaps, len(table))
        owners, _ = split_keys(stamps)
        used = tracks_of(table[owners]).used().transpose(1, 2, 0)
        if used.sum() != len(residuals):
            raise Malformed("a clip's record is not of the size that it should be")
        values = self._guess(stamps)
        values.transpose(1, 2, 0)[used] += residuals
        if np.abs(values).max() >= 1 << VALUE_BITS:
            raise Malformed("a clip's numbers are out of range")
        self._add(table, stamps, values)

    def _read_stamps(self, owners: Ints, frame_gaps: Ints, tracks: int) -> Ints:
        running = frame_gaps.cumsum()
        first = group_starts(leads(owners))
        frames = running - (running - frame_gaps)[first]
        if not ((owners >= 0) & (owners < tracks)).all():
            raise Malformed("a clip has a key of a track that it lacks")
        if not ((frames >= 0) & (frames <= self.duration // self.frame)).all():
            raise Malformed("a clip has a key outside its duration")
        stamps = pair_keys(owners, frames * self.frame)
        held = self._stamps.searchsorted(stamps) != self._stamps.searchsorted(stamps, "right")
        if held.any() or (np.diff(stamps) <= 0).any():
            raise Malformed("a clip's keys are repeated or out of order")
        if np.count_nonzero(leads(owners) & (owners >= len(self.table))) < tracks - len(self.table):
            raise Malformed("a clip has a track without a key")
        if len(self._stamps) + len(stamps) > MAX_KEYS:
            raise Malformed(f"a clip has more than {MAX_KEYS:,} keys")
        return stamps

    def _guess(self, stamps: Ints) -> Ints:
        """On the line between the track's held keys on either side, or as the only one, or 0."""
        if not len(self._stamps):
            return np.zeros((len(stamps), 3, 4), np.int64)
        after = self._stamps.searchsorted(stamps)
        sides = np.array([after - 1, after]).clip(0, len(self._stamps) - 1)
        same_track = split_keys(self._stamps[sides])[0] == split_keys(stamps)[0]
        sides = np.where(same_track, sides, sides[::-1])
        start, end = self._values[sides].astype(np.int64)
        span = np.maximum(self._stamps[sides[1]] - self._stamps[sides[0]], 1)[:, None, None]
        done = (stamps - self._stamps[sides[0]])[:, None, None].clip(0, span)
        guess: Ints = (start + (end - start) * done // span) * same_track.any(0)[:, None, None]
        return guess

    def _add(self, table: Ints, stamps: Ints, values: Ints) -> None:
        places = self._stamps.searchsorted(stamps)
        self.table = table
        self._stamps = np.insert(self._stamps, places, stamps)
        self._values = np.insert(self._values, places, values.astype(np.int32), axis=0)


class ClipDecoder:
    """Raises only Malformed. After that it still gives the curves that it had."""

    def __init__(self, base: bytes) -> None:
        if len(base) < HEADER.size or base[0] != VERSION:
            raise Malformed("a clip is damaged, or in a later format than this gameod reads")
        _, duration, frame = HEADER.unpack_from(base)
        if not frame or max(duration, frame) > MAX_SECONDS * TICKS:
            raise Malformed("a clip's duration is out of range")
        self._held = HeldKeys(duration, frame)
        self.refine(base[HEADER.size :])

    def refine(self, body: bytes) -> None:
        self._held.read(body)

    def curves(self) -> Curves:
        return self._held.curves()


def decode_clip(bodies: Sequence[bytes]) -> Curves:
    decoder = ClipDecoder(bodies[0])
    for body in bodies[1:]:
        decoder.refine(body)
    return decoder.curves()


def tracks_of(table: Ints) -> Tracks:
    return Tracks(table[:, PATH], table[:, TARGET], table[:, INTERPOLATION])


def _checked(table: Ints) -> Ints:
    lowest = 0, 0, 0, LOWEST_EXPONENT
    highest = len(PATHS) - 1, MAX_NODES - 1, len(INTERPOLATIONS) - 1, HIGHEST_EXPONENT
    if ((table < lowest) | (table > highest)).any():
        raise Malformed("a clip has a track of no known kind")
    if (np.diff(pair_keys(table[:, PATH], table[:, TARGET])) <= 0).any():
        raise Malformed("a clip's tracks are repeated or out of order")
    return table


def _deflate(numbers: Ints) -> bytes:
    return zlib.compress(to_planes(zigzag(numbers), ">u4"), 9, BARE)


def _inflate(body: bytes) -> Ints:
    inflate = zlib.decompressobj(BARE)
    try:
        data = inflate.decompress(body, 4 * _MOST_NUMBERS + 1)
    except zlib.error as error:
        raise Malformed(f"a clip's record cannot be inflated ({error})") from error
    if not inflate.eof or inflate.unused_data or len(data) % 4 or len(data) < 8:
        raise Malformed("a clip's record is not of the size that it should be")
    return unzigzag(from_planes(data, ">u4").astype(np.int64))
