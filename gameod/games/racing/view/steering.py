"""Turns held and tapped controls into commands."""

from collections import deque

from gameod.games.racing.state import MAX_SPEED, MAX_TURN, MIN_SPEED, Car, Drive
from gameod.painter import Action, Controls

ACTIONS = (
    Action("left", "Steer left", ("LEFT", "A", "pad:stick_left")),
    Action("right", "Steer right", ("RIGHT", "D", "pad:stick_right")),
    Action("hard_left", "90° left", ("Q", "pad:lb", "pad:left")),
    Action("hard_right", "90° right", ("E", "pad:rb", "pad:right")),
    Action("faster", "Accelerate", ("UP", "W", "pad:rt", "pad:a")),
    Action("slower", "Brake", ("DOWN", "S", "pad:lt", "pad:b")),
    Action("glance_left", "Glance left", ("Z", "pad:look_left")),
    Action("glance_right", "Glance right", ("X", "pad:look_right")),
    Action("glance_back", "Glance back", ("C", "pad:look_down")),
    Action("camera_nearer", "Camera nearer", ("EQUALS", "pad:up")),
    Action("camera_farther", "Camera farther", ("MINUS", "pad:down")),
    Action("camera_higher", "Camera higher", ("PAGEUP",)),
    Action("camera_lower", "Camera lower", ("PAGEDOWN",)),
)
SIDES = {"left": 1, "right": -1}
QUICK_TURNS = {"hard_left": 90, "hard_right": -90}
PEDALS = {"faster": 1, "slower": -1}
MAX_PUSHES = 4
"""Taps on the pedals that wait their turn. Past this the oldest go."""

TURN_TICKS = 2
THROTTLE_TICKS = 3
"""Ticks between the commands of a held control: each is an event for every mirror."""
TURN_RATE = 4.5
"""Degrees a tick, which a held key reaches after `WIND_UP` ticks."""
WIND_UP = 9


class Steering:
    def __init__(self) -> None:
        self._side = 0
        self._began = self._turned_at = self._throttled_at = 0
        self._sent, self._wanted = 0, 0.0  # degrees in this hold
        self._pushes: deque[int] = deque(maxlen=MAX_PUSHES)

    def commands(self, controls: Controls, tick: int, car: Car | None) -> list[Drive]:
        if car is None or car.hold:
            self._side = 0
            self._pushes.clear()
            return []
        turns = []
        for action in controls.taps:
            if action in QUICK_TURNS:
                turns.append(QUICK_TURNS[action])
            elif action in SIDES and not 0 < controls.level(action) < 1:  # a key, not a stick
                turns.append(self._begin(SIDES[action], tick))
        if turn := self._hold(controls.level("left") - controls.level("right"), tick):
            turns.append(turn)
        throttle = self._throttle(controls, tick, car)
        if not turns:
            return [Drive(0, throttle)] if throttle else []
        return [Drive(turns[0], throttle), *map(Drive, turns[1:])]

    def _begin(self, side: int, tick: int) -> int:
        self._side, self._began, self._turned_at, self._sent, self._wanted = side, tick, tick, 1, 1
        return side

    def _hold(self, level: float, tick: int) -> int:
        side = (level > 0) - (level < 0)
        if side != self._side:
            return self._begin(side, tick)
        ticks = abs(tick - self._turned_at)
        if ticks < TURN_TICKS or not side:
            return 0
        rate = TURN_RATE * min(abs(tick - self._began) / WIND_UP, 1) * abs(level) ** 1.5
        self._wanted += rate * min(ticks, 2 * TURN_TICKS)  # time lost in a stall is not made up
        step = min(int(self._wanted), MAX_TURN) - self._sent
        self._turned_at, self._sent = tick, self._sent + step
        return side * step

    def _throttle(self, controls: Controls, tick: int, car: Car) -> int:
        self._pushes.extend(PEDALS[action] for action in controls.taps if action in PEDALS)
        if abs(tick - self._throttled_at) < THROTTLE_TICKS:
            return 0
        if self._pushes:
            throttle = self._pushes.popleft()
        else:
            throttle = -1 if controls.level("slower") else int(controls.level("faster") > 0)
        if not throttle or car.speed == (MAX_SPEED if throttle > 0 else MIN_SPEED):
            return 0
        self._throttled_at = tick
        return throttle
