"""Poses a model's instances from as much of its rig and clips as has come."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.animation.blending import BoundClip, Playing, blend
from gameod.content.codecs.animation.clip_records import ClipDecoder
from gameod.content.codecs.animation.deform import deform
from gameod.content.codecs.animation.rig import LARGEST
from gameod.content.codecs.animation.rig_codec import decode_rig
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.unit import Kind
from gameod.content.delivery.library import Holding, Library
from gameod.content.pack.scene import Model
from gameod.net.message import Malformed

__all__ = ["Animator", "Playing", "Poses", "Posing", "deform"]

_MOST_NAMES = 8
"""In a message that lists what a model has."""


class Posing(NamedTuple):
    """What one instance of a model is doing."""

    clips: Sequence[Playing] | None = None
    """None loops the model's default clip by the game time. With no clips, it is at rest."""
    morphs: Mapping[str, float] | None = None
    """Weights by the names of morph targets, in place of those that the clips give."""


class Poses:
    """Of several instances, in the model's own axes and units."""

    def __init__(self, skeleton: Skeleton, channels: NDArray[np.float64]) -> None:
        self.joints = skeleton.joint_matrices(channels).astype(np.float32)
        """(instances, joints, 3, 4)"""
        self._skeleton = skeleton
        self._weights = skeleton.weights(channels).astype(np.float32)

    def morph_weights(self, node: str) -> NDArray[np.float32]:
        """(instances, targets), for a part's `morph_node`."""
        own = self._skeleton.weights_of(node)
        return self._weights[:, own.start : own.stop]


class _StreamedClip:
    """Decodes one record at a time."""

    def __init__(self, holding: Holding, skeleton: Skeleton) -> None:
        self.bound: BoundClip | None = None
        self.failed = False
        self._holding, self._skeleton = holding, skeleton
        self._decoder: ClipDecoder | None = None
        self._decoded = 0

    @property
    def behind(self) -> bool:
        return self._decoded < self._holding.count and not self.failed

    def decode_record(self) -> None:
        """Raises Malformed or ValueError."""
        if self._holding.kind is not Kind.CLIP:
            raise Malformed(f"it is a {self._holding.kind.name.lower()}")
        body = self._holding.bodies[self._decoded]
        if self._decoder:
            self._decoder.refine(body)
        else:
            self._decoder = ClipDecoder(body)
        self._decoded += 1
        # Making the curves takes time in proportion to all the keys, so a long clip does it seldom.
        if not self.behind or self._decoded.bit_count() == 1:
            self.bound = BoundClip.of(self._skeleton, self._decoder.curves())


class Animator:
    """For a model that has a rig. Nothing waits or raises: `complain` is told what is left out."""

    def __init__(self, library: Library, model: Model, complain: Callable[[str], None]) -> None:
        self._library, self._model, self._complain = library, model, complain
        self._skeleton: Skeleton | None = None
        self._clips: dict[str, _StreamedClip] = {}
        self._played: list[str] = []
        self.failed = False
        """Whether the rig is damaged, so that it will never be ready."""

    @property
    def ready(self) -> bool:
        """Whether the rig has come, and the base of the default clip."""
        units, model = self._library.units, self._model
        if self._skeleton or self.failed:
            return not self.failed
        rig = units.get(model.rig or b"")
        default = units.get(model.clips.get(model.clip, b""))
        if not (rig and rig.count and rig.complete) or (default and not default.count):
            return False
        try:
            if rig.kind is not Kind.RIG:
                raise Malformed("it is used as a rig")
            self._skeleton = decode_rig(rig.bodies)
        except Malformed as error:
            self.failed = True
            self._complain(f"the {rig.kind.name.lower()} {rig.name.hex()[:8]} is left out: {error}")
        return not self.failed

    @property
    def behind(self) -> bool:
        """Whether the next calls will refine a clip that was just played."""
        return any(self._clips[name].behind for name in self._played)

    def poses(self, instances: Sequence[Posing], seconds: float) -> Poses:
        """Only once it is `ready`. A call decodes one more record of each clip that is played."""
        assert self._skeleton
        default = [Playing(self._model.clip, seconds)] if self._model.clip else []
        asked = [default if each.clips is None else each.clips for each in instances]
        names = dict.fromkeys(each.clip for playing in (default, *asked) for each in playing)
        self._played = [name for name in names if self._refine(name)]
        stand_in = self._playable(default, [])
        channels = blend(self._skeleton, [self._playable(p, stand_in) for p in asked], self._bound)
        weights = self._skeleton.weights(channels)
        for instance, each in enumerate(instances):
            for name, weight in (each.morphs or {}).items():
                weights[instance, self._morph_targets(name)] = weight
        return Poses(self._skeleton, channels)

    def _refine(self, name: str) -> bool:
        """Returns whether the model has this clip."""
        assert self._skeleton
        if name not in self._model.clips:
            self._complain(f"a model has no clip {name!r}; {_listing([*self._model.clips])}")
            return False
        holding = self._library.clip(self._model.clips[name])
        if name not in self._clips:
            self._clips[name] = _StreamedClip(holding, self._skeleton)
        clip = self._clips[name]
        try:
            if clip.behind:
                clip.decode_record()
        except (Malformed, ValueError) as error:
            clip.failed = True
            fate = "stays coarse" if clip.bound else "is left out"
            self._complain(f"the clip {name!r} {fate}: {error}")
        return True

    def _playable(self, playing: Sequence[Playing], stand_in: list[Playing]) -> list[Playing]:
        """The default clip stands in for one that has not come, so that no T-pose shows."""
        playable = []
        for each in playing:
            if not (0 < each.weight <= LARGEST and math.isfinite(each.seconds)):
                continue
            if each.only and not self._has_node(each.only):
                continue
            if each.clip in self._clips and self._clips[each.clip].bound:
                playable.append(each)
            elif not each.only:
                playable += [other._replace(weight=each.weight) for other in stand_in]
        return playable

    def _bound(self, name: str) -> BoundClip:
        bound = self._clips[name].bound
        assert bound
        return bound

    def _has_node(self, name: str) -> bool:
        assert self._skeleton
        try:
            self._skeleton.index(name)
        except ValueError:
            nodes = [node.name for node in self._skeleton.nodes]
            self._complain(f"a model has no node {name!r}; {_listing(nodes)}")
            return False
        return True

    def _morph_targets(self, name: str) -> list[int]:
        assert self._skeleton
        names = [target for _, target in self._skeleton.morph_owners]
        if name not in names:
            self._complain(f"a model has no morph target {name!r}; {_listing(names)}")
        return [index for index, target in enumerate(names) if target == name]


def _listing(names: list[str]) -> str:
    more = ", ..." if len(names) > _MOST_NAMES else ""
    return f"it has {', '.join(names[:_MOST_NAMES]) or 'none'}{more}"
