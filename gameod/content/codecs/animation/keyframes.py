"""Turns a clip's curves back into keyframes, as a file has them."""

import itertools

import numpy as np

from gameod.content.codecs.animation.curves import IN_TANGENT, OUT_TANGENT, TICKS, VALUE, Curves
from gameod.content.codecs.animation.rig import (
    CUBIC,
    INTERPOLATIONS,
    PATHS,
    ROTATION,
    WEIGHTS,
    Keyframes,
)
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.animation.transforms import normalised
from gameod.content.codecs.mesh.arrays import Floats, Ints, split_keys


def keyframes_of(skeleton: Skeleton, curves: Curves) -> list[Keyframes]:
    """Raises ValueError if the clip is for another rig."""
    tracks = curves.tracks
    skeleton.channels(tracks.paths, tracks.targets)
    owners, ticks = split_keys(curves.stamps)
    edges = owners.searchsorted(np.arange(len(tracks.paths) + 1)).tolist()
    spans = [slice(*edge) for edge in itertools.pairwise(edges)]
    groups: dict[tuple[int, int], list[int]] = {}
    for track, (path, target) in enumerate(zip(tracks.paths, tracks.targets, strict=True)):
        node = skeleton.morph_owners[target][0] if path == WEIGHTS else target
        groups.setdefault((path, node), []).append(track)

    clip: list[Keyframes] = []
    for (path, node), members in groups.items():
        interpolation = tracks.interpolations[members[0]]
        times = np.unique(np.concatenate([ticks[spans[track]] for track in members]))
        if not clip and interpolation != CUBIC:  # a file's clip ends at its last key
            times = np.union1d(times, [round(curves.seconds * TICKS)])
        keys = np.zeros((len(times), len(members), 3, 4))
        keys[:, :, VALUE] = curves.sample(np.array(members, np.int64), times[:, None].astype(float))
        for column, track in enumerate(members):
            own = times.searchsorted(ticks[spans[track]])
            keys[own, column, IN_TANGENT:] = curves.keys[spans[track], IN_TANGENT:]
        name = skeleton.nodes[node].name
        if path == WEIGHTS:
            rows = _weights(skeleton, name, tracks.targets[members], keys[..., 0])
        else:
            rows = keys[:, 0, :, : 4 if path == ROTATION else 3]
        if path == ROTATION:
            rows[:, VALUE] = normalised(rows[:, VALUE])
        order = [IN_TANGENT, VALUE, OUT_TANGENT] if interpolation == CUBIC else [VALUE]
        clip.append(
            Keyframes(
                name, PATHS[path], times / TICKS, rows[:, order], INTERPOLATIONS[interpolation]
            )
        )
    return clip


def _weights(skeleton: Skeleton, node: str, targets: Ints, keys: Floats) -> Floats:
    """(times, 3, the node's targets). One that has no track yet keeps its weight at rest."""
    own = skeleton.weights_of(node)
    rows = np.zeros((len(keys), 3, len(own)))
    rows[:, VALUE] = skeleton.weights(skeleton.rest[None])[:, own]
    rows[:, :, targets - own.start] = keys.swapaxes(1, 2)
    return rows
