"""Gives each player a colour's number that nobody else in the room has, while there are any."""

COLOURS = 16
"""A window has so many, the most distinct first. It takes a larger number's remainder."""


class Colours:
    """Who has each colour."""

    def __init__(self) -> None:
        self._holders: list[set[int]] = [set() for _ in range(COLOURS)]

    def holders(self, colour: int) -> set[int]:
        return self._holders[colour % COLOURS]

    def free(self, besides: int = 0) -> int:
        """The first of the least used. By default 0, which most people come with, is the last."""
        return min(
            range(COLOURS),
            key=lambda colour: (len(self._holders[colour]), colour == besides % COLOURS),
        )

    def take(self, player: int, colour: int) -> None:
        self.release(player)
        self.holders(colour).add(player)

    def release(self, player: int) -> None:
        for holders in self._holders:
            holders.discard(player)
