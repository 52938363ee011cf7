"""The pack that streams to players: one thing for each obstacle of the plan, at its middle."""

import math
from functools import cache

from gameod.content.builder import PackBuilder
from gameod.content.pack import Pack
from gameod.content.scene import Part
from gameod.content.shapes import Mesh
from gameod.games.brawl.ruins import carvings, textures
from gameod.games.brawl.ruins.plan import BLOCK, OBSTACLES, PLAZAS, SIDE, TILE, Form
from gameod.games.brawl.state import METRE

GROUND_METRES = 16
VIEWER_SCOPE = 110
"""Things are drawn within 0.6 of it, where the fog ends, and fetched ahead within the rest."""
TINTS = 0xFFF4E4FF, 0xFFC4A4FF, 0xD8E0E8FF
"""Of the stone in each district, so that a player can tell them apart."""
STONE, TEAL = 0xF0D4ACFF, 0x38A0A8FF
BASALT, GOLD, BARK, LEAF = 0x9C8C94FF, 0xFFC83CFF, 0x966844FF, 0x5CB444FF


def make() -> Pack:
    x, y = PLAZAS[len(PLAZAS) // 2]
    pack = PackBuilder(SIDE / METRE, VIEWER_SCOPE, (x / METRE, y / METRE, 0))
    pack.name("ground", pack.texture(textures.ground()), preload=True)
    model = cache(Mason(pack).model)
    for obstacle in OBSTACLES:
        form, column, row, width, depth, turn = obstacle
        x, y = obstacle.middle
        district = column // (3 * BLOCK) + 2 * (row // (3 * BLOCK))
        name = model(form, width, depth, TINTS[district % len(TINTS)], turn * (form is Form.HEAD))
        scope = math.hypot(width, depth) * TILE / METRE / 2 + 2
        pack.place(name, (x / METRE, y / METRE), scope=scope)
    return pack.build()


class Mason:
    def __init__(self, pack: PackBuilder) -> None:
        self._pack = pack
        self._masonry, self._crate, self._glyphs = (
            pack.texture(make()) for make in (textures.masonry, textures.crate, textures.glyphs)
        )

    def model(self, form: Form, width: int, depth: int, tint: int, turn: int) -> bytes:
        """Its first part is the solid box, which is so simple that its base record is all of it."""
        size = width * TILE / METRE, depth * TILE / METRE, form.height / METRE
        if form is Form.CRATE:
            texture, tint, repeat, tall = self._crate, 0xFFFFFFFF, 2.0, size[2]
        elif form in (Form.PARAPET, Form.WALL, Form.RAMPART):
            texture, repeat, tall = self._masonry, 4, max(size[2], 3.4)
        else:
            texture, repeat, tall = self._glyphs, 2, size[2]
        solid = Part(self._pack.mesh(carvings.block(*size, repeat, tall)), texture, tint)
        cos, sin = round(math.cos(math.radians(turn)), 3), round(math.sin(math.radians(turn)), 3)
        on_top = ((cos, -sin, 0, 0, sin, cos, 0, 0, 0, 0, 1, size[2]),)
        ornaments = [
            Part(self._pack.mesh(mesh), None, colour, two_sided=colour == LEAF, copies=on_top)
            for mesh, colour in _ornaments(form)
        ]
        return self._pack.model([solid, *ornaments], y_up=False)


def _ornaments(form: Form) -> list[tuple[Mesh, int]]:
    match form:
        case Form.HEAD:
            return [(carvings.head(), BASALT)]
        case Form.COLUMN:
            shaft = [(0.9, 0), (0.68, 0.3), (0.58, 4), (0.95, 4.7)]
            slab = [(0, 4.7), (1.4, 4.7), (1.4, 5.1), (0, 5.1)]
            return [(carvings.spindle(shaft, 10), STONE), (carvings.spindle(slab, 4), TEAL)]
        case Form.OBELISK:
            shaft, tip = [(1.1, 0), (0.68, 6.5)], [(0.68, 6.5), (0, 7.6)]
            return [(carvings.spindle(shaft, 4), STONE), (carvings.spindle(tip, 4), GOLD)]
        case Form.PALM:
            trunk = [(0.42, 0), (0.24, 0.8), (0.16, 4.6)]
            return [(carvings.spindle(trunk, 6), BARK), (carvings.fronds(4.6), LEAF)]
    return []
