"""Tag, rules and client: `python clients/tag.py [ADDRESS]`. Positions are pixels."""

from attrs import Factory, define, frozen

from gameod.game import TICK_RATE, Bot, Game, Nearby, Outcome, Pose, Step
from gameod.sketch import Keys, Scene, Sketch, Surface

SIZE, RADIUS, SPEED = 600, 12, 3


@frozen
class Rules:
    truce_seconds: int = 2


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
    tags: dict[int, int] = Factory(dict)


def clamp(number: int, low: int = RADIUS, high: int = SIZE - RADIUS) -> int:
    return max(low, min(number, high))


class Tag(Game[Field, Runner, Direction]):
    rules_type = Rules
    painter = "TagSketch"
    metre = 20

    def start(self, rules: Rules, seed: int) -> Field:
        return Field(rules)

    def control(self, body: Runner, command: Direction, nearby: Nearby[Field, Runner]) -> Runner:
        return Runner(body.x, body.y, clamp(command.dx, -1, 1), clamp(command.dy, -1, 1))

    def advance(self, body: Runner, ticks: int) -> Runner:
        x, y = body.x + body.dx * SPEED * ticks, body.y + body.dy * SPEED * ticks
        return Runner(clamp(x), clamp(y), body.dx, body.dy)

    def pose(self, body: Runner) -> Pose:
        return Pose(body.x, body.y, radius=RADIUS)

    def step(self, world: Field, step: Step[Runner]) -> None:
        for player in step.players:
            if player not in step.bodies:
                step.spawn(player, Runner(clamp(player * 157 % SIZE), clamp(player * 367 % SIZE)))
        if world.it not in step.bodies:
            world.it = max(step.bodies, default=None)
        if world.it is None or step.tick < world.truce_until:
            return
        it, chaser = world.it, step.bodies[world.it]
        for player, runner in step.bodies.items():
            gap = (runner.x - chaser.x) ** 2 + (runner.y - chaser.y) ** 2
            if player != it and gap <= (2 * RADIUS) ** 2:
                by, name = step.players[it].name, step.players[player].name
                step.outcome("tag", [it, player], weight=50, player=name, by=by)
                world.it, world.tags[player] = player, world.tags.get(player, 0) - 1
                world.truce_until = step.tick + world.rules.truce_seconds * TICK_RATE
                return

    def scores(self, world: Field) -> dict[int, int]:
        return world.tags

    def think(self, bot: Bot[Runner], nearby: Nearby[Field, Runner]) -> Direction | None:
        me, it = bot.body, nearby.world.it
        others = {p: t.at(nearby.tick) for p, t in nearby.tracks.items() if p != bot.player}
        if not others or bot.random.random() > bot.skill / 6:
            return None
        if it == bot.player and nearby.tick >= nearby.world.truce_until:
            prey = min(others.values(), key=lambda other: abs(other.x - me.x) + abs(other.y - me.y))
            return Direction(prey.x - me.x, prey.y - me.y)
        if it in others and abs(me.x - others[it].x) + abs(me.y - others[it].y) < SIZE // 4:
            return Direction(me.x - others[it].x, me.y - others[it].y)
        return Direction(bot.random.randrange(SIZE) - me.x, bot.random.randrange(SIZE) - me.y)


class TagSketch(Sketch):
    size = SIZE, SIZE

    def command(self, keys: Keys) -> Direction:
        return Direction(keys.x, keys.y)

    def draw(self, screen: Surface, scene: Scene[Field, Runner]) -> None:
        import pygame  # here, so that a server never loads it

        screen.fill((16, 26, 56))
        for player, place in scene.places.items():
            pygame.draw.circle(screen, scene.colours[player], place, RADIUS)
            if player == scene.world.it:
                ring = "grey" if scene.tick < scene.world.truce_until else "red"
                pygame.draw.circle(screen, ring, place, RADIUS + 7, width=3)

    def banner(self, scene: Scene[Field, Runner]) -> str:
        return "You are it!" if scene.me and scene.me == scene.world.it else ""

    def news(self, outcome: Outcome) -> str:
        return "{by} tagged {player}".format_map(outcome.details)


if __name__ == "__main__":
    from gameod.launch import launch

    launch(__file__)
