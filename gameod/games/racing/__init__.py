"""A race in which cars lay walls, and the last one driving wins the round."""

from gameod.games.racing.game import Racing

__all__ = ["Racing"]
