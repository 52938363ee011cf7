"""What a relay reports upwards of itself and of the relays below it, for status pages alone."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from msgspec import Meta

from gameod.net.message import Message, encode
from gameod.net.text import printable

MAX_BRANCHES = 32
MAX_BYTES = 400
"""Of a report's branches, so that it fits a datagram beside the largest request for repairs."""
MAX_COUNT = 10**9
PLACE_LIMIT = 64
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]


class Branch(Message, frozen=True):
    """One relay below the one that reports."""

    depth: Annotated[int, Meta(ge=1, le=MAX_BRANCHES + 1)]
    place: Annotated[str, Meta(max_length=PLACE_LIMIT)]
    """As the relay above it sees it."""
    spectators: Count


class Tree(Message, frozen=True):
    spectators: Count = 0
    relays_below: Count = 0
    spectators_below: Count = 0
    branches: Annotated[list[Branch], Meta(max_length=MAX_BRANCHES)] = []  # noqa: RUF012
    """Each before those below it, as far as there is room. The counts include the rest."""


Children = list[tuple[str, Tree]]
"""The place and the report of each relay that is fed directly."""


def branches(children: Children) -> Iterator[Branch]:
    for place, tree in children:
        yield Branch(1, place[:PLACE_LIMIT], tree.spectators)
        for each in tree.branches:
            yield Branch(min(each.depth, MAX_BRANCHES) + 1, each.place, each.spectators)


def report(spectators: int, children: Children) -> Tree:
    kept, left = list[Branch](), MAX_BYTES
    for branch in branches(children):
        left -= len(encode(branch))
        if left < 0 or len(kept) == MAX_BRANCHES:
            break
        kept.append(branch)
    relays = _sum(1 + tree.relays_below for _, tree in children)
    below = _sum(tree.spectators + tree.spectators_below for _, tree in children)
    return Tree(spectators, relays, below, kept)


def tree_status(children: Children) -> dict[str, Any]:
    """As JSON values."""
    whole = report(0, children)
    return {
        "relays": whole.relays_below,
        "spectators": whole.spectators_below,
        "branches": [
            {"depth": each.depth, "place": printable(each.place), "spectators": each.spectators}
            for each in branches(children)
        ],
    }


def _sum(counts: Iterable[int]) -> int:
    return min(sum(counts), MAX_COUNT)
