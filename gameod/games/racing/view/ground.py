"""Describes a map's obstacles and its zone, from the numbers by which the rules decide."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gameod.drawing import DrawList, Facets, Floats
from gameod.games.racing.maps import Map, outlines
from gameod.games.racing.state import METRE, Race
from gameod.painter import BLACK, WHITE, Colour, mix

OBSTACLE_EDGE, OBSTACLE_SIDE, OBSTACLE_TOP = (190, 205, 235), (74, 84, 122), (52, 60, 94)
OBSTACLE_HEIGHT = 3.0
"""Low enough for a driver's camera to look over."""
WITHIN_THE_EDGES = 0.985
"""An obstacle's edges are drawn as walls. Its body is a little smaller, so that they show."""
RIM_LIFT = 0, 0, 0.15
"""Keeps the line round its top from sinking into it."""
FREE_ZONE = (235, 240, 255)
ZONE_SIDES = 64
ZONE_FENCE = 0.7
"""Metres. It is only light, and lower than any wall so as not to pass for one."""


class _Prisms(NamedTuple):
    facets: Facets
    tops: list[Floats]
    rims: tuple[Floats, Floats]
    """The starts and the ends of the upper edges."""


def add_obstacles(draw_list: DrawList, race: Race) -> None:
    if not (race.size and race.rules.map.obstacles):
        return
    prisms = _prisms(race.rules.map, race.size)
    if draw_list.flat:
        for top in prisms.tops:
            draw_list.polygon(top * (1, 1, 0), OBSTACLE_SIDE)
    else:
        draw_list.facets.append(prisms.facets)
        draw_list.lines(*prisms.rims, OBSTACLE_EDGE, width=1.5)


@lru_cache(2)
def _prisms(plan: Map, size: int) -> _Prisms:
    triangles, colours, tops = [], [], []
    up = np.array([0, 0, OBSTACLE_HEIGHT])
    for outline in outlines(plan, size):
        feet = np.array([(line.x / METRE, line.y / METRE, 0) for line, _ in outline])
        middle = feet.mean(axis=0)
        feet = middle + (feet - middle) * WITHIN_THE_EDGES
        tops.append(feet + up)
        for a, b in zip(feet, np.roll(feet, -1, axis=0), strict=True):
            triangles += [(a, b, b + up), (a, b + up, a + up), (a + up, b + up, middle + up)]
            colours += [OBSTACLE_SIDE, OBSTACLE_SIDE, OBSTACLE_TOP]
    facets = Facets(np.array(triangles), np.array(colours, float), np.full(len(colours), 0.55))
    starts = np.concatenate(tops) + RIM_LIFT
    ends = np.concatenate([np.roll(top, -1, axis=0) for top in tops]) + RIM_LIFT
    return _Prisms(facets, tops, (starts, ends))


def add_zone(draw_list: DrawList, race: Race, colour: Colour) -> None:
    if not race.zone_radius:
        return
    starts, ends, fence = _zone(race.size / 2 / METRE, race.zone_radius / METRE)
    draw_list.polygon(starts, colour, opacity=0.13)
    draw_list.lines(starts, ends, mix(colour, WHITE, 0.3), width=2.5)
    if not draw_list.flat:
        draw_list.glass(fence, mix(colour, BLACK, 0.7))


@lru_cache(2)
def _zone(centre: float, radius: float) -> tuple[Floats, Floats, Floats]:
    turns = np.linspace(0, 2 * np.pi, ZONE_SIDES, endpoint=False)
    x, y = centre + radius * np.cos(turns), centre + radius * np.sin(turns)
    starts = np.column_stack([x, y, np.zeros(ZONE_SIDES)])
    ends, up = np.roll(starts, -1, axis=0), np.array([0, 0, ZONE_FENCE])
    dashes = np.stack([starts, ends, ends + up, starts + up], axis=1)[::2]
    return starts, ends, dashes
