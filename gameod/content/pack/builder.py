"""Makes a pack from arrays, for programs. Lengths are metres, and angles are degrees."""

import hashlib
import itertools
import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

import attrs
import msgspec
import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.animation.rig import Keyframes, Rig
from gameod.content.codecs.files import encode_file
from gameod.content.codecs.mesh import encode_mesh
from gameod.content.codecs.nurbs import Surface, encode_nurbs
from gameod.content.codecs.shapes import Mesh, Pixels, with_faces
from gameod.content.codecs.texture import encode_texture
from gameod.content.codecs.unit import MAX_BODY, Kind, Unit, seal
from gameod.content.pack.file import Pack, check_name
from gameod.content.pack.reach import box_corners, box_of
from gameod.content.pack.rigging import ModelAnimation, encode_animation
from gameod.content.pack.scene import (
    FARTHEST,
    IDENTITY,
    MAX_PRELOAD,
    MAX_THINGS,
    Key,
    Model,
    PackScene,
    Part,
    Point,
    Setting,
    Thing,
    encode_model,
    read_model,
    references,
)
from gameod.net.message import Malformed, decoder, encode

Box = NDArray[np.float64]
"""(2, 3): the least and greatest coordinates."""
Waypoint = tuple[float, Sequence[float], float]
"""The second, the place and the turn of a keyframe."""

SCOPE_PER_RADIUS = 20
"""By default an object's scope reaches as far as it looks about 6 degrees wide."""
LEAST_SCOPE = 20

_T = TypeVar("_T")
_read_thing, _read_setting = decoder(Thing), decoder(Setting)


class PackBuilder:
    """Each unit that is added gives its hash. Equal inputs are encoded once, and stored once.

    A value past the limits of a pack raises ValueError.
    """

    def __init__(
        self,
        arena: float = 200,
        scope: float = 300,
        start: tuple[float, float, float] | None = None,
    ) -> None:
        """The arena's side, the viewer scope, and where a viewer starts: x, y and turn."""
        x, y, turn = start or (arena / 2, arena / 2, 0)
        setting = Setting(_cm(arena), _cm(scope), (_cm(x), _cm(y), round(turn)))
        self._setting: Setting = _checked(_read_setting, setting, "the setting")
        self._units: dict[bytes, Unit] = {}
        self._encoded: dict[bytes, bytes] = {}
        self._boxes: dict[bytes, Box] = {}
        self._reaches: dict[bytes, Box] = {}
        self._deformable: dict[bytes, Mesh] = {}
        self._models: dict[bytes, tuple[Model, ModelAnimation | None]] = {}
        self._things: list[Thing] = []
        self._names: dict[str, bytes] = {}
        self._preload: dict[str, bytes] = {}

    def mesh(self, mesh: Mesh) -> bytes:
        arrays = attrs.astuple(mesh, recurse=False)
        name = self._once(Kind.MESH, arrays, lambda: encode_mesh(mesh))
        self._boxes[name] = box_of(mesh.positions[np.unique(mesh.faces)])
        if mesh.joints is not None or mesh.morphs is not None:
            self._deformable[name] = with_faces(mesh, mesh.faces)
        return name

    def texture(self, pixels: Pixels, exact: bool = False) -> bytes:
        inputs = pixels, np.array(exact)
        return self._once(Kind.TEXTURE, inputs, lambda: encode_texture(pixels, exact))

    def nurbs(self, surface: Surface) -> bytes:
        inputs = [surface.points, surface.weights, *surface.knots]
        for track in surface.tracks:
            inputs += [np.array(track.points), np.array(track.ms), track.offsets]
        name = self._once(Kind.NURBS, inputs, lambda: encode_nurbs(surface))
        self._boxes[name] = surface.reach()
        return name

    def file(self, data: bytes) -> bytes:
        return self._once(Kind.FILE, [np.frombuffer(data, np.uint8)], lambda: encode_file(data))

    def model(
        self,
        parts: Iterable[Part],
        y_up: bool = True,
        rig: Rig | None = None,
        clips: Mapping[str, Sequence[Keyframes]] | None = None,
        clip: str | None = None,
    ) -> bytes:
        """Without `y_up`, z is up and x forwards. The parts' units must have been added.

        `clips` move the `rig`, which moves the meshes that have joints or morph targets. `clip`
        loops unless a view plays others. By default it is the shortest name that ends in "idle" in
        any case, or the only one; "" leaves the model at rest.
        """
        model = Model(tuple(parts), y_up)
        if rig:
            return self._add_model(model, self._add_animation(rig, clips or {}, clip))
        if clips or clip:
            raise ValueError("clips need a rig")
        return self._add_model(model, None)

    def bounds(self, model: bytes) -> Box:
        """At rest, in the model's own units, and along its forwards, left and up."""
        self._need(model, "the model", Kind.MODEL)
        return self._boxes[model].copy()

    def standing(self, model: bytes) -> bytes:
        """The same model, moved so that its origin is in the middle of its underside."""
        low, high = self.bounds(model)
        origin = np.array([*((low + high) / 2)[:2], low[2]])
        if np.abs(origin).max() <= 0.001 * (high - low).max():
            return model
        source, animation = self._models[model]
        parts = []
        for part in source.parts:
            matrices = np.array(part.copies or [IDENTITY], float).reshape(-1, 3, 4)
            matrices[:, :, 3] -= origin[[1, 2, 0]] if source.y_up else origin
            copies = tuple(map(tuple, matrices.reshape(-1, 12).tolist()))
            parts.append(msgspec.structs.replace(part, copies=copies))
        return self._add_model(Model(tuple(parts), source.y_up), animation)

    def name(self, name: str, unit: bytes, preload: bool = False) -> None:
        """Lets a game ask for the unit by this name. With `preload`, it is always in view."""
        name = unicodedata.normalize("NFC", name)
        check_name(name)
        self._need(unit, f"the unit named {name!r}", *Kind)
        if self._names.setdefault(name, unit) != unit:
            raise ValueError(f"the name {name!r} is given to two things")
        if preload:
            self.preload(name)

    def preload(self, name: str) -> None:
        name = unicodedata.normalize("NFC", name)
        if name not in self._names:
            raise ValueError(f"nothing has the name {name!r}")
        if len(self._preload.keys() | {name}) > MAX_PRELOAD:
            raise ValueError(f"at most {MAX_PRELOAD} names can be preloaded")
        self._preload[name] = self._names[name]

    def place(
        self,
        model: bytes,
        at: Sequence[float] = (0, 0),
        turn: float = 0,
        scale: float = 1,
        scope: float | None = None,
        path: Sequence[Waypoint] = (),
    ) -> Thing:
        """A place is (x, y) or (x, y, z). A `path` starts at 0 s; it replaces `at` and `turn`."""
        self._need(model, "the model", Kind.MODEL)
        radius = float(np.linalg.norm(np.abs(self._reaches[model]).max(0))) * scale
        if scope is None:
            scope = min(max(LEAST_SCOPE, SCOPE_PER_RADIUS * radius), FARTHEST / 100)
        keys = tuple(Key(round(s * 1000), _point(where), round(way)) for s, where, way in path)
        if keys and (keys[0].ms or any(a.ms > b.ms for a, b in itertools.pairwise(keys))):
            raise ValueError("a path's times must rise from 0")
        if len(self._things) == MAX_THINGS:
            raise ValueError(f"a scene has at most {MAX_THINGS:,} objects")
        if radius > FARTHEST / 100:
            raise ValueError(f"the object reaches {radius:,.0f} m from its origin; scale it down")
        where, way = (keys[0].at, keys[0].turn) if keys else (_point(at), round(turn) % 360)
        thing = Thing(model, where, _cm(scope), _cm(radius) + 1, way, float(scale), keys)
        self._things.append(_checked(_read_thing, thing, "the object"))
        return thing

    def build(self) -> Pack:
        """With only the units that are placed or named, and their parts."""
        wanted = dict.fromkeys([*self._names.values(), *(thing.model for thing in self._things)])
        for name in list(wanted):
            if name in self._models:
                wanted |= dict.fromkeys(read_model(self._units[name].bodies()[0]).units)
        setting = msgspec.structs.replace(self._setting, preload=dict(self._preload))
        scene = PackScene(setting, tuple(self._things), dict(self._names))
        return Pack(scene, {name: self._units[name] for name in wanted})

    def _add_animation(
        self, rig: Rig, clips: Mapping[str, Sequence[Keyframes]], default: str | None
    ) -> ModelAnimation:
        animation = encode_animation(rig, clips, default)
        for unit in animation.rig, *animation.clips.values():
            self._units[unit.name] = unit
        return animation

    def _add_model(self, model: Model, animation: ModelAnimation | None) -> bytes:
        model = msgspec.structs.replace(model, parts=tuple(map(_compact, model.parts)))
        _checked(read_model, model, "the model")
        for name, what, kinds in references(model):
            self._need(name, what, *kinds)
        at_rest, in_motion = [], []
        for part in model.parts:
            rest = moving = self._boxes[part.shape]
            if mesh := self._deformable.get(part.shape):
                if not animation:
                    raise ValueError("a mesh with joints or morph targets needs a rig")
                rest, moving = animation.boxes(mesh, part)
            at_rest.append(_copied(rest, part))
            in_motion.append(_copied(moving, part))
        bounds, reach = box_of(np.vstack(at_rest)), box_of(np.vstack(at_rest + in_motion))
        whole = animation.added_to(model, bounds, reach) if animation else model
        _checked(read_model, whole, "the model")
        if len(body := encode_model(whole)) > MAX_BODY:
            raise ValueError("the model has too many parts, copies and clips; merge some of them")
        unit = seal(Kind.MODEL, [body])
        axes = [2, 0, 1] if model.y_up else [0, 1, 2]
        self._units[unit.name], self._models[unit.name] = unit, (model, animation)
        self._boxes[unit.name], self._reaches[unit.name] = bounds[:, axes], reach[:, axes]
        return unit.name

    def _once(
        self,
        kind: Kind,
        inputs: Iterable[NDArray[np.generic] | None],
        bodies: Callable[[], list[bytes]],
    ) -> bytes:
        summary = hashlib.sha256(bytes([kind]))
        for array in inputs:
            summary.update(repr(None if array is None else (array.dtype, array.shape)).encode())
            summary.update(b"" if array is None else np.ascontiguousarray(array).data)
        if (key := summary.digest()) not in self._encoded:
            unit = seal(kind, bodies())
            self._units[unit.name], self._encoded[key] = unit, unit.name
        return self._encoded[key]

    def _need(self, name: bytes, what: str, *kinds: Kind) -> None:
        if name not in self._units or self._units[name].kind not in kinds:
            raise ValueError(f"{what} was not added to this builder, or is of another kind")


def _cm(metres: float) -> int:
    if not math.isfinite(metres) or abs(metres) > FARTHEST / 100:
        raise ValueError(f"{metres:g} m is beyond the limit of {FARTHEST // 100_000} km")
    return round(float(metres) * 100)


def _point(place: Sequence[float]) -> Point:
    x, y, z = place if len(place) == 3 else (*place, 0)
    return _cm(x), _cm(y), _cm(z)


def _copied(box: Box, part: Part) -> NDArray[np.float64]:
    """The corners of a box around its shape, wherever the part stands."""
    matrices = np.array(part.copies or [IDENTITY], float).reshape(-1, 3, 4)
    corners = np.column_stack([box_corners(box), np.ones(8)])
    placed: NDArray[np.float64] = (matrices @ corners.T).swapaxes(1, 2).reshape(-1, 3)
    return placed


def _compact(part: Part) -> Part:
    """A whole number in a matrix takes one byte, where any other takes nine."""
    copies = tuple(
        tuple(int(n) if float(n).is_integer() and abs(n) < 2**31 else float(n) for n in matrix)
        for matrix in part.copies
    )
    return msgspec.structs.replace(part, copies=() if copies == (IDENTITY,) else copies)


def _checked(read: Callable[[bytes], _T], value: _T, what: str) -> _T:
    try:
        return read(encode(value))
    except (Malformed, OverflowError) as error:
        raise ValueError(f"{what} is past the limits of a pack: {error}") from error
