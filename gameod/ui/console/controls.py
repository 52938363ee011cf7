"""What the keys of a console do. Nothing here draws."""

import math
from collections.abc import Sequence

from gameod.broadcast.format.chunks import Mark
from gameod.broadcast.format.cues import CameraShot, Clip, Cue, Framing
from gameod.broadcast.format.director_orders import (
    REPLAY_REACH,
    Caption,
    CutTo,
    HandBack,
    ImageOrder,
    ReplayOrder,
)
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.viewer.console import Console
from gameod.broadcast.viewer.console_buffer import ConsoleBuffer
from gameod.broadcast.viewer.playhead import Playhead

BEFORE, AFTER = 8, 4
"""The chunks around a moment that its replay shows."""
SLOW, STILL_CHUNKS, CAPTION_CHUNKS = 40, 15, 30
WARNING = 10
"""The chunks before a moment to which a console jumps."""
PAIRS = Framing.TWO_SHOT, Framing.DOLLY


class ConsoleControls:
    """Each order raises ValueError with a line for the user."""

    def __init__(
        self, console: Console, buffer: ConsoleBuffer, slides: Sequence[tuple[str, bytes]]
    ) -> None:
        self.console, self.buffer, self.slides = console, buffer, list(slides)
        self.playhead = Playhead(buffer.game, buffer.frame_store)
        self.air = Playhead(buffer.game, buffer.air)
        self._lookahead = Playhead(buffer.game, buffer.frame_store)
        self.framing, self.player, self.slide = Framing.CHASE, -1, 0
        self.mark: float | None = None
        """The moment to replay, if it is not the last outcome."""
        self._picked = Cue(0, CameraShot(Framing.OVERHEAD))
        self._choice: tuple[Framing, int] | None = None

    @property
    def chunk(self) -> int:
        return math.floor(self.console.position)

    @property
    def players(self) -> list[int]:
        return sorted(self.playhead.nearby.players) if self.playhead.nearby else []

    @property
    def driving(self) -> list[int]:
        return sorted(self.playhead.nearby.tracks) if self.playhead.nearby else []

    def moments(self, start: float, end: float) -> list[Mark]:
        marks = self._lookahead.marks(max(start, self.buffer.first - 1), min(end, self.buffer.cut))
        return [mark for mark in marks if mark.outcome.weight > 0 and mark.outcome.actors]

    def coming(self) -> list[Mark]:
        return self.moments(self.console.position, self.console.position + 2 * REPLAY_REACH)

    # Choosing

    def picked(self) -> Cue:
        """The camera in the preview."""
        if self.player not in self.players:
            self.player = next(iter(self.driving), -1)
        partner = set(self._picked.shot.actors[1:]) & set(self.driving)
        alone = self.framing in PAIRS and not partner and len(self._actors()) > 1
        if self._choice != (self.framing, self.player) or self._picked.since > self.chunk or alone:
            self._choice = self.framing, self.player
            self._picked = Cue(self.chunk, CameraShot(self.framing, self._actors()))
        return self._picked

    def next_player(self, step: int) -> None:
        if players := self.driving or self.players:
            later = [player for player in players[::step] if (player - self.player) * step > 0]
            self.player = (later or players[::step])[0]

    def next_moment(self) -> None:
        """Preview whoever is in the next moment, and go to just before it."""
        coming = self.coming()
        if not coming:
            raise ValueError("no moment is coming in the buffer")
        self.player = coming[0].outcome.actors[0]
        self.console.move(max(coming[0].at - WARNING - self.console.position, 0) * CHUNK_SECONDS)

    def _actors(self) -> tuple[int, ...]:
        """A shot of two takes the nearest as the second."""
        actors = self.playhead.actors()
        if self.player < 0 or self.framing is Framing.OVERHEAD:
            return ()
        if self.framing not in PAIRS or not (first := actors.pop(self.player, None)):
            return (self.player,)
        others = sorted(actors, key=lambda other: math.dist(actors[other][:2], first[:2]))
        return self.player, *others[:1]

    # Ordering

    def take(self) -> None:
        self.console.order(CutTo(self.chunk, self.picked().shot))

    def hand_back(self) -> None:
        self.console.order(HandBack(self.chunk))

    def replay(self, speed: int) -> None:
        """Of the mark, or else of the last moment, or else of what has just been."""
        now, shot = self.chunk, self.picked().shot
        at = now - AFTER if self.mark is None else self.mark
        if self.mark is None and (past := self.moments(now - REPLAY_REACH + 2 * BEFORE, now)):
            at, shot = past[-1].at, CameraShot(self.framing, past[-1].outcome.actors[:2])
        start, end = max(at - BEFORE, self.buffer.first), min(at + AFTER, now)
        if end <= start:
            raise ValueError("a replay must be of something that has happened")
        clip = Clip(round(100 * (start if speed > 0 else end)), speed)
        chunks = max(math.floor((end - start) * 100 / abs(speed)), 1)
        self.console.order(ReplayOrder(now, shot, clip, chunks))
        self.mark = None

    def freeze(self) -> None:
        clip = Clip(100 * self.chunk if self.mark is None else round(100 * self.mark), 0)
        self.console.order(ReplayOrder(self.chunk, self.picked().shot, clip, STILL_CHUNKS))
        self.mark = None

    def caption(self, text: str) -> None:
        self.console.order(Caption(self.chunk, text.strip(), CAPTION_CHUNKS))

    def toggle_slide(self) -> None:
        if not self.slides:
            raise ValueError("there is no image: drop one on this window, or use --image")
        file = self.slides[self.slide][1]
        removed = self.buffer.rundown.image(self.chunk) == file
        self.console.order(ImageOrder(self.chunk, b"" if removed else file))
