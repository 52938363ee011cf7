"""Gives each player a colour's number that nobody else in the room has, while there are any."""

from collections import Counter
from collections.abc import Iterable

from gameod.game import Player

COLOURS = 16
"""A window has so many, the most distinct first. It takes a larger number's remainder."""


def free_colour(others: Iterable[Player], besides: int = 0) -> int:
    """The first of the least used. By default it leaves 0, which most people come with, to last."""
    used = Counter(player.colour % COLOURS for player in others)
    return min(range(COLOURS), key=lambda colour: (used[colour], colour == besides % COLOURS))
