"""Cuts the settled changes down to what is near each player.

A body is heard of from when it, or what it trails, comes within the game's `scope`, until it is
a fifth further away again. Scenery is told by cells, and a player keeps what it has been told.
"""

import bisect
import functools
import itertools
from collections.abc import Sequence

import numpy as np
from attrs import Factory, define
from numpy.typing import NDArray

from gameod.game import AnyGame, Nearby
from gameod.protocol.mirror_player import COARSE_STEPS, Changes, Placed
from gameod.server.players.changes import ChangeTracker
from gameod.space.grid import Cell, Grid

SURVEY_TICKS = 12
LEEWAY = 1.2
COARSE_BODIES = 8
"""In each update, in turn."""
ITEMS_PER_UPDATE = 2000
"""Of the scenery that a joining mirror begins with. To file it all at once would silence it."""
_BLOCK = tuple(itertools.product(range(-2, 3), repeat=2))
"""Cells are half a scope wide, so these hold all that is in scope from the middle one."""


@define(eq=False)
class Interest:
    """What one player knows of, and what it is yet to be told."""

    player: int | None = None
    centre: tuple[int, int] | None = None
    """Where its body is, or last was."""
    cell: Cell | None = None
    cells: set[Cell] = Factory(set)
    bodies: set[int] = Factory(set)
    keys: set[int] = Factory(set)
    placed: dict[int, Placed | None] = Factory(dict)
    scenery: dict[int, bytes | None] = Factory(dict)


class InterestManager:
    def __init__(self, game: AnyGame, tracker: ChangeTracker) -> None:
        self._game, self._tracker = game, tracker
        self._side = max(game.scope // 2, 1)
        self._grid = Grid(self._side)
        self._items: dict[int, bytes] = {}
        self._scopes: set[Interest] = set()
        self._watchers: dict[Cell, set[Interest]] = {}
        self._survey_due = 0
        self._places: list[tuple[int, int, int]] = []
        self._told_up_to = 0
        self._unfiled = tracker.whole().scenery

    def open(self) -> Interest:
        self._scopes.add(scope := Interest())
        self._survey_due = 0
        return scope

    def close(self, scope: Interest) -> None:
        self._scopes.discard(scope)
        self._watch(scope, set())

    def follow(self, scope: Interest, player: int) -> None:
        scope.player, self._survey_due = player, 0

    def update(self, changes: Changes | None, tick: int) -> None:
        """Fills each scope's `placed` and `scenery`. `changes` is the gatherer's difference."""
        if changes:
            self._take_scenery(changes)
            self._take_bodies(changes.bodies)
        for key in list(itertools.islice(self._unfiled, ITEMS_PER_UPDATE)):
            self._file(key, self._unfiled.pop(key))
        if self._scopes and tick >= self._survey_due:
            self._survey_due = tick + SURVEY_TICKS
            self._survey(self._tracker.state.live.nearby, tick)

    def distant(self) -> list[int]:
        """The next few bodies, coarsely, as `Update.distant` has them."""
        if not self._game.coarse:
            return []
        first, step = self._told_up_to, max(self._game.scope // COARSE_STEPS, 1)
        start = bisect.bisect_left(self._places, (first,))
        some = self._places[start : start + COARSE_BODIES]
        self._told_up_to = some[-1][0] + 1 if start + len(some) < len(self._places) else 0
        places = (number for player, x, y in some for number in (player, x // step, y // step))
        return [first, self._told_up_to, *places]

    def _take_bodies(self, bodies: dict[int, Placed | None]) -> None:
        if any(bodies.values()):
            self._survey_due = 0
        for scope in self._scopes if bodies else ():
            for player in bodies.keys() & scope.bodies:
                scope.placed[player] = bodies[player]
                if bodies[player] is None:
                    scope.bodies.remove(player)

    def _take_scenery(self, changes: Changes) -> None:
        if changes.cleared:
            self._grid, self._items, self._unfiled = Grid(self._side), {}, {}
            for scope in self._scopes:
                scope.keys.clear()
        for key, item in changes.scenery.items():
            self._unfiled.pop(key, None)
            if self._items.pop(key, None) is not None:
                self._grid.discard(key)
                for scope in self._scopes:
                    if key in scope.keys:
                        scope.keys.remove(key)
                        scope.scenery[key] = None
            self._file(key, item)

    def _file(self, key: int, item: bytes | None) -> None:
        if item is None:
            return
        self._items[key] = item
        extent = self._game.extent(self._tracker.state.timeline.scenery[key])
        for cell in self._grid.add(key, extent):
            for scope in self._watchers.get(cell, ()):
                scope.keys.add(key)
                scope.scenery[key] = item

    def _survey(self, nearby: Nearby[object, object], tick: int) -> None:
        game, boxes, centres = self._game, [], {}
        for player, track in nearby.tracks.items():
            body = track.at(tick)
            centres[player] = game.pose(body)[:2]
            x0, y0, x1, y1, radius = game.reach(body)
            xs, ys = [x0, x1], [y0, y1]
            for _, earlier in track.states if len(track.states) > 1 else ():
                x0, y0, x1, y1, _ = game.reach(earlier)
                xs += x0, x1
                ys += y0, y1
            boxes.append((min(xs) - radius, min(ys) - radius, max(xs) + radius, max(ys) + radius))
        self._places = sorted((player, x, y) for player, (x, y) in centres.items())
        anywhere = next(iter(centres.values()), None)
        for scope in self._scopes:
            scope.centre = centres.get(scope.player or 0) or scope.centre or anywhere
        scopes = [scope for scope in self._scopes if scope.centre]
        if scopes and boxes:
            self._tell(scopes, list(centres), _gaps([s.centre for s in scopes], boxes, game.scope))

    def _tell(self, scopes: list[Interest], players: list[int], gaps: NDArray[np.float32]) -> None:
        column = {player: index for index, player in enumerate(players)}
        known = np.zeros(gaps.shape, bool)
        rows = np.repeat(range(len(scopes)), [len(scope.bodies) for scope in scopes])
        known[rows, [column[player] for scope in scopes for player in scope.bodies]] = True
        crossed = np.where(known, gaps > LEEWAY * LEEWAY, gaps <= 1)
        placement = functools.cache(self._tracker.placement)
        for index in np.flatnonzero(crossed).tolist():
            scope, player = scopes[index // len(players)], players[index % len(players)]
            scope.placed[player] = None if player in scope.bodies else placement(player)
            scope.bodies ^= {player}
        for scope in scopes:
            assert scope.centre
            x, y = scope.centre[0] // self._side, scope.centre[1] // self._side
            if scope.cell != (x, y):
                scope.cell = x, y
                self._watch(scope, {(x + dx, y + dy) for dx, dy in _BLOCK})

    def _watch(self, scope: Interest, cells: set[Cell]) -> None:
        for cell in scope.cells - cells:
            self._watchers[cell].remove(scope)
            if not self._watchers[cell]:
                del self._watchers[cell]
        new, scope.cells = cells - scope.cells, cells
        for cell in new:
            self._watchers.setdefault(cell, set()).add(scope)
        for key in sorted(self._grid.within(new) - scope.keys):
            scope.keys.add(key)
            scope.scenery[key] = self._items[key]


def _gaps(centres: Sequence[object], boxes: Sequence[object], scope: int) -> NDArray[np.float32]:
    """From each centre to each box: the square of the distance, in scopes."""
    points = (np.array(centres, float) / scope).astype(np.float32).T[:, :, None]
    corners = (np.array(boxes, float) / scope).astype(np.float32).T.copy()[:, None, :]
    apart = np.maximum(points, corners[:2])
    np.minimum(apart, corners[2:], out=apart)
    apart -= points
    apart *= apart
    gaps: NDArray[np.float32] = apart[0] + apart[1]
    return gaps
