"""Sparks for the games' sketches. They are only for show, so they use `random` and are not sent."""

import random
from typing import Any

import pygame
from attrs import define

from gameod.game import TICK_RATE
from gameod.sketch import Scene

MAX_SPARKS = 600


@define
class Spark:
    place: pygame.Vector2
    velocity: pygame.Vector2
    colour: str
    ticks_left: float


class Sparks:
    def __init__(self, gravity: float = 0) -> None:
        self.gravity = gravity
        self.sparks: list[Spark] = []

    def burst(self, place: tuple[float, float], colour: str, count: int, speed: float) -> None:
        for _ in range(min(count, MAX_SPARKS - len(self.sparks))):
            velocity = pygame.Vector2(speed * random.uniform(0.3, 1), 0)
            velocity.rotate_ip(random.uniform(0, 360))
            self.sparks.append(
                Spark(pygame.Vector2(place), velocity, colour, random.uniform(12, 28))
            )

    def draw(self, screen: pygame.Surface, scene: Scene[Any, Any]) -> None:
        ticks = scene.seconds * TICK_RATE
        for spark in self.sparks:
            spark.velocity.y += self.gravity * ticks
            spark.place += spark.velocity * ticks
            spark.ticks_left -= ticks
            place = scene.to_screen((spark.place.x, spark.place.y))
            pygame.draw.circle(screen, spark.colour, place, 1 + spark.ticks_left / 8)
        self.sparks = [spark for spark in self.sparks if spark.ticks_left > 0]
