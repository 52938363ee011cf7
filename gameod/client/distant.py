"""Roughly where the bodies beyond a player's scope are."""

import bisect
import math
import operator
from collections.abc import Container, Iterator, Mapping, Sequence

from gameod.game import Pose
from gameod.protocol.trails import MAX_BODIES


class DistantPoses(Mapping[int, Pose]):
    """By player. Every update has a few, so they are kept as sent, in order of id."""

    def __init__(self, players: Container[int], step: int) -> None:
        self._players, self._step = players, step
        self._ids: list[int] = []
        self._columns: list[int] = []
        self._rows: list[int] = []

    def take(self, distant: Sequence[int]) -> None:
        """Replace those of a range of ids, from an `Update.distant` that is in order."""
        if len(distant) % 3 != 2 or len(self._ids) > MAX_BODIES:
            return
        first, end = distant[0], distant[1] or math.inf
        ids = distant[2::3]
        if not all(map(operator.lt, [first - 1, *ids], [*ids, end])):
            return
        start = bisect.bisect_left(self._ids, first)
        stop = bisect.bisect_left(self._ids, end)
        self._ids[start:stop] = ids
        self._columns[start:stop] = distant[3::3]
        self._rows[start:stop] = distant[4::3]

    def __getitem__(self, player: int) -> Pose:
        index = bisect.bisect_left(self._ids, player)
        if self._ids[index : index + 1] != [player] or player not in self._players:
            raise KeyError(player)
        step = self._step
        return Pose(self._columns[index] * step + step // 2, self._rows[index] * step + step // 2)

    def __iter__(self) -> Iterator[int]:
        return filter(self._players.__contains__, self._ids)

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None
