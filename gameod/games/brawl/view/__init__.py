"""Draws the brawl and reads its controls. Only clients import this."""

from gameod.games.brawl.view.painter import BrawlPainter

__all__ = ["BrawlPainter"]
