from attrs import define

from gameod.game import Simulation, Step
from gameod.sketch import Keys, Scene, Sketch, Surface, draw_text
from gameod.space import Dice, Rect, Vector2


@define
class World:
    dice: Dice
    coin: Vector2
    places: dict[int, Vector2]
    scores: dict[int, int]


class Coins(Simulation[World, Vector2]):
    def start(self, rules: object, seed: int) -> World:
        return World(Dice(seed, public=True), coin=Vector2(400, 100), places={}, scores={})

    def step(self, world: World, step: Step[Vector2]) -> None:
        world.places = {n: world.places.get(n, Vector2(400, 300)) for n in step.inputs}
        for player, direction in step.inputs.items():
            place = world.places[player] + direction.normalize() * 4
            world.places[player] = Rect(15, 15, 770, 570).nearest(place)
            if place.distance_to(world.coin) < 25:
                world.scores[player] = world.scores.get(player, 0) + 1
                world.coin = Vector2(world.dice.randint(20, 780), world.dice.randint(20, 580))


class Picture(Sketch):
    def command(self, keys: Keys) -> Vector2:
        return Vector2(keys.x, keys.y)

    def draw(self, screen: Surface, scene: Scene[World, Vector2]) -> None:
        screen.fill("midnightblue")
        draw_text(screen, "$", scene.world.coin.xy, size=30, colour="gold")
        for player, place in scene.world.places.items():
            screen.fill(scene.colours[player], ((place - (15, 15)).xy, (30, 30)))
            draw_text(screen, scene.world.scores.get(player, 0), place.xy, colour="black")
