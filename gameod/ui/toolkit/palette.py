"""The colours of the interface and of the players."""

from collections.abc import Mapping

from gameod.game import Player

Colour = tuple[int, int, int]

BLACK = (0, 0, 0)
WHITE = (255, 255, 255)
NIGHT = (7, 8, 22)
EDGE = (36, 42, 84)
TEXT = (228, 236, 255)
MUTED = (140, 152, 192)
ACCENT = (0, 225, 255)
GOOD = (90, 255, 150)
GOLD = (255, 210, 70)
ALARM = (255, 84, 96)

PLAYERS: tuple[Colour, ...] = (
    (0, 225, 255),
    (255, 140, 20),
    (255, 50, 200),
    (120, 255, 40),
    (255, 235, 40),
    (150, 85, 255),
    (255, 55, 55),
    (50, 110, 255),
    (0, 255, 160),
    (240, 240, 255),
    (255, 155, 185),
    (20, 175, 70),
    (140, 185, 255),
    (215, 180, 110),
    (0, 160, 165),
    (200, 255, 170),
)
"""The players' colours. `Player.colour`, modulo their number, is an index."""


def mix(a: Colour, b: Colour, share: float) -> Colour:
    """`a`, moved towards `b` by a share from 0 to 1."""
    (red, green, blue), (to_red, to_green, to_blue) = a, b
    return (
        round(red + (to_red - red) * share),
        round(green + (to_green - green) * share),
        round(blue + (to_blue - blue) * share),
    )


class Colours(dict[int, Colour]):
    """Each player's colour. The mirrors settle it, so it is the same on every screen."""

    def __missing__(self, player: int) -> Colour:
        return MUTED

    def assign(
        self, players: Mapping[int, Player], *, chosen: Mapping[int, Colour] | None = None
    ) -> None:
        """`chosen` are the painter's. Those who left keep their colour, as their walls may stand.

        In an earlier recording two players may have one number. The later gets a free colour.
        """
        numbers = {key: players[key].colour % len(PLAYERS) for key in sorted(players)}
        free = [number for number in range(len(PLAYERS)) if number not in numbers.values()]
        seen = set()
        for key, number in numbers.items():
            self[key] = PLAYERS[free.pop(0) if number in seen and free else number]
            seen.add(number)
        self.update(chosen or {})
