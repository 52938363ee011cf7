"""What a live broadcast and a recording have in common, for whoever shows them."""

from collections import deque
from typing import Any

from gameod.client.picture import Picture, Status
from gameod.client.playback import Playback
from gameod.content.library import Library
from gameod.game import TICK_RATE, AnyGame, Nearby, Outcome

MAX_NEWS = 4096


class Viewing:
    def __init__(self, content: Library | None) -> None:
        self.content = content
        self.status = Status.CONNECTING
        """WAITING while the match is off the air, and MOVING while the picture is frozen."""
        self.problem: str | None = None
        """Why it is closed, in one line, unless by `leave` or by the end of a recording."""
        self.title = ""
        self._playback: Playback | None = None
        self._news: deque[Outcome] = deque(maxlen=MAX_NEWS)
        self._due = self._frozen = 0.0

    @property
    def game(self) -> AnyGame | None:
        return self._playback.game if self._playback else None

    @property
    def nearby(self) -> Nearby[Any, Any] | None:
        """The match, once there is a picture. A full state replaces this object."""
        return self._playback.nearby if self._playback else None

    @property
    def frames(self) -> int:
        """Those that have been due, at 60 a second."""
        return round(self._due * TICK_RATE)

    @property
    def frozen_frames(self) -> int:
        return round(self._frozen * TICK_RATE)

    def picture(self) -> Picture:
        return self._playback.picture() if self._playback else Picture(0, {})

    def news(self) -> list[Outcome]:
        """The outcomes shown since the last call. The details of each are its line of the log.

        One with a negative weight was missed for too long to have its actors or its picture.
        """
        news = list(self._news)
        self._news.clear()
        return news

    def _play(self, playback: Playback, position: float, seconds: float) -> None:
        outcomes, decoded = playback.advance(position)
        self._news += outcomes
        self._due, self._frozen = self._due + seconds, self._frozen + (0 if decoded else seconds)
        if playback.nearby:
            on_air = Status.PLAYING if playback.live else Status.WAITING
            self.status = on_air if decoded or not self._due else Status.MOVING
