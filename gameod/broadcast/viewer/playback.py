"""Plays a broadcast's frames."""

import math
from collections import deque
from typing import Any

from msgspec.structs import replace

from gameod.broadcast.format.chunks import Chunk
from gameod.broadcast.format.frames import BroadcastFrame, Cut, FrameState
from gameod.broadcast.viewer.between_cuts import BetweenCuts
from gameod.broadcast.viewer.reverse import ReverseStep
from gameod.client.picture import Picture, Shown
from gameod.client.replica import Replica, track_of
from gameod.client.trajectory import Trajectory, states_of
from gameod.game import AnyGame, Nearby, Simulation, Track
from gameod.net.delta import apply_delta
from gameod.protocol.codec.game_codec import GameCodecs

Tracks = dict[int, Track[Any] | None]
UNDO_WORLD_BYTES = 16_000_000
"""It goes back less far than its memory, where so many chunks' worlds would have more."""


class _Still(Chunk):
    """A full state, which is shown until the frame that follows it has come."""


class Playback:
    """It can go back by `memory` chunks from the farthest. Any method may raise Malformed."""

    def __init__(self, game: AnyGame, memory: int = 0) -> None:
        self.game, self._codecs = game, GameCodecs(game, recorded=True)
        self.tick = 0.0
        self.live = True
        self.first: int | None = None
        """The chunk at which it began."""
        self._replica: Replica | None = None
        self._loaded: deque[Chunk] = deque()
        self._chunks: deque[Chunk] = deque()
        self._staged: deque[tuple[float, Cut, Tracks]] = deque()
        self._newest: dict[int, Track[Any]] = {}
        """Each body's newest track, which may be still to appear."""
        self._paths: dict[int, Trajectory] = {}
        self._world = b""
        self._cut_tick = 0
        self._between: BetweenCuts | None = None
        self._memory, self._oldest = memory, -math.inf
        """`_oldest` is the position that it can go back to."""
        self._past: deque[Chunk] = deque(maxlen=2 * memory)
        self._done: deque[tuple[float, Cut, Tracks, ReverseStep, bytes]] = deque()

    @property
    def nearby(self) -> Nearby[Any, Any] | None:
        return self._replica.nearby if self._replica else None

    def start(self, number: int, state: FrameState) -> None:
        """Go on from the state before this chunk."""
        if self.first is None:
            self.first = number
        cuts = [Cut(state.tick, [], state.whole())] if state.match else []
        self.add(_Still(number, state.tick, state.tick, BroadcastFrame(state.tick, cuts)))

    def add(self, chunk: Chunk) -> None:
        """The chunk that follows the last, or the state."""
        self._loaded.append(chunk)

    def remembers(self, position: float) -> bool:
        return self.first is not None and position >= max(self.first, self._oldest)

    def advance(self, position: float) -> bool:
        """Returns whether there is a frame for this position."""
        self._go_back(position)
        while self._loaded and self._loaded[0].number <= position + 1:
            self._stage(self._loaded.popleft())
        while self._staged and self._staged[0][0] <= position:
            at, cut, born = self._staged.popleft()
            if self._memory:
                undo = ReverseStep(self._replica, cut.changes, self._cut_tick)
                self._done.append((at, cut, born, undo, self._world))
            self._apply(cut, born)
        while len(self._chunks) > 1 and self._chunks[1].number <= position:
            self._past.append(self._chunks.popleft())
        if not self._chunks or self._chunks[0].number > position:
            return False
        chunk = self._chunks[0]
        self.tick = chunk.start + (chunk.end - chunk.start) * min(position - chunk.number, 1)
        self.live = chunk.frame.live
        if nearby := self.nearby:
            nearby._move_on(math.floor(self.tick))
        return not isinstance(chunk, _Still) and position < chunk.number + 1

    def picture(self) -> Picture:
        if not self._replica:
            return Picture(self.tick, {})
        nearby = self._replica.nearby
        if isinstance(self.game, Simulation):
            if not self._between:
                held, following = self._replica.held, self._following_world(nearby)
                tick = self._cut_tick
                self._between = BetweenCuts(self.game, self._codecs, nearby, tick, held, following)
            return self._between.picture(self.tick)
        self._paths = {player: self._path(player, track) for player, track in nearby.tracks.items()}
        bodies = {player: self._show(path) for player, path in self._paths.items()}
        return Picture(self.tick, bodies, nearby.world, nearby.scenery)

    def _following_world(self, nearby: Nearby[Any, Any]) -> tuple[int, Any] | None:
        """The tick and the world of the next cut, if that is at hand and goes on from this."""
        if not self._staged:
            return None
        cut = self._staged[0][1]
        if cut.changes and cut.changes.match is not None:
            return None
        world = self._world_of(cut)
        return cut.tick, nearby.world if world is None else self._codecs.world.decode(world)

    def _world_of(self, cut: Cut) -> bytes | None:
        """None if this cut, which is the next, leaves the world as it is."""
        if cut.changes and cut.world_delta is not None:
            return apply_delta(self._world, cut.world_delta)
        return cut.changes.world if cut.changes else None

    def _go_back(self, position: float) -> None:
        reach = min(self._memory, UNDO_WORLD_BYTES // max(len(self._world), 1))
        self._oldest = max(self._oldest, position - reach)
        while self._done and self._done[0][0] < self._oldest:
            self._done.popleft()
        while self._done and self._done[-1][0] > position:
            at, cut, born, undo, self._world = self._done.pop()
            self._replica = undo.restored()
            self._cut_tick, self._between = undo.tick, None
            self._staged.appendleft((at, cut, born))
        while self._past and self._chunks[0].number > position:
            self._chunks.appendleft(self._past.pop())

    def _stage(self, chunk: Chunk) -> None:
        """Events join their tracks ahead of time, so that the picture can lean towards them."""
        self._chunks.append(chunk)
        if not self._staged:
            self._between = None  # it was made without the next cut
        for cut in chunk.frame.cuts:
            born: Tracks = {}
            if cut.changes and cut.changes.match is not None:
                self._newest = {}
            for player, placed in cut.changes.bodies.items() if cut.changes else ():
                born[player] = None
                self._newest.pop(player, None)
                if placed:
                    track = track_of(placed, self.game, self._codecs.body.decode)
                    born[player] = self._newest[player] = track
            for player, back, data in cut.motions:
                if newest := self._newest.get(player):
                    newest._add(cut.tick - back, self._codecs.body.decode(data))
            self._staged.append((chunk.position(cut.tick), cut, born))

    def _apply(self, cut: Cut, born: Tracks) -> None:
        self._cut_tick, self._between = cut.tick, None
        changes = cut.changes and replace(cut.changes, world=self._world_of(cut))
        if changes and changes.world is not None:
            self._world = changes.world
        if changes and changes.match is not None:
            self._replica = Replica(self.game, self._codecs, replace(changes, bodies={}), deque())
        elif changes and self._replica:
            self._replica.change(replace(changes, bodies={}))
        if not (nearby := self.nearby):
            return
        for player, track in born.items():
            if track:
                nearby.tracks[player] = track
            else:
                nearby.tracks.pop(player, None)
        for track in nearby.tracks.values():
            track._settle(cut.tick)

    def _path(self, player: int, track: Track[Any]) -> Trajectory:
        states, known = states_of(track), self._paths.get(player)
        return known if known and known.states == states else Trajectory(self.game, states)

    def _show(self, path: Trajectory) -> Shown[Any]:
        body, place = path.body(math.floor(self.tick)), path.position(self.tick)
        return Shown(body, self.tick, place.real, place.imag, self.game.pose(body).facing)
