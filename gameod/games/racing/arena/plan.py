"""Where everything stands, around a square of 200 m."""

import math

from gameod.games.racing.arena import pictures, props
from gameod.games.racing.arena.buildings import CYAN, GOLD, PINK, Builder
from gameod.games.racing.arena.cars import cars
from gameod.packs import Pack, PackBuilder, Waypoint

SIDE = 200
SCOPE = 300
LARGE, SMALL = 170, 60
"""The object scopes of what is seen from anywhere in the arena, and of what is not."""


def make() -> Pack:
    pack = PackBuilder(SIDE, SCOPE)
    builder = Builder(pack)
    pack.name("floor", pack.texture(pictures.floor(), exact=True), preload=True)
    for number, car in enumerate(cars(pack), 1):
        pack.name(f"car{number}", car, preload=True)
    _stadium(pack, builder)
    _city(pack, builder)
    _traffic(pack, builder)
    return pack.build()


def _beside(side: int, out: float, along: float = 0, z: float = 0) -> tuple[float, float, float]:
    """A place `out` metres beyond the side whose things face `side` degrees."""
    cos, sin, back = math.cos(math.radians(side)), math.sin(math.radians(side)), SIDE / 2 + out
    return SIDE / 2 - back * cos - along * sin, SIDE / 2 - back * sin + along * cos, z


def _stadium(pack: PackBuilder, builder: Builder) -> None:
    apron, stand, screen = builder.apron(), builder.grandstand(), builder.screen()
    mast, plinth = builder.light_mast(), builder.plinth()
    sculptures = [props.knot(pack), props.trophy(pack), props.planet(pack), props.crystal(pack)]
    for side, sculpture in zip(range(0, 360, 90), sculptures, strict=True):
        pack.place(apron, _beside(side, 0), side, scope=SMALL)
        pack.place(screen, _beside(side, 20), side, scope=LARGE)
        for along in (-62, 62):
            pack.place(stand, _beside(side, 10, along), side, scope=LARGE)
        pack.place(mast, _beside(side, 48, 148), side - 45, 1.25, scope=LARGE)
        pack.place(plinth, _beside(side, 22, 122), scope=LARGE)
        top = _beside(side, 22, 122, 8)
        pack.place(sculpture, scope=LARGE, path=[(0, top, side), (24, top, side + 360)])


def _city(pack: PackBuilder, builder: Builder) -> None:
    stepped = [(0, 84), (11, 78), (11, 62), (17, 62), (17, 0)]
    towers = [
        builder.tower(4, stepped, CYAN),
        builder.tower(4, stepped, PINK),
        builder.tower(4, [(0, 92), (13, 70), (20, 0)], GOLD),
    ]
    for index in range(12):
        side, along = index // 3 * 90, (-128, -38, 62)[index % 3] + index * 7 % 20
        at = _beside(side, 120 + index * 17 % 50, along)
        tower, scale = towers[(index + index // 3) % 3], (1, 0.75, 1.25, 1)[index % 4]
        pack.place(tower, at, side + index * 25, scale, scope=LARGE + 100)


def _traffic(pack: PackBuilder, builder: Builder) -> None:
    pack.place(props.airship(pack, builder), scope=LARGE, path=_round(172, 46, 120, 10, 0))
    drone = props.drone(pack, builder)
    for index in range(3):
        path = _round(112, 15 + 2 * index, 36 + 5 * index, 4, 120 * index)
        pack.place(drone, scale=0.25, scope=SMALL, path=path)


def _round(radius: float, z: float, seconds: float, keys: int, start: int) -> list[Waypoint]:
    turns = [start + 360 * key // keys for key in range(keys + 1)]
    return [
        (seconds * key / keys, _beside(turn, radius - SIDE / 2, 0, z), turn - 90)
        for key, turn in enumerate(turns)
    ]
