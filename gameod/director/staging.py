"""Makes a complete shot from a framing and its actors."""

from collections.abc import Mapping

from gameod.broadcast.cues import Framing, Shot
from gameod.director.crane import Figure


def stage(framing: Framing, actors: tuple[int, ...], figures: Mapping[int, Figure]) -> Shot:
    """A good shot of these actors, as they stand now."""
    return Shot(framing, actors)
