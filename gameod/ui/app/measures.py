"""Load and frame times, for `gameod play --json`."""

from collections import deque

from attrs import Factory, define

MAX_FRAMES = 216_000
"""An hour of them."""
LATE_SECONDS = 1.15 / 60


@define
class Measures:
    seconds_to_playable: float | None = None
    """From connecting until the game and every base record in view were drawn."""
    bytes_to_playable: int | None = None
    frame_seconds: deque[float] = Factory(lambda: deque(maxlen=MAX_FRAMES))
    """The work of each frame of a match: packets, input, drawing and the flip, but no waiting."""
    python_seconds: deque[float] = Factory(lambda: deque(maxlen=MAX_FRAMES))
    """The same without the time in OpenGL's driver."""
    busy: float = 0
    """The work of the last frame, by which the level of detail is chosen."""

    def add_frame(self, seconds: float, driver_seconds: float) -> None:
        self.frame_seconds.append(seconds)
        self.python_seconds.append(seconds - driver_seconds)
        # Some drivers wait for the screen's refresh, which is no work unless the frame is late.
        self.busy = seconds if seconds > LATE_SECONDS else seconds - driver_seconds
