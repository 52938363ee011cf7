"""Turns a model, an image, a folder or a scene file into a pack."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gameod.content.codecs.files import MAX_FILE
from gameod.content.codecs.nurbs import Surface
from gameod.content.codecs.shapes import Pixels
from gameod.content.importers.folders import plan_file, plan_folder
from gameod.content.importers.formats.parts import WHITE, SourcePart, settings_of
from gameod.content.importers.images import is_pixel_art, read_image
from gameod.content.importers.models import read_model
from gameod.content.importers.plan import (
    Plan,
    PlannedImage,
    PlannedMaterial,
    PlannedShape,
    PlannedThing,
    Warn,
)
from gameod.content.importers.root import Root
from gameod.content.importers.scenes import plan_scene
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.file import Pack
from gameod.content.pack.scene import AlphaMode, Part

Report = Callable[[str, int, int], None]
"""Told what is about to be packed, how many things are done, and how many there are."""

_Z_UP = (".stl", ".ply")
_EXHIBIT = 16.0
"""In metres: the longest side of a model that no scene places."""
_ROWS_ALL_ROUND = 3
_SPACING = 24.0


def pack_source(
    source: Path,
    warn: Warn,
    report: Report = lambda *_: None,
    exact: bool = False,
    roots: Iterable[Path] = (),
) -> Pack:
    """Raises ValueError with one line, which names the file and the cause.

    `roots` are further folders and files that the source may draw on.
    """
    try:
        source.stat()
        root = Root(source, roots)
        if source.is_dir():
            plan = plan_folder(source, root, exact, warn)
        elif not source.is_file():
            raise ValueError(f"{source}: neither a file nor a folder")
        elif source.suffix.lower() == ".toml":
            plan = plan_scene(source, root, exact, warn)
        else:
            plan = plan_file(source, exact)
        return _Packer(plan, root, warn).run(report)
    except OSError as error:
        raise ValueError(f"{error.filename or source}: {error.strerror or error}") from error


@contextmanager
def _blame(where: object) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{where}: {error}" if where else str(error)) from error


def _label(what: PlannedShape | PlannedImage | Path) -> str:
    source = what if isinstance(what, Path) else what.source
    return source.name if isinstance(source, Path) else "a NURBS surface"


class _Packer:
    def __init__(self, plan: Plan, root: Root, warn: Warn) -> None:
        self._plan, self._root, self._warn = plan, root, warn
        self._builder = PackBuilder(plan.arena, plan.scope, plan.start)
        self._done: dict[PlannedShape | PlannedImage | Path, bytes] = {}

    def run(self, report: Report) -> Pack:
        plan = self._plan
        total = len(plan.named) + len(plan.placed)
        for index, named in enumerate(plan.named):
            report(_label(named.what), index, total)
            with _blame(named.where):
                self._builder.name(named.name, self._unit(named.what), named.preload)
        for index, placed in enumerate(plan.placed, len(plan.named)):
            report(_label(placed.what), index, total)
            with _blame(placed.where):
                self._place(placed)
        if plan.exhibits:
            self._exhibit(
                [named.what for named in plan.named if isinstance(named.what, PlannedShape)]
            )
        return self._builder.build()

    def _unit(self, what: PlannedShape | PlannedImage | Path) -> bytes:
        if what not in self._done:
            self._done[what] = self._encode(what)
        return self._done[what]

    def _encode(self, what: PlannedShape | PlannedImage | Path) -> bytes:
        if isinstance(what, Path):
            with what.open("rb") as file, _blame(what):
                return self._builder.file(file.read(min(what.stat().st_size, MAX_FILE) + 1))
        if isinstance(what, PlannedImage):
            pixels = read_image(what.source, self._warn)
            with _blame(what.source):
                return self._image(pixels, what.exact)
        if isinstance(what.source, Surface):
            return self._surface(what.source, what.look)
        return self._model(what.source, what)

    def _image(self, pixels: Pixels, exact: bool) -> bytes:
        return self._builder.texture(pixels, exact or is_pixel_art(pixels))

    def _texture(self, look: PlannedMaterial) -> bytes | None:
        return self._unit(PlannedImage(look.texture, look.exact)) if look.texture else None

    def _surface(self, surface: Surface, look: PlannedMaterial) -> bytes:
        colour = WHITE if look.colour is None else look.colour
        shape = self._builder.nurbs(surface)
        part = Part(shape, self._texture(look), colour, two_sided=True, glows=look.glows)
        return self._builder.model([part], y_up=False)

    def _model(self, path: Path, shape: PlannedShape) -> bytes:
        look, source = shape.look, read_model(path, self._warn, self._root)
        given = self._texture(look)
        if given and all(part.mesh.uv is None for part in source.parts):
            self._warn(f"{path}: it has no UV coordinates, so it cannot show {look.texture}")
        y_up = path.suffix.lower() not in _Z_UP if shape.y_up is None else shape.y_up
        with _blame(path):
            parts = [self._part(part, look, given) for part in source.parts]
            return self._builder.model(parts, y_up, source.rig, source.clips, shape.clip)

    def _part(self, source: SourcePart, look: PlannedMaterial, given: bytes | None) -> Part:
        """`given` is a texture in place of its own."""
        fields = settings_of(source) | {"glows": source.glows or look.glows}
        if given and source.mesh.uv is not None:
            fields |= {"texture": given, "colour": WHITE, "alpha_mode": None}
        elif source.image is not None:
            fields["texture"] = self._image(source.image, look.exact)
        if source.emissive_image is not None:
            fields["emissive_texture"] = self._image(source.emissive_image, look.exact)
        elif source.emissive and look.colour is not None:
            fields["emissive"] = look.colour >> 8
        if look.colour is not None:
            fields["colour"] = look.colour
            if look.colour & 255 < 255:
                fields["alpha_mode"] = AlphaMode.BLEND
        return Part(self._builder.mesh(source.mesh), **fields)

    def _place(self, placed: PlannedThing) -> None:
        model, scale = self._unit(placed.what), placed.scale
        if placed.height:
            size = np.ptp(self._builder.bounds(model), axis=0)
            if size[2] <= 1e-6 * size.max():
                raise ValueError("it is flat, so give 'scale' and not 'height'")
            scale = placed.height / size[2]
        if placed.standing:
            model = self._builder.standing(model)
        for spot in placed.spots:
            self._builder.place(model, spot.at, spot.turn, scale, placed.scope, spot.path)

    def _exhibit(self, shapes: list[PlannedShape]) -> None:
        """In rows beyond the rim, the same on each side, since a car may face any."""
        arena = self._plan.arena
        abreast = min(len(shapes), int(arena // _SPACING))
        for index, shape in enumerate(shapes):
            row, seat = divmod(index, abreast)
            east = complex(
                arena / 2 + _SPACING * (row + 0.5), _SPACING * ((abreast - 1) / 2 - seat)
            )
            try:
                model = self._builder.standing(self._unit(shape))
                size = float(np.ptp(self._builder.bounds(model), axis=0).max())
                for side in range(4 if row < _ROWS_ALL_ROUND else 1):
                    at = east * 1j**side + complex(arena, arena) / 2
                    turn = (180 + 90 * side) % 360
                    self._builder.place(model, (at.real, at.imag), turn, _EXHIBIT / (size or 1))
            except ValueError as error:
                self._warn(f"{shape.source}: packed, but not shown in the arena: {error}")
