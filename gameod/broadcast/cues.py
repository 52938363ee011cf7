"""What a director tells every spectator to show."""

import enum

from gameod.wire.codec import Message


class Framing(enum.IntEnum):
    CHASE = 0
    TWO_SHOT = 1
    FIXED = 2
    OVERHEAD = 3
    DOLLY = 4
    ZOOM = 5
    ORBIT = 6


class Shot(Message, frozen=True):
    framing: Framing
    actors: tuple[int, ...] = ()


class Clip(Message, frozen=True):
    """A replay. The match streams on beneath it, so the delay never grows."""

    start: int
    """The position that it begins at, in hundredths of a chunk."""
    speed: int
    """Per cent: 0 freezes, and less plays in reverse."""


class Cue(Message, frozen=True):
    """Holds from the start of chunk `since` until the next cue."""

    since: int
    shot: Shot
    clip: Clip | None = None
    caption: str = ""
    image: bytes = b""
    """The hash of a picture to lay over the match."""

    def shown(self, position: float) -> float:
        """The position in the match to draw when the broadcast is at `position`."""
        if not self.clip:
            return position
        return (self.clip.start + (position - self.since) * self.clip.speed) / 100
