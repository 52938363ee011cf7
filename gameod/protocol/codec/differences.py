"""The difference between two MessagePack arrays of one length, field by field.

It is a mask with a bit for each field that has changed, and then a change for each of those:

- from an integer to an integer, the amount to add;
- from an array to an array, their difference as an array, or else nil and the new items;
- otherwise, the new value.

Only integers are computed with, so the result is exact on every platform.
"""

import functools
from collections.abc import Iterator
from typing import Any

from gameod.net.message import encode

MAX_FIELDS = 64
"""The bits of the largest mask that MessagePack holds."""


def comparable(old: Any, new: Any) -> bool:
    """Whether these two have a difference."""
    return type(old) is type(new) is list and len(old) == len(new) <= MAX_FIELDS


def difference(old: list[Any], new: list[Any]) -> list[Any]:
    """An amount may be too large for MessagePack, which then raises OverflowError."""
    changes: list[Any] = [0]
    for index, before in enumerate(old):
        after = new[index]
        if type(before) is type(after) is int:
            if before == after:
                continue
            changes.append(after - before)
        elif encode(before) == encode(after):  # `==` would confuse 0, 0.0, -0.0 and False
            continue
        elif comparable(before, after):
            changes.append(difference(before, after))
        elif type(before) is type(after) is list:
            changes.append([None, *after])
        else:
            changes.append(after)
        changes[0] |= 1 << index
    return changes


def apply_difference(fields: list[Any], changes: Iterator[Any]) -> None:
    """Changes `fields`, and takes no more from `changes` than one difference.

    A false one raises TypeError, IndexError or StopIteration.
    """
    for index in _set_bits(next(changes)):
        before = fields[index]
        change = next(changes)
        if type(before) is type(change) is int:
            fields[index] = before + change
        elif not type(before) is type(change) is list:
            fields[index] = change
        elif change[0] is None:
            fields[index] = change[1:]
        else:
            apply_difference(before, iter(change))


@functools.lru_cache(1024)
def _set_bits(mask: int) -> tuple[int, ...]:
    return tuple(index for index in range(MAX_FIELDS) if mask >> index & 1)
