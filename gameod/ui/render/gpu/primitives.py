"""Writes a game's own shapes as the records that their shaders read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gameod.ui.render.camera import Camera
from gameod.ui.render.draw_list import DrawList, Held, Lines, Polygons, Walls, map_lines
from gameod.ui.render.gpu.commands import CommandBuffer
from gameod.ui.render.solid import Facets

Records = tuple[int, int]
"""The first texel, and how many there are."""

_NONE = 0, 0
LINE_GLOW = 0.5


class Primitives(NamedTuple):
    """The records of each kind."""

    facets: Records
    held: Records
    walls: Records
    polygons: Records
    lines: Records
    particles: Records
    beams: Records
    lights: Records


def write_primitives(commands: CommandBuffer, draw_list: DrawList) -> Primitives:
    solids = [each.solid.facets(*each[1:]) for each in draw_list.solids]
    walls, lines = draw_list.walls, draw_list.segments
    if walls and draw_list.flat:
        lines = [*lines, *map_lines(walls)]
    held = [_held_facets(draw_list.held, draw_list.camera)] if draw_list.held else []
    return Primitives(
        facets=_facets(commands, [*draw_list.facets, *solids]),
        held=_facets(commands, held),
        walls=_walls(commands, walls) if walls and not draw_list.flat else _NONE,
        polygons=_polygons(commands, draw_list.panes),
        lines=_lines(commands, lines, glow=1 if draw_list.flat else LINE_GLOW),
        particles=_lines(commands, draw_list.streaks, glow=1),
        beams=_beams(commands, draw_list),
        lights=_lights(commands, draw_list),
    )


def _facets(commands: CommandBuffer, groups: Sequence[Facets]) -> Records:
    if not groups:
        return _NONE
    facets = Facets.joined(groups)
    first, records = commands.reserve(len(facets.corners), 4)
    records.reshape(-1, 4, 4)[:, :3, :3] = facets.corners
    records[:, 3] = facets.glows
    records[:, 12:15] = facets.colours
    return first, len(records)


def _held_facets(held: Held, camera: Camera) -> Facets:
    facets = held.facets()
    right, down, forward = camera.axes
    ahead = forward + held.shift[0] * right + held.shift[1] * down
    corners = facets.corners.reshape(-1, 3) @ np.array([ahead, -right, -down]) + camera.position
    return facets._replace(corners=corners.reshape(-1, 3, 3))


def _walls(commands: CommandBuffer, walls: Walls) -> Records:
    first, records = commands.reserve(len(walls.a), 2)
    # Column by column is several times faster than in short rows.
    columns = *walls.a.T[:2], *walls.b.T[:2], *walls.colours.T, walls.height
    for index, column in enumerate(columns):
        records[:, index] = column
    return first, len(records)


def _polygons(commands: CommandBuffer, groups: Sequence[Polygons]) -> Records:
    counts = [len(each.corners) * max(each.corners.shape[1] - 2, 0) for each in groups]
    first, records = commands.reserve(sum(counts), 4)
    done = 0
    for (corners, colour, opacity), count in zip(groups, counts, strict=True):
        if count:
            fans = records[done : done + count].reshape(len(corners), -1, 4, 4)
            fans[:, :, 0, :3] = corners[:, :1]
            fans[:, :, 1, :3] = corners[:, 1:-1]
            fans[:, :, 2, :3] = corners[:, 2:]
            fans[:, :, 3] = *colour, -1 if opacity is None else min(max(opacity, 0), 1)
        done += count
    return first, done


def _lines(commands: CommandBuffer, groups: Sequence[Lines], glow: float) -> Records:
    first, records = commands.reserve(sum(len(each.a) for each in groups), 3)
    records[:, 7] = 0
    records[:, 11] = glow
    done = 0
    for a, b, colours, width in groups:
        rows = records[done : done + len(a)]
        rows[:, :3] = a
        rows[:, 3] = width
        rows[:, 4:7] = b
        rows[:, 8:11] = colours
        done += len(a)
    return first, done


def _beams(commands: CommandBuffer, draw_list: DrawList) -> Records:
    beams = [beam for beam in draw_list.beams if beam.radius > 0]
    if not beams:
        return _NONE
    first, records = commands.reserve(len(beams), 3)
    records[:] = [(*beam.start, 0, *beam.end, beam.radius, *beam.colour, 1) for beam in beams]
    return first, len(beams)


def _lights(commands: CommandBuffer, draw_list: DrawList) -> Records:
    rows = [(*at, -radius, *colour, strength) for at, radius, colour, strength in draw_list.pools]
    rows += [(*at, radius, *colour, strength) for at, radius, colour, strength in draw_list.flares]
    if not rows:
        return _NONE
    first, records = commands.reserve(len(rows), 2)
    records[:] = rows
    return first, len(rows)
