"""Draws a `DrawList` in software. Only models have a depth buffer, so the rest relies on order."""

import math
from functools import partial

import pygame

from gameod.ui.render.camera import Camera
from gameod.ui.render.draw_list import DrawList, Floor, Polygons, map_lines
from gameod.ui.render.sky import GROUND
from gameod.ui.render.software import effects, ground, shapes, sky
from gameod.ui.render.software.models import EVERYWHERE, NOWHERE, Models, View
from gameod.ui.render.software.ribbons import Ribbons
from gameod.ui.render.software.stage import Stage

ON_THE_FLOOR = 0.05
"""Metres. A polygon that is no higher lies under everything."""
DAYLIGHT = 200
"""The glow here is a blur of all that is bright, so a haze brighter than this rules it out."""


class SoftwareBackend:
    def __init__(self) -> None:
        self._stage = Stage()

    def draw(
        self, window: pygame.Surface, draw_list: DrawList, models: Models, thrifty: bool
    ) -> None:
        surface = self._stage.begin(window)
        draw_list = draw_list.resized(surface.get_size())
        if draw_list.flat:
            _draw_map(surface, draw_list, models)
        else:
            _draw_perspective(surface, draw_list, models, thrifty)
        if draw_list.held:
            effects.draw_held(surface, draw_list.camera, draw_list.held)
        glow = draw_list.glow if max(draw_list.weather.haze) < DAYLIGHT else 0
        self._stage.show(window, glow, thrifty)


def _draw_perspective(
    surface: pygame.Surface, draw_list: DrawList, models: Models, thrifty: bool
) -> None:
    camera, walls = draw_list.camera, draw_list.walls
    facets = draw_list.facets
    field = NOWHERE
    ribbons = None
    if walls:
        ribbons = Ribbons(camera, *walls)
        box = draw_list.floor and draw_list.floor.box
        field = (min(box[:2]), max(box[2:])) if box else EVERYWHERE
    else:
        facets = [*facets, *(each.solid.facets(*each[1:]) for each in draw_list.solids)]
    view = models.scene(draw_list, draw_list.figures, facets, field)
    if draw_list.sky:
        sky.draw_panorama(surface, camera, draw_list.sky)
    else:
        surface.fill(GROUND, (0, 0, camera.size[0], sky.below_horizon(camera).top))
    _draw_ground(surface, draw_list, models, ribbons, thrifty)
    if draw_list.sky or draw_list.weather.sight:
        sky.draw_fog(surface, camera, draw_list.weather)
    for pool in draw_list.pools:
        ground.draw_pool(surface, camera, pool)
    view.draw_opaque(surface)
    for panes in draw_list.panes:
        if not _on_the_floor(panes):
            _draw_panes(surface, camera, panes, None if ribbons else view)
    # The walls have the models of the field drawn again, which then hide the lines.
    effects.draw_lines(surface, camera, draw_list.segments, None if ribbons else view)
    if ribbons:
        eye = camera.position.tolist()
        props = [
            (math.dist(each.position, eye), partial(each.solid.draw, surface, camera, *each[1:]))
            for each in draw_list.solids
        ]
        ribbons.draw(surface, props, view, thrifty)
    view.draw_glass(surface)
    # Walls could not hide these, so among them it is not worth asking whether models do.
    effects.draw_effects(surface, draw_list, View() if ribbons else view)


def _draw_map(surface: pygame.Surface, draw_list: DrawList, models: Models) -> None:
    camera = draw_list.camera
    _draw_ground(surface, draw_list, models, ribbons=None, thrifty=False)
    models.scene(draw_list, figures=(), facets=(), field=NOWHERE).draw(surface)
    for panes in draw_list.panes:
        if not _on_the_floor(panes):
            _draw_panes(surface, camera, panes, view=None)
    effects.draw_lines(surface, camera, draw_list.segments)
    if draw_list.walls:
        effects.draw_lines(surface, camera, map_lines(draw_list.walls))
    models.without_scene(draw_list).draw(surface)
    for each in draw_list.solids:
        each.solid.draw(surface, camera, *each[1:])
    effects.draw_effects(surface, draw_list, View())


def _draw_ground(
    surface: pygame.Surface,
    draw_list: DrawList,
    models: Models,
    ribbons: Ribbons | None,
    thrifty: bool,
) -> None:
    camera, floor = draw_list.camera, draw_list.floor or Floor()
    textured = ground.draw_floor(surface, camera, floor, models)
    if ribbons and floor.gloss:
        ribbons.draw_reflections(surface, floor.colour, thrifty)
    if not textured:
        ground.draw_grid(surface, camera, floor)
    ground.draw_shadows(surface, draw_list)
    for panes in filter(_on_the_floor, draw_list.panes):
        _draw_panes(surface, camera, panes, view=None)


def _on_the_floor(panes: Polygons) -> bool:
    return bool(panes.corners[..., 2].max(initial=0) <= ON_THE_FLOOR)


def _draw_panes(
    surface: pygame.Surface, camera: Camera, panes: Polygons, view: View | None
) -> None:
    corners = panes.corners[view.shows(panes.corners.mean(1))] if view else panes.corners
    if panes.opacity is not None:
        shapes.polygons(surface, camera, corners, panes.colour, panes.opacity)
        return
    for pane in corners:
        shapes.glass(surface, camera, pane, panes.colour)
