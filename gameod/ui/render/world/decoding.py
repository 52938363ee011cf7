"""Decodes what a library holds, a little in each frame, and only as far as it can be shown."""

import abc
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import pygame
from numpy.typing import NDArray

from gameod.content.codecs.files import FileDecoder
from gameod.content.codecs.mesh import MeshDecoder
from gameod.content.codecs.nurbs import NurbsDecoder
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.codecs.texture import TextureDecoder
from gameod.content.codecs.unit import Kind
from gameod.content.delivery.library import Holding, Library
from gameod.net.message import Malformed
from gameod.ui.render.world.texture_atlas import SIDE, TextureAtlas

Triangles = NDArray[np.float32]
"""A column for each: x, y, z, u and v of its three corners, then its red, green and blue."""

LEVEL_RATIO = 1.4
"""A level is kept if it has so many times the triangles of the one before."""


class Decoded(abc.ABC):
    """One unit. Each step of its work is short."""

    def __init__(self, holding: Holding, atlas: TextureAtlas) -> None:
        self.holding, self._atlas = holding, atlas
        self.wanted: float = 0
        """How much of it has been of use: triangles of a shape, or texels across an image."""
        self.ready = self.failed = False
        self.turn = 0.0
        """When it was last worked on."""
        self.steps = self._work()
        """Each says whether it did anything. Raises Malformed."""

    @abc.abstractmethod
    def _work(self) -> Iterator[bool]: ...

    def _base(self, *kinds: Kind) -> bytes:
        if self.holding.kind not in kinds:
            raise Malformed(f"it is used as a {kinds[0].name.lower()}")
        return self.holding.bodies[0]

    def _refinements(self, enough: Callable[[], bool]) -> Iterator[bytes | None]:
        for index in range(1, self.holding.total):
            while index >= len(self.holding.bodies) or enough():
                yield None
            yield self.holding.bodies[index]


class DecodedShape(Decoded):
    """A mesh or a NURBS surface, moved and scaled to fit a ball of radius 1 at the origin."""

    def __init__(self, holding: Holding, atlas: TextureAtlas) -> None:
        super().__init__(holding, atlas)
        self.counts: list[int] = []
        """The triangles of each level, rising."""
        self.centre, self.half, self.radius = np.zeros(3), np.zeros(3), 1.0
        self._levels: list[Triangles] = []
        self._moving: NurbsDecoder | None = None

    @property
    def moves(self) -> bool:
        return self._moving is not None

    def triangles(self, level: int, seconds: float | None) -> Triangles:
        """At a game time, or at rest."""
        if self._moving and seconds is not None:
            return self._unpacked(self._moving.mesh(seconds, level + 1))
        return self._levels[level]

    def _work(self) -> Iterator[bool]:
        base = self._base(Kind.MESH, Kind.NURBS)
        decoder = NurbsDecoder(base) if self.holding.kind is Kind.NURBS else MeshDecoder(base)
        low, high = decoder.bounds
        self.centre, self.half = (low + high) / 2, (high - low) / 2
        self.radius = float(np.linalg.norm(self.half)) or 1.0
        self._keep(decoder)
        self.ready = True
        yield True
        for body in self._refinements(lambda: decoder.triangles >= self.wanted):
            if body is not None:
                decoder.refine(body)
                yield True
                self._keep(decoder)
            yield body is not None

    def _keep(self, decoder: MeshDecoder | NurbsDecoder) -> None:
        if isinstance(decoder, NurbsDecoder):
            self._moving = decoder if decoder.moves else None
            new = [decoder.mesh(0, n + 1) for n in range(len(self._levels), decoder.level)]
        else:
            new = [decoder.mesh()]
            if len(self.counts) > 1 and self.counts[-1] < LEVEL_RATIO * self.counts[-2]:
                self._levels.pop()
        self._levels += map(self._unpacked, new)
        self.counts = [level.shape[1] for level in self._levels]

    def _unpacked(self, mesh: Mesh) -> Triangles:
        corners = mesh.faces.T
        points = np.zeros((5, len(mesh.positions)), np.float32)
        points[:3] = ((mesh.positions - self.centre) / self.radius).T
        if mesh.uv is not None:
            points[3:] = mesh.uv.T
        columns = np.ones((18, len(mesh.faces)), np.float32)
        columns[:15] = points.take(corners.ravel(), 1).reshape(15, -1)
        if mesh.colours is not None:
            columns[15:] = mesh.colours[:, :3].T.take(corners, 1).sum(1) / 765
        return columns


class DecodedImage(Decoded):
    """A texture, as far as it has been decoded."""

    def __init__(self, holding: Holding, atlas: TextureAtlas) -> None:
        super().__init__(holding, atlas)
        self.slot = 0
        self.size = 0, 0
        self.surface: pygame.Surface | None = None
        """The best picture so far."""

    def _work(self) -> Iterator[bool]:
        decoder = TextureDecoder(self._base(Kind.TEXTURE))
        self.size, shown = decoder.size, decoder.pixels()
        self.slot = self._atlas.new_slot()
        for _ in self._show(shown):
            pass
        self.ready = True
        yield True
        for body in self._refinements(
            lambda: self.wanted <= max(decoder.pixels().shape) < max(self.size)
        ):
            if body is not None:
                decoder.refine(body)
            yield body is not None
            if decoder.pixels() is not shown:
                crisp = SIDE <= max(shown.shape) < max(decoder.pixels().shape)
                shown = decoder.pixels()
                for _ in self._show(shown, on_sheet=not crisp):
                    yield True

    def _show(self, pixels: Pixels, on_sheet: bool = True) -> Iterator[None]:
        self.surface = pygame.image.frombuffer(pixels.data, pixels.shape[1::-1], "RGBA")
        if self.slot and on_sheet:
            yield from self._atlas.put(self.slot, pixels, self.size)
        yield


class DecodedFile(Decoded):
    """A file's bytes, once all of it has come."""

    data: bytes | None = None

    def _work(self) -> Iterator[bool]:
        decoder = FileDecoder(self._base(Kind.FILE))
        self.ready = True
        for body in self._refinements(lambda: False):
            if body is not None:
                decoder.refine(body)
            yield body is not None
        self.data = decoder.data()


_D = TypeVar("_D", bound=Decoded)


class DecodeCache:
    """The decoded form of each unit that is in use."""

    def __init__(self, library: Library, complain: Callable[[str], None]) -> None:
        self.library, self._complain = library, complain
        self.atlas = TextureAtlas()
        self._units: dict[tuple[bytes, type], Decoded] = {}
        self._asked: dict[Decoded, None] = {}
        self._worked = False

    def get(self, name: bytes, kind: type[_D]) -> _D | None:
        """None until its base has come. Only what is asked for in a frame is worked on."""
        unit = self._units.get((name, kind))
        if unit is None:
            holding = self.library.units.get(name)
            if not (holding and holding.count):
                return None
            unit = self._units[name, kind] = kind(holding, self.atlas)
        self._asked[unit] = None
        assert isinstance(unit, kind)
        return unit

    def ask(self, units: list[Decoded]) -> None:
        self._asked.update(dict.fromkeys(units))

    @property
    def behind(self) -> bool:
        """Whether the last frame's work did anything, or a base is still to be decoded."""
        return self._worked or not all(unit.ready or unit.failed for unit in self._asked)

    def work(self, seconds: float) -> None:
        """Bases first, then a step of each unit in turn, going on from the last frame."""
        end, asked, self._asked = time.perf_counter() + seconds, self._asked, {}
        self._worked = False
        for bases in (True, False):
            turns = deque(sorted((u for u in asked if u.ready != bases), key=lambda u: u.turn))
            while turns:
                if self._step(unit := turns.popleft()):
                    self._worked, unit.turn = True, time.perf_counter()
                    if unit.turn > end:
                        return
                    if not bases:
                        turns.append(unit)

    def _step(self, unit: Decoded) -> bool:
        try:
            return next(unit.steps, False)
        except Malformed as error:
            unit.failed, kind = True, unit.holding.kind.name.lower()
            fate = "stays coarse" if unit.ready else "is left out"
            self._complain(f"the {kind} {unit.holding.name.hex()[:8]} {fate}: {error}")
            return True
