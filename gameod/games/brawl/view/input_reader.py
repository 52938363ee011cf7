"""Turns the mouse, keys and sticks into an aim in every frame, and into orders and shots."""

import math
from collections import deque

from gameod.drawing import ease, shortest_turn
from gameod.game import TICK_RATE
from gameod.games.brawl import state
from gameod.games.brawl.state import Fighter, Fire, Order
from gameod.painter import Action, Controls

ACTIONS = (
    Action("forward", "Forward", ("W", "UP", "pad:stick_up")),
    Action("step_left", "Step left", ("A", "pad:stick_left")),
    Action("backward", "Backward", ("S", "DOWN", "pad:stick_down")),
    Action("step_right", "Step right", ("D", "pad:stick_right")),
    Action("turn_left", "Turn left", ("LEFT", "pad:look_left")),
    Action("turn_right", "Turn right", ("RIGHT", "pad:look_right")),
    Action("look_up", "Look up", ("PAGEUP", "pad:look_up")),
    Action("look_down", "Look down", ("PAGEDOWN", "pad:look_down")),
    Action("blaster", "Blaster", ("mouse:left", "SPACE", "pad:rt")),
    Action("lance", "Lance", ("mouse:right", "E", "pad:lt")),
    Action("mouse_slower", "Slower mouse", ("MINUS",)),
    Action("mouse_faster", "Faster mouse", ("EQUALS",)),
)
TRIGGERS = {"lance": state.LANCE, "blaster": state.BLASTER}
STEPS = {"forward": (1, 0), "backward": (-1, 0), "step_left": (0, 1), "step_right": (0, -1)}
"""Ahead, and to the left."""
MAX_STEPS = 8
"""Keys that were up again by the next frame, and wait for a tick each. The oldest then go."""

ORDER_TICKS = 3
"""The least ticks between orders that only adjust the aim or the course. Each is an event."""
MOUSE_DEGREES = 0.11
TURN_RATE = 190
"""Degrees a second, which a held key reaches after `WIND_UP` seconds, so that taps aim finely."""
WIND_UP = 0.3
IDLE_TICKS = TICK_RATE // 2


class InputReader:
    def __init__(self) -> None:
        self.yaw = self.pitch = 0.0
        """Degrees. The camera has these at once, ahead of the body."""
        self.sensitivity = 1.0
        self._life = self._ordered_at = self._loaded_at = self._touched_at = 0
        self._order, self._keys = Order(), (0, 0)
        self._turning = 0.0
        self.fire: Fire | None = None
        """The shot that goes with the last orders, if any."""
        self._steps: deque[str] = deque(maxlen=MAX_STEPS)

    def orders(self, controls: Controls, tick: int, body: Fighter | None) -> list[Order]:
        self.fire = None
        change = controls.taps.count("mouse_faster") - controls.taps.count("mouse_slower")
        self.sensitivity = max(0.1, min(self.sensitivity * 1.25**change, 10))
        if body is None:
            self._life = 0
            self._steps.clear()
            return []
        self._adopt(body)
        right, down = (MOUSE_DEGREES * self.sensitivity * moved for moved in controls.motion)
        self._turn(-right, -down)
        self._steps.extend(tap for tap in controls.taps if tap in STEPS and not controls.level(tap))
        step = STEPS[self._steps[0]] if self._steps else (0, 0)
        ahead = step[0] or _axis(controls, "forward", "backward")
        left = step[1] or _axis(controls, "step_left", "step_right")
        pace = round(min(math.hypot(ahead, left), 1) * 20) * 5
        heading = round(self.yaw + math.degrees(math.atan2(left, ahead))) % 360 if pace else 0
        fire = _trigger(controls) if tick >= self._loaded_at else 0
        aim = round(self.yaw * 10) % state.FULL_TURN, round(self.pitch * 10)
        order, keys = Order(*aim, heading, pace), (int(ahead), int(left))
        if pace or fire or right or down or self._turning:
            self._touched_at = tick
        waited = abs(tick - self._ordered_at)
        changed = order != self._order and tick - self._touched_at < IDLE_TICKS
        due = waited >= (ORDER_TICKS if changed else state.STRIDE // 2 if pace else math.inf)
        stepping = waited and (keys != self._keys or self._steps)
        if not (due or fire or stepping):
            return []
        if self._steps:
            self._steps.popleft()
        self._order, self._keys, self._ordered_at = order, keys, tick
        if fire:
            self._loaded_at = tick + state.WEAPONS[fire].reload
            self.fire = Fire(fire, *aim)
        return [order]

    def look(self, controls: Controls, seconds: float, tick: float, body: Fighter) -> None:
        """Turn by the keys and sticks. While the player does nothing, follow the body's aim."""
        self._adopt(body)
        left = _tapped_axis(controls, "turn_left", "turn_right")
        up = _tapped_axis(controls, "look_up", "look_down")
        self._turning = self._turning + seconds if left or up else 0
        rate = TURN_RATE * seconds * min(0.2 + self._turning / WIND_UP, 1)
        self._turn(left * abs(left) * rate, up * abs(up) * rate / 2)
        if not self._turning and tick - self._touched_at > IDLE_TICKS:  # as under an autopilot
            share = ease(seconds, 0.08)
            swing, rise = shortest_turn(self.yaw, body.yaw / 10), body.pitch / 10 - self.pitch
            self._turn(swing * share, rise * share)

    def _adopt(self, body: Fighter) -> None:
        if body.life != self._life:
            self._life, self.yaw, self.pitch, self._loaded_at = body.life, body.yaw / 10, 0, 0
            self._order, self._keys = Order(body.yaw), (0, 0)

    def _turn(self, left: float, up: float) -> None:
        most = state.MAX_PITCH / 10
        self.yaw, self.pitch = (self.yaw + left) % 360, max(-most, min(self.pitch + up, most))


def _trigger(controls: Controls) -> int:
    """The weapon whose trigger was pulled first in this frame, or else one that is held."""
    held = [name for name in TRIGGERS if controls.level(name)]
    return next((TRIGGERS[name] for name in [*controls.taps, *held] if name in TRIGGERS), 0)


def _tapped_axis(controls: Controls, more: str, less: str) -> float:
    """A key that is up again already counts as held for this frame."""
    return _axis(controls, more, less) or controls.taps.count(more) - controls.taps.count(less)


def _axis(controls: Controls, more: str, less: str) -> float:
    return controls.level(more) - controls.level(less)
