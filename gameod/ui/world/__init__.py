"""Draws streamed content, in software. It knows no game."""

from gameod.ui.world.content import NOWHERE, Content, Figure, View

__all__ = ["NOWHERE", "Content", "Figure", "View"]
