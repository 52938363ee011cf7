"""One description of a picture in 3D, which either back end draws. It touches no pixel."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from attrs import Factory, define, field
from numpy.typing import ArrayLike

from gameod.content.animation import Playing
from gameod.ui.render.camera import Camera, Floats
from gameod.ui.render.sky import GROUND, Sky
from gameod.ui.render.solid import Facets, Solid
from gameod.ui.render.weather import NIGHT, Weather
from gameod.ui.toolkit.palette import WHITE, Colour

LINE_ROWS = 540
"""A line's width is in pixels of a picture so high."""
MAP_WALL_WIDTHS = 4, 2
"""Of a wall on a map, and of its bright middle."""

HeldPart = tuple[Solid, tuple[float, float, float]]


class Figure(NamedTuple):
    """A named model that the game places, in metres and degrees."""

    name: str
    at: tuple[float, float, float]
    """The middle of its underside."""
    size: tuple[float, float, float]
    """It keeps its proportions, and is as large as fits this length, width and height."""
    yaw: float = 0
    roll: float = 0
    tint: Colour = WHITE
    clips: Sequence[Playing] | None = None
    """What it plays. With None, the model's default clip loops; with none, it is at rest."""
    morphs: Mapping[str, float] | None = None
    """Weights by the names of morph targets, in place of those that the clips give."""
    flash: float = 0
    """From 0 to 1: how far it is turned white."""


class Floor(NamedTuple):
    """The ground, at the height 0. Nothing shows below it."""

    image: str = ""
    """The name of an image of the pack, which repeats every `tile` metres."""
    tile: float = 10
    colour: Colour = GROUND
    """Until the image has come."""
    grid: tuple[float, Colour] | None = None
    """Until then too: the metres between lines, and their colour, which should be lighter."""
    box: tuple[float, float, float, float] | None = None
    """The least x and y, and the greatest. Beyond it lies bare `GROUND`."""
    brightest: int = 255
    """The image is dimmed until no channel of its mean colour is above this."""
    gloss: float = 0
    """From 0 to 1: how well it mirrors."""


class Walls(NamedTuple):
    """Thin, glowing walls of one height, on the floor from `a` to `b`. There may be thousands."""

    a: Floats
    b: Floats
    colours: Floats
    """All three have the shape (n, 3)."""
    height: float


class Held(NamedTuple):
    """What is in the viewer's hands, which nothing hides."""

    parts: tuple[HeldPart, ...]
    """Each a `Solid` and its place: ahead of the eyes, to their left and above them. The farthest
    come first."""
    tint: Colour = WHITE
    shift: tuple[float, float] = 0, 0
    """To the right and downwards in the picture, in focal lengths."""

    def facets(self) -> Facets:
        return _facets_of(self.parts, self.tint)


class PlacedSolid(NamedTuple):
    """The arguments of `DrawList.solid`."""

    solid: Solid
    position: Sequence[float]
    tint: Colour
    yaw: float
    roll: float
    scale: float


class Lines(NamedTuple):
    """The arguments of `DrawList.lines`."""

    a: Floats
    b: Floats
    colours: ArrayLike
    width: float


class Polygons(NamedTuple):
    """Convex, of shape (polygons, corners, 3). Without an opacity, they add their light."""

    corners: Floats
    colour: Colour
    opacity: float | None


class Beam(NamedTuple):
    """The arguments of `DrawList.beam`."""

    start: Sequence[float]
    end: Sequence[float]
    radius: float
    colour: Colour


class Light(NamedTuple):
    """A flare, or a pool of light."""

    at: Sequence[float]
    radius: float
    colour: Colour
    strength: float


@define(eq=False)
class DrawList:
    """What one camera sees in one frame: the pack's scene, and all that the game adds to it."""

    camera: Camera
    """Its size is that of the canvas's surface."""
    sky: Sky | None = None
    floor: Floor | None = None
    weather: Weather = NIGHT
    arena: float | None = None
    """The scene is scaled to an arena of this side."""
    flat: bool = False
    """Whether it is a map, on which what the game adds is drawn over the scene."""
    brightness: float = 1
    """Of the scene's things."""
    glow: float = 0
    """How strongly what shines spreads its light over the picture."""
    focus: ArrayLike | None = None
    """Whatever of the scene would hide this point is cut away."""
    without: Iterable[Sequence[float]] = ()
    """The things that stand at these places are left out."""
    figures: list[Figure] = Factory(list)
    facets: list[Facets] = Factory(list)
    walls: Walls | None = None
    held: Held | None = None
    shadow_boxes: Floats | None = None
    """What casts shadows in software. A row is x, y, half the width and depth, and the height."""

    solids: list[PlacedSolid] = field(factory=list, init=False)
    segments: list[Lines] = field(factory=list, init=False)
    streaks: list[Lines] = field(factory=list, init=False)
    panes: list[Polygons] = field(factory=list, init=False)
    beams: list[Beam] = field(factory=list, init=False)
    flares: list[Light] = field(factory=list, init=False)
    pools: list[Light] = field(factory=list, init=False)

    def resized(self, size: tuple[int, int]) -> "DrawList":
        """The same for a surface of this size."""
        if size == self.camera.size:
            return self
        other = copy.copy(self)
        other.camera = self.camera.resized(size)
        return other

    def solid(
        self,
        solid: Solid,
        position: Sequence[float],
        tint: Colour = WHITE,
        yaw: float = 0,
        roll: float = 0,
        scale: float = 1,
    ) -> None:
        self.solids.append(PlacedSolid(solid, position, tint, yaw, roll, scale))

    def lines(self, a: ArrayLike, b: ArrayLike, colours: ArrayLike, width: float = 0) -> None:
        """From `a` to `b`, in one colour or one each. The width is in 540ths of the picture's
        height, and at least a pixel."""
        self.segments.append(Lines(_points(a), _points(b), colours, width))

    def particles(self, a: ArrayLike, b: ArrayLike, colours: ArrayLike, width: float = 2) -> None:
        """Short, shining lines that fly about."""
        self.streaks.append(Lines(_points(a), _points(b), colours, width))

    def polygon(self, corners: ArrayLike, colour: Colour, opacity: float = 1) -> None:
        """Convex and unlit: one, or an array of several. On the floor, the later covers."""
        self.panes.append(Polygons(_polygons(corners), colour, opacity))

    def glass(self, corners: ArrayLike, colour: Colour) -> None:
        """As `polygon`, but it adds its light to what is behind it."""
        self.panes.append(Polygons(_polygons(corners), colour, None))

    def beam(
        self, start: Sequence[float], end: Sequence[float], radius: float, colour: Colour
    ) -> None:
        """A ray with a white core, which no fog dims."""
        self.beams.append(Beam(start, end, radius, colour))

    def flare(
        self, at: Sequence[float], radius: float, colour: Colour, strength: float = 1
    ) -> None:
        """A ball of light, white in its middle."""
        self.flares.append(Light(at, radius, colour, strength))

    def pool(self, x: float, y: float, radius: float, colour: Colour, strength: float = 1) -> None:
        """A round patch of light on the floor."""
        self.pools.append(Light((x, y, 0), radius, colour, strength))


def map_lines(walls: Walls) -> tuple[Lines, Lines]:
    """Walls as a map shows them."""
    body = walls.colours * 0.75
    wide, narrow = MAP_WALL_WIDTHS
    return Lines(walls.a, walls.b, body, wide), Lines(walls.a, walls.b, body + 90, narrow)


@lru_cache(8)
def _facets_of(parts: tuple[HeldPart, ...], tint: Colour) -> Facets:
    return Facets.joined([solid.facets(position, tint, yaw=0) for solid, position in parts])


def _points(points: ArrayLike) -> Floats:
    return np.asarray(points, float).reshape(-1, 3)


def _polygons(corners: ArrayLike) -> Floats:
    array = np.asarray(corners, float)
    return array.reshape(-1, *array.shape[-2:]) if array.size else np.empty((0, 3, 3))
