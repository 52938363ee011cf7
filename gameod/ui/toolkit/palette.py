"""The colours of the interface and of the players."""

import math
from collections import Counter
from collections.abc import Mapping

from gameod.game import Player

Colour = tuple[int, int, int]

BLACK = (0, 0, 0)
WHITE = (255, 255, 255)
NIGHT = (7, 8, 22)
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


def mix(a: Colour, b: Colour, share: float) -> Colour:
    """`a`, moved towards `b` by a share from 0 to 1."""
    red, green, blue = (round(x + (y - x) * share) for x, y in zip(a, b, strict=True))
    return red, green, blue


class Colours(dict[int, Colour]):
    """Each player's colour in one window: as chosen, unless someone there already has it."""

    def __missing__(self, player: int) -> Colour:
        return MUTED

    def assign(self, players: Mapping[int, Player], me: int | None) -> None:
        """Colour the newcomers. Those who left keep their colour, as their walls may stand.

        A spectator takes them in the order that they came, so as to agree with those who tuned in
        earlier, and a person then takes their colour from a bot.
        """
        bots = {key for key, player in players.items() if player.skill}
        newcomers = sorted(players.keys() - self.keys())
        if me is not None:
            newcomers.sort(key=lambda key: (key != me, key in bots))
        for key in newcomers:
            taken = Counter(self[other] for other in players if other in self)
            wish = PLAYERS[players[key].colour % len(PLAYERS)]
            holders = [other for other, colour in self.items() if colour == wish]
            if key == me or (me is None and key not in bots and bots.issuperset(holders)):
                for other in holders:
                    self[other] = _least_like(taken)
            elif taken and (wish in taken or key in bots):
                wish = _least_like(taken)
            self[key] = wish


def _least_like(taken: Counter[Colour]) -> Colour:
    def merit(colour: Colour) -> tuple[int, bool, float]:
        nearest = min((math.dist(colour, other) for other in taken), default=0)
        return -taken[colour], colour in PLAYERS[:9], nearest  # the vivid ones first

    return max(PLAYERS, key=merit)
