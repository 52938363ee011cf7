"""Images, damage and small packs for the tests of textures, surfaces and packs."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from gameod.content.codecs.animation.rig import Keyframes, Rig, RigNode
from gameod.content.codecs.nurbs import waving_flag
from gameod.content.codecs.shapes import Mesh
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import AlphaMode, Part, Sampler, Wrap

ASSETS = Path(__file__).parents[3] / "shared" / "assets"
needs_assets = pytest.mark.skipif(not ASSETS.is_dir(), reason="../shared/assets is not there")

PYRAMID = Mesh(
    np.array([[-1, 0, -2], [1, 0, -2], [1, 0, 2], [-1, 0, 2], [0, 3, 0]], float),
    np.array([[0, 1, 2], [0, 2, 3], [1, 0, 4], [2, 1, 4], [3, 2, 4], [0, 3, 4]], np.int32),
    np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0.5, 0.5]]),
)
"""With y up: 2 wide, 3 high and 4 long."""


def photo(height, width, alpha=False, seed=0):
    """Shapes at every scale, with grain: too rich to be kept without loss."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    image = 128 + random.normal(0, 3, (height, width, 4))
    for scale in (40, 17, 7, 3):
        a, b = random.normal(0, 1 / scale, 2)
        image += np.sin(a * x + b * y)[..., None] * (20 + random.normal(0, scale / 2, 4))
    image[(x - width / 2) ** 2 + (y - height / 2) ** 2 < width * height / 16, 0] += 70
    if not alpha:
        image[..., 3] = 255
    return image.clip(0, 255).astype(np.uint8)


def sprite(height, width, seed=0):
    """Tiles of a few flat colours, one of them clear."""
    random = np.random.default_rng(seed)
    palette = random.integers(0, 256, (5, 4), np.uint8)
    palette[:, 3] = 0, 255, 255, 255, 255
    tiles = palette[random.integers(0, 5, (height // 8 + 1, width // 8 + 1))]
    return tiles.repeat(8, 0).repeat(8, 1)[:height, :width]


def decibels(image, source):
    """PSNR, with alpha only where the source has any: a constant channel would flatter it."""
    channels = 3 if source[..., 3].min() == 255 else 4
    error = np.square(image[..., :channels].astype(np.float32) - source[..., :channels]).mean()
    return 10 * np.log10(255**2 / max(error, 1e-9))


@st.composite
def damaged(draw, data):
    start = draw(st.integers(0, min(len(data), 16)) | st.integers(0, len(data)))
    gone = draw(st.sampled_from([0, 1, 1, 2, len(data)]))
    return data[:start] + draw(st.binary(max_size=2)) + data[start + gone :]


def turned(degrees):
    """Quaternions about z."""
    halves = np.radians(np.atleast_1d(degrees)) / 2
    return np.column_stack([0 * halves, 0 * halves, np.sin(halves), np.cos(halves)])


ARM = Rig([RigNode("upper", morphs={"flex": 0}), RigNode("lower", "upper", (1, 0, 0))])
_WAVE = np.linspace(0, 10, 601)
ARM_CLIPS = {
    "idle": [Keyframes("upper", "translation", [0, 2], [(0, 0, 0), (0, 0, 2)])],
    "bend": [Keyframes("lower", "rotation", [0, 1], turned([0, 90]))],
    "swing": [Keyframes(node, "rotation", [0], turned(60)) for node in ("upper", "lower")],
    "wave": [
        Keyframes("lower", "rotation", _WAVE, turned(80 * np.sin(5 * _WAVE))),
        Keyframes("upper", "scale", [0, 5], [(1, 1, 1), (2, 2, 2)], "step"),
        Keyframes("upper", "weights", [0, 10], [(0, 0, 0.4), (0, 1, 0)], "cubic"),
    ],
}


def arm_mesh(rings=13, sides=12):
    """A tube along x from 0 to 2, whose second half follows the second joint."""
    x, turn = np.meshgrid(np.linspace(0, 2, rings), np.arange(sides) * 2 * np.pi / sides)
    x, turn = x.T.ravel(), turn.T.ravel()
    normals = np.column_stack([0 * x, np.cos(turn), np.sin(turn)])
    low = np.arange(len(x) - sides)
    beside = low - low % sides + (low + 1) % sides
    faces = np.column_stack([low, beside, beside + sides, low, beside + sides, low + sides])
    lower = (2 * x - 1.5).clip(0, 1)
    return Mesh(
        positions=normals * (0.2 + 0.05 * np.sin(3 * x))[:, None] + x[:, None] * (1, 0, 0),
        faces=faces.reshape(-1, 3).astype(np.int32),
        uv=np.column_stack([x / 2, turn / 8]),
        normals=normals,
        joints=np.tile([0, 1], (len(x), 1)),
        weights=np.column_stack([1 - lower, lower]),
        morphs=(normals * 0.1 * (x < 1)[:, None])[None],
        morph_normals=np.tile([0.25, 0, 0], (1, len(x), 1)),
    )


def animated_pack(**shape):
    """With all that format 2 added."""
    builder = PackBuilder()
    part = Part(
        builder.mesh(arm_mesh(**shape)),
        alpha_mode=AlphaMode.BLEND,
        roughness=0.5,
        transmission=0.25,
        emissive=0xFF8800,
        emissive_texture=builder.texture(sprite(8, 8)),
        emissive_sampler=Sampler(Wrap.CLAMP, Wrap.MIRROR, nearest=True),
        morph_node="upper",
    )
    builder.name("arm", builder.model([part], y_up=False, rig=ARM, clips=ARM_CLIPS), preload=True)
    return builder.build()


def small_pack():
    """With a unit of every kind that format 1 has."""
    builder = PackBuilder(arena=100, scope=150, start=(10, 20, 90))
    texture = builder.texture(photo(72, 72))
    pyramid = builder.model([Part(builder.mesh(PYRAMID), texture, 0xFF8800FF)])
    flag = builder.model([Part(builder.nurbs(waving_flag()), two_sided=True)], y_up=False)
    builder.place(pyramid, (110, 50), turn=180, scale=2)
    builder.place(flag, path=[(0, (0, 0, 5), 0), (4, (40, 0, 5), 90)])
    builder.name("floor", texture, preload=True)
    builder.name("tiles.png", builder.texture(sprite(20, 30)))
    builder.name("car1", pyramid, preload=True)
    builder.name("notes/caf\xe9.txt", builder.file(b"three laps\r\n"))
    return builder.build()
