"""3D for a painter: a camera, a description of what it sees, and the content that is streaming in.

A `Renderer` draws a `DrawList` on the GPU or in software. What takes a surface is software alone.
"""

from gameod.content.animation import Playing
from gameod.space.viewpoint import Viewpoint, shortest_turn
from gameod.ui.render.camera import Camera, Floats, ease
from gameod.ui.render.draw_list import DrawList, Figure, Floor, Held, Walls
from gameod.ui.render.geometry import grid, ring
from gameod.ui.render.renderer import Renderer
from gameod.ui.render.sky import GROUND, Sky, night_sky
from gameod.ui.render.software.models import NOWHERE, View
from gameod.ui.render.software.ribbons import FAR as RIBBONS_FAR
from gameod.ui.render.software.ribbons import Ribbons
from gameod.ui.render.software.shapes import glass, lines, polygon, smooth_lines
from gameod.ui.render.software.sky import draw_haze, draw_sky
from gameod.ui.render.software.stage import Stage
from gameod.ui.render.solid import Facets, Solid
from gameod.ui.render.sparks import Sparks
from gameod.ui.render.weather import Weather
from gameod.ui.render.world import Content

__all__ = [
    "GROUND",
    "NOWHERE",
    "RIBBONS_FAR",
    "Camera",
    "Content",
    "DrawList",
    "Facets",
    "Figure",
    "Floats",
    "Floor",
    "Held",
    "Playing",
    "Renderer",
    "Ribbons",
    "Sky",
    "Solid",
    "Sparks",
    "Stage",
    "View",
    "Viewpoint",
    "Walls",
    "Weather",
    "draw_haze",
    "draw_sky",
    "ease",
    "glass",
    "grid",
    "lines",
    "night_sky",
    "polygon",
    "ring",
    "shortest_turn",
    "smooth_lines",
]
