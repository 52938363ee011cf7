"""A scene like that of the GameOD paper's section 7.3, and a walk round it.

Encoding every object would take a minute. So ten models are encoded, and each object is a copy of
one whose units end with a record of their own. That changes every hash in them: no record is
shared, and all the others have their real sizes and can be drawn.
"""

import functools
import math
from random import Random
from typing import NamedTuple

import numpy as np
from attrs import frozen
from msgspec.structs import replace

from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.codecs.unit import Kind, Unit, seal
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.file import Pack
from gameod.content.pack.scene import Model, PackScene, Part, Setting, Thing
from gameod.games.racing.arena.forms import skin, turned
from gameod.net.message import encode

PATH, VERGE = 100, 50
"""Metres: the walk's radius, and how far to either side of it objects stand."""
SIZES = 1.7, 0.3, 1.5, 0.5, 1.3, 0.7, 1.2, 0.8, 1.0, 1.0
"""Of the models, as multiples of the mean. About a third of each is its mesh."""
LAP_SECONDS = 120
GLANCE_SECONDS, GLANCE_DEGREES = 4, 90
"""So often the head reaches a new direction, at most so far from straight on."""


class WalkerPose(NamedTuple):
    """The arguments of `Library.look`."""

    x: float
    y: float
    facing: float
    fov: float = 90


@frozen
class Gallery:
    """Its scopes are the defaults of any pack: 300 m for the viewer, and 90 m for an object."""

    objects: int = 150
    kilobytes: float = 124

    def pack(self, seed: int) -> Pack:
        """The seed places the objects. The pack's `start` tells nothing of where a walk does."""
        things, units = _objects(self.objects, self.kilobytes)
        random, placed = Random(seed), []
        for thing in things:
            out, angle = 100 * (PATH + random.uniform(-VERGE, VERGE)), random.uniform(0, math.tau)
            at = round(out * math.cos(angle)), round(out * math.sin(angle)), 0
            placed.append(replace(thing, at=at, turn=random.randrange(360)))
        setting = Setting(start=(100 * PATH, 0, 90))
        return Pack(PackScene(setting, tuple(placed)), units)


def walk(seed: int, seconds: float) -> WalkerPose:
    """Anticlockwise from a random place, looking straight on at first and then about."""

    def glance(number: float) -> float:
        return Random(f"{seed} {number}").uniform(-1, 1) * GLANCE_DEGREES if number else 0

    angle = math.tau * (Random(f"{seed}").random() + seconds / LAP_SECONDS)
    number, part = divmod(float(seconds) / GLANCE_SECONDS, 1)
    aside = glance(number) * (1 - part) + glance(number + 1) * part
    return WalkerPose(
        PATH * math.cos(angle), PATH * math.sin(angle), math.degrees(angle) + 90 + aside
    )


def size(unit: Unit, records: int | None = None) -> int:
    """The bytes of its first records, or of all."""
    return sum(map(len, unit.records[:records]))


@functools.cache
def _objects(count: int, kilobytes: float) -> tuple[list[Thing], dict[bytes, Unit]]:
    models, things = _models(kilobytes), []
    units: dict[bytes, Unit] = {}
    for number in range(count):
        original = models[number % len(models)]
        parts = [
            seal(unit.kind, [*unit.bodies(), bytes([unit.kind]) + number.to_bytes(4)])
            for unit in original.units.values()
            if unit.kind is not Kind.MODEL
        ]
        model = seal(Kind.MODEL, [encode(Model((Part(parts[0].name, parts[1].name),), False))])
        units |= {unit.name: unit for unit in (model, *parts)}
        things.append(replace(original.scene.things[0], model=model.name))
    return things, units


@functools.cache
def _models(kilobytes: float) -> list[Pack]:
    """Each aims to make up for the error in the sizes of those before it."""
    random, models, owed = np.random.default_rng(0), [], 0.0
    for share in SIZES:
        owed += 1000 * kilobytes * share
        builder, aim = PackBuilder(), max(owed, 1000)
        part = Part(
            builder.mesh(_statue(aim / 3 / 2.45, random)),
            builder.texture(_stone(2 * aim / 3 / 0.41, random)),
        )
        builder.place(builder.model([part], y_up=False))
        models.append(builder.build())
        owed -= sum(map(size, models[-1].units.values()))
    return models


def _statue(triangles: float, random: np.random.Generator) -> Mesh:
    """Lumpy, and 4 m high."""
    sides = max(round(math.sqrt(triangles / 2)), 4)
    down = np.linspace(0, np.pi, sides + 1)
    girth = 1 + 0.3 * np.sin(random.uniform(2, 7) * down + random.uniform(0, 6))
    grid = turned(np.stack([np.sin(down) * girth, 2 + 2 * np.cos(down)], 1), sides)
    for waves in (3, 7, 17):
        grid += 0.3 / waves * np.sin(waves * grid @ random.normal(size=(3, 3)))
    return skin(grid, (1, 1))


def _stone(texels: float, random: np.random.Generator) -> Pixels:
    """Noise whose spectrum falls as a photograph's does."""
    side = max(round(math.sqrt(texels)), 8)
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2))
    noise = np.fft.ifft2(random.normal(size=(3, side, side)) / (frequency + 0.01) ** 1.5).real
    noise = 28 * noise[0] / noise.std() + 7 * noise / noise.std()
    pixels = np.full((side, side, 4), 255, np.uint8)
    pixels[..., :3] = (noise.transpose(1, 2, 0) + random.uniform(90, 170, 3)).clip(0, 255)
    return pixels
