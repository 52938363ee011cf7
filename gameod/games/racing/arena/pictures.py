"""The arena's textures."""

import numpy as np
from numpy.typing import ArrayLike

from gameod.games.racing.arena.forms import Floats
from gameod.games.racing.arena.lettering import distances
from gameod.packs import Pixels

CYAN, PINK, GOLD, VIOLET = (0, 215, 255), (255, 60, 190), (255, 190, 70), (150, 90, 255)
WHITE, NIGHT = (255, 255, 255), (12, 9, 34)


def floor() -> Pixels:
    """Dark plates with lit seams. It stays dim, since the walls must stand out on it."""
    y, x = np.ogrid[:512, :512]
    image = _plain(512, 512, (11, 15, 39))
    image *= (0.86 + 0.34 * _noise(1, 8, 8)).repeat(64, 0).repeat(64, 1)[..., None]
    image *= 1.12 - 0.24 * ((x % 64 + y % 64) / 128)[..., None]
    vents = (_noise(2, 8, 8) > 0.84).repeat(64, 0).repeat(64, 1)
    _paint(image, vents & (_gap(x, 64) > 14) & (_gap(y, 64) > 14) & (y % 6 < 2), (5, 7, 22))
    _paint(image, np.minimum(_gap(x, 64), _gap(y, 64)) < 1, (5, 7, 22))
    _paint(image, np.hypot(_gap(x, 64) - 6, _gap(y, 64) - 6) < 1.5, (24, 32, 68))
    seam = np.minimum(_gap(x, 256), _gap(y, 256))
    _paint(image, np.exp(-seam / 9) * 0.3, (24, 52, 140))
    _paint(image, 2.6 - seam, (32, 64, 146))
    diamond = _gap(x, 512) + _gap(y, 512)
    _paint(image, 30 - diamond, (13, 14, 44))
    _paint(image, 2.8 - np.abs(diamond - 30), (104, 48, 170))
    _paint(image, 9 - diamond, (40, 104, 178))
    return _pixels(image)


def apron() -> Pixels:
    y, x = np.ogrid[:64, :128]
    image = _plain(64, 128, (17, 11, 42))
    _paint(image, (9 - _gap(x + np.abs(y - 32), 64)) * (np.abs(y - 32) < 17), (74, 30, 112))
    _paint(image, 2 - np.abs(y - 5), (130, 40, 130))
    return _pixels(image)


def crowd() -> Pixels:
    """Twelve rows of people, with an aisle at each edge."""
    rows, seats = 12, 24
    y, x = np.ogrid[: rows * 16, : seats * 10]
    image = _plain(rows * 16, seats * 10, (24, 16, 58))
    _paint(image, y % 16 > 13, (52, 36, 104))

    def each(values: Floats) -> Floats:
        return values.repeat(16, 0).repeat(10, 1)

    shirts = np.array([CYAN, PINK, GOLD, VIOLET, (235, 235, 255), (70, 90, 230), PINK, CYAN])
    shirt = shirts[(_noise(3, rows, seats) * 8).astype(int)]
    shirt = shirt * (0.45 + 0.5 * _noise(4, rows, seats))[..., None]
    face = np.multiply.outer(0.4 + 0.55 * _noise(5, rows, seats), (240, 180, 160))
    there = each(_noise(6, rows, seats)) < 0.9
    across, down = x % 10 - 4.5, y % 16 - (3 * each(_noise(7, rows, seats))).astype(int)
    _paint(image, there * (np.hypot(across, (down - 10) * 0.75) < 3.9) * (y % 16 < 14), each(shirt))
    _paint(image, there * (np.hypot(across, down - 2.5) < 2.3), each(face))
    _paint(image, _gap(x, seats * 10) < 10, (30, 24, 78))
    _paint(image, (_gap(x, seats * 10) < 7) & (y % 16 < 3), (60, 150, 230))
    return _pixels(image)


def hoardings() -> Pixels:
    """Two rows of two boards."""
    boards = []
    for word, colour in (("TURBO", GOLD), ("NEON", CYAN), ("APEX", PINK), ("GO GO", VIOLET)):
        board = _plain(64, 256, np.multiply(colour, 0.13) + NIGHT)
        _neon(board, distances(word, 256, 64, 32), colour, 32)
        board[:, :4] = board[:4] = board[-4:] = NIGHT
        boards.append(board)
    return _pixels(np.vstack([np.hstack(boards[:2]), np.hstack(boards[2:])]))


def screen() -> Pixels:
    """A sunset over a grid, behind the game's name."""
    y, x = np.ogrid[:256, -256:256]
    image = _plain(256, 512, (16, 8, 60))
    _paint(image, (y / 170) ** 2 + 0 * x, (190, 40, 140))
    sun = _plain(256, 512, (255, 215, 90))
    _paint(sun, (y - 80) / 90 + 0 * x, (255, 70, 130))
    _paint(image, (78 - np.hypot(x, y - 172)) * (y % 12 > (y - 110) / 14), sun)
    depth = 86 / np.maximum(y - 164, 1)
    ground = _plain(256, 512, (14, 8, 48))
    _paint(ground, 1.6 - _gap(x * depth, 70) / depth, CYAN)
    _paint(ground, 1.4 - _gap(depth, 0.7) * 86 / depth**2, CYAN)
    _paint(image, (y > 178) + 0 * x, ground)
    _neon(image[:110], distances("GAMEOD", 512, 110, 56), CYAN, 56)
    _paint(image, 6 - np.minimum(_gap(x + 256, 512), _gap(y, 256)), PINK)
    return _pixels(image)


def windows() -> Pixels:
    y, x = np.ogrid[:128, :64]
    image = _plain(128, 64, (22, 15, 58))
    lights = np.array(
        [(36, 28, 84), (44, 34, 100), (60, 150, 215), (235, 170, 100), (190, 80, 190)]
    )
    kinds = np.searchsorted(
        [0.34, 0.6, 0.8, 0.93], _noise(8, 16, 8) * (0.7 + 0.4 * _noise(9, 16, 1))
    )
    _paint(image, (x % 8 > 1) & (y % 8 > 3), lights[kinds].repeat(8, 0).repeat(8, 1))
    return _pixels(image)


def flag() -> Pixels:
    y, x = np.ogrid[:64, :96]
    return _pixels(np.where(((x // 16 + y // 16) % 2)[..., None], WHITE, (40, 30, 80)))


def lamps() -> Pixels:
    y, x = np.ogrid[:32, :64]
    image = _plain(32, 64, (60, 70, 130))
    _paint(image, 7 - np.hypot(x % 16 - 7.5, y % 16 - 7.5), (255, 250, 235))
    return _pixels(image)


def hull() -> Pixels:
    """Half of the airship, from its back to its belly."""
    y, x = np.ogrid[:128, :256]
    image = _plain(128, 256, (150, 140, 215))
    image *= (1.1 - 0.65 * y / 128 - 0.15 * (x % 32 < 1))[..., None]
    _paint(image, 25 - np.abs(y - 70) + 0 * x, PINK)
    _paint(image, 22 - np.abs(y - 70) + 0 * x, NIGHT)
    _neon(image[46:94], distances("NEON CUP", 256, 48, 18), GOLD, 18)
    return _pixels(image)


def _noise(seed: int, rows: int, columns: int) -> Floats:
    """From the generator's raw bits, which every release of numpy keeps."""
    bits = np.random.PCG64(seed).random_raw(rows * columns)
    return np.reshape(bits / 2.0**64, (rows, columns))


def _gap(at: ArrayLike, period: float) -> Floats:
    """How far a pixel's centre is from a multiple of the period."""
    shift = 0.5 * (np.asarray(at).dtype.kind == "i")
    gap: Floats = np.abs((np.add(at, shift) + period / 2) % period - period / 2)
    return gap


def _plain(height: int, width: int, colour: ArrayLike) -> Floats:
    return np.full((height, width, 3), colour, float)


def _paint(image: Floats, cover: ArrayLike, colour: ArrayLike) -> None:
    image += (np.asarray(colour) - image) * np.clip(np.asarray(cover, float), 0, 1)[..., None]


def _neon(image: Floats, gap: Floats, colour: ArrayLike, tall: float) -> None:
    _paint(image, 0.4 * np.exp(-8 * gap), colour)
    _paint(image, (0.115 - gap) * tall + 0.5, colour)
    _paint(image, ((0.04 - gap) * tall + 0.5).clip(0, 0.8), WHITE)


def _pixels(image: ArrayLike) -> Pixels:
    colours = np.clip(np.rint(np.asarray(image)), 0, 255).astype(np.uint8)
    return np.dstack([colours, np.full(colours.shape[:2], 255, np.uint8)])
