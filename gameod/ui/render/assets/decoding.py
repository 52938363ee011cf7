"""Decodes what a library holds, a little in each frame, and only as far as it can be shown."""

import abc
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import TypeVar

import numpy as np
import pygame

from gameod.content.codecs.files import FileDecoder
from gameod.content.codecs.mesh import MeshDecoder
from gameod.content.codecs.mesh.steps import Steps
from gameod.content.codecs.nurbs import NurbsDecoder
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.codecs.texture import TextureDecoder
from gameod.content.codecs.unit import Kind
from gameod.content.delivery.library import Holding, Library
from gameod.net.message import Malformed

SAMPLE_SIDE = 32
"""The texels across an image that its means are taken from."""
LEVEL_RATIO = 1.4
"""A level is kept if it has so many times the triangles of the one before."""


class Decoded(abc.ABC):
    """One unit. Each step of its work is short."""

    def __init__(self, holding: Holding) -> None:
        self.holding = holding
        self.wanted: float = 0
        """How much of it has been of use: triangles of a shape, or texels across an image."""
        self.ready = self.failed = False
        self.edition = 0
        """Rises whenever it has more to show."""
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
    """A mesh or a NURBS surface, at each level of detail so far."""

    def __init__(self, holding: Holding) -> None:
        super().__init__(holding)
        self.levels: list[Mesh] = []
        self.counts: list[int] = []
        """The triangles of each level, rising."""
        self.centre, self.half, self.radius = np.zeros(3), np.zeros(3), 1.0
        self.origin, self.scale = np.zeros(3), 1.0
        """Back ends take `(positions - origin) / scale`, which 32 bits hold well."""
        self.curved = False
        """Whether it is a NURBS surface, and so smooth without having normals."""
        self._moving: NurbsDecoder | None = None

    @property
    def moves(self) -> bool:
        return self._moving is not None

    @property
    def posable(self) -> bool:
        """Whether a rig's joints or morph weights change it."""
        return self.levels[0].joints is not None or self.levels[0].morphs is not None

    def mesh_at(self, level: int, seconds: float) -> Mesh:
        return self._moving.mesh(seconds, level + 1) if self._moving else self.levels[level]

    def until_key(self, seconds: float) -> float:
        """The seconds from this game time for which each of its points goes on moving evenly."""
        return self._moving.until_key(seconds) if self._moving else math.inf

    def _work(self) -> Iterator[bool]:
        base = self._base(Kind.MESH, Kind.NURBS)
        self.curved = self.holding.kind is Kind.NURBS
        decoder = NurbsDecoder(base) if self.curved else MeshDecoder(base, in_steps=True)
        if isinstance(decoder, MeshDecoder):
            yield from _busy(decoder.base_steps)
        low, high = decoder.bounds
        self.centre, self.half = (low + high) / 2, (high - low) / 2
        self.radius = float(np.linalg.norm(self.half)) or 1.0
        yield from _busy(self._keep(decoder))
        if self.levels[0].joints is None:
            self.origin, self.scale = self.centre, self.radius
        self.ready = True
        yield True
        unkept = False
        for body in self._refinements(lambda: decoder.triangles >= self.wanted):
            if body is not None:
                yield from _refine(decoder, body)
                unkept = True
            # Making a mesh takes as long as several records, so those that wait come first.
            due = unkept and (body is None or decoder.triangles >= LEVEL_RATIO * self.counts[-1])
            if due:
                yield from _busy(self._keep(decoder))
                unkept = False
            yield due or body is not None
        if unkept:
            yield from _busy(self._keep(decoder))
            yield True

    def _keep(self, decoder: MeshDecoder | NurbsDecoder) -> Steps[None]:
        if isinstance(decoder, NurbsDecoder):
            self._moving = decoder if decoder.moves else None
            self.levels += [decoder.mesh(0, n + 1) for n in range(len(self.levels), decoder.level)]
        else:
            mesh = yield from decoder.mesh_in_steps()
            if len(self.counts) > 1 and self.counts[-1] < LEVEL_RATIO * self.counts[-2]:
                self.levels.pop()
            self.levels.append(mesh)
        self.counts = [len(level.faces) for level in self.levels]
        self.edition += 1


def _busy(steps: Steps[None]) -> Iterator[bool]:
    return (True for _ in steps)


def _refine(decoder: MeshDecoder | NurbsDecoder, body: bytes) -> Iterator[bool]:
    if isinstance(decoder, MeshDecoder):
        yield from _busy(decoder.refine_in_steps(body))
    else:
        decoder.refine(body)
        yield True


class DecodedImage(Decoded):
    """A texture, as far as it has been decoded."""

    def __init__(self, holding: Holding) -> None:
        super().__init__(holding)
        self.size = 0, 0
        """Of the source."""
        self.pixels: Pixels = np.full((1, 1, 4), 255, np.uint8)
        """The best picture so far. It is the same array until there is a better one."""
        self.mean = np.full(3, 255.0)
        """Its red, green and blue."""
        self.mean_opacity = 1.0
        """Of the texels that show at all."""
        self._surface: pygame.Surface | None = None

    @property
    def surface(self) -> pygame.Surface | None:
        if self.ready and not self._surface:
            size = self.pixels.shape[1::-1]
            self._surface = pygame.image.frombuffer(self.pixels.data, size, "RGBA")
        return self._surface

    def _work(self) -> Iterator[bool]:
        decoder = TextureDecoder(self._base(Kind.TEXTURE))
        self.size, self.pixels = decoder.size, decoder.pixels()
        self._measure()
        self.ready = True
        yield True
        for body in self._refinements(
            lambda: self.wanted <= max(self.pixels.shape) < max(self.size)
        ):
            if body is not None:
                decoder.refine(body)
            if decoder.pixels() is not self.pixels:
                self.pixels = decoder.pixels()
                self._surface = None
                self.edition += 1
                self._measure()
            yield body is not None

    def _measure(self) -> None:
        height, width = self.pixels.shape[:2]
        sample = self.pixels[:: height // SAMPLE_SIDE or 1, :: width // SAMPLE_SIDE or 1]
        self.mean = sample[..., :3].mean((0, 1))
        alphas = sample[..., 3] / 255
        self.mean_opacity = float((alphas**2).sum() / max(alphas.sum(), 1e-9))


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
        self._units: dict[tuple[bytes, type], Decoded] = {}
        self._asked: dict[Decoded, None] = {}
        self._worked = False
        self.has_improved = False
        """Whether the last frame's work gave some unit more to show."""

    def get(self, name: bytes, kind: type[_D]) -> _D | None:
        """None until its base has come. Only what is asked for in a frame is worked on."""
        unit = self._units.get((name, kind))
        if unit is None:
            holding = self.library.units.get(name)
            if not (holding and holding.count):
                return None
            unit = self._units[name, kind] = kind(holding)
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
        """Bases first, then the unit that has waited longest, until it has more to show."""
        end, asked, self._asked = time.perf_counter() + seconds, self._asked, {}
        self._worked = self.has_improved = False
        turns = deque(sorted(asked, key=attrgetter("ready", "turn")))
        while turns:
            unit = turns[0]
            before = unit.edition, unit.ready
            if not self._step(unit):
                turns.popleft()
                continue
            self._worked, unit.turn = True, time.perf_counter()
            if (unit.edition, unit.ready) != before:
                self.has_improved = True
                turns.rotate(-1)
            if unit.turn > end:
                return

    def _step(self, unit: Decoded) -> bool:
        try:
            return next(unit.steps, False)
        except Malformed as error:
            unit.failed, kind = True, unit.holding.kind.name.lower()
            fate = "stays coarse" if unit.ready else "is left out"
            self._complain(f"the {kind} {unit.holding.name.hex()[:8]} {fate}: {error}")
            return True
