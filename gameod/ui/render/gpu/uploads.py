"""Keeps meshes and textures on the GPU. A finer one is sent in steps, while the last is drawn."""

import time
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
from attrs import define

from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.pack.scene import Sampler, Wrap
from gameod.ui.render.assets.decoding import DecodedImage, DecodedShape
from gameod.ui.render.gpu.device import VERTEX_FLOATS, Device
from gameod.ui.render.gpu.vertices import Motion, vertices_of
from gameod.ui.render.sky import Sky

UPLOAD_SECONDS = 0.0007
"""Of a picture."""
UPLOAD_SHARE = 1 / 3
"""Of a slow frame's spare time."""
VERTICES_A_STEP = 4096
TEXELS_A_STEP = 1 << 17
THUMBNAIL = 64
"""The side of what is sent at once of an image that is new to the GPU."""
LARGEST_TEXTURE = 4096
MOST_BYTES = 512 << 20
"""Past this, nothing finer is asked for."""
KEPT_PICTURES = 1200
"""What so many pictures in a row have not used is released."""


class Look(NamedTuple):
    """How a part is drawn at one level of detail."""

    mesh: int
    triangles: int
    culling: int
    image: int
    emissive_image: int
    own: bool
    blended: bool


@define
class _Resident:
    handle: int
    size: int
    used: int
    """The number of the last picture that did."""
    source: object = None
    motion: Motion | None = None


class Uploads:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._resident: dict[Hashable, _Resident] = {}
        self._jobs: dict[Hashable, Iterator[None]] = {}
        self._last_drawn: dict[DecodedShape, Mesh] = {}
        self.known: dict[Hashable, Look] = {}
        """For callers to remember looks in. It is cleared whenever there may be better ones."""
        self.edition = 0
        """Rises whenever it is. A look of an earlier edition must not be drawn."""
        self._picture = 0
        self._bytes = 0
        self.white = device.create_texture(1, 1, repeat_u=True, repeat_v=True, nearest=False)
        device.write_texture(self.white, 0, np.full((1, 1, 4), 255, np.uint8))

    @property
    def pending(self) -> bool:
        return bool(self._jobs)

    @property
    def full(self) -> bool:
        return self._bytes > MOST_BYTES

    def begin_picture(self, has_improved: bool, spare_seconds: float) -> None:
        self._picture += 1
        if has_improved or self._picture % (KEPT_PICTURES // 8) == 0:
            self._forget_looks()
        end = time.perf_counter() + max(UPLOAD_SECONDS, UPLOAD_SHARE * spare_seconds)
        while self._jobs:
            key = next(iter(self._jobs))
            if next(self._jobs[key], True):
                del self._jobs[key]
            if time.perf_counter() > end:
                break
        if self._picture % (KEPT_PICTURES // 4) == 0:
            self._release_unused()

    def mesh(self, shape: DecodedShape, level: int) -> tuple[int, int]:
        """The handle and the triangles of this level, or of another until it is there."""
        mesh = shape.levels[level]
        if mesh not in self._resident:
            if level and not self.full:
                self._jobs.setdefault(mesh, self._send_mesh(mesh, shape))
            mesh = self._last_drawn.get(shape, shape.levels[0]) if level else mesh
        if mesh not in self._resident:
            for _ in self._send_mesh(mesh, shape):
                pass
        self._last_drawn[shape] = mesh
        resident = self._resident[mesh]
        resident.used = self._picture
        return resident.handle, len(mesh.faces)

    def morphed(self, shape: DecodedShape, level: int, copy: int, mesh: Mesh) -> int:
        """A level of a shape, with the vertices of `mesh` for this picture."""
        handle = self._copy_of(shape.levels[level], copy).handle
        self._device.write_mesh(handle, 0, vertices_of(mesh, shape, slice(None)))
        return handle

    def moving(self, shape: DecodedShape, level: int, seconds: float) -> int:
        """A level of a moving surface, as it is at this game time."""
        resident = self._copy_of(shape.levels[level], 0)
        resident.motion = resident.motion or Motion(shape, level)
        self._device.write_mesh(resident.handle, 0, resident.motion.vertices(seconds))
        return resident.handle

    def texture(self, image: DecodedImage, sampler: Sampler) -> int:
        key = image, sampler
        if key not in self._resident:
            for _ in self._send_texture(key, image.pixels, sampler, THUMBNAIL):
                pass
        resident = self._resident[key]
        resident.used = self._picture
        if resident.source is not image.pixels and key not in self._jobs and not self.full:
            self._jobs[key] = self._send_texture(key, image.pixels, sampler, LARGEST_TEXTURE)
        return resident.handle

    def sky(self, sky: Sky) -> int:
        if sky not in self._resident:
            for _ in self._send_texture(
                sky, sky.pixels, Sampler(wrap_v=Wrap.CLAMP), LARGEST_TEXTURE
            ):
                pass
        self._resident[sky].used = self._picture
        return self._resident[sky].handle

    def _copy_of(self, mesh: Mesh, copy: int) -> _Resident:
        """With room for its vertices, which the caller writes."""
        key = mesh, copy
        if key not in self._resident:
            self._keep(key, self._create_mesh(mesh), _mesh_bytes(mesh))
        resident = self._resident[key]
        resident.used = self._picture
        return resident

    def _create_mesh(self, mesh: Mesh) -> int:
        indices = np.ascontiguousarray(mesh.faces, np.uint32).ravel()
        return self._device.create_mesh(len(mesh.positions), indices)

    def _send_mesh(self, mesh: Mesh, shape: DecodedShape) -> Iterator[None]:
        handle = self._create_mesh(mesh)
        # A curved surface's normals come from all its faces.
        step = len(mesh.positions) if shape.curved else VERTICES_A_STEP
        for first in range(0, len(mesh.positions), step):
            yield
            vertices = vertices_of(mesh, shape, slice(first, first + step))
            self._device.write_mesh(handle, first, vertices)
        self._keep(mesh, handle, _mesh_bytes(mesh))

    def _send_texture(
        self, key: Hashable, pixels: Pixels, sampler: Sampler, side: int
    ) -> Iterator[None]:
        down, across = (-(-length // side) for length in pixels.shape[:2])
        sent = pixels[::down, ::across]
        height, width = sent.shape[:2]
        handle = self._device.create_texture(
            width,
            height,
            repeat_u=sampler.wrap_u == Wrap.REPEAT,  # the shader does the mirroring
            repeat_v=sampler.wrap_v == Wrap.REPEAT,
            nearest=sampler.nearest,
        )
        step = max(1, TEXELS_A_STEP // width)
        for first in range(0, height, step):
            yield
            rows = np.ascontiguousarray(sent[first : first + step])
            self._device.write_texture(handle, first, rows)
        is_best = side == LARGEST_TEXTURE or sent.shape == pixels.shape
        self._keep(key, handle, sent.size * 4 // 3, source=pixels if is_best else None)

    def _keep(self, key: Hashable, handle: int, size: int, source: object = None) -> None:
        if key in self._resident:
            self._release(key)
        self._resident[key] = _Resident(handle, size, self._picture, source)
        self._bytes += size
        self._forget_looks()

    def _forget_looks(self) -> None:
        self.known.clear()
        self.edition += 1

    def _release(self, key: Hashable) -> None:
        resident = self._resident.pop(key)
        self._device.release(resident.handle)
        self._forget_looks()
        self._bytes -= resident.size

    def _release_unused(self) -> None:
        oldest = self._picture - KEPT_PICTURES
        for key in [key for key, each in self._resident.items() if each.used < oldest]:
            self._release(key)
        self._last_drawn = {s: m for s, m in self._last_drawn.items() if m in self._resident}


def _mesh_bytes(mesh: Mesh) -> int:
    return 4 * (VERTEX_FLOATS * len(mesh.positions) + mesh.faces.size)
