"""A first-person fight for a beacon that wanders through desert ruins."""

from gameod.games.brawl.game import Brawl

__all__ = ["Brawl"]
