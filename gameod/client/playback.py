"""Plays a broadcast's frames. A position is a chunk's number, with the fraction that has passed."""

import math
from collections import deque
from typing import Any, NamedTuple

from msgspec.structs import replace

from gameod.broadcast.frames import CHUNK_TICKS, Cut, State
from gameod.client.picture import Picture, Shown
from gameod.client.replica import Replica
from gameod.game import AnyGame, Nearby, Outcome, Track
from gameod.wire.codec import GameCodecs, Malformed, read_json_object
from gameod.wire.play import Announced

Tracks = dict[int, Track[Any] | None]


class _Span(NamedTuple):
    chunk: int
    start: int
    end: int
    cuts: list[Cut]
    live: bool = True
    playable: bool = True


class Playback:
    """Any method may raise Malformed."""

    def __init__(self, game: AnyGame) -> None:
        self.game, self._codecs = game, GameCodecs(game)
        self.tick = 0.0
        self.live = True
        self.first: int | None = None
        """The chunk at which it began."""
        self._state = State()
        self._replica: Replica | None = None
        self._loaded: deque[_Span] = deque()
        self._spans: deque[_Span] = deque()
        self._staged: deque[tuple[float, Cut, Tracks]] = deque()
        self._lives: dict[int, Track[Any]] = {}
        """Each body's newest track, which may be still to appear."""

    @property
    def nearby(self) -> Nearby[Any, Any] | None:
        return self._replica.nearby if self._replica else None

    def start(self, chunk: int, state: State) -> None:
        """Go on from the state before this chunk."""
        self._state, self.first = state, chunk if self.first is None else self.first
        cuts = [Cut(state.tick, [], state.whole())] if state.match else []
        self._loaded.append(_Span(chunk, state.tick, state.tick, cuts, playable=False))

    def load(self, chunk: int, data: bytes) -> None:
        """The frame that follows the last, or the state."""
        start, frame = self._state.tick, self._state.read(data)
        wholes = (cut for cut in frame.cuts if cut.changes and cut.changes.match is not None)
        start = next((cut.tick for cut in wholes), start)
        self._loaded.append(_Span(chunk, start, max(start, frame.tick), frame.cuts, frame.live))

    def advance(self, position: float) -> tuple[list[Outcome], bool]:
        """The outcomes passed on the way, and whether there is a frame for this position."""
        outcomes: list[Outcome] = []
        while self._loaded and self._loaded[0].chunk <= position + 1:
            self._stage(self._loaded.popleft())
        while self._staged and self._staged[0][0] <= position:
            outcomes += self._apply(*self._staged.popleft()[1:])
        while len(self._spans) > 1 and self._spans[1].chunk <= position:
            self._spans.popleft()
        if not self._spans or (span := self._spans[0]).chunk > position:
            return outcomes, False
        self.tick = span.start + (span.end - span.start) * min(position - span.chunk, 1)
        self.live = span.live
        if nearby := self.nearby:
            nearby._move_on(math.floor(self.tick))
        return outcomes, span.playable and position < span.chunk + 1

    def picture(self) -> Picture:
        tracks = nearby.tracks if (nearby := self.nearby) else {}
        return Picture(self.tick, {player: self._show(track) for player, track in tracks.items()})

    def _stage(self, span: _Span) -> None:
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
                    if life.resting:  # before its first state, a track stands still
                        life.states, life.resting = [], False
                    life.states.append((cut.tick - back, self._codecs.body.decode(data)))
            share = (cut.tick - span.start) / max(span.end - span.start, 1)
            self._staged.append((span.chunk + max(0, min(share, 0.999)), cut, born))

    def _apply(self, cut: Cut, born: Tracks) -> list[Outcome]:
        changes = cut.changes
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

    def _show(self, track: Track[Any]) -> Shown[Any]:
        """Events between two frames' ends were dropped, so the error is spread over that time."""
        pose, tick = self.game.pose, math.floor(self.tick)
        body = track.at(tick)
        here, then = pose(body), pose(track.at(tick + 1))
        x = here.x + (then.x - here.x) * (self.tick - tick)
        y = here.y + (then.y - here.y) * (self.tick - tick)
        past = [state for state in track.states if state[0] <= tick]
        if past and len(past) < len(track.states):
            (since, last), (until, coming) = past[-1], track.states[len(past)]
            aim, guess = pose(coming), pose(self.game.advance(last, until - since))
            share = max(1 - (until - self.tick) / min(until - since, CHUNK_TICKS), 0)
            x, y = x + (aim.x - guess.x) * share, y + (aim.y - guess.y) * share
        return Shown(body, self.tick, x, y, here.facing)


def read_outcome(item: Any) -> Outcome:
    """Its details are its whole line of the match log."""
    if not isinstance(item, Announced):
        raise Malformed("a broadcast's news are outcomes alone")
    line = read_json_object(item.details)
    kind, tick = line.get("type"), line.get("tick")
    if not isinstance(kind, str) or not isinstance(tick, int):
        raise Malformed("an outcome has no type or tick")
    return Outcome(kind, tick, tuple(item.actors), item.weight, line)
