"""Encodes a model's rig and clips, and checks its meshes against them."""

import math
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from attrs import frozen

from gameod.content.codecs.animation.clip_encoder import encode_clip
from gameod.content.codecs.animation.clip_records import decode_clip
from gameod.content.codecs.animation.rig import Keyframes, Rig
from gameod.content.codecs.animation.rig_codec import encode_rig
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.unit import Kind, Unit, seal
from gameod.content.pack.reach import Reach
from gameod.content.pack.scene import MAX_CLIPS, Model, Part

_BOX_BITS = 22


@frozen(eq=False)
class ModelAnimation:
    """The units of a model's rig and clips."""

    rig: Unit
    clips: Mapping[str, Unit]
    default: str
    _skeleton: Skeleton
    _reach: Reach

    def boxes(self, mesh: Mesh, part: Part) -> tuple[Floats, Floats]:
        """Around a mesh at rest, and in motion. Raises ValueError if it does not fit the rig."""
        joints = len(self._skeleton.joints)
        if mesh.joints is not None and mesh.weights is not None:
            highest = int(mesh.joints[mesh.weights > 0].max())
            if highest >= joints:
                raise ValueError(f"a mesh uses joint {highest}, and the rig has only {joints}")
        node = part.morph_node
        if mesh.morphs is not None and len(mesh.morphs) != len(self._skeleton.weights_of(node)):
            raise ValueError(f"the part needs a morph_node with {len(mesh.morphs)} morphs")
        return self._reach.at_rest(mesh, node), self._reach.in_motion(mesh, node)

    def added_to(self, model: Model, bounds: Floats, reach: Floats) -> Model:
        return msgspec.structs.replace(
            model,
            rig=self.rig.name,
            bounds=_rounded(bounds),
            reach=_rounded(reach),
            clips={name: unit.name for name, unit in self.clips.items()},
            clip=self.default,
        )


def encode_animation(
    rig: Rig, clips: Mapping[str, Sequence[Keyframes]], default: str | None
) -> ModelAnimation:
    """Raises ValueError."""
    if len(clips) > MAX_CLIPS or "" in clips:
        raise ValueError(f"a model has up to {MAX_CLIPS} clips, each with a name")
    if default is None:
        default = _default_clip(list(clips))
    if default and default not in clips:
        raise ValueError(f"it has no clip {default!r}; it has {', '.join(clips) or 'none'}")
    skeleton, bodies = Skeleton(rig), {}
    for name, clip in clips.items():
        try:
            bodies[name] = encode_clip(skeleton, clip)
        except ValueError as error:
            raise ValueError(f"the clip {name!r}: {error}") from error
    return ModelAnimation(
        rig=seal(Kind.RIG, encode_rig(skeleton)),
        clips={name: seal(Kind.CLIP, each) for name, each in bodies.items()},
        default=default,
        skeleton=skeleton,
        reach=Reach(skeleton, map(decode_clip, bodies.values())),
    )


def _rounded(box: Floats) -> tuple[float, ...]:
    """Machines differ in the last bits of a matrix product, and must make the same pack."""
    _, exponent = math.frexp(float(np.abs(box).max()))
    step = 2.0 ** (max(exponent, -100) - _BOX_BITS)
    return tuple((np.rint(box.ravel() / step) * step + 0.0).tolist())


def _default_clip(names: list[str]) -> str:
    """Exporters put the armature's name first, as in "Armature|Idle"."""
    idle = [name for name in names if name.casefold().endswith("idle")]
    if idle:
        return min(idle, key=len)
    return names[0] if len(names) == 1 else ""
