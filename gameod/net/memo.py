"""A cache that is bounded in bytes, for what the other end of a link chooses the size of."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
ENTRY_BYTES = 64
"""Added to each entry's size, so that small ones are bounded in number too."""


class Memo(dict[K, V]):
    """`memo[key]` is `work_out(key)`, which must depend on nothing else and never be changed.

    When the sizes of its entries would pass `capacity`, it forgets them all.
    """

    def __init__(
        self, work_out: Callable[[K], V], size_of: Callable[[K, V], int], capacity: int
    ) -> None:
        super().__init__()
        self._work_out, self._size_of = work_out, size_of
        self._capacity = self._room = capacity

    def __missing__(self, key: K) -> V:
        value = self._work_out(key)
        size = ENTRY_BYTES + self._size_of(key, value)
        if size > self._capacity:
            return value
        if size > self._room:
            self.clear()
            self._room = self._capacity
        self._room -= size
        self[key] = value
        return value
