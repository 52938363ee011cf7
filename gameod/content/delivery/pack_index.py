"""A pack as a server uses it: a cell grid of its things, and the units behind each."""

import heapq

from gameod.content.codecs.unit import Kind, digest
from gameod.content.delivery.messages import Look, Opening
from gameod.content.delivery.viewer_scope import Sight, sight
from gameod.content.pack.file import Pack
from gameod.content.pack.scene import Model, read_model
from gameod.net.message import encode
from gameod.space.grid import Grid

MAX_IN_SCOPE = 1000
"""Of more things than this in a viewer's scope, the least important wait until it moves."""
REINDEX_SECONDS = 0.5
WIDE = 4
"""A scope with a radius of more cells than this is not indexed, but tried for every viewer."""


class PackIndex:
    def __init__(self, pack: Pack) -> None:
        self.pack, self.scene, self.units = pack, pack.scene, pack.units
        self.opening = Opening(digest(encode(pack.scene)), pack.scene.setting)
        self._cell = max(pack.scene.setting.scope // 2, 100)
        self._grid = Grid(self._cell)
        self._wide: list[int] = []
        self._places: dict[int, tuple[int, int]] = {}
        self._moving = [index for index, thing in enumerate(pack.scene.things) if thing.keys]
        self._indexed_at = 0.0
        self._parts: dict[bytes, tuple[tuple[bytes, ...], tuple[bytes, ...]]] = {}
        for index, thing in enumerate(pack.scene.things):
            self._index(index)
            if thing.scope > WIDE * self._cell:
                self._wide.append(index)

    def parts(self, name: bytes) -> tuple[bytes, ...]:
        """The units that a model cannot be drawn without; none for another kind of unit."""
        return self._references(name)[0]

    def spare_clips(self, name: bytes) -> tuple[bytes, ...]:
        """A model's clips, other than its default."""
        return self._references(name)[1]

    def _references(self, name: bytes) -> tuple[tuple[bytes, ...], tuple[bytes, ...]]:
        if name not in self._parts:
            self._parts[name] = (), ()
            if self.units[name].kind is Kind.MODEL:
                model: Model = read_model(self.units[name].bodies()[0])
                self._parts[name] = model.essentials, model.units[len(model.essentials) :]
        return self._parts[name]

    def seen(self, look: Look, seconds: float) -> list[tuple[Sight, int]]:
        """The things in a viewer's scope at a game time, by index, the most important first."""
        if abs(seconds - self._indexed_at) >= REINDEX_SECONDS:
            self._indexed_at = seconds
            for index in self._moving:
                self._index(index)
        things, scope = self.scene.things, self.scene.setting.scope
        near = self._wide + self._grid.near((look.x, look.y, look.x, look.y, scope))
        sights = ((sight(look, scope, things[i], *self._places[i]), i) for i in near)
        return heapq.nsmallest(MAX_IN_SCOPE, ((seen, i) for seen, i in sights if seen))

    def _index(self, index: int) -> None:
        thing = self.scene.things[index]
        x, y = (round(100 * metres) for metres in thing.place(self._indexed_at)[:2])
        self._places[index] = x, y
        if thing.scope <= WIDE * self._cell:
            self._grid.discard(index)
            self._grid.add(index, (x, y, x, y, thing.scope))
