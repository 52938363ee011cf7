"""Chooses a shot where the director has given none that can be shown."""

from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.broadcast.viewer.playhead import Playhead

AHEAD = 15
"""The chunks before an outcome at which it goes to its actor. A spectator has 20 in hand."""
SHORTEST, LINGER = 12, 6
"""Chunks that a shot lasts at least, and that it stays where its actor has vanished."""


class FallbackShots:
    """Chases whoever is in the next outcome, and until then stays with whom it has."""

    def __init__(self) -> None:
        self._cue = Cue(0, CameraShot(Framing.OVERHEAD))
        self._seen = 0.0
        """When its actor last had a body."""

    def cue(self, playhead: Playhead) -> Cue:
        position, cue = playhead.position, self._cue
        bodies = playhead.picture().bodies
        kept = [actor for actor in cue.shot.actors if actor in bodies]
        if kept:
            self._seen = position
        holds = not kept or abs(position - cue.since) < SHORTEST
        if cue.shot.actors and holds and 0 <= position - self._seen < LINGER:
            return cue
        coming = (mark.outcome.actors[:1] for mark in playhead.marks(position, position + AHEAD))
        wanted = [actor for actors in coming for actor in actors if actor in bodies]
        actors = tuple([*wanted, *kept, *bodies][:1])
        if actors != cue.shot.actors:
            shot = CameraShot(Framing.CHASE if actors else Framing.OVERHEAD, actors)
            self._cue, self._seen = Cue(int(position), shot), position
        return self._cue
