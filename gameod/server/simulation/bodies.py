"""The settled bodies, advanced on every tick or, if the game allows, only when they are read."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

Advance = Callable[[Any, int], Any]


class Stepping(dict[int, Any]):
    """Advances every body on every tick."""

    def __init__(self, advance: Advance) -> None:
        self._advance = advance

    def move_on(self, resting: set[int]) -> None:
        advance = self._advance
        for player, body in self.items():
            if player not in resting:
                self[player] = advance(body, 1)


class Leaping(MutableMapping[int, Any]):
    """Advances a body when it is read, by all the ticks since it last was."""

    def __init__(self, advance: Advance) -> None:
        self._advance, self._time = advance, 0
        self._states: dict[int, tuple[int, Any]] = {}

    def move_on(self, resting: set[int]) -> None:
        for player in resting & self._states.keys() if resting else ():
            self._states[player] = self._time + 1, self[player]
        self._time += 1

    def copy(self) -> "Leaping":
        """It advances none of them."""
        copy = Leaping(self._advance)
        copy._time, copy._states = self._time, dict(self._states)
        return copy

    def __getitem__(self, player: int) -> Any:
        since, body = self._states[player]
        if since != self._time:
            body = self._advance(body, self._time - since)
            self._states[player] = self._time, body
        return body

    def __setitem__(self, player: int, body: Any) -> None:
        self._states[player] = self._time, body

    def __delitem__(self, player: int) -> None:
        del self._states[player]

    def __contains__(self, player: object) -> bool:
        return player in self._states

    def __iter__(self) -> Iterator[int]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)
