"""Plays a broadcast's frames. A position is a chunk's number, with the fraction that has passed."""

import bisect
import math
from collections import deque
from operator import itemgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from gameod.broadcast.format.frames import BroadcastFrame, Cut, FrameState, position_of
from gameod.broadcast.format.outcomes import read_outcome
from gameod.broadcast.viewer.reverse import ReverseStep
from gameod.client.picture import Picture, Shown
from gameod.client.replica import Replica
from gameod.client.trajectory import Trajectory, states_of
from gameod.game import AnyGame, Nearby, Outcome, Track
from gameod.net.delta import apply_delta
from gameod.protocol.game_codec import GameCodecs

Tracks = dict[int, Track[Any] | None]
UNDO_WORLD_BYTES = 16_000_000
"""It goes back less far than its memory, where so many chunks' worlds would have more."""


class Span(NamedTuple):
    """A frame, with the ticks that it runs between."""

    chunk: int
    start: int
    end: int
    cuts: list[Cut]
    live: bool = True
    playable: bool = True

    @classmethod
    def of(cls, chunk: int, before: int, frame: BroadcastFrame) -> "Span":
        """`before` is the tick of the state that the frame was read from."""
        return cls(chunk, *frame.ticks(before), frame.cuts, frame.live)

    def position(self, cut: Cut) -> float:
        return position_of(cut.tick, self.chunk, self.start, self.end)


class Playback:
    """It can go back by `memory` chunks from the farthest. Any method may raise Malformed."""

    def __init__(self, game: AnyGame, memory: int = 0) -> None:
        self.game, self._codecs = game, GameCodecs(game)
        self.tick = 0.0
        self.live = True
        self.first: int | None = None
        """The chunk at which it began."""
        self.state = FrameState()
        """After the last frame that was loaded."""
        self._replica: Replica | None = None
        self._loaded: deque[Span] = deque()
        self._spans: deque[Span] = deque()
        self._staged: deque[tuple[float, Cut, Tracks]] = deque()
        self._lives: dict[int, Track[Any]] = {}
        """Each body's newest track, which may be still to appear."""
        self._paths: dict[int, Trajectory] = {}
        self._world = b""
        self._memory, self._oldest = memory, -math.inf
        """`_oldest` is the position that it can go back to."""
        self._past: deque[Span] = deque(maxlen=2 * memory)
        self._done: deque[tuple[float, Cut, Tracks, ReverseStep, bytes]] = deque()

    @property
    def nearby(self) -> Nearby[Any, Any] | None:
        return self._replica.nearby if self._replica else None

    def start(self, chunk: int, state: FrameState) -> None:
        """Go on from the state before this chunk."""
        self.state, self.first = state, chunk if self.first is None else self.first
        cuts = [Cut(state.tick, [], state.whole())] if state.match else []
        self._loaded.append(Span(chunk, state.tick, state.tick, cuts, playable=False))

    def load(self, chunk: int, data: bytes) -> None:
        """The frame that follows the last, or the state."""
        self.add(Span.of(chunk, self.state.tick, self.state.read(data)))

    def add(self, span: Span) -> None:
        """In place of `load`, for frames that have been read already."""
        self._loaded.append(span)

    def remembers(self, position: float) -> bool:
        return self.first is not None and position >= max(self.first, self._oldest)

    def advance(self, position: float) -> tuple[list[Outcome], bool]:
        """The outcomes passed on the way, and whether there is a frame for this position."""
        outcomes: list[Outcome] = []
        self._go_back(position)
        while self._loaded and self._loaded[0].chunk <= position + 1:
            self._stage(self._loaded.popleft())
        while self._staged and self._staged[0][0] <= position:
            at, cut, born = self._staged.popleft()
            if self._memory:
                self._done.append(
                    (at, cut, born, ReverseStep(self._replica, cut.changes), self._world)
                )
            outcomes += self._apply(cut, born)
        while len(self._spans) > 1 and self._spans[1].chunk <= position:
            self._past.append(self._spans.popleft())
        if not self._spans or (span := self._spans[0]).chunk > position:
            return outcomes, False
        self.tick = span.start + (span.end - span.start) * min(position - span.chunk, 1)
        self.live = span.live
        if nearby := self.nearby:
            nearby._move_on(math.floor(self.tick))
        return outcomes, span.playable and position < span.chunk + 1

    def picture(self) -> Picture:
        tracks = nearby.tracks if (nearby := self.nearby) else {}
        paths = {player: self._path(player, track) for player, track in tracks.items()}
        self._paths = paths
        return Picture(self.tick, {player: self._show(path) for player, path in paths.items()})

    def _go_back(self, position: float) -> None:
        reach = min(self._memory, UNDO_WORLD_BYTES // max(len(self._world), 1))
        self._oldest = max(self._oldest, position - reach)
        while self._done and self._done[0][0] < self._oldest:
            self._done.popleft()
        while self._done and self._done[-1][0] > position:
            at, cut, born, undo, self._world = self._done.pop()
            self._replica = undo.restored()
            self._staged.appendleft((at, cut, born))
        while self._past and self._spans[0].chunk > position:
            self._spans.appendleft(self._past.pop())

    def _stage(self, span: Span) -> None:
        """Events join their tracks ahead of time, so that the picture can lean towards them."""
        self._spans.append(span)
        for cut in span.cuts:
            born: Tracks = {}
            if cut.changes and cut.changes.match is not None:
                self._lives = {}
            for player, placed in cut.changes.bodies.items() if cut.changes else ():
                born[player] = None
                self._lives.pop(player, None)
                if placed:
                    first = placed.tick, self._codecs.body.decode(placed.state)
                    track = Track(self.game.advance, placed.epoch, [first], placed.resting)
                    born[player] = self._lives[player] = track
            for player, back, data in cut.motions:
                if life := self._lives.get(player):
                    life._wake(cut.tick - back)
                    state = cut.tick - back, self._codecs.body.decode(data)
                    bisect.insort(life.states, state, key=itemgetter(0))
            self._staged.append((span.position(cut), cut, born))

    def _apply(self, cut: Cut, born: Tracks) -> list[Outcome]:
        changes = cut.changes
        if changes and cut.world_delta is not None:
            changes = replace(changes, world=apply_delta(self._world, cut.world_delta))
        if changes and changes.world is not None:
            self._world = changes.world
        if changes and changes.match is not None:
            self._replica = Replica(self.game, self._codecs, replace(changes, bodies={}), deque())
        elif changes and self._replica:
            self._replica.change(replace(changes, bodies={}))
        if not (nearby := self.nearby):
            return []
        for player, track in born.items():
            if track:
                nearby.tracks[player] = track
            else:
                nearby.tracks.pop(player, None)
        for track in nearby.tracks.values():
            while len(track.states) > 1 and track.states[1][0] <= cut.tick:
                del track.states[0]
        return [read_outcome(item) for item in changes.news] if changes else []

    def _path(self, player: int, track: Track[Any]) -> Trajectory:
        states, known = states_of(track), self._paths.get(player)
        return known if known and known.states == states else Trajectory(self.game, states)

    def _show(self, path: Trajectory) -> Shown[Any]:
        body, place = path.body(math.floor(self.tick)), path.position(self.tick)
        return Shown(body, self.tick, place.real, place.imag, self.game.pose(body).facing)
