"""Cuts the settled changes down to what is near each player.

A body is sent from when it, or what it trails, comes within the game's `scope`, until it is
a fifth further away again. Scenery is sent by cells, and a player keeps what it has been sent.
"""

import bisect
import functools
import itertools
from collections.abc import Iterable

import numpy as np
from attrs import Factory, define
from msgspec.structs import replace
from numpy.typing import NDArray

from gameod.game import AnyGame, Nearby
from gameod.protocol.mirror_player import COARSE_STEPS, Changes, Placed
from gameod.server.cluster.match import MatchState
from gameod.server.players.changes import ChangeTracker
from gameod.server.players.proximity import Floats, boxes_around, near_pairs
from gameod.space.grid import Cell, Grid

SURVEY_TICKS = 12
"""Between two looks at where every body is."""
LEEWAY = 1.2
"""Hysteresis, so that a body at the edge does not come and go."""
COARSE_BODIES = 8
"""In each update, in turn."""
ITEMS_PER_UPDATE = 2000
"""Of the scenery that a joining mirror begins with. To index it all at once would silence it."""
_BLOCK = tuple(itertools.product(range(-2, 3), repeat=2))
"""Cells are half a scope wide, so these hold all that is in scope from the middle one."""

Pairs = NDArray[np.int64]
"""Each is an interest's number, and in its low bits a body's player."""
_PLAYER_BITS = 32
_PLAYER_MASK = (1 << _PLAYER_BITS) - 1


@define(eq=False)
class Interest:
    """What one player knows of, and what it is yet to be sent."""

    number: int
    player: int | None = None
    centre: tuple[int, int] | None = None
    """Where its body is, or last was."""
    cell: Cell | None = None
    cells: set[Cell] = Factory(set)
    keys: set[int] = Factory(set)
    placed: dict[int, Placed | None] = Factory(dict)
    scenery: dict[int, bytes | None] = Factory(dict)

    def take(self, common: Changes) -> Changes:
        """What all players get, with this one's own bodies and scenery, which count as sent."""
        changes = replace(common, bodies=self.placed, scenery=self.scenery)
        self.placed, self.scenery = {}, {}
        return changes


class InterestManager:
    """Keeps the `Interest` of every player at this mirror up to date."""

    def __init__(self, game: AnyGame, state: MatchState, tracker: ChangeTracker) -> None:
        self._game, self._state, self._tracker = game, state, tracker
        self._side = max(game.scope // 2, 1)
        self._grid = Grid(self._side)
        self._items: dict[int, bytes] = {}
        self._interests: dict[int, Interest] = {}
        self._numbers = itertools.count()
        self._pairs: Pairs = np.empty(0, np.int64)
        """Who knows of which body, in order."""
        self._watchers: dict[Cell, set[Interest]] = {}
        self._survey_due = 0
        self._bodies: dict[int, object] = {}
        self._players: list[int] = []
        """The bodies as of the last survey, and their players in order."""
        self._boxes_before: Floats = np.empty(0)
        self._has_moved = False
        self._next_distant = 0
        self._unindexed = tracker.whole().scenery

    @property
    def is_still(self) -> bool:
        """Whether nothing comes into anyone's scope without an event, as the last survey found."""
        return not (self._has_moved and self._interests and self._bodies)

    def open(self) -> Interest:
        interest = Interest(next(self._numbers))
        self._interests[interest.number] = interest
        self._survey_due = 0
        return interest

    def close(self, interest: Interest) -> None:
        self._interests.pop(interest.number, None)
        self._pairs = self._pairs[self._pairs >> _PLAYER_BITS != interest.number]
        self._watch(interest, set())

    def follow(self, interest: Interest, player: int) -> None:
        interest.player, self._survey_due = player, 0

    def update(self, changes: Changes | None, tick: int) -> None:
        """Fills each interest's `placed` and `scenery`. `changes` is the tracker's difference."""
        if changes:
            self._take_scenery(changes)
        if changes and changes.bodies:
            self._take_bodies(changes.bodies)
        for key in list(itertools.islice(self._unindexed, ITEMS_PER_UPDATE)):
            self._index(key, self._unindexed.pop(key))
        if self._interests and tick >= self._survey_due:
            self._survey_due = tick + SURVEY_TICKS
            self._survey(self._tracker.nearby(), tick)

    def _are_of(self, players: Iterable[int]) -> NDArray[np.bool_]:
        return np.isin(self._pairs & _PLAYER_MASK, np.fromiter(players, np.int64))

    def distant(self) -> list[int]:
        """The next few bodies, coarsely, as `Update.distant` has them."""
        if not self._game.coarse:
            return []
        first, step = self._next_distant, max(self._game.scope // COARSE_STEPS, 1)
        start = bisect.bisect_left(self._players, first)
        some = self._players[start : start + COARSE_BODIES]
        self._next_distant = some[-1] + 1 if start + len(some) < len(self._players) else 0
        places: list[int] = []
        for player in some:
            x, y = self._centre(player)
            places += player, x // step, y // step
        return [first, self._next_distant, *places]

    def _take_bodies(self, bodies: dict[int, Placed | None]) -> None:
        if any(bodies.values()):
            self._survey_due = 0
        for pair in self._pairs[self._are_of(bodies)].tolist():
            player = pair & _PLAYER_MASK
            self._interests[pair >> _PLAYER_BITS].placed[player] = bodies[player]
        gone = (player for player, placed in bodies.items() if placed is None)
        self._pairs = self._pairs[~self._are_of(gone)]

    def _take_scenery(self, changes: Changes) -> None:
        if changes.cleared:
            self._grid, self._items, self._unindexed = Grid(self._side), {}, {}
            for interest in self._interests.values():
                interest.keys.clear()
        for key, item in changes.scenery.items():
            self._unindexed.pop(key, None)
            if self._items.pop(key, None) is not None:
                self._grid.discard(key)
                for interest in self._interests.values():
                    if key in interest.keys:
                        interest.keys.remove(key)
                        interest.scenery[key] = None
            self._index(key, item)

    def _index(self, key: int, item: bytes | None) -> None:
        if item is None:
            return
        self._items[key] = item
        extent = self._game.extent(self._state.timeline.scenery[key])
        for cell in self._grid.add(key, extent):
            for interest in self._watchers.get(cell, ()):
                interest.keys.add(key)
                interest.scenery[key] = item

    def _survey(self, nearby: Nearby[object, object], tick: int) -> None:
        """It does little for each body, since every mirror does that for all of the match's."""
        self._bodies = bodies = {player: track.at(tick) for player, track in nearby.tracks.items()}
        self._players = sorted(bodies)
        if not bodies:
            return
        anywhere = self._centre(next(iter(bodies)))
        for interest in self._interests.values():
            if interest.player is not None and interest.player in bodies:
                interest.centre = self._centre(interest.player)
            interest.centre = interest.centre or anywhere
            self._follow_cell(interest)
        scope = self._game.scope
        points = np.array([interest.centre for interest in self._interests.values()], float)
        boxes = self._boxes(nearby)
        self._has_moved = not np.array_equal(boxes, self._boxes_before)
        self._boxes_before = boxes
        near = near_pairs(points / scope, boxes / scope, LEEWAY)
        numbers = np.fromiter(self._interests, np.int64)[near.points]
        players = np.fromiter(bodies, np.int64)[near.boxes]
        self._place_bodies(numbers << _PLAYER_BITS | players, near.gaps)

    def _centre(self, player: int) -> tuple[int, int]:
        x, y, _, _ = self._game.pose(self._bodies[player])
        return round(x), round(y)

    def _boxes(self, nearby: Nearby[object, object]) -> Floats:
        """Around the reach of each body, and of the unsettled events that led to it."""
        bodies = list(self._bodies.values())
        owners = list(range(len(bodies)))
        for index, track in enumerate(nearby.tracks.values()):
            for _, earlier in track.states if len(track.states) > 1 else ():
                bodies.append(earlier)
                owners.append(index)
        reaches = itertools.chain.from_iterable(map(self._game.reach, bodies))
        return boxes_around(np.fromiter(reaches, float).reshape(-1, 5), np.array(owners))

    def _place_bodies(self, pairs: Pairs, gaps: Floats) -> None:
        """`pairs` are those within the leeway, and `gaps` their squared distances in scopes."""
        known = self._pairs
        kept = np.isin(known, np.sort(pairs), assume_unique=True)
        in_scope = np.sort(pairs[gaps <= 1])
        entered = in_scope[np.isin(in_scope, known, assume_unique=True, invert=True)]
        self._pairs = np.sort(np.concatenate((known[kept], entered)), kind="stable")
        placement = functools.cache(self._tracker.placement)
        for pair in known[~kept].tolist():
            self._interests[pair >> _PLAYER_BITS].placed[pair & _PLAYER_MASK] = None
        for pair in entered.tolist():
            player = pair & _PLAYER_MASK
            self._interests[pair >> _PLAYER_BITS].placed[player] = placement(player)

    def _follow_cell(self, interest: Interest) -> None:
        assert interest.centre
        x, y = interest.centre[0] // self._side, interest.centre[1] // self._side
        if interest.cell != (x, y):
            interest.cell = x, y
            self._watch(interest, {(x + dx, y + dy) for dx, dy in _BLOCK})

    def _watch(self, interest: Interest, cells: set[Cell]) -> None:
        for cell in interest.cells - cells:
            self._watchers[cell].remove(interest)
            if not self._watchers[cell]:
                del self._watchers[cell]
        new, interest.cells = cells - interest.cells, cells
        for cell in new:
            self._watchers.setdefault(cell, set()).add(interest)
        for key in sorted(self._grid.within(new) - interest.keys):
            interest.keys.add(key)
            interest.scenery[key] = self._items[key]
