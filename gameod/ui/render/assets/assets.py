"""What a client has decoded of its pack, and which of that a camera sees."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np

from gameod.content.animation import Poses
from gameod.content.delivery.library import Library
from gameod.content.pack.scene import Point
from gameod.ui.render.assets.culling import Culling, Limits
from gameod.ui.render.assets.decoding import DecodeCache, Decoded
from gameod.ui.render.assets.instances import Instances, figure_placement, poses_of
from gameod.ui.render.assets.model_arrays import ModelArrays, ModelCache, ModelTable
from gameod.ui.render.camera import Camera, Indices
from gameod.ui.render.draw_list import DrawList, Figure
from gameod.ui.render.level_of_detail import LevelOfDetail

_D = TypeVar("_D", bound=Decoded)
_NONE = Instances(
    table=ModelTable(()), model=np.empty(0, np.intp), matrices=np.empty((0, 3, 4)), figures=()
)
KEPT_TABLES = 16
"""Enough for each view of a split screen to keep its own, with the scene and without."""
MOST_MOVING = 12
"""Surfaces that are deformed in one picture."""


class Assets:
    def __init__(
        self, library: Library, pace: LevelOfDetail, complain: Callable[[str], None]
    ) -> None:
        self.library, self.pace, self.complain = library, pace, complain
        self.decoded = DecodeCache(library, complain)
        self._models = ModelCache(self.decoded, complain)
        self._table_of = lru_cache(KEPT_TABLES)(ModelTable)
        self._culling = Culling(library, complain)
        self.seconds = 0.0
        """The game time."""
        self.lacking = False
        """Whether a base record that this frame needed is not ready."""
        self.refining = False
        """Whether a back end or a clip is yet to take in something that has come."""
        self.triangles = 0
        """Drawn in this frame."""

    @property
    def behind(self) -> bool:
        return self.decoded.behind or self._culling.behind or self.refining

    @property
    def scene_edition(self) -> object:
        """Differs whenever the scene has other things."""
        return self.library.setting, id(self.library.things), len(self.library.things)

    def begin_frame(self, seconds: float, decoding_seconds: float) -> None:
        self.decoded.work(decoding_seconds)
        self.seconds = seconds
        self.lacking = self.refining = False
        self.triangles = 0

    def named(self, name: str, kind: type[_D]) -> _D | None:
        unit = self._hash(name)
        found = self.decoded.get(unit, kind) if unit else None
        if not (found and (found.ready or found.failed)):
            self._miss(name)
        return found

    def model(self, name: str) -> ModelArrays | None:
        unit = self._hash(name)
        model = self._models.get(unit) if unit else None
        if not model:
            self._miss(name)
        return model if model and model.parts else None

    def has_thing(self, at: Sequence[float]) -> bool:
        thing = self._culling.standing(_centimetres(at))
        model = self._models.get(thing.model) if thing else None
        return bool(model and model.parts)

    def figures(self, figures: Iterable[Figure]) -> Instances:
        """Those whose models have come."""
        models, own = self._figures(figures)
        return own._replace(table=self._table_of(tuple(models)))

    def _figures(self, figures: Iterable[Figure]) -> tuple[list[ModelArrays], Instances]:
        """Their models, and the instances as yet without a table."""
        figures = list(figures)
        if not figures:
            return [], _NONE
        names = sorted({figure.name for figure in figures})
        models = {name: model for name in names if (model := self.model(name))}
        numbers = {name: number for number, name in enumerate(models)}
        there = [figure for figure in figures if figure.name in models]
        matrices = [figure_placement(figure, models[figure.name]) for figure in there]
        return list(models.values()), Instances(
            table=_NONE.table,
            model=np.array([numbers[figure.name] for figure in there], np.intp),
            matrices=np.array(matrices, float).reshape(-1, 3, 4),
            figures=there,
        )

    def instances(
        self, draw_list: DrawList, figures: Iterable[Figure], limits: Limits
    ) -> Instances:
        """The figures and the scene's things. It also tells the server where the camera is."""
        camera, scale = draw_list.camera, self.look(draw_list)
        if not self.library.things:
            return self.figures(figures)._replace(scale=scale)
        without = map(_centimetres, draw_list.without)
        seen = self._culling.seen(camera, scale, self.seconds, limits, without)
        models, own = self._figures(figures)
        numbers = [-1] * len(self._culling.models)
        self.lacking |= self._culling.behind
        for number in sorted(set(seen.models.tolist())):
            if model := self._models.get(self._culling.models[number]):
                numbers[number] = len(models)
                models.append(model)
            else:
                self.lacking |= bool(seen.needed[seen.models == number].any())
        of_things = np.array(numbers, np.intp)[seen.models]
        sight = draw_list.weather.sight or math.inf
        if limits.leeway:
            sight += limits.leeway.metres
        has_model = of_things >= 0
        there = has_model & (seen.gaps < sight)
        instance = there.cumsum() + (len(own.model) - 1)
        return Instances(
            table=self._table_of(tuple(models)),
            model=np.concatenate([own.model, of_things[there]]),
            matrices=np.concatenate([own.matrices, seen.matrices[there]]),
            figures=own.figures,
            brightness=draw_list.brightness,
            scale=scale,
            moving={int(instance[row]): thing for row, thing in seen.moving.items() if there[row]},
            is_whole=bool(has_model.all()) and not self._culling.behind,
        )

    def look(self, draw_list: DrawList) -> float:
        """Tell the server where the camera is. Returns by how much the scene is enlarged."""
        setting = self.library.setting
        scale = 1.0
        if draw_list.arena and setting and setting.arena:
            scale = draw_list.arena * 100 / setting.arena
        self._look(draw_list.camera, scale)
        self.lacking |= not self.library.covered
        return scale

    def poses(self, instances: Instances, shown: Indices) -> dict[int, tuple[Poses, int]]:
        poses = poses_of(instances, shown, self.seconds)
        if not poses:
            return poses
        for number in set(instances.model[list(poses)].tolist()):
            animator = instances.table.models[number].animator
            self.refining |= bool(animator and animator.behind)
        return poses

    def _look(self, camera: Camera, scale: float) -> None:
        # The lower corners of a picture that tilts down reach farther round than its middle.
        tilt, (width, height) = math.radians(abs(camera.pitch)), camera.size
        ahead = camera.focal * math.cos(tilt) - height / 2 * math.sin(tilt)
        fov = 2 * math.degrees(math.atan2(width / 2, ahead)) if ahead > 0 else 360
        x, y, _ = camera.position.tolist()
        self.library.look(x / scale, y / scale, camera.yaw, fov, self.pace.capacity, self.pace.busy)

    def _miss(self, name: str) -> None:
        setting = self.library.setting
        self.lacking |= setting is not None and name in setting.preload

    def _hash(self, name: str) -> bytes | None:
        try:
            holding = self.library.named(name)
        except KeyError:
            return None
        return holding.name if holding else None


def _centimetres(at: Sequence[float]) -> Point:
    return round(100 * at[0]), round(100 * at[1]), round(100 * at[2])
