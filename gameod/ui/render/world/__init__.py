"""Streamed content, as a painter gets it. It knows no game."""

from gameod.ui.render.world.content import Content

__all__ = ["Content"]
