"""The models that stand around the arena, in metres, each with its front to the race."""

from gameod.games.racing.arena import pictures
from gameod.games.racing.arena.forms import box, copy_at, joined, panel, skin, turned
from gameod.packs import Mesh, PackBuilder, Part, Pixels, waving_flag

CYAN, PINK, GOLD = 0x30E0FFFF, 0xFF50C8FF, 0xFFC850FF
STEEL, CONCRETE = 0x6C68B4FF, 0x3C3278FF

Block = tuple[int, int, int, float, float, float]
"""The middle of a box's underside, then its depth, width and height."""


class Builder:
    """Much is made of copies of one box, which keeps the first download small."""

    def __init__(self, pack: PackBuilder) -> None:
        self._pack = pack
        self._box = pack.mesh(skin(box((-0.5, -0.5, 0), (0.5, 0.5, 1))))
        self._board = pack.mesh(panel(0.5, (0, 1), (0, 0)))

    def blocks(self, colour: int, *blocks: Block, glows: bool = False) -> Part:
        copies = tuple(copy_at(x, y, z, size) for x, y, z, *size in blocks)
        return Part(self._box, None, colour, glows=glows, copies=copies)

    def whole(self, name: str, pixels: Pixels) -> bytes:
        """A texture that is so much looked at as to be sent in full, whatever the distance."""
        texture = self._pack.texture(pixels, exact=True)
        self._pack.name(name, texture, preload=True)
        return texture

    def _back(self, x: int, z: int, width: int, height: int) -> Part:
        """A wall that is seen only from behind. A box there would be drawn, only to be hidden."""
        return Part(self._board, None, CONCRETE, copies=(copy_at(x, 0, z, (-1, width, height)),))

    def apron(self) -> bytes:
        """One side's strip of ground, 10 m wide, mitred at the corners."""
        strip = skin([[(-10, -110, 0), (-10, 110, 0)], [(0, -100, 0), (0, 100, 0)]], (1, 1))
        assert strip.uv is not None
        strip.uv[:, 0] = strip.positions[:, 1] / 20
        texture = self._pack.texture(pictures.apron())
        return self._model(Part(self._pack.mesh(strip), texture, glows=True))

    def grandstand(self) -> bytes:
        """76 m long, in two tiers, with flags along its back."""
        pack = self._pack
        seats = joined(panel(38, (-14, 12), (0, 5), 3), panel(38, (-28, 23), (-14, 15), 3))
        boards = pack.mesh(joined(_band(0, 0.2, 5, 2, 0), _band(-14, 12, 15, 3, 0.5)))
        outline = [(0, 0), (0, 6), (-13, 13), (-13, 16), (-29, 25), (-29, 0)]
        spine = [(-1, 0), (-1, 0), (-13, 0), (-13, 0), (-28, 0), (-28, 0)]
        cheek = skin(
            [
                [(x, y, z) for x, z in points]
                for y, points in ((-1, spine), (-1, outline), (1, outline), (1, spine))
            ]
        )
        masts = [(-29, y, 24, 1, 1, 12) for y in (-30, -4, 22)]
        return self._model(
            Part(pack.mesh(seats), self.whole("crowd", pictures.crowd()), glows=True),
            Part(boards, self.whole("hoardings", pictures.hoardings()), glows=True),
            Part(pack.mesh(cheek), None, CONCRETE, copies=(copy_at(y=-39), copy_at(y=39))),
            self._back(-29, 0, 76, 24),
            self.blocks(STEEL, *masts),
            self.blocks(CYAN, (-28, 0, 23, 2, 76, 1), glows=True),
            Part(
                pack.nurbs(waving_flag(9, 6, 1.6)),
                pack.texture(pictures.flag()),
                two_sided=True,
                glows=True,
                copies=tuple(copy_at(x, y, 30) for x, y, *_ in masts),
            ),
        )

    def screen(self) -> bytes:
        picture = self.whole("screen", pictures.screen())
        return self._model(
            Part(self._board, picture, glows=True, copies=(copy_at(0, 0, 8, (1, 40, 20)),)),
            self._back(0, 8, 40, 20),
            self.blocks(STEEL, (0, -21, 0, 2, 2, 30), (0, 21, 0, 2, 2, 30), (0, 0, 7, 2, 40, 1)),
        )

    def light_mast(self) -> bytes:
        lamps = self._pack.texture(pictures.lamps())
        return self._model(
            Part(self._board, lamps, glows=True, copies=(copy_at(2, 0, 37, (1, 12, 6)),)),
            self.blocks(STEEL, (0, -2, 0, 1, 1, 36), (0, 2, 0, 1, 1, 36), (0, 0, 36, 2, 13, 8)),
        )

    def tower(self, sides: int, profile: list[tuple[int, int]], neon: int) -> bytes:
        """`profile` is its radius and height at each step, from the top. A ring lights each."""
        walls = skin(turned(profile, sides), (4, 1))
        assert walls.uv is not None
        walls.uv[:, 1] = -walls.positions[:, 2] / 44
        steps = {z: radius for radius, z in profile[1:-1]}
        rings = [
            skin(turned([(r + 0.4, z + 0.6), (r + 0.4, z - 0.9)], sides)) for z, r in steps.items()
        ]
        spire = skin(turned([(0, profile[0][1] + 16), (0.9, profile[0][1] - 2)], 3))
        texture = self._pack.texture(pictures.windows(), exact=True)
        return self._model(
            Part(self._pack.mesh(walls), texture, glows=True),
            Part(self._pack.mesh(joined(*rings, spire)), None, neon, glows=True),
        )

    def plinth(self) -> bytes:
        return self._model(
            self.blocks(CONCRETE, (0, 0, 0, 13, 13, 7)),
            self.blocks(CYAN, (0, 0, 7, 15, 15, 1), glows=True),
        )

    def _model(self, *parts: Part) -> bytes:
        return self._pack.model(parts, y_up=False)


def _band(x: float, low: float, high: float, tiles: int, row: float) -> Mesh:
    """Along a grandstand, with half of a texture's height, from `row` on."""
    band = panel(38, (x, high), (x, low), tiles)
    assert band.uv is not None
    band.uv[:, 1] = row + band.uv[:, 1] / 2
    return band
