from attrs import define, frozen

from gameod.game import Bot, Nearby, Outcome, Pose, Simulation, Step
from gameod.sketch import Keys, Scene, Sketch, Surface, draw_text, tone
from gameod.space import Dice, Rect, Vector2


@frozen
class Rules:
    speed: int = 4


@define
class World:
    rules: Rules
    dice: Dice
    coin: Vector2
    places: dict[int, Vector2]
    scores: dict[int, int]


class Coins(Simulation[World, Vector2]):
    rules_type = Rules
    metre = 20

    def start(self, rules: Rules, seed: int) -> World:
        return World(rules, Dice(seed, public=True), coin=Vector2(400, 100), places={}, scores={})

    def step(self, world: World, step: Step[Vector2]) -> None:
        world.places = {n: world.places.get(n, Vector2(400, 300)) for n in step.inputs}
        for player, direction in step.inputs.items():
            place = world.places[player] + direction.normalize() * world.rules.speed
            world.places[player] = Rect(15, 15, 770, 570).nearest(place)
            push_others(world, player)
            if place.distance_to(world.coin) < 25:
                world.scores[player] = world.scores.get(player, 0) + 1
                world.coin = Vector2(world.dice.randint(20, 780), world.dice.randint(20, 580))
                step.cue("chime", [player])
                step.outcome("coin", [player], weight=40, player=step.players[player].name)

    def poses(self, world: World) -> dict[int, Pose]:
        return {player: Pose(*place.xy, radius=15) for player, place in world.places.items()}

    def scores(self, world: World) -> dict[int, int]:
        return world.scores

    def think(self, bot: Bot[Vector2], nearby: Nearby[World, Vector2]) -> Vector2 | None:
        place = nearby.world.places.get(bot.player)
        if place is None or bot.random.random() > bot.skill / 12:
            return None
        return nearby.world.coin - place


def push_others(world: World, player: int) -> None:
    for other, place in world.places.items():
        away = place - world.places[player]
        if other != player and away.length() < 30:
            world.places[other] = world.places[player] + away.scale_to_length(30)


class Picture(Sketch):
    def command(self, keys: Keys) -> Vector2:
        return Vector2(keys.x, keys.y)

    def draw(self, screen: Surface, scene: Scene[World, Vector2]) -> None:
        screen.fill("midnightblue")
        draw_text(screen, "$", scene.world.coin.xy, size=30, colour="gold")
        for player, (x, y) in scene.places.items():
            screen.fill(scene.colours[player], (x - 15, y - 15, 30, 30))
        if scene.cues:
            scene.play(tone(880, 0.2))

    def news(self, outcome: Outcome) -> str:
        return f"{outcome.details['player']} has a coin"
