"""Plays a recording, from any place and at any speed."""

import bisect
import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gameod.broadcast.format.chunks import Mark
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.layers import NO_LAYERS, Layers
from gameod.broadcast.format.recording import Recording
from gameod.broadcast.viewer.playhead import Playhead
from gameod.broadcast.viewer.viewing import Viewing
from gameod.catalog import find_game, installed_game
from gameod.client.picture import Picture, Status
from gameod.content.delivery.library import Library
from gameod.game import TICK_RATE, AnyGame, Nearby, Outcome
from gameod.net.message import Malformed
from gameod.net.text import printable
from gameod.versions import STATE, Version, check_version, version_of


class _Run(NamedTuple):
    """Consecutive chunks of one broadcast, and their place in the recording."""

    before: int
    """The chunks of the runs before it."""
    broadcast: int
    chunks: range


def _recorded_version(game: AnyGame, name: str, version: Version) -> AnyGame:
    """The game, or that of its `earlier_versions` which has the recording's classes.

    A recording holds results, so it outlives any change that keeps the classes.
    """
    fields = version.get(STATE)
    found = game
    for file in game.earlier_versions:
        # Format 1 has no digest, so its recordings get the oldest version.
        if fields == version_of(found)[STATE]:
            break
        owner = next(kind for kind in type(game).__mro__ if "earlier_versions" in vars(kind))
        found = find_game(str(Path(inspect.getfile(owner)).parent / file))
    if fields and fields != version_of(found)[STATE]:
        check_version(game, name, {STATE: fields}, "the recording")
    return found


class RecordingPlayer(Viewing):
    """Raises ValueError, with a line for the user, if the recording's game is missing or another.

    Its `marks` are found as it plays, or sooner by `survey`. After a leap, `news` waits for them.
    """

    transport = "file"

    def __init__(
        self, recording: Recording, games: Callable[[str], AnyGame] = installed_game
    ) -> None:
        super().__init__(None)
        self.recording = recording
        self.closes = True
        """Whether it is closed at the end. If not, it pauses there."""
        self.layers: dict[int, Layers] = {}
        """Those surveyed that are not empty, by the chunks from the recording's start."""
        programmes = [broadcast.programme for broadcast in recording.broadcasts]
        names = dict.fromkeys(programme.game for programme in programmes)
        current = {name: games(name) for name in names}
        self._games = [
            _recorded_version(current[programme.game], programme.game, programme.version)
            for programme in programmes
        ]
        """One for each broadcast."""
        self._runs: list[_Run] = []
        self._length = 0
        for index, broadcast in enumerate(recording.broadcasts):
            for chunks in broadcast.frame_store.runs():
                self._runs.append(_Run(self._length, index, chunks))
                self._length += len(chunks)
        self._playhead: Playhead | None = None
        self._marks: list[Mark] = []
        self._clocks: list[float] = []
        """The match's clock at the start of each chunk that has been surveyed."""
        self._survey, self._surveyed = self._read(), 0
        self._farthest, self._told = 0.0, 0
        self.advance(0)

    @property
    def nearby(self) -> Nearby[Any, Any] | None:
        return self._playhead.nearby if self._playhead else None

    @property
    def span(self) -> tuple[float, float]:
        return 0, self._length * CHUNK_SECONDS

    @property
    def marks(self) -> Sequence[Mark]:
        return self._marks

    def picture(self) -> Picture:
        return self._playhead.picture() if self._playhead else Picture(0, {})

    def playhead(self) -> Playhead | None:
        return self._playhead

    def news(self) -> list[Outcome]:
        start = self._told
        self._told = bisect.bisect(self._marks, self._farthest, key=lambda mark: mark.at)
        return [mark.outcome for mark in self._marks[start : self._told]]

    def advance(self, seconds: float) -> None:
        """So much of the viewer's time has passed."""
        if self.status is Status.CLOSED:
            return
        end, step = self.span[1], 0 if self.paused else seconds * self.speed
        self._due += min(step, end - self.seconds) / self.speed
        self.seek(self.seconds + step)
        if self._surveyed * CHUNK_SECONDS <= self.seconds:
            self.survey(math.ceil(step / CHUNK_SECONDS) + 1)
        if self.seconds >= end:
            self.paused = True
            if self.closes:
                self.leave()

    def seek(self, seconds: float) -> None:
        if self.status is Status.CLOSED or not self._runs:
            return
        self.seconds = max(0, min(seconds, self.span[1]))
        self._farthest = max(self._farthest, self.seconds)
        place = min(self.seconds / CHUNK_SECONDS, self._length - 1e-4)
        run = self._runs[bisect.bisect(self._runs, place, key=lambda run: run.before) - 1]
        broadcast = self.recording.broadcasts[run.broadcast]
        if not (self._playhead and self._playhead.frame_store is broadcast.frame_store):
            self.game = self._games[run.broadcast]
            self.title = printable(broadcast.programme.title)
            self.content = Library.of(broadcast.pack)
            self._playhead = Playhead(self.game, broadcast.frame_store)
        try:
            self._playhead.seek(min(run.chunks.start + place - run.before, run.chunks.stop - 1e-4))
            self.status = Status.PLAYING if self._playhead.live else Status.WAITING
        except Malformed as error:
            self._fail(error)

    def survey(self, chunks: float = math.inf) -> bool:
        """Find the marks of so many more chunks. Returns whether any are left to read."""
        until = min(self._surveyed + chunks, self._length)
        try:
            while self._surveyed < until:
                self._marks += next(self._survey)
                self._surveyed += 1
        except Malformed as error:
            self._surveyed = self._length
            self._fail(error)
        return self._surveyed < self._length

    def clock_at(self, seconds: float) -> float:
        """The match's clock so far into the recording. Beyond the survey, it is a guess."""
        if not self._clocks:
            return seconds
        place = min(int(seconds / CHUNK_SECONDS), len(self._clocks) - 1)
        return self._clocks[place] + seconds - place * CHUNK_SECONDS

    def place_of(self, clock: float, first: int = 0) -> int:
        """The first chunk from `first` on at which the match's clock shows this time or a later."""
        self.survey()
        places = range(first, len(self._clocks))
        later = (place for place in places if self._clocks[place] >= clock - CHUNK_SECONDS / 2)
        return next(later, len(self._clocks))

    def leave(self) -> None:
        """`news` then has all that it owes."""
        self.survey(self._farthest / CHUNK_SECONDS + 1 - self._surveyed)
        self.status = Status.CLOSED

    def _fail(self, error: Malformed) -> None:
        self.problem = printable(
            f"the recording cannot be shown: it needs the version of the game that made it, "
            f"or else is damaged ({error})"
        )
        self.status = Status.CLOSED

    def _read(self) -> Iterator[list[Mark]]:
        for run in self._runs:
            for chunk in self.recording.broadcasts[run.broadcast].frame_store.chunks(run.chunks):
                first = run.chunks.start
                self._clocks.append(chunk.start / TICK_RATE)
                if chunk.frame.layers != NO_LAYERS:
                    self.layers[chunk.number - first + run.before] = chunk.frame.layers
                yield [Mark((at - first + run.before) * CHUNK_SECONDS, o) for at, o in chunk.marks]
