"""What a pack says of its world: models, and the things that place them.

The world has z up and is measured in centimetres here, since whole numbers travel in few bytes.
"""

import enum
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from gameod.content.codecs.unit import HASH_BYTES, Kind
from gameod.net.message import Message, decoder, encode

MAX_THINGS = 100_000
MAX_PARTS = 256
MAX_COPIES = 128
MAX_CLIPS = 256
MAX_KEYS = 256
MAX_NAMES = 100_000
MAX_PRELOAD = 64
FARTHEST = 10_000_000
"""100 km."""
GLASS_OPACITY = 0.25
"""What is left of a surface that transmits all light, in place of its reflections."""

Hash = Annotated[bytes, Meta(min_length=HASH_BYTES, max_length=HASH_BYTES)]
Name = Annotated[str, Meta(max_length=255)]
Length = Annotated[int, Meta(ge=0, le=FARTHEST)]
Coordinate = Annotated[int, Meta(ge=-FARTHEST, le=FARTHEST)]
Degrees = Annotated[int, Meta(ge=-360_000, le=360_000)]
Real = Annotated[float, Meta(ge=-1e12, le=1e12)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Matrix = Annotated[tuple[Real, ...], Meta(min_length=12, max_length=12)]
"""The top three rows of a 4 by 4 transform."""
IDENTITY: Matrix = (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0)
Share = Annotated[float, Meta(ge=0, le=1)]
Extent = Annotated[tuple[Real, ...], Meta(min_length=6, max_length=6)]
"""The least x, y and z of a box, then the greatest."""


class AlphaMode(enum.IntEnum):
    """What a part's alpha means, as in glTF."""

    OPAQUE = 0
    MASK = 1
    BLEND = 2


class Wrap(enum.IntEnum):
    """How a texture goes on beyond its edges."""

    REPEAT = 0
    CLAMP = 1
    MIRROR = 2


class Sampler(Message, frozen=True):
    """How a texture is looked up."""

    wrap_u: Wrap = Wrap.REPEAT
    wrap_v: Wrap = Wrap.REPEAT
    nearest: bool = False
    """Whether its texels show as squares when it is enlarged."""
    min_filter: Literal[9728, 9729, 9984, 9985, 9986, 9987] = 9987
    """glTF's code, which `gameod unpack` writes back. Drawing always blends mipmaps."""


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
    alpha_mode: AlphaMode | None = None
    """By default, an alpha under 255 in `colour` blends it, or else its texture masks it."""
    sampler: Sampler = Sampler()
    roughness: Share = 1
    metallic: Share = 0
    alpha_cutoff: Annotated[float, Meta(ge=0, le=1e12)] = 0.5
    """The least alpha that a mask shows."""
    transmission: Share = 0
    """How much light passes through it, as through glass."""
    emissive: Annotated[int, Meta(ge=0, le=0xFFFFFF)] = 0
    """0xRRGGBB in sRGB: light that it gives off, times `emissive_texture` and the strength."""
    emissive_strength: Annotated[float, Meta(ge=0, le=1e12)] = 1
    emissive_texture: Hash | None = None
    emissive_sampler: Sampler = Sampler()
    morph_node: Name = ""
    """The node of the rig that has the weights of its mesh's morph targets."""

    @property
    def blended(self) -> bool:
        """Whether what is behind it shows through."""
        if self.transmission:
            return True
        if self.alpha_mode is None:
            return self.colour & 255 < 255
        return self.alpha_mode == AlphaMode.BLEND

    @property
    def opacity(self) -> float:
        """What multiplies the alpha of its texture and vertices."""
        alpha = 1 if self.alpha_mode == AlphaMode.OPAQUE else (self.colour & 255) / 255
        return alpha * self._reflected

    @property
    def cutoff(self) -> float:
        """Where its alpha, with the opacity, is less than this, it is not drawn."""
        by_default = self.alpha_mode is None and self.texture and self.colour & 255 == 255
        masked = by_default or self.alpha_mode == AlphaMode.MASK
        return self.alpha_cutoff * self._reflected if masked else 0

    @property
    def textures(self) -> list[bytes]:
        """The units of those that it has."""
        return [name for name in (self.texture, self.emissive_texture) if name]

    @property
    def _reflected(self) -> float:
        return 1 - self.transmission * (1 - GLASS_OPACITY)


class Model(Message, frozen=True):
    """The only record of a unit of the kind MODEL. It keeps its source's axes and units."""

    parts: Annotated[tuple[Part, ...], Meta(min_length=1, max_length=MAX_PARTS)]
    y_up: bool = True
    """Whether, in the world, its y axis points up and its z axis forwards, as in glTF.
    Otherwise z is up and x forwards."""
    rig: Hash | None = None
    """It moves the parts before their `copies` place them."""
    bounds: Extent | None = None
    """With a rig, the box that holds it at rest."""
    reach: Extent | None = None
    """With a rig, the box that holds it in its clips."""
    clips: Annotated[dict[Name, Hash], Meta(max_length=MAX_CLIPS)] = {}  # noqa: RUF012
    clip: Name = ""
    """The one that loops unless a view chooses others."""

    def __post_init__(self) -> None:
        if self.rig and not (self.bounds and self.reach):
            raise ValueError("a model with a rig needs its bounds")
        if (self.clips and not self.rig) or (self.clip and self.clip not in self.clips):
            raise ValueError("a model's clips need a rig, and must include its default")

    @property
    def essentials(self) -> tuple[bytes, ...]:
        """The units that it cannot be drawn without."""
        names = [name for part in self.parts for name in (part.shape, *part.textures)]
        return tuple(dict.fromkeys(filter(None, (*names, self.rig, self.clips.get(self.clip)))))

    @property
    def units(self) -> tuple[bytes, ...]:
        """All that it refers to."""
        return tuple(dict.fromkeys((*self.essentials, *self.clips.values())))


read_model = decoder(Model)


def references(model: Model) -> Iterator[tuple[bytes, str, tuple[Kind, ...]]]:
    """Each unit that it refers to, with what that is called and the kinds that it may be."""
    for part in model.parts:
        yield part.shape, "the shape", (Kind.MESH, Kind.NURBS)
        yield from ((name, "the texture", (Kind.TEXTURE,)) for name in part.textures)
    if model.rig:
        yield model.rig, "the rig", (Kind.RIG,)
    yield from ((name, "the clip", (Kind.CLIP,)) for name in model.clips.values())


def encode_model(model: Model) -> bytes:
    """Without the trailing defaults of fields since format 1, so older models keep their hashes."""
    parts = [_trimmed(part, "copies") for part in model.parts]
    return encode([parts, *_trimmed(model, "y_up")[1:]])


def _trimmed(message: Part | Model, last_kept: str) -> Sequence[object]:
    names = message.__struct_fields__
    first, *_ = values = list(msgspec.structs.astuple(message))
    defaults = msgspec.structs.astuple(type(message)(first))
    while names[len(values) - 1] != last_kept and values[-1] == defaults[len(values) - 1]:
        values.pop()
    return values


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
        index = bisect_right(self.keys, ms, 1, len(self.keys) - 1, key=attrgetter("ms"))
        a, b = self.keys[index - 1], self.keys[index]
        share = (ms - a.ms) / max(b.ms - a.ms, 1)
        x, y, z = [(p + (q - p) * share) / 100 for p, q in zip(a.at, b.at, strict=True)]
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
