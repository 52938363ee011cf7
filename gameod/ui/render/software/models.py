"""The pack's models and floors, in software."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray

from gameod.ui.render.assets.assets import Assets
from gameod.ui.render.assets.culling import Limits
from gameod.ui.render.assets.decoding import DecodedImage
from gameod.ui.render.assets.instances import Instances
from gameod.ui.render.camera import Camera, Floats
from gameod.ui.render.draw_list import DrawList, Figure
from gameod.ui.render.software.faces import faces_from, faces_of
from gameod.ui.render.software.floor import FloorPainter
from gameod.ui.render.software.layer import GlassLayer, Layer, Span
from gameod.ui.render.software.materials import Lookup, Materials
from gameod.ui.render.software.texture_atlas import SIDE
from gameod.ui.render.solid import Facets

EVERYWHERE, NOWHERE = (-math.inf, math.inf), (math.inf, -math.inf)
LIMITS = Limits(things=400)


class View:
    """One camera's picture of the scene and the figures. Draw it, then the game's own shapes."""

    def __init__(self, *layers: Layer, glass: GlassLayer | None = None) -> None:
        self._layers, self._glass = layers, glass

    @property
    def is_empty(self) -> bool:
        return not self._layers

    def draw(self, surface: pygame.Surface) -> None:
        """On a surface of 0xRRGGBB in 32 bits, such as a `Stage` gives."""
        self.draw_opaque(surface)
        self.draw_glass(surface)

    def draw_opaque(self, surface: pygame.Surface) -> None:
        for layer in self._layers:
            layer.draw(surface)

    def draw_glass(self, surface: pygame.Surface) -> None:
        if self._glass:
            self._glass.draw(surface)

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


class Models:
    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._materials = Materials()
        self._floor = FloorPainter(self._materials.atlas)

    def draw_floor(
        self,
        surface: pygame.Surface,
        camera: Camera,
        name: str,
        tile: float,
        corners: ArrayLike,
        brightest: int,
    ) -> bool:
        image = self._assets.named(name, DecodedImage)
        if not (image and image.ready):
            return False
        slot = self._materials.slot(self._materials.texture(image, Lookup()), SIDE)
        self._assets.refining |= self._materials.refresh()
        if slot and (outline := camera.outline(corners)):
            xs, ys = zip(*outline, strict=True)
            left, top = math.floor(min(xs)), math.floor(min(ys))
            box = pygame.Rect(left, top, math.ceil(max(xs)) - left, math.ceil(max(ys)) - top)
            if box := box.clip(surface.get_rect()):
                thrifty = self._assets.pace.thrifty
                self._floor.draw(surface, camera, box, slot, tile, brightest, thrifty)
        return bool(slot)

    def scene(
        self, draw_list: DrawList, figures: Iterable[Figure], facets: Sequence[Facets], field: Span
    ) -> View:
        """The scene's things, with these in place of the list's own figures and facets."""
        instances = self._assets.instances(draw_list, figures, LIMITS)
        return self._view(draw_list, instances, facets, field)

    def without_scene(self, draw_list: DrawList) -> View:
        instances = self._assets.figures(draw_list.figures)
        return self._view(draw_list, instances, draw_list.facets, NOWHERE)

    def _view(
        self, draw_list: DrawList, instances: Instances, facets: Sequence[Facets], field: Span
    ) -> View:
        assets, camera, weather = self._assets, draw_list.camera, draw_list.weather
        faces = None
        if facets:
            faces = faces_from(Facets.joined(facets), camera, max(instances.scale, 1), weather)
        if len(instances.model):
            scene = faces_of(instances, camera, weather, assets, self._materials)
            faces = faces.plus(scene) if faces else scene
            assets.refining |= self._materials.refresh()
        if not faces:
            return View()
        transparent = None
        if len(panes := np.flatnonzero(faces.opacity < 1)):
            transparent = faces.only(panes)
            faces = faces.only(np.flatnonzero(faces.opacity >= 1))
        atlas, zoom, thrifty = self._materials.atlas, assets.pace.zoom, assets.pace.thrifty
        if zoom == 1 or not instances.has_things:
            layers = [Layer(faces, camera, atlas, field, draw_list.focus, thrifty=thrifty)]
        else:  # the figures stay sharp
            things, own = (faces.only(np.flatnonzero(faces.own == which)) for which in (0, 1))
            layers = [Layer(things, camera, atlas, field, draw_list.focus, zoom, thrifty=thrifty)]
            layers.append(Layer(own, camera, atlas, field, None, behind=layers[0]))
        glass = GlassLayer(transparent, camera, atlas, layers) if transparent else None
        assets.pace.pixels += sum(layer.pixels for layer in layers)
        assets.triangles += sum(layer.triangles for layer in (*layers, glass) if layer)
        return View(*layers, glass=glass)
