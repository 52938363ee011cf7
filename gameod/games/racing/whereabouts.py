"""Finds the cars that may have come near a place, without going through the whole field.

No car jumps within one track, so one that was far from a place a moment ago is still far from it.
This is a cache for the envelope test: it never leaves out a car that could matter.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from gameod.game import TICK_RATE, Extent, Track
from gameod.space import Grid
from gameod.space.geometry import UNIT

CELL = 100_000 * UNIT
RENEW_TICKS = TICK_RATE // 2
"""The older the grid is, the wider a search must be."""
MAX_UNFILED = 16
"""Tracks that are newer than the grid. They count as near everything."""


class Whereabouts:
    """Each car's unsettled path, up to where it was last heard of, in a grid."""

    def __init__(self) -> None:
        self._grid = Grid(CELL)
        self._filed: dict[int, Track[Any]] = {}
        self._unfiled: list[int] = []
        self._oldest = self._newest = 0
        """The least and the greatest `heard` of the tracks, when they were filed."""
        self._heard = 0
        """The greatest now."""

    def update(self, tracks: Mapping[int, Track[Any]]) -> None:
        """Call it whenever the tracks have changed."""
        filed = self._filed
        self._unfiled = [player for player in tracks if filed.get(player) is not tracks[player]]
        self._heard = max((track.heard for track in tracks.values()), default=0)
        is_recent = 0 <= self._heard - self._newest < RENEW_TICKS
        if not is_recent or len(self._unfiled) > MAX_UNFILED:
            self._file(tracks)

    def _file(self, tracks: Mapping[int, Track[Any]]) -> None:
        self._grid, self._filed, self._unfiled = Grid(CELL), dict(tracks), []
        self._oldest = min((track.heard for track in tracks.values()), default=0)
        self._newest = self._heard
        for player, track in tracks.items():
            for (_, before), (_, after) in pairwise(track.states):
                if after.corners != before.corners:
                    self._grid.add(player, (before.x, before.y, after.x, after.y, UNIT))
            car = track.at(track.heard)
            self._grid.add(player, (car.x, car.y, *car.position, UNIT))

    def near(self, stretch: Extent, until: int, top_speed: int) -> set[int]:
        """Whose path may touch the stretch by that tick, or by the last that has been heard of.

        Some may have lost their tracks since. `top_speed` is in micrometres a tick.
        """
        x0, y0, x1, y1, _ = stretch
        radius = (max(until, self._heard) - self._oldest) * top_speed
        return {*self._grid.near((x0, y0, x1, y1, radius)), *self._unfiled}
