"""Plans a pack from a TOML scene file. docs/content.rst is the reference for its keys."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import ImageColor

from gameod.content.codecs.nurbs import Surface, Track, waving_flag
from gameod.content.importers.folders import by_suffix
from gameod.content.importers.models import MODEL_SUFFIXES
from gameod.content.importers.plan import (
    Plan,
    PlannedImage,
    PlannedMaterial,
    PlannedModel,
    PlannedShape,
    PlannedThing,
    Spot,
    Warn,
)
from gameod.content.importers.root import Root
from gameod.content.importers.tables import Table, read_scene_file
from gameod.content.pack.builder import Waypoint
from gameod.content.pack.file import check_name
from gameod.content.pack.scene import FARTHEST, MAX_KEYS, MAX_THINGS

_FAR = FARTHEST / 100
_TURNS = 360_000
_DAY = 86_400

_TOP = ("arena", "scope", "start", "floor", "cars", "files", "object", "surface", "flag")
_LOOK = ("texture", "colour", "color", "glow", "exact")
_PLACING = ("at", "turn", "scale", "height", "anchor", "scope", "row", "ring", "path")
_CAR = ("model", "up", "clip", *_LOOK)
_FILE = ("file", "preload", "up", "clip", *_LOOK)
_OBJECT = (*_CAR, *_PLACING)
_SURFACE = ("points", "degrees", "weights", "knots", "track", *_LOOK, *_PLACING)
_FLAG = ("size", "seconds", *_LOOK, *_PLACING)


def plan_scene(path: Path, root: Root, exact: bool, warn: Warn) -> Plan:
    """With `exact`, every image is, whatever the file says."""
    top = Table(path, str(path), read_scene_file(path), _TOP)
    plan = Plan(top.number("arena", 1, _FAR, 200), top.number("scope", 1, _FAR, 300))
    if "start" in top:
        start = top.table("start", ("at", "turn"))
        plan.start = *start.place("at")[:2], _turn(start)
    sources = _Sources(root, exact, warn)
    plan.named += sources.named(top)
    room = MAX_THINGS
    for table, shape in sources.shapes(top):
        plan.placed.append(_placed(table, shape))
        if (room := room - len(plan.placed[-1].spots)) < 0:
            table.fail(f"a scene has at most {MAX_THINGS:,} objects")
    if not plan.named and not plan.placed:
        top.fail('the scene is empty; add an [[object]] with model = "FILE" and at = [x, y]')
    return plan


class _Sources:
    """Reads the keys that name files, and those that say how they look."""

    def __init__(self, root: Root, exact: bool, warn: Warn) -> None:
        self._root, self._exact, self._warn = root, exact, warn

    def named(self, top: Table) -> Iterator[PlannedModel]:
        if "floor" in top:
            floor = _short(top, "floor", top.raw("floor"), "texture", ("texture", "exact"))
            if path := self._texture(floor):
                picture = PlannedImage(path, self._exact or floor.switch("exact"))
                yield PlannedModel(floor.where, "floor", picture, preload=True)
        cars = top.raw("cars") if "cars" in top else []
        for number, each in enumerate(cars if isinstance(cars, list) else [cars], 1):
            car = _short(top, f"car {number}", each, "model", _CAR)
            yield PlannedModel(car.where, f"car{number}", self._model(car, "model"), preload=True)
        files = top.table("files", None)
        for name in files:
            with files.blamed():
                check_name(name)
            yield self._file(files, name)

    def shapes(self, top: Table) -> Iterator[tuple[Table, PlannedShape]]:
        for table in top.tables("object", _OBJECT):
            yield table, self._model(table, "model")
        for table in top.tables("surface", _SURFACE):
            yield table, PlannedShape(_surface(table), self._look(table))
        for table in top.tables("flag", _FLAG):
            yield table, PlannedShape(_flag(table), self._look(table))

    def _file(self, files: Table, name: str) -> PlannedModel:
        value = files.raw(name)
        if isinstance(value, dict) and len(value) == 1 and (rest := next(iter(value))) not in _FILE:
            files.fail(f'a name with a dot needs quotes, as in "{name}.{rest}" = ...')
        if name in _TOP and not isinstance(value, str | dict):
            files.fail(f"move '{name}' to the top of the file, above the first [table]")
        table = _short(files, name, value, "file", _FILE)
        what = by_suffix(self._existing(table, "file"), self._exact or table.switch("exact"))
        if isinstance(what, PlannedShape):
            what = self._model(table, "file")
        elif extra := [key for key in table if key not in ("file", "preload", "exact")]:
            table.fail(f"'{extra[0]}' is only for a model; remove it")
        return PlannedModel(table.where, name, what, table.switch("preload"))

    def _model(self, table: Table, key: str) -> PlannedShape:
        if table.path(key).suffix.lower() not in MODEL_SUFFIXES:
            table.refuse(key, f"a model file ({' '.join(sorted(MODEL_SUFFIXES))})")
        up = table.choice("up", "y", "z")
        y_up = None if up is None else up == "y"
        return PlannedShape(self._existing(table, key), self._look(table), y_up, _clip(table))

    def _look(self, table: Table) -> PlannedMaterial:
        texture = self._texture(table) if "texture" in table else None
        exact = table.switch("exact") or self._exact
        return PlannedMaterial(texture, _colour(table), table.switch("glow"), exact)

    def _texture(self, table: Table) -> Path | None:
        if problem := self._problem(table, "texture"):
            self._warn(f"{table.where}: {problem} (packed without it)")
        return None if problem else table.path("texture")

    def _existing(self, table: Table, key: str) -> Path:
        if problem := self._problem(table, key):
            table.fail(problem)
        return table.path(key)

    def _problem(self, table: Table, key: str) -> str | None:
        if refusal := self._root.refusal(table.path(key)):
            return f"'{key}': {refusal}"
        return table.absent(key)


def _short(outer: Table, label: str, value: object, key: str, keys: tuple[str, ...]) -> Table:
    """A table for which its main value alone may stand."""
    return outer.inner(label, value if isinstance(value, dict) else {key: value}, keys)


def _colour(table: Table) -> int | None:
    table.either("colour", "color")
    key = "color" if "color" in table else "colour"
    if key not in table:
        return None
    try:
        return int.from_bytes(bytes([*ImageColor.getrgb(str(table.raw(key)).strip()), 255][:4]))
    except ValueError:
        table.refuse(key, 'a colour such as "#ff8800", "#ff880080" or "orange"')


def _clip(table: Table) -> str | None:
    if "clip" not in table:
        return None
    if (name := table.raw("clip")) is False:
        return ""
    if not isinstance(name, str):
        table.refuse("clip", "the name of one of the model's clips in quotes, or false")
    return name


def _turn(table: Table) -> float:
    return table.number("turn", -_TURNS, _TURNS, 0)


def _placed(table: Table, shape: PlannedShape) -> PlannedThing:
    table.either("scale", "height")
    table.either("path", "at", "turn", "row", "ring")
    table.either("row", "ring")
    anchor = table.choice("anchor", "origin", "base")
    return PlannedThing(
        table.where,
        shape,
        _spots(table),
        table.number("scale", 1e-9, 1e9, 1),
        table.number("height", 0.01, _FAR) if "height" in table else None,
        anchor == "base" if anchor else "height" in table and "model" in table,
        table.number("scope", 0, _FAR) if "scope" in table else None,
    )


def _spots(table: Table) -> list[Spot]:
    if "path" in table:
        return [Spot((0, 0), path=_path(table))]
    # A surface's points may already be where it belongs.
    x, y, z = (0, 0, 0) if "points" in table and "at" not in table else table.place("at")
    turn = _turn(table)
    if "row" in table:
        row = table.table("row", ("count", "step"))
        dx, dy, dz = row.place("step")
        steps = range(row.whole("count", 1, MAX_THINGS))
        return [Spot((x + n * dx, y + n * dy, z + n * dz), turn) for n in steps]
    if "ring" in table:
        ring = table.table("ring", ("count", "radius"))
        count, radius = ring.whole("count", 1, MAX_THINGS), ring.number("radius", 0, _FAR)
        return [
            Spot(
                (x + radius * math.cos(a), y + radius * math.sin(a), z),
                math.degrees(a) + 180 + turn,
            )
            for a in (math.tau * n / count for n in range(count))
        ]
    return [Spot((x, y, z), turn)]


def _path(table: Table) -> list[Waypoint]:
    """A keyframe without `at` or `turn` keeps the last one's."""
    path: list[Waypoint] = []
    for key in table.tables("path", ("seconds", "at", "turn")):
        seconds = key.number("seconds", 0, _DAY)
        if seconds < path[-1][0] if path else seconds:
            key.refuse("seconds", f"at least {path[-1][0]:g}" if path else "0 at the first key")
        at = path[-1][1] if path and "at" not in key else key.place("at")
        path.append((seconds, at, path[-1][2] if path and "turn" not in key else _turn(key)))
    if not 2 <= len(path) <= MAX_KEYS or not path[-1][0]:
        table.fail(f"'path' must have 2 to {MAX_KEYS} keys, and the last must be after 0 seconds")
    return path


def _surface(table: Table) -> Surface:
    def pair(key: str, depth: int, wanted: str) -> list[Any] | None:
        values = table.numbers(key, depth, wanted, whole=depth == 1) if key in table else None
        if values is not None and len(values) != 2:
            table.refuse(key, wanted)
        return values

    points = table.numbers("points", 3, "rows of [x, y, z]")
    degrees = pair("degrees", 1, "two whole numbers, as in [3, 3]")
    knots = pair("knots", 2, "two lists of numbers: down the rows, and along them")
    weights = table.numbers("weights", 2, "rows of numbers") if "weights" in table else None
    tracks = [_track(track) for track in table.tables("track", ("points", "seconds", "offsets"))]
    with table.blamed():
        return Surface(points, degrees, knots, weights, tracks)


def _track(table: Table) -> Track:
    wanted = "a list of [row, column], counted from 0"
    points = table.numbers("points", 2, wanted, whole=True)
    if not points or any(len(point) != 2 for point in points):
        table.refuse("points", wanted)
    wanted = "a list of times that rise from 0, as in [0, 1, 2]"
    ms = [round(seconds * 1000) for seconds in table.numbers("seconds", 1, wanted)]
    if len(ms) < 2 or ms[0] or any(a >= b for a, b in itertools.pairwise(ms)):
        table.refuse("seconds", wanted)
    offsets = table.numbers("offsets", 2, "a list of [x, y, z], one for each time")
    with table.blamed():
        return Track(points, ms, offsets)


def _flag(table: Table) -> Surface:
    wanted = "[width, height] in metres, as in [3, 2]"
    size = table.numbers("size", 1, wanted) if "size" in table else [3, 2]
    if len(size) != 2 or not all(0 < side <= _FAR for side in size):
        table.refuse("size", wanted)
    return waving_flag(size[0], size[1], table.number("seconds", 0.1, _DAY, 2))
