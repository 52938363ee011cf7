"""Keeps the encoding of a `dict[int, Player]`, which grows with a room and seldom changes.

A world is encoded twenty times a second to see whether it has changed, and may hold one.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from attrs import Factory, define
from msgspec import Raw

from gameod.game import Player
from gameod.net.message import encode

KEPT_ROSTERS = 16
"""Rooms share their game's codec. One process has few that are large enough to matter."""


@define
class _Encoded:
    numbers: list[int] | None = None
    players: list[Player] = Factory(list)
    data: Raw = Factory(Raw)


class RosterEncoder:
    """A `Player` never changes, so the same ones under the same numbers give the same bytes."""

    def __init__(self, pack: Callable[[dict[int, Player]], Any]) -> None:
        self._pack = pack
        self._last_of = functools.lru_cache(KEPT_ROSTERS)(lambda identity: _Encoded())

    def __call__(self, roster: dict[int, Player]) -> Raw:
        last: _Encoded = self._last_of(id(roster))
        numbers, players = list(roster.keys()), list(roster.values())
        if numbers != last.numbers or not all(map(operator.is_, players, last.players)):
            last.data = Raw(encode(self._pack(roster)))
            last.numbers, last.players = numbers, players
        return last.data
