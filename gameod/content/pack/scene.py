"""What a pack says of its world: models, and the things that place them.

The world has z up and is measured in centimetres here, since whole numbers travel in few bytes.
"""

from typing import Annotated

from msgspec import Meta

from gameod.content.codecs.unit import HASH_BYTES
from gameod.net.message import Message, decoder

MAX_THINGS = 100_000
MAX_PARTS = 256
MAX_COPIES = 128
MAX_KEYS = 256
MAX_NAMES = 100_000
MAX_PRELOAD = 64
FARTHEST = 10_000_000
"""100 km."""

Hash = Annotated[bytes, Meta(min_length=HASH_BYTES, max_length=HASH_BYTES)]
Name = Annotated[str, Meta(max_length=255)]
Length = Annotated[int, Meta(ge=0, le=FARTHEST)]
Coordinate = Annotated[int, Meta(ge=-FARTHEST, le=FARTHEST)]
Degrees = Annotated[int, Meta(ge=-360_000, le=360_000)]
Real = Annotated[float, Meta(ge=-1e12, le=1e12)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Matrix = Annotated[tuple[Real, ...], Meta(min_length=12, max_length=12)]
"""The top three rows of a 4 by 4 transform."""


class Part(Message, frozen=True):
    """One surface of a model, in one material."""

    shape: Hash
    """A mesh, or a NURBS surface."""
    texture: Hash | None = None
    colour: Annotated[int, Meta(ge=0, le=0xFFFFFFFF)] = 0xFFFFFFFF
    """0xRRGGBBAA in sRGB, which multiplies the texture and the vertices' colours."""
    two_sided: bool = False
    glows: bool = False
    """Whether it keeps its colour whatever the light."""
    copies: Annotated[tuple[Matrix, ...], Meta(max_length=MAX_COPIES)] = ()
    """Where its instances stand in the model. With none, it stands once, as it is."""


class Model(Message, frozen=True):
    """The only record of a unit of the kind MODEL. It keeps its source's axes and units."""

    parts: Annotated[tuple[Part, ...], Meta(min_length=1, max_length=MAX_PARTS)]
    y_up: bool = True
    """Whether, in the world, its y axis points up and its z axis forwards, as in glTF.
    Otherwise z is up and x forwards."""


read_model = decoder(Model)


class Key(Message, frozen=True):
    """A keyframe. Between two, a thing moves and turns evenly."""

    ms: Annotated[int, Meta(ge=0, le=86_400_000)]
    at: Point
    turn: Degrees = 0


class Thing(Message, frozen=True):
    """An object of the scene."""

    model: Hash
    at: Point
    scope: Length
    """The radius of its object scope."""
    radius: Length
    """Of a ball around `at` that holds it all."""
    turn: Degrees = 0
    """Where its front points, anticlockwise from the x axis."""
    scale: Annotated[float, Meta(gt=0, le=1e9)] = 1.0
    """Metres to one of the model's units."""
    keys: Annotated[tuple[Key, ...], Meta(max_length=MAX_KEYS)] = ()
    """If any, they replace `at` and `turn`. They rise from 0 ms, and start again at the last."""

    def place(self, seconds: float) -> tuple[float, float, float, float]:
        """x, y and z in metres, and the turn, at a game time."""
        if len(self.keys) < 2 or not self.keys[-1].ms:
            return self.at[0] / 100, self.at[1] / 100, self.at[2] / 100, self.turn
        ms = seconds * 1000 % self.keys[-1].ms
        index = next((i for i, key in enumerate(self.keys) if i and key.ms > ms), -1)
        a, b = self.keys[index - 1], self.keys[index]
        share = (ms - a.ms) / max(b.ms - a.ms, 1)
        x, y, z = ((p + (q - p) * share) / 100 for p, q in zip(a.at, b.at, strict=True))
        return x, y, z, a.turn + (b.turn - a.turn) * share


class Setting(Message, frozen=True):
    """What every viewer is told at once."""

    arena: Length = 20_000
    """The side of the square, from the origin, that the scene was laid out around."""
    scope: Annotated[int, Meta(ge=1, le=FARTHEST)] = 30_000
    """The radius of the viewer scope."""
    start: tuple[Coordinate, Coordinate, Degrees] = (10_000, 10_000, 0)
    """Where a viewer is taken to stand and face, until it says."""
    preload: Annotated[dict[Name, Hash], Meta(max_length=MAX_PRELOAD)] = {}  # noqa: RUF012
    """Named units that are always in view, such as a floor and the cars."""


class PackScene(Message, frozen=True):
    """A pack's setting, placed things and named units."""

    setting: Setting = Setting()
    things: Annotated[tuple[Thing, ...], Meta(max_length=MAX_THINGS)] = ()
    names: Annotated[dict[Name, Hash], Meta(max_length=MAX_NAMES)] = {}  # noqa: RUF012
    """The units that a game may ask for by name."""
