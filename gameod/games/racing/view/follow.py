"""Chooses whom the camera follows, and moves it after them."""

import math

from gameod.drawing import Camera, Viewpoint, ease, shortest_turn
from gameod.games.racing.state import MAX_SPEED, MIN_SPEED
from gameod.games.racing.view.layout import Layout, Racer
from gameod.games.racing.view.steering import SIDES
from gameod.painter import Frame

LINGER_SECONDS = 1.6
"""How long the camera stays at the crash of the car that it followed."""
TOP_SPAN = 115
BACK, UP = 11.0, 6.4
"""Metres from the car's nose to the camera, before the player adjusts it."""
LOOK_AHEAD = 15.0
"""Metres before the nose, at which the camera looks."""
ADJUSTMENTS = {
    "camera_distance": ("camera_farther", "camera_nearer"),
    "camera_height": ("camera_higher", "camera_lower"),
}
"""Each preference is a factor, with the actions that raise and lower it."""
LEAST_FACTOR, GREATEST_FACTOR = 0.6, 3.0

Point = tuple[float, float]
ORIGIN: Point = 0, 0


class Follower:
    def __init__(self) -> None:
        self.player: int | None = None
        self.focus = ORIGIN
        self.yaw = 90.0
        self.shake = 0.0
        self._offset = ORIGIN  # from a newly followed car; it fades
        self._lead = ORIGIN
        self._alone = math.inf
        self._time = self._glance = self._pace = 0.0
        self._lift = 1.0  # 0 behind a car, 1 high over the arena
        self._given: Viewpoint | None = None
        self._factors = dict.fromkeys(ADJUSTMENTS, 1.0)
        self._looking_back = False

    @property
    def lingering(self) -> bool:
        """Whether the camera still looks at where its car crashed."""
        return 0 < self._alone <= LINGER_SECONDS

    def update(self, frame: Frame, layout: Layout) -> None:
        seconds, self._given = frame.seconds, frame.viewpoint
        if self._given:
            self.player = next(iter(frame.followed), None)
            self.focus = self._given.focus
            return
        middle = layout.size / 2, layout.size / 2
        if not self._time:
            self.focus = middle
        self._time += seconds
        self._adjust(frame)
        self._looking_back = frame.controls.level("glance_back") > 0.5
        self.shake *= 1 - ease(seconds, 0.18)
        self._choose(frame, layout.racers)
        if racer := layout.racers.get(self.player) if self.player is not None else None:
            self._track(racer, frame)
            return
        self._alone += seconds
        self.yaw += 9 * seconds
        wide = self._alone > LINGER_SECONDS
        self._lift += ((1 if wide else 0.2) - self._lift) * ease(seconds, 0.7)
        if wide:
            self.focus = _between(self.focus, middle, ease(seconds, 0.7))

    def chase(self, size: tuple[int, int]) -> Camera:
        if self._given:
            return Camera.at(size, self._given)
        yaw = self.yaw + (180 if self._looking_back else self._glance)  # a cut is quicker to read
        distance, height = self._factors.values()
        back = (BACK + 2 * self._pace) * distance + 55 * self._lift
        up = UP * distance * height + 26 * self._lift
        ahead = LOOK_AHEAD * (distance / height + 2 * self._lift)
        pitch = -math.degrees(math.atan2(up, back + ahead))
        x, y = _sum(self.focus, _vector(yaw, -back), self._tremor(1))
        fov = math.tan(math.radians(29 + 5 * self._pace)) * max(1, 1.5 * size[1] / size[0])
        return Camera(size, (x, y, up), yaw, pitch, 2 * math.degrees(math.atan(fov)))

    def top(self, size: tuple[int, int], arena: float) -> Camera:
        if self._given:
            return Camera.at(size, self._given, flat=True)
        span = TOP_SPAN * self._factors["camera_distance"] + 60 * self._lift
        span = min(span, arena + 16) * max(1, size[1] / size[0])
        margins = (min(side / size[1] * span / 2 - span / 8, arena / 2) for side in size)
        x, y = (
            min(max(at, margin), arena - margin)
            for at, margin in zip(_sum(self.focus, self._lead), margins, strict=True)
        )
        x, y = _sum((x, y), self._tremor(2))
        return Camera.above(size, x, y, span)

    def _adjust(self, frame: Frame) -> None:
        controls = frame.controls
        for name, (more, less) in ADJUSTMENTS.items():
            taps = controls.taps.count(more) - controls.taps.count(less)
            change = 0.05 * taps + frame.seconds * (controls.level(more) - controls.level(less))
            factor = frame.preferences.get(name, 1.0) * math.exp(change)
            self._factors[name] = max(LEAST_FACTOR, min(factor, GREATEST_FACTOR))
            if change:
                frame.preferences[name] = round(self._factors[name], 3)

    def _choose(self, frame: Frame, racers: dict[int, Racer]) -> None:
        order, chosen = sorted(racers), self.player
        step = -sum(SIDES.get(action, 0) for action in frame.controls.taps)
        if frame.me in racers:
            chosen = frame.me
        elif chosen in racers:
            chosen = order[(order.index(chosen) + step) % len(order)]
        elif racers and self._alone > LINGER_SECONDS:
            chosen = min(order, key=lambda player: math.dist(racers[player][:2], self.focus))
        if chosen in racers and (chosen != self.player or self._alone):
            is_first = self._time <= frame.seconds
            self._offset = ORIGIN if is_first else _difference(self.focus, racers[chosen][:2])
        self.player = chosen

    def _track(self, racer: Racer, frame: Frame) -> None:
        seconds, car, at = frame.seconds, racer.car, racer[:2]
        if car.hold and not self._alone and math.dist(_sum(at, self._offset), self.focus) > 3:
            # The last round's winner has been put on the new grid.
            self._offset = _difference(self.focus, at)
        self._alone = 0
        self._offset = _between(self._offset, ORIGIN, ease(seconds, 0.2))
        self.focus = _sum(at, self._offset)
        self.yaw += shortest_turn(self.yaw, car.heading) * ease(seconds, 0.3 if car.hold else 0.13)
        glance = frame.controls.level("glance_left") - frame.controls.level("glance_right")
        self._glance += (80 * glance - self._glance) * ease(seconds, 0.07)
        pace = max(car.speed - MIN_SPEED, 0) / (MAX_SPEED - MIN_SPEED)
        self._pace += (pace - self._pace) * ease(seconds, 0.4)
        self._lift += (min(car.hold / 200, 1) ** 3 - self._lift) * ease(seconds, 0.2)
        self._lead = _between(self._lead, _vector(car.heading, 8 + 14 * pace), ease(seconds, 0.7))

    def _tremor(self, factor: float) -> Point:
        reach = self.shake * factor
        return math.sin(self._time * 71) * reach, math.cos(self._time * 53) * reach


def circling(arena: float, seconds: float) -> Viewpoint:
    """A slow round of the empty arena, looking across it at the stands."""
    yaw = 90 + 5 * seconds
    x, y = _sum((arena / 2, arena / 2), _vector(yaw, -0.42 * arena))
    return Viewpoint((x, y, 0.16 * arena), yaw, -12, 55, (arena / 2, arena / 2), arena)


def _vector(degrees: float, length: float) -> Point:
    return math.cos(math.radians(degrees)) * length, math.sin(math.radians(degrees)) * length


def _sum(*vectors: Point) -> Point:
    xs, ys = zip(*vectors, strict=True)
    return sum(xs), sum(ys)


def _difference(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1]


def _between(a: Point, b: Point, share: float) -> Point:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share
