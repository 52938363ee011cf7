"""Draws streamed content, in software. It knows no game."""

from gameod.ui.world.content import NOWHERE, Content, Figure, View
from gameod.ui.world.faces import Facets
from gameod.ui.world.weather import Weather

__all__ = ["NOWHERE", "Content", "Facets", "Figure", "View", "Weather"]
