"""Images, damage and small packs for the tests of textures, surfaces and packs."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from gameod.content.codecs.nurbs import waving_flag
from gameod.content.codecs.shapes import Mesh
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.scene import Part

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


def small_pack():
    """With a unit of every kind."""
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
