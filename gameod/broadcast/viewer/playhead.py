"""Shows any position of a frame store, in any order, while the frame store grows and forgets.

Whatever is asked of a position depends on the frames alone, and not on the way there.
"""

import math
from collections.abc import Iterator
from typing import Any

from gameod.broadcast.director.camera import Actor
from gameod.broadcast.format.chunks import Chunk, Mark
from gameod.broadcast.format.cues import Cue
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import KEYFRAME_CHUNKS, FrameState
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.viewer.playback import Playback
from gameod.client.picture import Picture
from gameod.game import AnyGame, Nearby, Outcome

MEMORY = 60
"""The chunks that it goes back, or forward, without beginning again at a keyframe."""
KEPT_CHUNKS = 500
"""Decoded, so that the timeline and a replay decode nothing twice."""
CUE_CHUNKS = 2 * KEYFRAME_CHUNKS
"""A cue is repeated at each interval of keyframes, so the one in force is within this reach."""


class Playhead:
    """Any method may raise Malformed."""

    def __init__(self, game: AnyGame, frame_store: FrameStore) -> None:
        self.game, self.frame_store = game, frame_store
        self.position = -math.inf
        """Of the last `seek`."""
        self._playback = Playback(game)
        self._next = 0
        """The first chunk that the playback lacks."""
        self._chunks: dict[int, Chunk] = {}
        self._cursor = -1, FrameState()

    @property
    def nearby(self) -> Nearby[Any, Any] | None:
        """The match, once a `seek` has found it. Any `seek` may replace this object."""
        return self._playback.nearby

    @property
    def live(self) -> bool:
        """False where the match was off the air."""
        return self._playback.live

    def holds(self, position: float) -> bool:
        number = math.floor(position)
        return (
            number in self.frame_store.frames and self.frame_store.keyframe_for(number) is not None
        )

    def seek(self, position: float) -> bool:
        """Returns whether there is a frame there. If not, the picture stays as it was."""
        self.position, number = position, math.floor(position)
        if (keyframe := self.frame_store.keyframe_for(number)) is None:
            return False
        near = self._playback.remembers(position) and number - self._next < MEMORY
        if not (near and all(self._chunk(each) for each in range(self._next, number))):
            # A large match has few keyframes, so the last one may be far back.
            start = keyframe if number - keyframe < MEMORY else number - KEYFRAME_CHUNKS
            self._playback, self._next = Playback(self.game, MEMORY), start
            self._playback.start(start, self.frame_store.state_before(start))
        while self._next <= number + 1 and (chunk := self._chunk(self._next)):
            self._playback.add(chunk)
            self._next += 1
        return self._playback.advance(position)

    def picture(self) -> Picture:
        return self._playback.picture()

    def actors(self, picture: Picture | None = None) -> dict[int, Actor]:
        """The bodies as a `CameraRig` takes them. Give the `picture` if it is at hand."""
        metre, picture = self.game.metre, picture or self.picture()
        actors = {}
        for player, at in picture.bodies.items():
            pose = picture.poses.get(player) or self.game.pose(at.body)
            actors[player] = Actor(at.x / metre, at.y / metre, at.facing, pose.radius / metre)
        return actors

    def layers(self, number: int) -> Layers | None:
        chunk = self._chunk(number)
        return chunk.frame.layers if chunk else None

    def cue(self, position: float) -> Cue | None:
        """The director's cue in force there."""
        number = math.floor(position)
        earlier = map(self.layers, range(number, number - CUE_CHUNKS, -1))
        return next((layers.cue for layers in earlier if layers and layers.cue), None)

    def marks(self, start: float, end: float) -> Iterator[Mark]:
        """The outcomes passed on the way from `start`, exclusive, to `end`."""
        for number in range(math.floor(start), math.floor(end) + 1):
            if chunk := self._chunk(number):
                yield from (mark for mark in chunk.marks if start < mark.at <= end)

    def cues(self, start: float, end: float) -> list[Outcome]:
        """What the game's step cued on the way from `start`, exclusive, to `end`."""
        chunks = filter(None, map(self._chunk, range(math.floor(start), math.floor(end) + 1)))
        return [cue for chunk in chunks for at, cue in chunk.game_cues if start < at <= end]

    def _chunk(self, number: int) -> Chunk | None:
        if number in self._chunks:
            return self._chunks[number]
        if (
            number not in self.frame_store.frames
            or (keyframe := self.frame_store.keyframe_for(number)) is None
        ):
            return None
        (start, state), self._cursor = self._cursor, (-1, FrameState())
        if not keyframe <= start <= number:
            start, state = keyframe, FrameState.from_keyframe(self.frame_store.keyframes[keyframe])
        for each in range(start, number + 1):
            self._chunks.pop(each, None)
            self._chunks[each] = chunk = Chunk.read(each, state, self.frame_store.frames[each])
        self._cursor = number + 1, state
        while len(self._chunks) > KEPT_CHUNKS:
            del self._chunks[next(iter(self._chunks))]
        return chunk
