"""The pack that streams to players: the fighter, each obstacle, and what stands on it."""

from functools import cache

from gameod.games.brawl.ruins import carvings, textures
from gameod.games.brawl.ruins.fighter import add_fighter
from gameod.games.brawl.ruins.plan import BLOCK, METRE, OBSTACLES, PLAZAS, SIDE, TILE, Form
from gameod.packs import Mesh, Pack, PackBuilder, Part

GROUND_METRES = 16
VIEWER_SCOPE = 130
"""Things within it are fetched, and those within 0.6 of it can be drawn."""
SMALL = 4
"""The scope of each thing, which reaches about as far as the largest does."""
TINTS = 0xFFF4E4FF, 0xFFC4A4FF, 0xD8E0E8FF
"""Of the stone in each district, so that a player can tell them apart."""
STONE, TEAL = 0xF0D4ACFF, 0x38A0A8FF
BASALT, GOLD, BARK, LEAF = 0x9C8C94FF, 0xFFC83CFF, 0x966844FF, 0x5CB444FF

_SURFACES = {
    Form.CRATE: textures.crate,
    **dict.fromkeys((Form.HEAD, Form.COLUMN, Form.OBELISK, Form.PALM), textures.glyphs),
    **dict.fromkeys((Form.PARAPET, Form.WALL, Form.RAMPART), textures.masonry),
}


def make() -> Pack:
    x, y = (at / METRE for at in PLAZAS[len(PLAZAS) // 2])
    pack = PackBuilder(SIDE / METRE, VIEWER_SCOPE, (x, y, 0))
    pack.name("ground", pack.texture(textures.ground()), preload=True)
    add_fighter(pack)
    textures_of = {make: pack.texture(make()) for make in dict.fromkeys(_SURFACES.values())}

    @cache
    def solid(form: Form, width: int, depth: int, tint: int) -> bytes:
        """So simple that its base record is all of it: it has its true shape from the first."""
        surface, height = _SURFACES[form], form.height / METRE
        repeat = (4, max(height, 3.4)) if surface is textures.masonry else (2, height)
        mesh = carvings.block(width * TILE / METRE, depth * TILE / METRE, height, *repeat)
        return pack.model([Part(pack.mesh(mesh), textures_of[surface], tint)], y_up=False)

    ornaments = {
        form: pack.model(
            [Part(pack.mesh(mesh), None, colour, colour == LEAF) for mesh, colour in parts], False
        )
        for form in Form
        if (parts := _ornaments(form))
    }
    for obstacle in OBSTACLES:
        form, column, row, width, depth, turn = obstacle
        x, y = (at / METRE for at in obstacle.middle)
        district = column // (3 * BLOCK) + 2 * (row // (3 * BLOCK))
        tint = TINTS[0 if form is Form.CRATE else district % len(TINTS)]
        pack.place(solid(form, width, depth, tint), (x, y), scope=SMALL)
        if form in ornaments:
            pack.place(ornaments[form], (x, y, form.height / METRE), turn, scope=SMALL)
    return pack.build()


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
