"""How large a room and a game's encoded things may be. docs/limits.rst lists these."""

from gameod.net.link.link import MAX_MESSAGE_BYTES

MAX_SEATS = 4000
"""In one room. Every mirror settles every body, and every player is sent the whole roster."""
MAX_BODY_BYTES = 16 << 10
"""Each event holds a whole body, and every mirror keeps some seconds of events."""
MAX_COMMAND_BYTES = 20 << 10
"""Enough to replace the largest body."""
MAX_PROFILE_BYTES = 64 << 10
"""It travels in a join, and whole to its player after each change."""
MAX_WORLD_BYTES = 15 << 20
"""A delta's limit, less room for its own framing."""
MAX_STATE_BYTES = MAX_MESSAGE_BYTES
"""The world, scenery and bodies together, which a newcomer is sent as one message."""


class TooLarge(ValueError):
    """Says what is over its limit."""


def too_large(what: str, size: int, limit: int) -> str:
    return f"{what} has {size:,} bytes, over the limit of {limit:,}"


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(too_large(what, size, limit))
