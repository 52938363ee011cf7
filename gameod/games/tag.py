"""A minimal game of tag on a square field. Positions are millimetres."""

from attrs import Factory, define, frozen

from gameod.game import TICK_RATE, Bot, Game, Nearby, Pose, Step

SIZE = 30_000
SPEED = 120
RADIUS = 600


@frozen
class Rules:
    truce_seconds: int = 2
    """How long a new chaser must wait before tagging."""


@frozen
class Direction:
    dx: int = 0
    dy: int = 0


@frozen
class Runner:
    x: int
    y: int
    dx: int = 0
    dy: int = 0


@define
class Field:
    rules: Rules
    it: int | None = None
    truce_until: int = 0
    tagged: dict[int, int] = Factory(dict)


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


def _gap(a: Runner, b: Runner) -> int:
    return (a.x - b.x) ** 2 + (a.y - b.y) ** 2


class Tag(Game[Field, Runner, Direction]):
    rules_type = Rules
    world_type = Field
    body_type = Runner
    command_type = Direction
    painter = "gameod.games.tag_view:TagPainter"

    def start(self, rules: Rules, seed: int) -> Field:
        return Field(rules)

    def control(self, body: Runner, command: Direction, nearby: Nearby[Field, Runner]) -> Runner:
        return Runner(body.x, body.y, _sign(command.dx), _sign(command.dy))

    def advance(self, body: Runner, ticks: int) -> Runner:
        x = max(0, min(body.x + body.dx * SPEED * ticks, SIZE))
        y = max(0, min(body.y + body.dy * SPEED * ticks, SIZE))
        return Runner(x, y, body.dx, body.dy)

    def pose(self, body: Runner) -> Pose:
        return Pose(body.x, body.y, radius=RADIUS)

    def step(self, world: Field, step: Step[Runner]) -> None:
        for player in step.players:
            if player not in step.bodies:
                step.spawn(player, Runner(player * 7919 % SIZE, player * 18_397 % SIZE))
        if world.it not in step.bodies:
            world.it = min(step.bodies, default=None)
        if world.it is None or step.tick < world.truce_until:
            return
        for player, runner in step.bodies.items():
            if player != world.it and _gap(runner, step.bodies[world.it]) <= (2 * RADIUS) ** 2:
                by, name = step.players[world.it].name, step.players[player].name
                step.outcome("tag", [world.it, player], weight=50, player=name, by=by)
                world.tagged = {key: world.tagged.get(key, 0) for key in step.players}
                world.tagged[player] += 1
                world.it = player
                world.truce_until = step.tick + world.rules.truce_seconds * TICK_RATE
                return

    def think(self, bot: Bot[Runner], nearby: Nearby[Field, Runner]) -> Direction | None:
        me, it = bot.body, nearby.world.it
        others = {p: t.at(nearby.tick) for p, t in nearby.tracks.items() if p != bot.player}
        if not others or bot.random.random() > bot.skill / 6:
            return None
        if it == bot.player:
            prey = min(others.values(), key=lambda other: _gap(me, other))
            return Direction(prey.x - me.x, prey.y - me.y)
        if it in others and _gap(me, others[it]) < (SIZE // 4) ** 2:
            return Direction(me.x - others[it].x, me.y - others[it].y)
        return Direction(bot.random.randint(-1, 1), bot.random.randint(-1, 1))
