"""A rig's records: one MessagePack array, deflated and cut up as a plain file is."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from gameod.content.codecs.animation.rig import Joint, Rig, RigNode
from gameod.content.codecs.animation.skeleton import MAX_NODES, Skeleton
from gameod.content.codecs.byte_planes import from_planes, to_planes
from gameod.content.codecs.files import FileDecoder, decode_file, encode_file
from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.codecs.mesh.deformation import MAX_JOINTS
from gameod.net.message import Malformed, decoder, encode

MAX_RIG_BYTES = 1 << 20
"""Before it is deflated."""
_SIGNIFICANT_BITS = 20
"""Of a matrix's largest entry. Below that is only the noise of the exporter's arithmetic."""

_Index = Annotated[int, Meta(ge=0, lt=MAX_NODES)]
_Nodes = Annotated[list[tuple[str, _Index | None, dict[str, float]]], Meta(max_length=MAX_NODES)]
_Joints = Annotated[list[tuple[_Index, bool]], Meta(max_length=MAX_JOINTS)]
_read = decoder(tuple[_Nodes, _Joints, bytes, bytes])


def encode_rig(skeleton: Skeleton) -> list[bytes]:
    """Raises ValueError past the limit."""
    nodes = [
        (node.name, None if parent < 0 else parent, {n: float(w) for n, w in node.morphs.items()})
        for node, parent in zip(skeleton.nodes, skeleton.parents.tolist(), strict=True)
    ]
    joints = [(skeleton.index(joint.node), bool(joint.rigid)) for joint in skeleton.joints]
    transforms = _without_noise(skeleton.rest[: 3 * len(nodes)])
    binds = _without_noise(skeleton.inverse_binds[:, :3].swapaxes(1, 2).reshape(-1, 3))
    data = encode((nodes, joints, to_planes(transforms, ">f4"), to_planes(binds, ">f4")))
    if len(data) > MAX_RIG_BYTES:
        raise ValueError(f"a rig and its names may take up to {MAX_RIG_BYTES:,} bytes")
    return encode_file(data)


def decode_rig(bodies: Sequence[bytes]) -> Skeleton:
    """From all its records. Raises only Malformed."""
    if FileDecoder(bodies[0]).size > MAX_RIG_BYTES:
        raise Malformed(f"a rig has more than {MAX_RIG_BYTES:,} bytes")
    nodes, joints, transform_bytes, bind_bytes = _read(decode_file(bodies))
    try:
        transforms = _read_floats(transform_bytes).reshape(3, len(nodes), 4).swapaxes(0, 1).tolist()
        binds = np.zeros((len(joints), 4, 4))
        binds[:, :3] = _read_floats(bind_bytes).reshape(len(joints), 4, 3).swapaxes(1, 2)
        names = [name for name, _, _ in nodes]
        rig_nodes = [
            RigNode(name, None if parent is None else names[parent], t[:3], r, s[:3], morphs)
            for (name, parent, morphs), (t, r, s) in zip(nodes, transforms, strict=True)
        ]
        rig_joints = [
            Joint(names[node], bind, rigid)
            for (node, rigid), bind in zip(joints, binds, strict=True)
        ]
        return Skeleton(Rig(rig_nodes, rig_joints))
    except (ValueError, IndexError) as error:
        raise Malformed(f"a rig is damaged: {error}") from error


def _without_noise(rows: Floats) -> Floats:
    """Each row rounded to what its largest entry can tell apart, so that it deflates."""
    _, exponents = np.frexp(np.abs(rows).max(1, keepdims=True, initial=0))
    steps = np.ldexp(1.0, np.maximum(exponents, -100) - _SIGNIFICANT_BITS)
    rounded: Floats = np.rint(rows / steps) * steps + 0.0
    return rounded


def _read_floats(data: bytes) -> Floats:
    with np.errstate(invalid="ignore"):  # a signalling NaN, which the skeleton refuses
        return from_planes(data, ">f4").astype(np.float64)
