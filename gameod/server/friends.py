"""A hosted match whose players may run mirrors of it, so that it outlasts its host."""

from collections.abc import Callable

from attrs import frozen

from gameod.game import AnyGame
from gameod.protocol.friend_host import MirrorGrant
from gameod.protocol.secrets import has_secrets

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


def objection(game: AnyGame, chosen: bool | None, *, is_listed: bool) -> str | None:
    """Why friends may not run mirrors. `chosen` is the host's own choice, if they made one."""
    if game.profile_type or game.persistent:
        return "the game keeps profiles or a lasting world, which a friend's mirror could change"
    if chosen is not None:
        return None if chosen else "the host has not allowed it"
    if has_secrets(game):
        return "the game has secrets, which a friend's mirror would see"
    return "the match is listed for strangers" if is_listed else None
