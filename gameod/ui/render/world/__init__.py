"""Draws streamed content, in software. It knows no game."""

from gameod.ui.render.world.content import NOWHERE, Content, Figure, View
from gameod.ui.render.world.faces import Facets
from gameod.ui.render.world.weather import Weather

__all__ = ["NOWHERE", "Content", "Facets", "Figure", "View", "Weather"]
