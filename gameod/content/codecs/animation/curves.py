"""A clip as arrays, which gives all its tracks' values at any times."""

import numpy as np
from attrs import frozen

from gameod.content.codecs.animation.rig import CUBIC, ROTATION, STEP
from gameod.content.codecs.animation.transforms import mix, normalised
from gameod.content.codecs.mesh.arrays import Flags, Floats, Ints, pair_keys, split_keys

TICKS = 120_000
"""In a second. The frames of 24, 25, 30, 48, 50 and 60 Hz fall on ticks, as do milliseconds."""
MAX_SECONDS = 4 * 3600
"""So many have under 2**31 ticks."""
VALUE, IN_TANGENT, OUT_TANGENT = range(3)
_WIDTHS = np.array([3, 4, 3, 1], np.int64)


@frozen(eq=False)
class Tracks:
    """What each of a clip's curves sets: a node's translation, rotation or scale, or one weight."""

    paths: Ints
    targets: Ints
    """The index of the node, or of the morph target among all the rig's."""
    interpolations: Ints

    def used(self) -> Flags:
        """(tracks, 3, 4): which of a key's numbers each one has."""
        columns = np.arange(4) < _WIDTHS[self.paths, None]
        rows = (np.arange(3) == VALUE) | (self.interpolations[:, None] == CUBIC)
        used: Flags = rows[:, :, None] & columns[:, None]
        return used


class Curves:
    """Every track must have a key."""

    def __init__(self, tracks: Tracks, stamps: Ints, keys: Floats, duration: int) -> None:
        """`stamps` rise, and are the `pair_keys` of each key's track and tick.

        `keys` are (keys, 3, 4): a value and its two tangents. `duration` is in ticks.
        """
        self.tracks, self.stamps, self.keys = tracks, stamps, keys
        self.seconds = duration / TICKS
        self._every = np.arange(len(tracks.paths), dtype=np.int64)
        owners, self._ticks = split_keys(stamps)
        self._first = owners.searchsorted(self._every)
        self._last = owners.searchsorted(self._every, "right") - 1
        self._values = np.ascontiguousarray(keys[:, VALUE])

    def at(self, seconds: Floats) -> Floats:
        """(times, tracks, 4). Before its first key and after its last, a track holds still."""
        return self.sample(self._every, seconds.clip(0, self.seconds)[:, None] * TICKS)

    def sample(self, tracks: Ints, ticks: Floats) -> Floats:
        """For ticks of shape (n, 1) or (n, len(tracks))."""
        wanted = pair_keys(tracks, np.rint(ticks).astype(np.int64))
        after = self.stamps.searchsorted(wanted, "right")
        start = np.maximum(after - 1, self._first[tracks])
        end = np.minimum(after, self._last[tracks])
        span = self._ticks[end] - self._ticks[start]
        interpolations = self.tracks.interpolations[tracks]
        share = (ticks - self._ticks[start]) / np.maximum(span, 1)
        share = np.where((span > 0) & (interpolations != STEP), np.maximum(share, 0), 0)
        rotates = self.tracks.paths[tracks] == ROTATION
        values = mix(self._values.take(start, 0), self._values.take(end, 0), share, rotates)
        cubic = interpolations == CUBIC
        if cubic.any():
            before, behind = self.keys[start[:, cubic]], self.keys[end[:, cubic]]
            values[:, cubic] = _hermite(before, behind, share[:, cubic], span[:, cubic] / TICKS)
            values[:, cubic & rotates] = normalised(values[:, cubic & rotates])
        return values


def _hermite(start: Floats, end: Floats, share: Floats, seconds: Floats) -> Floats:
    t, seconds = share[..., None], seconds[..., None]
    of_end = t * t * (3 - 2 * t)
    values: Floats = (
        start[..., VALUE, :] * (1 - of_end)
        + start[..., OUT_TANGENT, :] * (t * (1 - t) ** 2 * seconds)
        + end[..., VALUE, :] * of_end
        + end[..., IN_TANGENT, :] * (t * t * (t - 1) * seconds)
    )
    return values
