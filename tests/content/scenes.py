"""Packs of noise, and viewers of them on a simulated network. Delivery decodes no record."""

import math
from random import Random

from gameod.content.codecs.files import encode_file
from gameod.content.codecs.unit import Kind, seal
from gameod.content.delivery.library import Library
from gameod.content.pack.file import Pack
from gameod.content.pack.scene import Model, PackScene, Part, Setting, Thing
from gameod.net.message import encode
from gameod.testing import Conditions
from tests.clusters import ROOMY, cluster

MODEM = Conditions(latency=0.075, rate=7000)
BROADBAND = Conditions(latency=0.02, rate=187_500)
LAN = Conditions(latency=0.0005)
SCOPE = 100
"""Metres; things are drawn within 60 of them."""


class Draft:
    def __init__(self):
        self.units, self.things, self.names, self.preload = {}, [], {}, {}
        self._random = Random(1)

    def unit(self, kind, bodies):
        unit = seal(kind, bodies)
        self.units[unit.name] = unit
        return unit.name

    def noise(self, records, kind=Kind.MESH):
        sizes = [300] + [1500] * (records - 1)
        return self.unit(kind, [self._random.randbytes(size) for size in sizes])

    def file(self, name, data):
        self.names[name] = self.unit(Kind.FILE, encode_file(data))

    def thing(self, bearing, metres, shape=None, texture=None, records=8, **more):
        """Seen from the origin. Returns its shape."""
        shape = shape or self.noise(records)
        model = self.unit(Kind.MODEL, [encode(Model((Part(shape, texture),)))])
        x, y = (round(100 * metres * f(math.radians(bearing))) for f in (math.cos, math.sin))
        self.things.append(Thing(model, (x, y, 0), **{"scope": 0, "radius": 0, **more}))
        return shape

    def pack(self):
        setting = Setting(scope=100 * SCOPE, start=(0, 0, 0), preload=self.preload)
        return Pack(PackScene(setting, tuple(self.things), self.names), self.units)


def crowd(count=60, records=40):
    draft = Draft()
    for number in range(count):
        draft.thing(number * 137.5, 10 + number % 9 * 10, records=records)
    return draft.pack()


def serving(pack, mirrors=1, **options):
    c = cluster(mirrors, rules=ROOMY, content=pack, **options)
    c.expect_whole(5)
    return c


def viewer(c, link=BROADBAND, store=None, mirror="a", **options):
    """Stands at the origin, and faces along the x axis."""
    library = Library(store)
    library.look(0, 0, 0)
    for name in c.names:
        changes = {key: getattr(link, key) for key in ("latency", "rate", "loss", "jitter")}
        c.network.change(f"p{len(c.players) + 1}", name, **changes)
    return c.join(mirror, content=library, **options), library
