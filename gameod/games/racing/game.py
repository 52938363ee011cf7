"""Racing as a `Game`, and how its cars handle."""

from gameod.game import Bot, Extent, Game, Pose, Run, Step
from gameod.games.racing import state, teams
from gameod.games.racing.bots import NAMES, drive
from gameod.games.racing.course import LiveRace
from gameod.games.racing.envelope import envelope_is_clear
from gameod.games.racing.rounds import settle
from gameod.games.racing.state import Car, Choices, Drive, Race, Rules, Wall
from gameod.space import Dice


class Racing(Game[Race, Car, Drive]):
    title = "Racing"
    rules_type = Rules
    world_type = Race
    body_type = Car
    command_type = Drive
    item_type = Wall
    choices_type = Choices
    bot_names = NAMES
    cell = state.CELL
    metre = state.METRE
    scope = 200 * state.METRE
    crowd = 64
    coarse = leaps = True
    resumable = True
    painter = "gameod.games.racing.view:RacePainter"
    content = "gameod.games.racing.arena:make"

    def start(self, rules: Rules, seed: int) -> Race:
        return Race(rules, Dice(seed))

    def control(self, body: Car, command: Drive, nearby: LiveRace) -> Car | None:
        car = body
        if car.hold or abs(command.turn) > state.MAX_TURN:
            return car
        if command.turn and not car.distance:
            return None  # two turns on one spot could add up to a reversal into the car's own wall
        speed, idle = car.speed - abs(command.turn) * state.TURN_LOSS, car.idle
        if command.throttle:
            speed += idle * (state.ACCELERATION if command.throttle > 0 else -state.BRAKING)
            idle = 0
        speed = max(state.MIN_SPEED, min(speed, state.MAX_SPEED))
        if command.turn:
            heading = (car.heading + command.turn) % 360
            return Car(*car.position, heading, 0, speed, car.corners + 1, 0, idle)
        if speed == car.speed:
            return car
        return Car(car.x, car.y, car.heading, car.distance, speed, car.corners, 0, idle)

    def advance(self, body: Car, ticks: int) -> Car:
        x, y, heading, distance, speed, corners, hold, idle = body
        held = hold if hold < ticks else ticks
        distance += speed * (ticks - held)
        idle = idle + ticks if idle + ticks < state.MAX_IDLE else state.MAX_IDLE
        return Car(x, y, heading, distance, speed, corners, hold - held, idle)

    def step(self, world: Race, step: Step[Car]) -> None:
        settle(world, step)

    def pose(self, body: Car) -> Pose:
        x, y = body.position
        return Pose(x, y, body.heading, state.METRE)

    def think(self, bot: Bot[Car], nearby: LiveRace) -> Drive | None:
        return drive(bot, nearby)

    def scores(self, world: Race) -> dict[int, int]:
        return world.scores

    def set_score(self, world: Race, player: int, score: int) -> None:
        teams.set_score(world, player, score)

    def team(self, world: Race, player: int) -> int | None:
        return world.teams.get(player)

    def critical(self, before: Car, after: Car) -> bool:
        return after.corners != before.corners

    def obsolete(self, run: Run[Car], nearby: LiveRace) -> bool:
        return envelope_is_clear(run, nearby)

    def reach(self, body: Car) -> Extent:
        x, y = body.position
        return body.x, body.y, x, y, 0

    def extent(self, item: Wall) -> Extent:
        return item.extent
