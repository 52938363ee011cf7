"""What a live broadcast and a recording have in common, for whoever shows them.

The viewer has a place on a timeline, in seconds, and may move it at will. `news` takes no notice:
it gives each outcome once, in order, up to the farthest that the broadcast has come.
"""

import abc
from collections.abc import Iterator, Sequence
from typing import Any

from gameod.broadcast.format.chunks import Mark
from gameod.broadcast.viewer.playhead import Playhead
from gameod.client.picture import Picture, Status
from gameod.content.delivery.library import Library
from gameod.game import TICK_RATE, AnyGame, Nearby, Outcome

SPEEDS = 0.1, 0.25, 0.5, 1, 2, 4, 8, 16


class Viewing(abc.ABC):
    def __init__(self, content: Library | None) -> None:
        self.content = content
        self.status = Status.CONNECTING
        """WAITING while the match is off the air, and MOVING while the picture is frozen."""
        self.problem: str | None = None
        """Why it is closed, in one line, unless by `leave` or by the end of a recording."""
        self.title = ""
        self.game: AnyGame | None = None
        self.paused = False
        self.speed = 1.0
        self.seconds = 0.0
        """The viewer's place. Change it with `seek`."""
        self._due = self._frozen = 0.0

    @property
    def frames(self) -> int:
        """Those that have been due, at 60 a second."""
        return round(self._due * TICK_RATE)

    @property
    def frozen_frames(self) -> int:
        return round(self._frozen * TICK_RATE)

    @property
    @abc.abstractmethod
    def nearby(self) -> Nearby[Any, Any] | None:
        """The match, once there is a picture. A full state replaces this object."""

    @property
    @abc.abstractmethod
    def span(self) -> tuple[float, float]:
        """The first and the last place that the viewer can go to."""

    @property
    @abc.abstractmethod
    def marks(self) -> Sequence[Mark]:
        """The outcomes so far known, in order, each at its place."""

    @abc.abstractmethod
    def picture(self) -> Picture: ...

    @abc.abstractmethod
    def news(self) -> list[Outcome]:
        """The outcomes since the last call.

        One with a negative weight was missed for too long to have its actors or its picture.
        """

    @abc.abstractmethod
    def playhead(self) -> Playhead | None:
        """The broadcast at the viewer's place. Raises Malformed."""

    @abc.abstractmethod
    def seek(self, seconds: float) -> None:
        """Go to the nearest place within the `span`."""

    @abc.abstractmethod
    def leave(self) -> None: ...

    def outcomes_so_far(self) -> Iterator[Outcome]:
        """Those that are known, up to the viewer's place."""
        return (mark.outcome for mark in self.marks if mark.at <= self.seconds)

    def shift(self, steps: int) -> None:
        """Go so many of the `SPEEDS` faster, or slower."""
        place = min(range(len(SPEEDS)), key=lambda index: abs(SPEEDS[index] - self.speed))
        self.speed = SPEEDS[max(0, min(place + steps, len(SPEEDS) - 1))]
