"""How the race looks, sounds and is steered. Only clients import this."""

from gameod.games.racing.view.painter import RacePainter

__all__ = ["RacePainter"]
