"""The default arena, made from arrays when a server first starts."""

from gameod.games.racing.arena.plan import make

__all__ = ["make"]
