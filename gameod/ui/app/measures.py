"""Load and frame times, for `gameod play --json`."""

from collections import deque

from attrs import Factory, define

MAX_FRAMES = 216_000
"""An hour of them."""


@define
class Measures:
    seconds_to_playable: float | None = None
    """From connecting until the game and every base record in view were drawn."""
    bytes_to_playable: int | None = None
    frame_seconds: deque[float] = Factory(lambda: deque(maxlen=MAX_FRAMES))
    """The work of each frame of a match: packets, input, drawing and the flip, but no waiting."""
