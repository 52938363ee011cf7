"""Where the camera is: in the player's head, over their wreck, by the beacon, or as directed."""

import math

from gameod.drawing import Camera, ease, shortest_turn
from gameod.games.brawl.ruins.plan import METRE
from gameod.games.brawl.state import EYES, Bout, Phase
from gameod.games.brawl.view.cast import Cast, DrawnFighter
from gameod.games.brawl.view.input_reader import InputReader
from gameod.painter import Frame

FOV = 62


class PlayerCamera:
    def __init__(self) -> None:
        self.inside: DrawnFighter | None = None
        """The fighter through whose eyes it looks."""
        self.subject: tuple[float, float, float] | None = None
        """What it looks at from outside, which nothing should hide."""
        self.killer: int | None = None
        self._at, self._yaw, self._pitch = [0.0, 0.0, 0.0], 0.0, 0.0

    def camera(
        self, size: tuple[int, int], frame: Frame, cast: Cast, input_reader: InputReader
    ) -> Camera:
        bout: Bout = frame.nearby.world
        self.inside = self.subject = None
        for outcome in frame.outcomes:
            if outcome.type == "frag" and outcome.actors[1] == frame.me:
                self.killer = outcome.actors[0]
        if bout.phase is Phase.LOBBY:
            self.killer = None
        if frame.viewpoint:
            self.subject = (*frame.viewpoint.focus, 1.2)
            return Camera.at(size, frame.viewpoint)
        if me := cast.actors.get(frame.me or 0):
            self.inside, self.killer = me, None
            input_reader.look(frame.controls, frame.seconds, frame.picture.tick, me.body)
            bob = 0.035 * me.pace * math.cos(2 * me.phase)
            self._at = [me.x, me.y, EYES / METRE + bob]
            self._yaw, self._pitch = input_reader.yaw, input_reader.pitch
        elif bout.phase is Phase.FIGHT and frame.me and self._at[2]:
            self._rise(frame, cast)
        else:
            self._circle(bout, cast.now)
        widened = math.tan(math.radians(FOV / 2)) * max(1, 1.5 * size[1] / size[0])
        return Camera(size, self._at, self._yaw, self._pitch, 2 * math.degrees(math.atan(widened)))

    def _rise(self, frame: Frame, cast: Cast) -> None:
        """From where the player fell, turning to whoever did it."""
        share, (x, y, z) = ease(frame.seconds, 0.35), self._at
        self._at[2] += (4 - z) * share
        if killer := cast.actors.get(self.killer or 0):
            dx, dy = killer.x - x, killer.y - y
            self._yaw += shortest_turn(self._yaw, math.degrees(math.atan2(dy, dx))) * share
            self._pitch += (
                math.degrees(math.atan2(1 - z, math.hypot(dx, dy))) - self._pitch
            ) * share

    def _circle(self, bout: Bout, seconds: float) -> None:
        self._yaw, self._pitch = 6 * seconds % 360, -4
        (x, y), turn = bout.beacon, math.radians(self._yaw)
        self._at = [x / METRE - 9 * math.cos(turn), y / METRE - 9 * math.sin(turn), 3]
