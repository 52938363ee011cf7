"""What a painter gets of the pack that is streaming in: its scene, its images and its files."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray

from gameod.content.delivery.library import Library
from gameod.errors import one_line
from gameod.ui.render.camera import Camera, Floats
from gameod.ui.render.world.culling import Culling
from gameod.ui.render.world.decoding import DecodeCache, Decoded, DecodedFile, DecodedImage
from gameod.ui.render.world.faces import Faces, Facets, Instances, faces_from, faces_of
from gameod.ui.render.world.floor import Floor
from gameod.ui.render.world.layer import Layer, Span
from gameod.ui.render.world.level_of_detail import LevelOfDetail
from gameod.ui.render.world.model_arrays import ModelArrays, ModelCache
from gameod.ui.render.world.texture_atlas import SIDE
from gameod.ui.render.world.weather import NIGHT, Weather
from gameod.ui.toolkit.palette import WHITE, Colour

DECODING_SECONDS = 0.002
FIRST_DECODING_SECONDS = 0.012
"""Of a frame; the second until all in view has been drawn once."""
MOST_PROBLEMS = 20
EVERYWHERE, NOWHERE = (-math.inf, math.inf), (math.inf, -math.inf)

_D = TypeVar("_D", bound=Decoded)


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


class View:
    """One camera's picture of the scene and the figures. Draw it, then the game's own shapes."""

    def __init__(self, *layers: Layer) -> None:
        self._layers = layers

    def draw(self, surface: pygame.Surface) -> None:
        """On a surface of 0xRRGGBB in 32 bits, such as a `Stage` gives."""
        for layer in self._layers:
            layer.draw(surface)

    def redraw(
        self, surface: pygame.Surface, heights: Span = EVERYWHERE, distances: Span = EVERYWHERE
    ) -> None:
        """Draw again what is in the field, within these heights and distances from the camera.

        Seen from above, only what is higher than a shape can hide it. So a game that draws its
        shapes from the lowest up, and this between them, gets all in order.
        """
        for layer in self._layers:
            layer.redraw(surface, heights, distances)

    def shows(self, points: Floats) -> NDArray[np.bool_]:
        """Which points, of shape (n, 3), have nothing of this picture in front of them."""
        shown = np.ones(len(points), np.bool_)
        for layer in self._layers:
            shown &= ~layer.hides(points)
        return shown


class Content:
    """Nothing here waits or fails for want of content: what has not come is None, or not drawn."""

    def __init__(self, library: Library | None = None) -> None:
        if library is None:
            library = Library()
            library.attach(None, begun=True)
        self.library, self.pace = library, LevelOfDetail()
        self.problems: list[str] = []
        """What has been left out, and why. Each also goes to standard error."""
        self.complete = False
        """Whether there has been a frame with every base record in view drawn."""
        self.triangles = 0
        """Drawn in this frame."""
        self.seconds = 0.0
        """The game time, by which things move."""
        self._decoded = DecodeCache(library, self.complain)
        self._model_arrays, self._culling = (
            ModelCache(self._decoded, self.complain),
            Culling(library, self.complain),
        )
        self._floor, self._lacking = Floor(self._decoded.atlas), False

    @property
    def preloaded(self) -> Sequence[str]:
        """The names that the pack sends unasked."""
        return list(self.library.setting.preload) if self.library.setting else []

    @property
    def decoding(self) -> bool:
        """Whether the next frames will show more of what has already come."""
        return self._decoded.behind or self._culling.behind

    def image(self, name: str) -> pygame.Surface | None:
        """The best picture so far, which is small at first. It is shared: do not draw on it."""
        if image := self._named(name, DecodedImage):
            image.wanted = math.inf
        return image.surface if image else None

    def file(self, name: str) -> bytes | None:
        """Byte for byte, once all of it has come."""
        file = self._named(name, DecodedFile)
        return file.data if file else None

    def lacks(self, name: str) -> bool:
        """Whether the server has said that its pack has nothing of this name."""
        try:
            self.library.named(name)
        except KeyError:
            return True
        return False

    def has_model(self, name: str) -> bool:
        """Whether a figure of this name can be drawn yet."""
        return self._arrays(name) is not None

    def has_thing(self, at: Sequence[float]) -> bool:
        """Whether the scene has a thing that stands just here, and it can be drawn yet."""
        thing = self._culling.standing.get(_centimetres(at))
        arrays = self._model_arrays.get(thing.model) if thing else None
        return bool(arrays and arrays.pieces)

    def draw_floor(
        self,
        surface: pygame.Surface,
        camera: Camera,
        name: str,
        tile: float,
        corners: ArrayLike,
        brightest: int = 255,
    ) -> bool:
        """Tile the ground with an image, at least within a convex polygon; False if it cannot.

        It is dimmed until no channel of its mean colour is above `brightest`.
        """
        image = self._named(name, DecodedImage)
        if not (image and image.ready and image.slot):
            return False
        image.wanted = max(image.wanted, SIDE)
        if outline := camera.outline(corners):
            xs, ys = zip(*outline, strict=True)
            left, top = math.floor(min(xs)), math.floor(min(ys))
            box = pygame.Rect(left, top, math.ceil(max(xs)) - left, math.ceil(max(ys)) - top)
            if box := box.clip(surface.get_rect()):
                thrifty = self.pace.thrifty
                self._floor.draw(surface, camera, box, image.slot, tile, brightest, thrifty)
        return True

    def render(
        self,
        camera: Camera,
        arena: float | None = None,
        figures: Sequence[Figure] = (),
        field: Span = EVERYWHERE,
        focus: ArrayLike | None = None,
        brightness: float = 1,
        facets: Facets | None = None,
        weather: Weather = NIGHT,
        without: Iterable[Sequence[float]] = (),
    ) -> View:
        """The scene, scaled to an `arena` of this side, with `figures` and `facets` in it.

        It also tells the server where the camera is. `field` is the square, from the least
        coordinate to the greatest, that the game draws its own shapes in. Whatever would hide
        the point `focus` is cut away, and the things that stand at the places `without` are left
        out.
        """
        setting = self.library.setting
        scale = arena * 100 / setting.arena if arena and setting and setting.arena else 1
        self._look(camera, scale)
        things, places = self._culling.seen(camera, scale, self.seconds)
        models = {
            name: self._model_arrays.get(name) for name in dict.fromkeys(t.model for t in things)
        }
        self._lacking |= not (self.library.covered and all(models.values())) or self._culling.behind
        if not (things or figures or facets):
            return View()
        model_arrays, matrices, tints = self._figures(figures)
        unwanted = set(map(_centimetres, without))
        gaps = np.linalg.norm(places[:, :2] - camera.position[:2], axis=1).tolist()
        there = []
        for index, (thing, gap) in enumerate(zip(things, gaps, strict=True)):
            fogged = weather.sight and gap - thing.radius * scale / 100 > weather.sight
            if (arrays := models[thing.model]) and not fogged and thing.at not in unwanted:
                there.append(index)
                model_arrays.append(arrays)
        sizes = np.array([things[index].scale * scale for index in there])
        matrices = np.vstack([matrices, _matrices(places[there, :3], places[there, 3], 0, sizes)])
        placed = Instances(model_arrays, matrices, tints, brightness)
        faces = faces_from(facets, camera, max(scale, 1), weather) if facets else None
        if model_arrays:
            scene = self._faces(placed, camera, scale, weather)
            faces = faces.plus(scene) if faces else scene
        return self._view(faces, camera, field, focus, bool(there)) if faces else View()

    def render_figures(self, camera: Camera, figures: Sequence[Figure]) -> View:
        """Without the scene, as for markers that nothing may hide."""
        if not (figures and (placed := Instances(*self._figures(figures))).model_arrays):
            return View()
        return self._view(self._faces(placed, camera, 1, NIGHT), camera, NOWHERE, None, False)

    def begin_frame(self, seconds: float, busy: float) -> None:
        """For the window to call, with the game time and the work that the last frame took."""
        self.pace.note(busy)
        self._decoded.work(DECODING_SECONDS if self.complete else FIRST_DECODING_SECONDS)
        self.seconds, self._lacking, self.triangles = seconds, False, 0

    def end_frame(self) -> None:
        self.complete |= not self._lacking

    def complain(self, problem: str) -> None:
        """Add to the `problems`, once."""
        if problem not in self.problems and len(self.problems) < MOST_PROBLEMS:
            self.problems.append(problem)
            print(f"gameod: {one_line(problem)}", file=sys.stderr)

    def _faces(self, placed: Instances, camera: Camera, scale: float, weather: Weather) -> Faces:
        budget, seconds = self.pace.triangles, self.seconds
        return faces_of(placed, camera, budget, seconds, max(scale, 1), weather, self.complain)

    def _view(
        self, faces: Faces, camera: Camera, field: Span, focus: ArrayLike | None, scene: bool
    ) -> View:
        atlas, zoom, thrifty = self._decoded.atlas, self.pace.zoom, self.pace.thrifty
        if zoom == 1 or not scene:
            layers = [Layer(faces, camera, atlas, field, focus, thrifty=thrifty)]
        else:  # the figures stay sharp
            things, own = (faces.only(np.flatnonzero(faces.own == which)) for which in (0, 1))
            layers = [Layer(things, camera, atlas, field, focus, zoom, thrifty=thrifty)]
            layers.append(Layer(own, camera, atlas, field, None, behind=layers[0]))
        self.pace.pixels += sum(layer.pixels for layer in layers)
        self.triangles += sum(layer.triangles for layer in layers)
        return View(*layers)

    def _look(self, camera: Camera, scale: float) -> None:
        # The lower corners of a picture that tilts down reach farther round than its middle.
        tilt, (width, height) = math.radians(abs(camera.pitch)), camera.size
        ahead = camera.focal * math.cos(tilt) - height / 2 * math.sin(tilt)
        fov = 2 * math.degrees(math.atan2(width / 2, ahead)) if ahead > 0 else 360
        x, y, _ = camera.position / scale
        self.library.look(x, y, camera.yaw, fov, self.pace.capacity, self.pace.busy)

    def _figures(self, figures: Sequence[Figure]) -> tuple[list[ModelArrays], Floats, Floats]:
        pairs = [(figure, arrays) for figure in figures if (arrays := self._arrays(figure.name))]
        rows = [(*f.at, *f.size, *f.tint, *arrays.bounds, f.yaw, f.roll) for f, arrays in pairs]
        table = np.reshape(rows, (-1, 17))
        at, room, tints, low, high = (table[:, k : k + 3] for k in range(0, 15, 3))
        sizes = (room / np.maximum(high - low, 1e-30)).min(1)
        matrices = _matrices(at, table[:, 15], table[:, 16], sizes)
        origin = np.hstack([(low + high)[:, :2] / 2, low[:, 2:]])
        matrices[:, :, 3:] -= matrices[:, :, :3] @ origin[:, :, None]
        return [arrays for _, arrays in pairs], matrices, tints / 255

    def _arrays(self, name: str) -> ModelArrays | None:
        unit = self._hash(name)
        arrays = self._model_arrays.get(unit) if unit else None
        self._lacking |= not arrays and name in self.preloaded
        return arrays if arrays and arrays.pieces else None

    def _named(self, name: str, kind: type[_D]) -> _D | None:
        unit = self._hash(name)
        found = self._decoded.get(unit, kind) if unit else None
        self._lacking |= not (found and (found.ready or found.failed)) and name in self.preloaded
        return found

    def _hash(self, name: str) -> bytes | None:
        try:
            holding = self.library.named(name)
        except KeyError:
            return None
        return holding.name if holding else None


def _centimetres(at: Sequence[float]) -> tuple[int, int, int]:
    return round(100 * at[0]), round(100 * at[1]), round(100 * at[2])


def _matrices(at: Floats, yaw: Floats, roll: ArrayLike, sizes: Floats) -> Floats:
    cos, sin = np.cos(np.radians(yaw)) * sizes, np.sin(np.radians(yaw)) * sizes
    up, side = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    rows = [
        (cos, -sin * up, sin * side, at[:, 0]),
        (sin, cos * up, -cos * side, at[:, 1]),
        (0 * sizes, side * sizes, up * sizes, at[:, 2]),
    ]
    return np.array(rows).transpose(2, 0, 1)
