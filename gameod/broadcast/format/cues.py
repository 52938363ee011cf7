"""What a director tells every spectator to show."""

import enum

from gameod.net.message import Message


class Framing(enum.IntEnum):
    """How a camera stands and moves in relation to its subject."""

    CHASE = 0
    TWO_SHOT = 1
    FIXED = 2
    OVERHEAD = 3
    DOLLY = 4
    ZOOM = 5
    ORBIT = 6


class CameraShot(Message, frozen=True):
    """The camera rig chooses whatever is left at its default."""

    framing: Framing
    actors: tuple[int, ...] = ()
    """The subject, and then whom else to keep in the picture."""
    bearing: int | None = None
    """The way the camera looks, in degrees: from the subject's facing in a chase, from the line
    to the second actor in a two-shot, and otherwise from the x axis."""
    pitch: int = 0
    """Degrees downwards."""
    reach: int = 0
    """Decimetres from the camera to what it looks at."""
    mark: tuple[int, int] | None = None
    """The place that a camera which stands still is set up for, in decimetres."""
    sweep: int = 1
    """1 or -1: the way that an orbit or a dolly moves."""
    start: int | None = None
    """The chunk at which the camera's move begins, since a shot may last for several cues."""
    rise: tuple[int, int, int] | None = None
    """The pitch that the camera climbs to, and from and until when it is there.

    Those are in chunks after `start`.
    """


class Clip(Message, frozen=True):
    """A replay. The match streams on beneath it, so the delay never grows."""

    start: int
    """The position that it begins at, in hundredths of a chunk."""
    speed: int
    """Per cent: 0 freezes, and less plays in reverse."""


class Cue(Message, frozen=True):
    """Holds from the start of chunk `since` until the next cue."""

    since: int
    shot: CameraShot
    clip: Clip | None = None
    caption: str = ""
    image: bytes = b""
    """The hash of a picture to lay over the match."""
    logo: bytes = b""
    """The hash of a small picture for a corner."""

    def shown(self, position: float) -> float:
        """The position in the match to draw when the broadcast is at `position`."""
        if not self.clip:
            return position
        return (self.clip.start + (position - self.since) * self.clip.speed) / 100
