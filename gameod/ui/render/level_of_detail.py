"""Chooses how much to draw, from how long frames take."""

import math
import statistics
from collections import deque

SLOW, QUICK = 0.0135, 0.0115
"""Seconds of work in a frame, above which detail is given up and below which it is added."""
TRIANGLES = 3000, 14_000
PIXELS = 200_000, 1_000_000
"""What a frame may have, at a capacity of 0 and of 1."""
MOST_ZOOM = 4
THRIFT = 0.25, 0.7
"""The capacities at which thrift begins and ends: far apart, so that it does not come and go."""
REFINING_SHARE = 1 / 8
"""Of a slow frame. With a fixed time, content would wait longest where frames are fewest."""
OFFLINE_SECONDS = 0.5


class LevelOfDetail:
    def __init__(self) -> None:
        self.capacity = 0.4
        """The rendering capacity R, from 0 to 1."""
        self.busy = 0.0
        """The usual seconds of work in a frame."""
        self._recent: deque[float] = deque(maxlen=9)
        self.zoom = 1
        """How much coarser than the picture the things are drawn."""
        self.thrifty = False
        """Whether the floor, the skyline and the glow are drawn more coarsely."""
        self.pixels = 0
        """What this frame has had to fill, were the zoom 1."""
        self.is_offline = False
        """Whether nobody waits for each frame, as in a film."""

    @property
    def spare_seconds(self) -> float:
        """What a frame may spend on taking in content, if that is more than the usual budget."""
        return OFFLINE_SECONDS if self.is_offline else REFINING_SHARE * self.busy

    @property
    def triangles(self) -> float:
        return TRIANGLES[0] + (TRIANGLES[1] - TRIANGLES[0]) * self.capacity

    def note(self, busy: float) -> None:
        self._recent.append(busy)
        self.busy = statistics.median(self._recent)
        change = -0.015 if self.busy > SLOW else 0.004 if self.busy < QUICK else 0
        self.capacity = min(max(self.capacity + change, 0), 1)
        self.thrifty = self.capacity < THRIFT[self.thrifty]
        needed = math.sqrt(self.pixels / (PIXELS[0] + (PIXELS[1] - PIXELS[0]) * self.capacity))
        if not 0.85 * (self.zoom - 1) < needed <= self.zoom:
            self.zoom = min(max(math.ceil(needed), 1), MOST_ZOOM)
        self.pixels = 0
