"""Races set up by hand, and close crossings: the hard cases that random races seldom reach."""

from collections.abc import Sequence
from random import Random

from attrs import frozen

from gameod.game import Step
from gameod.games.racing import state
from gameod.games.racing.game import Racing
from gameod.games.racing.rounds import GATHER_TICKS
from gameod.games.racing.state import METRE, Car, Drive, Race, Rules
from gameod.space.geometry import Line

STAGED_RULES = Rules(arena_size=400, countdown_seconds=0, pause_seconds=600, min_players=1)
FIRST_TICK = GATHER_TICKS + 2
"""The tick at which staged cars stand as they were given."""


class Staged(Racing):
    """Racing with these cars, in the order of their players' ids, in place of the starting grid."""

    def __init__(self, cars: Sequence[Car]) -> None:
        self._cars = cars

    def step(self, world: Race, step: Step[Car]) -> None:
        super().step(world, step)
        if any(outcome.type == "round_start" for outcome in step.outcomes):
            for player, car in zip(sorted(world.racers), self._cars, strict=True):
                step.spawn(player, car)


@frozen
class Crossing:
    """Cars that reach one point at nearly the same time, changing speed as they come."""

    cars: Sequence[Car]
    commands: dict[tuple[int, int], Drive]
    ticks: int

    def command(self, player: int, tick: int) -> Drive | None:
        return self.commands.get((player, tick))


def close_crossing(random: Random) -> Crossing:
    arrival = random.randint(12, 40)
    cars, commands = [], {}
    for player, heading in enumerate(random.sample(range(360), random.randint(2, 3)), 1):
        car = start = Car(0, 0, heading, speed=random.randint(state.MIN_SPEED, state.MAX_SPEED))
        first, throttle = random.randint(0, arrival), random.choice((-1, -1, 1))
        swerve = random.choice((arrival - random.randint(1, 6), -1, -1))
        distance = 0
        for tick in range(arrival + 15):
            drive = Drive(throttle=throttle * (tick >= first and random.random() < 0.7))
            if tick == swerve:
                drive = Drive(random.choice((-90, 90, random.randint(-179, 179))))
            commands[player, FIRST_TICK + tick] = drive
            if tick < arrival:  # how far it would get without the swerve
                change = state.ACCELERATION if drive.throttle > 0 else -state.BRAKING
                speed = car.speed + change * abs(drive.throttle) * 3 // 2
                car = Car(0, 0, heading, speed=max(state.MIN_SPEED, min(speed, state.MAX_SPEED)))
                distance += car.speed
        back = max(distance + random.randint(-1500, 1500), 1)
        x, y = Line(200 * METRE, 200 * METRE, heading).point(-back)
        cars.append(Car(x, y, heading, speed=start.speed))
    return Crossing(cars, commands, FIRST_TICK + arrival + 30)
