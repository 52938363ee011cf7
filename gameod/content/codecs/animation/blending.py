"""Blends the clips that instances of one model are playing, all instances at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gameod.content.codecs.animation.curves import Curves
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.animation.transforms import mix
from gameod.content.codecs.mesh.arrays import Floats, Ints


class Playing(NamedTuple):
    """A clip of a figure's model, at a time. Several are averaged by their weights.

    Where the weights that reach a node sum to under 1, the rest pose makes up the remainder.
    """

    clip: str
    seconds: float
    weight: float = 1
    loop: bool = True
    """Otherwise it holds its last pose."""
    only: str = ""
    """A node's name. The clip is then laid over the others, on that node and those under it."""


class BoundClip(NamedTuple):
    """A clip's curves, and the skeleton's channel that each sets."""

    curves: Curves
    channels: Ints

    @classmethod
    def of(cls, skeleton: Skeleton, curves: Curves) -> "BoundClip":
        """Raises ValueError if the clip is for another rig."""
        return cls(curves, skeleton.channels(curves.tracks.paths, curves.tracks.targets))


def blend(
    skeleton: Skeleton, instances: Sequence[Sequence[Playing]], bound: Callable[[str], BoundClip]
) -> Floats:
    """(instances, channels, 4). Weights must be positive, and the nodes in `only` must exist."""
    groups: dict[tuple[int, str, str], list[tuple[int, float, float, bool]]] = {}
    for instance, playing in enumerate(instances):
        for rank, each in enumerate(playing):
            row = instance, each.seconds, each.weight, each.loop
            groups.setdefault((rank, each.clip, each.only), []).append(row)
    channels = skeleton.rest[None].repeat(len(instances), 0)
    total = np.zeros(channels.shape[:2])
    layers = []
    for (rank, name, only), rows in sorted(groups.items()):
        clip = bound(name)
        instance, seconds, weights, loops = np.array(rows, np.float64).T
        looped = seconds % clip.curves.seconds if clip.curves.seconds else seconds
        values = clip.curves.at(np.where(loops, looped, seconds))
        where = instance.astype(np.int64)[:, None], clip.channels
        rotates = skeleton.rotates[clip.channels]
        if only:
            share = np.minimum(weights, 1)[:, None] * skeleton.below(only)[clip.channels]
            layers.append((where, values, share, rotates))
            continue
        total[where] += weights[:, None]
        if rank:
            values = mix(channels[where], values, weights[:, None] / total[where], rotates)
        channels[where] = values
    remainder = np.where(total > 0, np.maximum(1 - total, 0), 0)
    if remainder.max(initial=0) > 1e-9:
        rest = np.broadcast_to(skeleton.rest, channels.shape)
        channels = mix(channels, rest, remainder, skeleton.rotates)
    for where, values, share, rotates in layers:
        channels[where] = mix(channels[where], values, share, rotates)
    return channels
