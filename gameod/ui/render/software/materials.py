"""Parts as the software back end takes them: triangles in columns, and textures in the atlas."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from gameod.content.animation import Poses, deform
from gameod.content.codecs.shapes import Mesh
from gameod.content.pack.scene import Wrap
from gameod.ui.render.assets.decoding import DecodedImage
from gameod.ui.render.assets.model_arrays import (
    BLENDED,
    CUTOFF,
    EMISSIVE,
    GLOWS,
    OPACITY,
    TINT,
    DecodedPart,
)
from gameod.ui.render.camera import Indices
from gameod.ui.render.software.texture_atlas import SIDE, TextureAtlas

Triangles = NDArray[np.float32]
"""A column for each: x, y, z, u and v of its three corners, then its red, green and blue."""

REFRESH_SECONDS = 0.001
"""Of a frame, for putting sharper pictures in the atlas."""
USUAL_LIGHT = 0.7
FAINTEST = 0.1
"""The least alpha that shows of a blended image."""


class Lookup(NamedTuple):
    """What is done to an image for the atlas, which only repeats, and cuts at half alpha."""

    cutoff: float = 0.5
    wraps: tuple[Wrap, Wrap] = Wrap.REPEAT, Wrap.REPEAT
    """For u and v. Any other doubles the image, by a mirror image or by its edges."""


class Texture:
    """An image's place in the atlas."""

    def __init__(self, image: DecodedImage, lookup: Lookup, atlas: TextureAtlas) -> None:
        self.image, self._lookup, self._atlas = image, lookup, atlas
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
        pixels = self.shown = self.image.pixels
        if not self.slot:
            return
        size = list(self.image.size)
        if self._lookup != Lookup():
            pixels = pixels[:: len(pixels) // SIDE or 1, :: pixels.shape[1] // SIDE or 1].copy()
        if self._lookup.cutoff != Lookup().cutoff:
            pixels[..., 3] = 255 * (pixels[..., 3] >= 255 * self._lookup.cutoff)
        for axis, wrap in zip((1, 0), self._lookup.wraps, strict=True):
            if wrap != Wrap.REPEAT:
                pixels = pixels.take(_doubled(pixels.shape[axis], wrap), axis, mode="clip")
                size[1 - axis] *= 2
        yield from self._atlas.put(self.slot, pixels, (size[0], size[1]))


class Material:
    """One part. It has one image: if it has only an emissive one, that shines."""

    def __init__(self, part: DecodedPart) -> None:
        self._part, source = part, part.source
        self.shape = part.shape
        self.image = part.image or part.emissive_image
        translucent = source.blended or source.opacity < source.cutoff
        self.approximated = bool(source.emissive or part.emissive_image or translucent)
        """Whether its paint needs `adapt`."""
        self.texture: Texture | None = None
        self._triangles: dict[int, tuple[Mesh, Triangles]] = {}
        sampler = source.sampler if part.image else source.emissive_sampler
        uv = part.shape.levels[0].uv
        within = uv is None or bool((np.abs(uv - 0.5) < 0.51).all())
        cutoff = source.cutoff / max(source.opacity, 1e-6) if part.image else 0
        self.lookup = Lookup(
            cutoff=FAINTEST if source.blended and part.image else cutoff,
            wraps=Lookup().wraps if within else (sampler.wrap_u, sampler.wrap_v),
        )

    def adapt(self, paint: NDArray[np.float32]) -> None:
        """Let means stand for what varies over an image."""
        image, emissive = self._part.image, self._part.emissive_image
        if paint[OPACITY] < paint[CUTOFF]:
            paint[BLENDED], paint[OPACITY] = 1, 0
        elif image and paint[BLENDED]:
            paint[OPACITY] *= image.mean_opacity
        if image and emissive:
            paint[EMISSIVE] *= emissive.mean / 255
        elif emissive:
            paint[TINT] = np.minimum(paint[EMISSIVE], 1)
            paint[EMISSIVE] = 0
            paint[GLOWS] = 1
        if paint[EMISSIVE].any():
            # The raster adds in sRGB, where light adds up about as squares do.
            lit = USUAL_LIGHT * paint[TINT] * (image.mean / 255 if image else 1)
            paint[EMISSIVE] = np.hypot(lit, paint[EMISSIVE]) - lit

    def triangles(self, level: int) -> Triangles:
        """At rest."""
        mesh = self.shape.levels[level]
        if level not in self._triangles or self._triangles[level][0] is not mesh:
            self._triangles[level] = mesh, self.unpack(mesh)
        return self._triangles[level][1]

    def posed(self, level: int, poses: Poses, row: int) -> Triangles:
        shape = self.shape
        mesh = evolve(shape.levels[level], normals=None)
        weights = poses.morph_weights(self._part.source.morph_node)[row]
        positions = deform(mesh, poses.joints[row], weights).positions
        triangles = self.triangles(level).copy()
        points = ((positions - shape.origin) / shape.scale).T
        triangles[:9] = points.take(mesh.faces.T.ravel(), 1).reshape(9, -1)
        return triangles

    def unpack(self, mesh: Mesh) -> Triangles:
        corners, shape = mesh.faces.T, self.shape
        points = np.zeros((5, len(mesh.positions)), np.float32)
        points[:3] = ((mesh.positions - shape.origin) / shape.scale).T
        if mesh.uv is not None:
            points[3:] = mesh.uv.T
        for coordinates, wrap in zip(points[3:], self.lookup.wraps, strict=True):
            if wrap == Wrap.CLAMP:
                coordinates[:] = coordinates.clip(-0.49, 1.49) + 0.5
            if wrap != Wrap.REPEAT:
                coordinates /= 2
        columns = np.ones((18, len(mesh.faces)), np.float32)
        columns[:15] = points.take(corners.ravel(), 1).reshape(15, -1)
        if mesh.colours is not None:
            columns[15:] = mesh.colours[:, :3].T.take(corners, 1).sum(1) / 765
        return columns


class Materials:
    def __init__(self) -> None:
        self.atlas = TextureAtlas()
        self._materials: dict[DecodedPart, Material] = {}
        self._textures: dict[tuple[DecodedImage, Lookup], Texture] = {}
        self._jobs: dict[Texture, Iterator[None]] = {}

    def of(self, part: DecodedPart) -> Material:
        if part not in self._materials:
            material = self._materials[part] = Material(part)
            if material.image:
                material.texture = self.texture(material.image, material.lookup)
        return self._materials[part]

    def texture(self, image: DecodedImage, lookup: Lookup) -> Texture:
        if (image, lookup) not in self._textures:
            self._textures[image, lookup] = Texture(image, lookup, self.atlas)
        return self._textures[image, lookup]

    def slot(self, texture: Texture, texels: float) -> int:
        """Also asks for so many texels across."""
        image = texture.image
        if image.wanted < SIDE:
            image.wanted = min(max(image.wanted, texels), SIDE)
        if texture.shown is not image.pixels and texture.outdated:
            self._jobs.setdefault(texture, texture.put())
        return texture.slot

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


def _doubled(length: int, wrap: Wrap) -> Indices:
    """The texels of an image twice as long. Those beyond its ends stand for the ends."""
    if wrap == Wrap.MIRROR:
        return np.concatenate([np.arange(length), np.arange(length)[::-1]])
    return np.arange(2 * length) - length // 2
