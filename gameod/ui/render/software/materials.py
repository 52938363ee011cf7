"""Parts as the software back end takes them: triangles in columns, and textures in the atlas."""

import time
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.ui.render.assets.decoding import DecodedImage
from gameod.ui.render.assets.model_arrays import DecodedPart
from gameod.ui.render.software.texture_atlas import SIDE, TextureAtlas

Triangles = NDArray[np.float32]
"""A column for each: x, y, z, u and v of its three corners, then its red, green and blue."""

REFRESH_SECONDS = 0.001
"""Of a frame, for putting sharper pictures in the atlas."""


class Texture:
    """An image's place in the atlas."""

    def __init__(self, image: DecodedImage, atlas: TextureAtlas) -> None:
        self.image, self._atlas = image, atlas
        self.slot = atlas.new_slot()
        self.shown = image.pixels
        for _ in self.put():
            pass

    @property
    def outdated(self) -> bool:
        """Once the atlas has all that it can hold, a larger picture adds nothing."""
        pixels = self.image.pixels
        return pixels is not self.shown and not SIDE <= max(self.shown.shape) < max(pixels.shape)

    def put(self) -> Iterator[None]:
        self.shown = self.image.pixels
        if self.slot:
            yield from self._atlas.put(self.slot, self._prepared(self.shown), self.image.size)

    def _prepared(self, pixels: Pixels) -> Pixels:
        return pixels


class Material:
    """One part."""

    def __init__(self, part: DecodedPart, texture: Texture | None) -> None:
        self._shape, self.texture = part.shape, texture
        self._triangles: WeakKeyDictionary[Mesh, Triangles] = WeakKeyDictionary()

    def triangles(self, level: int) -> Triangles:
        """At rest."""
        mesh = self._shape.levels[level]
        triangles = self._triangles.get(mesh)
        if triangles is None:
            triangles = self._triangles[mesh] = self.unpack(mesh)
        return triangles

    def unpack(self, mesh: Mesh) -> Triangles:
        corners = mesh.faces.T
        points = np.zeros((5, len(mesh.positions)), np.float32)
        points[:3] = ((mesh.positions - self._shape.origin) / self._shape.scale).T
        if mesh.uv is not None:
            points[3:] = mesh.uv.T
        columns = np.ones((18, len(mesh.faces)), np.float32)
        columns[:15] = points.take(corners.ravel(), 1).reshape(15, -1)
        if mesh.colours is not None:
            columns[15:] = mesh.colours[:, :3].T.take(corners, 1).sum(1) / 765
        return columns


class Materials:
    def __init__(self) -> None:
        self.atlas = TextureAtlas()
        self._materials: dict[DecodedPart, Material] = {}
        self._textures: dict[object, Texture] = {}
        self._jobs: dict[Texture, Iterator[None]] = {}

    def of(self, part: DecodedPart) -> Material:
        if part not in self._materials:
            self._materials[part] = Material(part, self.texture(part.image) if part.image else None)
        return self._materials[part]

    def texture(self, image: DecodedImage) -> Texture:
        if image not in self._textures:
            self._textures[image] = Texture(image, self.atlas)
        return self._textures[image]

    def slot(self, texture: Texture, texels: float) -> int:
        """Also asks for so many texels across."""
        image = texture.image
        if image.wanted < SIDE:
            image.wanted = min(max(image.wanted, texels), SIDE)
        if texture.shown is not image.pixels and texture.outdated:
            self._jobs.setdefault(texture, texture.put())
        return texture.slot

    def adapt(self, paints: NDArray[np.float32], parts: Sequence[DecodedPart]) -> None:
        pass

    def refresh(self) -> bool:
        """Go on with the pictures that have grown sharper. Returns whether there were any."""
        end, had_jobs = time.perf_counter() + REFRESH_SECONDS, bool(self._jobs)
        while self._jobs:
            texture = next(iter(self._jobs))
            if next(self._jobs[texture], True):
                del self._jobs[texture]
            if time.perf_counter() > end:
                break
        return had_jobs
