"""Models as arrays of pieces: one piece for each copy of each part."""

from collections.abc import Callable

import numpy as np

from gameod.content.codecs.unit import Kind
from gameod.content.pack.scene import Part, read_model
from gameod.net.message import Malformed
from gameod.ui.render.camera import Floats
from gameod.ui.render.world.decoding import DecodeCache, Decoded, DecodedImage, DecodedShape

TINT, SLOT, TWO_SIDED, GLOWS = slice(0, 3), 3, 4, 5
"""The columns of a piece's paint."""

_AS_IT_IS = (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0)


class ModelArrays:
    """A model whose bases are decoded, in its own units along its forwards, left and up."""

    def __init__(
        self, parts: list[tuple[Part, DecodedShape, DecodedImage | None]], y_up: bool
    ) -> None:
        self.pieces: list[tuple[DecodedShape, DecodedImage | None]] = []
        self.units: list[Decoded] = [unit for _, *units in parts for unit in units if unit]
        matrices, paints, halves = [np.empty((0, 3, 4))], [], []
        for part, shape, image in parts:
            copies = np.array(part.copies or [_AS_IT_IS], float).reshape(-1, 3, 4)
            copies[:, :, 3] += copies[:, :, :3] @ shape.centre
            copies[:, :, :3] *= shape.radius
            tint = [byte / 255 for byte in part.colour.to_bytes(4)[:3]]
            matrices.append(copies)
            paints += [(*tint, image.slot if image else 0, part.two_sided, part.glows)] * len(
                copies
            )
            halves += [shape.half / shape.radius] * len(copies)
            self.pieces += [(shape, image)] * len(copies)
        self.matrices: Floats = np.concatenate(matrices)[:, [2, 0, 1] if y_up else [0, 1, 2]]
        """From each piece's ball of radius 1."""
        self.paints: Floats = np.reshape(paints, (-1, 6))
        reach = (np.abs(self.matrices[:, :, :3]) @ np.reshape(halves, (-1, 3, 1)))[..., 0]
        low = (self.matrices[:, :, 3] - reach).min(0, initial=1e30)
        high = (self.matrices[:, :, 3] + reach).max(0, initial=-1e30)
        self.bounds: list[float] = [*low.tolist(), *high.tolist()]
        """The least x, y and z, then the greatest."""


class ModelCache:
    """Builds each model's arrays once its units are decoded."""

    def __init__(self, decoded: DecodeCache, complain: Callable[[str], None]) -> None:
        self._decoded, self._complain = decoded, complain
        self._model_arrays: dict[bytes, ModelArrays] = {}
        self._waiting: dict[bytes, tuple[list[Part], bool]] = {}

    def get(self, name: bytes) -> ModelArrays | None:
        """None until every base has come and been decoded. What is damaged is left out."""
        if arrays := self._model_arrays.get(name):
            self._decoded.ask(arrays.units)
            return arrays
        if name not in self._waiting and not self._open(name):
            return None
        parts, y_up = self._waiting[name]
        usable, complete = [], True
        for part in parts:
            shape = self._decoded.get(part.shape, DecodedShape)
            image = self._decoded.get(part.texture, DecodedImage) if part.texture else None
            units = (shape, image) if part.texture else (shape,)
            complete &= all(unit and (unit.ready or unit.failed) for unit in units)
            if shape and shape.ready:
                usable.append((part, shape, image if image and image.ready else None))
        if complete:
            self._model_arrays[name] = ModelArrays(usable, y_up)
            del self._waiting[name]
        return self._model_arrays.get(name)

    def _open(self, name: bytes) -> bool:
        holding = self._decoded.library.units.get(name)
        if not (holding and holding.count):
            return False
        try:
            if holding.kind is not Kind.MODEL:
                raise Malformed("it is used as a model")
            model = read_model(holding.bodies[0])
            # Nothing is blended, so a part that is mostly transparent is left out.
            self._waiting[name] = [p for p in model.parts if p.colour & 0x80], model.y_up
        except Malformed as error:
            self._complain(f"the {holding.kind.name.lower()} {name.hex()[:8]} is left out: {error}")
            self._waiting[name] = [], False
        return True
