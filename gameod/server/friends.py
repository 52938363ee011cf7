"""A hosted match whose players may run mirrors of it, so that it outlasts its host."""

from collections.abc import Callable

from attrs import frozen

from gameod.game import AnyGame
from gameod.protocol.friend_host import MirrorGrant

HOST = "a"
"""The host's mirror. As the lowest name, it breaks a tie."""
MIN_VOTERS = 3
"""Fewer could not go on without the host, and would only hold it up."""
MAX_FRIENDS = 6
"""Each mirror sends its events to every other, from a home's uplink."""


@frozen(kw_only=True)
class Friends:
    """`grant` says what a friend's mirror needs, or raises ValueError with why there is none."""

    grant: Callable[[], MirrorGrant]


def objection(game: AnyGame, is_allowed: bool) -> str | None:
    """Why guests may not run mirrors. Anyone who can join could, so the host must allow it."""
    if game.profile_type or game.persistent:
        return "the game keeps profiles or a lasting world, which a friend's mirror could change"
    return None if is_allowed else "guests' mirrors are off"
