"""3D in software, for a painter: a camera, shapes, and the content that is streaming in."""

from gameod.space.viewpoint import Viewpoint, shortest_turn
from gameod.ui.render.camera import Camera, Floats, ease
from gameod.ui.render.shapes import Solid, glass, grid, lines, polygon, ring, smooth_lines
from gameod.ui.render.sky import GROUND, draw_haze, draw_sky
from gameod.ui.render.stage import Stage
from gameod.ui.render.world import NOWHERE, Content, Facets, Figure, View, Weather
from gameod.ui.render.world.ribbons import FAR as RIBBONS_FAR
from gameod.ui.render.world.ribbons import Ribbons
from gameod.ui.render.world.sparks import Sparks

__all__ = [
    "GROUND",
    "NOWHERE",
    "RIBBONS_FAR",
    "Camera",
    "Content",
    "Facets",
    "Figure",
    "Floats",
    "Ribbons",
    "Solid",
    "Sparks",
    "Stage",
    "View",
    "Viewpoint",
    "Weather",
    "draw_haze",
    "draw_sky",
    "ease",
    "glass",
    "grid",
    "lines",
    "polygon",
    "ring",
    "shortest_turn",
    "smooth_lines",
]
