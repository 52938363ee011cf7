"""Writes a clip progressively: each track's first key, and then those that mend it most."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gameod.content.codecs.animation.clip_records import (
    EXPONENT,
    HEADER,
    INTERPOLATION,
    LOWEST_EXPONENT,
    MAX_KEYS,
    PATH,
    RECORD_KEYS,
    VALUE_BITS,
    VERSION,
    HeldKeys,
    tracks_of,
)
from gameod.content.codecs.animation.curves import MAX_SECONDS, TICKS, VALUE, Curves
from gameod.content.codecs.animation.rig import (
    CUBIC,
    INTERPOLATIONS,
    LARGEST,
    PATHS,
    ROTATION,
    TRANSLATION,
    WEIGHTS,
    Keyframes,
)
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.animation.transforms import normalised
from gameod.content.codecs.mesh.arrays import Flags, Floats, Ints, leads, pair_keys, split_keys

PRECISION_BITS = 14
"""Of a quaternion's numbers, and of the range of any other track."""
TOLERANCES = (4096, 1024, 256, 64, 16, 4, 1.5)
"""The error that each pass leaves, in steps. For a rotation they fall from 29 to 0.01 degrees."""
BASE_KEYS = 64
"""Besides each track's first, so that a clip moves from its base record."""
_STILL_BITS = 5
"""A track that hardly moves is measured by its size, and gets so many bits more."""
_NOISE_BITS = 8
"""A translation so far below the clip's largest is not given finer steps for being small."""
_ROUNDS = 8
"""Of choosing the worst key in each gap. A zigzag would need one for each key."""


class _Track(NamedTuple):
    """One curve, as the source has it."""

    path: int
    target: int
    interpolation: int
    ticks: Ints
    keys: Floats
    """(keys, 3, 4)"""


def encode_clip(skeleton: Skeleton, clip: Sequence[Keyframes]) -> list[bytes]:
    """The bodies of its records, with the MAX_KEYS most useful keys. Raises as `clip_tracks`."""
    tracks = clip_tracks(skeleton, clip)
    table = _table(tracks)
    stamps = np.concatenate([pair_keys(np.array(n), t.ticks) for n, t in enumerate(tracks)])
    owners, ticks = split_keys(stamps)
    steps = 2.0 ** table[owners, EXPONENT, None, None]
    values = np.rint(np.concatenate([track.keys for track in tracks]) / steps).astype(np.int64)
    order = _order(table, stamps, values * steps)[:MAX_KEYS]

    held = HeldKeys(duration=int(ticks.max()), frame=int(np.gcd.reduce(ticks[order])) or 1)
    in_base = min(len(tracks) + BASE_KEYS, RECORD_KEYS)
    bodies = []
    for batch in np.split(order, range(in_base, len(order), RECORD_KEYS)):
        batch = np.sort(batch)
        new_tracks = table[len(held.table) : owners[batch].max() + 1]
        bodies.append(held.write(new_tracks, stamps[batch], values[batch]))
    return [HEADER.pack(VERSION, held.duration, held.frame) + bodies[0], *bodies[1:]]


def clip_tracks(skeleton: Skeleton, clip: Sequence[Keyframes]) -> list[_Track]:
    """Raises ValueError if the clip does not fit the rig."""
    found = {track[:2]: track for each in clip for track in _tracks(skeleton, each)}
    if not found:
        raise ValueError("it has no keyframes")
    return [found[key] for key in sorted(found)]


def _tracks(skeleton: Skeleton, given: Keyframes) -> Iterator[_Track]:
    """A node's weights are a track each."""
    if given.path not in PATHS or given.interpolation not in INTERPOLATIONS:
        raise ValueError(f"keyframes need a path of {PATHS}, and one of {INTERPOLATIONS}")
    path, interpolation = PATHS.index(given.path), INTERPOLATIONS.index(given.interpolation)
    what = f"the {given.path} of {given.node!r}"
    node, weights = skeleton.index(given.node), skeleton.weights_of(given.node)
    ticks = _ticks(np.asarray(given.seconds, np.float64).tobytes())
    if ticks is None:
        raise ValueError(f"{what} needs times that rise, from 0 to under {MAX_SECONDS - 1:,} s")
    width = {ROTATION: 4, WEIGHTS: len(weights)}.get(path, 3)
    rows = 3 if interpolation == CUBIC else 1
    values = np.asarray(given.values, np.float64)
    if values.size != len(ticks) * rows * width or not width:
        raise ValueError(f"{what} needs {len(ticks) * rows:,} rows of {width} numbers")
    if not (np.abs(values) <= LARGEST).all():
        raise ValueError(f"{what} must be numbers between -{LARGEST:g} and {LARGEST:g}")
    values = values.reshape(len(ticks), rows, width)
    if interpolation == CUBIC:
        values = values[:, [1, 0, 2]]
    elif path == ROTATION:
        values = _continuous(normalised(values[:, VALUE]))[:, None]
    for column, target in enumerate(weights if path == WEIGHTS else [node]):
        own = values[..., column, None] if path == WEIGHTS else values
        keys = np.zeros((len(ticks), 3, 4))
        keys[:, :rows, : own.shape[2]] = own
        yield _Track(path, target, interpolation, ticks, keys)


@functools.lru_cache(maxsize=4)  # a clip's tracks mostly have the same times
def _ticks(times: bytes) -> Ints | None:
    """None unless the seconds rise. Keys at one time, which make a jump, are put a tick apart."""
    seconds = np.frombuffer(times, np.float64)
    if not len(seconds) or not (np.diff(seconds, prepend=0, append=MAX_SECONDS - 1) >= 0).all():
        return None
    each = np.arange(len(seconds), dtype=np.int64)
    return np.maximum.accumulate(np.rint(seconds * TICKS).astype(np.int64) - each) + each


def _continuous(quaternions: Floats) -> Floats:
    """A quaternion and its negative are one rotation. The nearer to the last is cheaper."""
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(1) < 0, -1.0, 1.0)
    signs: Floats = np.concatenate([[1.0], flips.cumprod()])
    return quaternions * signs[:, None]


def _table(tracks: list[_Track]) -> Ints:
    sizes = [float(np.abs(track.keys[:, VALUE]).max()) for track in tracks]
    farthest = max(
        (s for s, t in zip(sizes, tracks, strict=True) if t.path == TRANSLATION), default=0
    )
    rows = []
    for track, size in zip(tracks, sizes, strict=True):
        reach = 1.0
        if track.path == TRANSLATION:
            moved = float(np.ptp(track.keys[:, VALUE], axis=0).max())
            reach = max(moved, size / 2**_STILL_BITS, farthest / 2**_NOISE_BITS)
        elif track.path != ROTATION:
            reach = size
        steepest = np.abs(track.keys).max()
        step = max(
            reach / 2**PRECISION_BITS, steepest / 2 ** (VALUE_BITS - 2), 2.0**LOWEST_EXPONENT
        )
        rows.append((*track[:3], np.floor(np.log2(step))))
    return np.array(rows, np.int64)


def _order(table: Ints, stamps: Ints, keys: Floats) -> Ints:
    """The keys that are needed, the most useful first."""
    owners, _ = split_keys(stamps)
    chosen = leads(owners)
    order = [np.flatnonzero(chosen)]
    for tolerance in TOLERANCES:
        rounds = 0
        while (errors := _errors(table, stamps, keys, chosen)).max() > tolerance:
            wrong = np.flatnonzero(errors > tolerance)
            wrong = wrong[np.argsort(-errors[wrong], kind="stable")]
            if rounds < _ROUNDS:
                _, worst = np.unique(chosen.cumsum()[wrong], return_index=True)
                wrong = wrong[np.sort(worst)]
            order.append(wrong)
            chosen[wrong] = True
            rounds += 1
    # A cubic curve can be right at a key that it lacks, and still wrong between keys.
    order.append(np.flatnonzero(~chosen & (table[owners, INTERPOLATION] == CUBIC)))
    return np.concatenate(order).astype(np.int64)


def _errors(table: Ints, stamps: Ints, keys: Floats, chosen: Flags) -> Floats:
    """How far the chosen keys' curves are from each other key, in steps."""
    owners, ticks = split_keys(stamps[~chosen])
    curves = Curves(tracks_of(table), stamps[chosen], keys[chosen], duration=0)
    got = curves.sample(owners, ticks[None].astype(np.float64))[0]
    wanted = keys[~chosen, VALUE]
    rotates = table[owners, PATH] == ROTATION
    wanted[rotates] = normalised(wanted[rotates])
    wanted[rotates & ((got * wanted).sum(1) < 0)] *= -1
    errors = np.zeros(len(stamps))
    errors[~chosen] = np.abs(got - wanted).max(1) / 2.0 ** table[owners, EXPONENT]
    return errors
