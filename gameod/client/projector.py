"""Plays a recording."""

from collections.abc import Callable, Iterator

from gameod.broadcast.frames import CHUNK_SECONDS
from gameod.broadcast.recording import Recording
from gameod.catalog import installed_game
from gameod.client.picture import Status
from gameod.client.playback import Playback
from gameod.client.viewing import Viewing
from gameod.content.library import Library
from gameod.game import AnyGame
from gameod.wire.codec import Malformed
from gameod.wire.text import printable


class Projector(Viewing):
    """Raises ValueError, with a line for the user, if the recording's game is not installed."""

    transport = "file"

    def __init__(
        self, recording: Recording, games: Callable[[str], AnyGame] = installed_game
    ) -> None:
        super().__init__(None)
        self.recording = recording
        self.seconds = 0.0
        """How much has been played."""
        self._games = {reel.programme.game: games(reel.programme.game) for reel in recording.reels}
        self._chunks = self._load()
        self._chunk, self._into = 0, 1.0
        self.advance(0)

    def advance(self, seconds: float) -> None:
        self._into += seconds / CHUNK_SECONDS
        try:
            while self._into >= 1 and self.status is not Status.CLOSED:
                if self._playback:
                    self._play(self._playback, self._chunk + 0.9999, 0)
                if (chunk := next(self._chunks, None)) is None:
                    seconds -= (self._into - 1) * CHUNK_SECONDS
                    self._due, self.status = self._due + seconds, Status.CLOSED
                else:
                    self._chunk, self._into = chunk, self._into - 1
            if self._playback and self.status is not Status.CLOSED:
                self._play(self._playback, self._chunk + self._into, seconds)
        except Malformed as error:
            self.problem = printable(f"the recording cannot be shown: {error}")
            self.status = Status.CLOSED
        self.seconds = self._due

    def _load(self) -> Iterator[int]:
        """Each chunk's number in turn, with the one after it loaded too."""
        for reel in self.recording.reels:
            self.title = printable(reel.programme.title)
            self.content = Library.of(reel.pack)
            for run in reel.runs():
                self._playback = playback = Playback(self._games[reel.programme.game])
                playback.start(run.start, reel.tape.state_before(run.start))
                playback.load(run.start, reel.tape.frames[run.start])
                for chunk in run:
                    if chunk + 1 in run:
                        playback.load(chunk + 1, reel.tape.frames[chunk + 1])
                    yield chunk
