"""Models as arrays of pieces: one piece for each copy of each part."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from gameod.content.animation import Animator
from gameod.content.codecs.unit import Kind
from gameod.content.pack.scene import IDENTITY, Model, Part, Wrap, read_model
from gameod.net.message import Malformed
from gameod.ui.render.assets.decoding import DecodeCache, Decoded, DecodedImage, DecodedShape
from gameod.ui.render.camera import Floats, Indices

# The columns of a piece's paint. `piece.glsl` reads those before TWO_SIDED, four to a texel.
TINT, OPACITY = slice(0, 3), 3
SHEEN, GLOWS = slice(4, 7), 7
EMISSIVE, CUTOFF = slice(8, 11), 11
FIRST_JOINT, JOINTS, OWN, MIRRORED_UV = range(12, 16)
ROUGHNESS, METALLIC, BLENDED, FLASH = range(16, 20)
TWO_SIDED, INSIDE_OUT = 20, 21
PAINT_COLUMNS = 22

GAMMA = 2.2
BRIGHTEST_EMISSION = 100


@frozen(eq=False)
class DecodedPart:
    """A part whose bases are decoded. An image that is damaged is None."""

    source: Part
    shape: DecodedShape
    image: DecodedImage | None
    emissive_image: DecodedImage | None


class ModelArrays:
    """A model whose bases are decoded, in its own units along its forwards, left and up."""

    def __init__(
        self, model: Model | None, parts: list[DecodedPart], animator: Animator | None = None
    ) -> None:
        self.parts, self.animator = parts, animator
        self.units: list[Decoded] = [
            unit for part in parts for unit in (part.shape, part.image, part.emissive_image) if unit
        ]
        axes = [2, 0, 1] if model and model.y_up else [0, 1, 2]
        copies = [np.reshape(part.source.copies or [IDENTITY], (-1, 3, 4)) for part in parts]
        self.part: Indices = np.arange(len(parts)).repeat([len(each) for each in copies])
        """Of each piece."""
        matrices = np.concatenate([np.empty((0, 3, 4)), *copies])[:, axes]
        linear, shift = matrices[:, :, :3], matrices[:, :, 3:]
        shapes = [parts[number].shape for number in self.part.tolist()]
        origins = np.reshape([shape.origin for shape in shapes], (-1, 3, 1))
        scales = np.reshape([shape.scale for shape in shapes], (-1, 1, 1))
        centres = linear @ np.reshape([shape.centre for shape in shapes], (-1, 3, 1)) + shift
        self.frames: Floats = np.dstack([linear * scales, linear @ origins + shift, centres])
        """(pieces, 3, 5): the transform of each one's vertices, and then its middle."""
        stretch = np.linalg.norm(linear, axis=1).max(1)
        self.radii: Floats = stretch * [shape.radius for shape in shapes]
        paints = np.array([_paint(part) for part in parts], np.float32).reshape(-1, PAINT_COLUMNS)
        self.paints = paints[self.part]
        self.paints[:, INSIDE_OUT] = np.linalg.det(linear) < 0
        reach = np.abs(linear) @ np.reshape([shape.half for shape in shapes], (-1, 3, 1))
        low = (centres - reach)[..., 0].min(0, initial=1e30)
        high = (centres + reach)[..., 0].max(0, initial=-1e30)
        if model and model.bounds and model.reach:
            low, high = np.reshape(model.bounds, (2, 3))[:, axes]
            # A piece that moves may be anywhere within the model's reach.
            least, greatest = np.reshape(model.reach, (2, 3))[:, axes]
            moves = np.array([shape.posable for shape in shapes], np.bool_)
            self.frames[moves, :, 4] = (least + greatest) / 2
            self.radii[moves] = np.linalg.norm(greatest - least) / 2
        self.sides: list[float] = np.maximum(high - low, 1e-30).tolist()
        """Of its bounds."""
        self.foot: list[float] = [*((low + high) / 2)[:2].tolist(), float(low[2])]
        """The middle of their underside."""


class ModelTable:
    """The pieces of some models, end to end. It serves for as long as the same ones are seen."""

    def __init__(self, models: tuple[ModelArrays, ...]) -> None:
        self.models = models
        self.sizes: Indices = np.array([len(model.part) for model in models], np.intp)
        self.ends = self.sizes.cumsum()
        """Of each model's rows."""
        self.parts: list[DecodedPart] = []
        total = int(self.sizes.sum())
        self.part: Indices = np.empty(total, np.intp)
        self.paints = np.empty((total, PAINT_COLUMNS), np.float32)
        self.frames: Floats = np.zeros((total, 4, 6))
        """A model's in homogeneous coordinates, and then a vector as long as the radius."""
        self.frames[:, 3, 3:5] = 1
        for model, end in zip(models, self.ends.tolist(), strict=True):
            rows = slice(end - len(model.part), end)
            self.part[rows] = model.part + len(self.parts)
            self.paints[rows] = model.paints
            self.frames[rows, :3, :5] = model.frames
            self.frames[rows, 0, 5] = model.radii
            self.parts += model.parts


def _paint(part: DecodedPart) -> Floats:
    source = part.source
    paint = np.zeros(PAINT_COLUMNS)
    paint[TINT] = [byte / 255 for byte in source.colour.to_bytes(4)[:3]]
    paint[OPACITY] = source.opacity
    paint[GLOWS] = source.glows
    if part.emissive_image or not source.emissive_texture:
        strength = min(source.emissive_strength, BRIGHTEST_EMISSION) ** (1 / GAMMA)
        paint[EMISSIVE] = [strength * byte / 255 for byte in source.emissive.to_bytes(3)]
    paint[CUTOFF] = source.cutoff
    samplers = source.sampler, source.emissive_sampler
    wraps = [wrap for sampler in samplers for wrap in (sampler.wrap_u, sampler.wrap_v)]
    paint[MIRRORED_UV] = sum(1 << bit for bit, wrap in enumerate(wraps) if wrap == Wrap.MIRROR)
    paint[ROUGHNESS] = source.roughness
    paint[METALLIC] = source.metallic
    paint[BLENDED] = source.blended
    paint[TWO_SIDED] = source.two_sided
    return paint


class ModelCache:
    """Builds each model's arrays once its units are decoded."""

    def __init__(self, decoded: DecodeCache, complain: Callable[[str], None]) -> None:
        self._decoded, self._complain = decoded, complain
        self._model_arrays: dict[bytes, ModelArrays] = {}
        self._waiting: dict[bytes, tuple[Model, Animator | None]] = {}

    def get(self, name: bytes) -> ModelArrays | None:
        """None until every base has come and been decoded. What is damaged is left out."""
        if arrays := self._model_arrays.get(name):
            self._decoded.ask(arrays.units)
            return arrays
        if name not in self._waiting:
            self._open(name)
        if name in self._waiting:
            self._build(name, *self._waiting[name])
        return self._model_arrays.get(name)

    def _build(self, name: bytes, model: Model, animator: Animator | None) -> None:
        usable = []
        units: list[Decoded | None] = []
        for part in model.parts:
            shape = self._decoded.get(part.shape, DecodedShape)
            units.append(shape)
            images: list[DecodedImage | None] = []
            for texture in part.texture, part.emissive_texture:
                image = self._decoded.get(texture, DecodedImage) if texture else None
                images.append(image if image and image.ready else None)
                if texture:
                    units.append(image)
            if shape and shape.ready:
                usable.append(DecodedPart(part, shape, *images))
        if not all(unit and (unit.ready or unit.failed) for unit in units):
            return
        if animator and not (animator.ready or animator.failed):
            return
        posable = animator if animator and animator.ready else None
        self._model_arrays[name] = ModelArrays(model, usable, posable)
        del self._waiting[name]

    def _open(self, name: bytes) -> None:
        holding = self._decoded.library.units.get(name)
        if not (holding and holding.count):
            return
        try:
            if holding.kind is not Kind.MODEL:
                raise Malformed("it is used as a model")
            model = read_model(holding.bodies[0])
            animator = Animator(self._decoded.library, model, self._complain) if model.rig else None
            self._waiting[name] = model, animator
        except Malformed as error:
            self._complain(f"the {holding.kind.name.lower()} {name.hex()[:8]} is left out: {error}")
            self._model_arrays[name] = ModelArrays(None, [])
