"""Draws Swarm, and reads its keys and mouse. All the art and the sounds are generated."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import ClassVar

import pygame
from sparks import Sparks
from swarm_world import (
    BEDROCK,
    BLAST_RADIUS,
    BOMB_RELOAD,
    COLUMNS,
    FULL_HEALTH,
    HEIGHT,
    MARINE_RADIUS,
    REVIVE_TICKS,
    ROWS,
    TILE,
    WALL,
    WIDTH,
    Input,
    Marine,
    World,
    tile_centre,
)

from gameod.game import TICK_RATE, Outcome
from gameod.sketch import Keys, Scene, Sketch, draw_text, melody, noise, tone

SIZE = 960, 460
INK = "#0d1016"
HEADINGS = 24
"""The directions in which a bug is drawn."""
FLASH_TICKS = 12
AIM_TICKS = 2
"""The aim is sent only so long before a shot, since each change makes the others roll back."""
CUES = {  # the sound, and the sparks' colour, count and speed
    "shot": (tone(900, 0.07, 220) / 4, "white", 0, 0),
    "ricochet": (noise(0.03, 2) / 8, "#ffe9a8", 3, 2.5),
    "crumble": (noise(0.25, 25) / 3, "#a8927a", 12, 2.5),
    "splat": (tone(160, 0.08, 60) / 2, "#9be84a", 6, 2.5),
    "bite": (tone(110, 0.1, 180), "#ff4a4a", 5, 3),
    "blast": (noise(0.9, 60), "#ffb03a", 70, 7),
    "revive": (melody([440, 660, 880], 0.08), "#7affc4", 20, 3),
}
JINGLES = {
    "wave": melody([220, 208, 220, 165], 0.15),
    "victory": melody([523, 659, 784, 1047], 0.16),
    "defeat": melody([330, 262, 220, 165], 0.25),
}
NEWS = {
    "bomb": "{player} blew up {bugs} bugs",
    "down": "{player} is down",
    "victory": "The swarm is beaten",
    "defeat": "Overrun in wave {wave}",
}


class SwarmSketch(Sketch):
    size = SIZE
    world_size = WIDTH, HEIGHT
    zoom = 1  # a closer shot would cut off the HUD
    tagline = "Aim with the mouse. Stand by a fallen comrade to revive them."
    split_screen = False
    buttons: ClassVar[Mapping[str, Sequence[str]]] = {
        "fire": ("mouse:left",),
        "bomb": ("mouse:right", "SPACE"),
    }

    def __init__(self) -> None:
        self.floor = draw_floor()
        self.walls = {strength: draw_wall(strength) for strength in (*range(1, WALL + 1), BEDROCK)}
        self.bugs = {False: draw_bugs("#7fc93c", 1), True: draw_bugs("#d0508e", 1.35)}
        self.sparks = Sparks()
        self.aim = 0
        self.blasts: list[tuple[float, tuple[float, float]]] = []
        """The tick and the place of each recent one."""

    def command(self, keys: Keys) -> Input:
        fire, bomb = "fire" in keys.held, "bomb" in keys.held
        marine = keys.scene.world.marines.get(keys.scene.me)
        if bomb or (fire and marine and marine.gun_reload <= AIM_TICKS):
            self.aim = aim_at(keys.mouse, keys.scene)
        return Input(keys.x, keys.y, self.aim, fire, bomb)

    def draw(self, screen: pygame.Surface, scene: Scene[World, Input]) -> None:
        self.react(scene)
        screen.blit(self.floor, scene.to_screen((0, 0)))
        for index, strength in enumerate(scene.world.tiles):
            if strength:
                x, y = scene.to_screen(tile_centre(index))
                screen.blit(self.walls[strength], (x - TILE / 2, y - TILE / 2))
        for number, bug in scene.world.bugs.items():
            heading = round(math.atan2(bug.vy, bug.vx) / math.tau * HEADINGS) % HEADINGS
            image = self.bugs[bug.health > 1][int(scene.tick / 5 + number) % 2][heading]
            screen.blit(image, image.get_rect(center=scene.to_screen(scene.places["bug", number])))
        draw_missiles(screen, scene)
        for player, marine in scene.world.marines.items():
            draw_marine(screen, scene, player, marine)
        for tick, place in self.blasts:
            age = (scene.tick - tick) / FLASH_TICKS
            radius, width = BLAST_RADIUS * (0.5 + age / 2), round(1 + 40 * (1 - age))
            pygame.draw.circle(screen, "#ffe2a0", scene.to_screen(place), radius, width)
        self.sparks.draw(screen, scene)
        draw_hud(screen, scene)

    def react(self, scene: Scene[World, Input]) -> None:
        self.blasts = [blast for blast in self.blasts if 0 <= scene.tick - blast[0] < FLASH_TICKS]
        for cue in scene.cues:
            sound, colour, count, speed = CUES[cue.type]
            place = cue.details["x"], cue.details["y"]
            scene.play(sound, at=place)
            self.sparks.burst(place, colour, count, speed)
            if cue.type == "blast":
                self.blasts.append((scene.tick, place))
                pygame.draw.circle(self.floor, "#1a1d24", place, BLAST_RADIUS / 3)
            elif cue.type == "splat":
                pygame.draw.circle(self.floor, "#2c3f2c", place, random.randint(4, 9))
        for outcome in scene.outcomes:
            if outcome.type in JINGLES:
                scene.play(JINGLES[outcome.type])
            if outcome.type == "wave" and outcome.details["wave"] == 1:
                self.floor = draw_floor()

    def banner(self, scene: Scene[World, Input]) -> str:
        world = scene.nearby.world  # the settled one, so that no result is taken back
        if world.result:
            return f"{world.result.capitalize()}!"
        if world.countdown:
            return f"Wave {world.wave + 1} in {math.ceil(world.countdown / TICK_RATE)}"
        return f"Wave {world.wave} of {world.rules.waves}: {len(world.bugs)} left"

    def news(self, outcome: Outcome) -> str:
        return NEWS.get(outcome.type, "").format_map(outcome.details)


def aim_at(target: tuple[float, float], scene: Scene[World, Input]) -> int:
    x, y = scene.places.get(scene.me, target)
    return round(math.degrees(math.atan2(target[1] - y, target[0] - x)))


def draw_missiles(screen: pygame.Surface, scene: Scene[World, Input]) -> None:
    for shot in scene.world.shots:
        x, y = scene.to_screen((shot.x, shot.y))
        pygame.draw.line(screen, "#ffe9a8", (x, y), (x - shot.vx, y - shot.vy), 3)
    for bomb in scene.world.bombs:
        place = scene.to_screen((bomb.x, bomb.y))
        pygame.draw.circle(screen, INK, place, 8)
        pygame.draw.circle(screen, "white" if bomb.ticks_left % 10 < 5 else "red", place, 5)


def draw_marine(
    screen: pygame.Surface, scene: Scene[World, Input], player: int, marine: Marine
) -> None:
    place = pygame.Vector2(scene.to_screen(scene.places[player]))
    colour = scene.colours[player]
    bar = pygame.Rect(place.x - 15, place.y + MARINE_RADIUS + 6, 30, 4)
    if not marine.health:
        pygame.draw.circle(screen, colour, place, MARINE_RADIUS, 2)
        draw_text(screen, "+", (place.x, place.y), size=22, colour=colour)
        draw_bar(screen, bar, marine.revival / REVIVE_TICKS, "white")
        return
    aim = aim_at(scene.mouse, scene) if player == scene.me else marine.aim
    ahead = pygame.Vector2(1, 0).rotate(aim)
    pygame.draw.line(screen, "#cfd6e4", place, place + ahead * (23 - marine.gun_reload / 2), 5)
    pygame.draw.circle(screen, INK, place, MARINE_RADIUS + 2)
    pygame.draw.circle(screen, colour, place, MARINE_RADIUS)
    pygame.draw.circle(screen, INK, place + ahead * 4, 6)
    pygame.draw.circle(screen, "#bfeaff", place + ahead * 5, 4)
    draw_bar(screen, bar, marine.health / FULL_HEALTH, "#7affc4")


def draw_bar(screen: pygame.Surface, bar: pygame.Rect, filled: float, colour: str) -> None:
    pygame.draw.rect(screen, INK, bar.inflate(2, 2))
    pygame.draw.rect(screen, colour, (bar.left, bar.top, bar.width * filled, bar.height))


def draw_hud(screen: pygame.Surface, scene: Scene[World, Input]) -> None:
    """A radar, and the player's own health and bomb."""
    scale = 3 / TILE
    radar = pygame.Rect(SIZE[0] - 3 * COLUMNS - 10, SIZE[1] - 3 * ROWS - 10, 3 * COLUMNS, 3 * ROWS)
    pygame.draw.rect(screen, INK, radar, border_radius=6)
    for bug in scene.world.bugs.values():
        screen.fill("#9be84a", (radar.left + bug.x * scale, radar.top + bug.y * scale, 2, 2))
    for player, marine in scene.world.marines.items():
        place = radar.left + marine.x * scale, radar.top + marine.y * scale
        pygame.draw.circle(screen, scene.colours[player], place, 3)
        if player == scene.me:
            bar = pygame.Rect(SIZE[0] / 2 - 100, SIZE[1] - 34, 200, 10)
            draw_bar(screen, bar, marine.health / FULL_HEALTH, "#7affc4")
            draw_bar(screen, bar.move(0, 14), 1 - marine.bomb_reload / BOMB_RELOAD, "#ffb03a")
            draw_text(screen, "Health", bar.move(-6, 0).midleft, size=12, anchor="midright")
            draw_text(screen, "Bomb", bar.move(-6, 14).midleft, size=12, anchor="midright")


def draw_floor() -> pygame.Surface:
    floor, dice = pygame.Surface((WIDTH, HEIGHT)), random.Random(1)
    floor.fill("#1e222b")
    for x in range(0, WIDTH, TILE):
        for y in range(0, HEIGHT, TILE):
            floor.fill(dice.choice(("#262b36", "#242934", "#282e3a")), (x, y, TILE - 1, TILE - 1))
    return floor


def draw_wall(strength: int) -> pygame.Surface:
    """The weaker, the more cracked."""
    wall, dice = pygame.Surface((TILE, TILE)), random.Random(2)
    colour = pygame.Color("#3a4256" if strength == BEDROCK else "#94806a")
    wall.fill(colour.lerp("black", 0.45))
    wall.fill(colour.lerp("white", 0.2), (0, 0, TILE - 1, TILE - 5))
    wall.fill(colour, (2, 2, TILE - 3, TILE - 7))
    for _ in range(WALL - strength):
        crack = [(dice.randrange(TILE), dice.randrange(TILE)) for _ in range(3)]
        pygame.draw.lines(wall, "#40352b", False, crack, 2)
    return wall


def draw_bugs(colour: str, scale: float) -> list[list[pygame.Surface]]:
    """Two strides, each in every heading."""
    strides = []
    for swing in (-3, 3):
        bug = pygame.Surface((28, 28), pygame.SRCALPHA)
        for x, bend in ((8, swing), (13, -swing), (18, swing)):
            pygame.draw.line(bug, "#8a9a7a", (x + bend, 3), (x - bend, 24), 2)
        pygame.draw.ellipse(bug, INK, (2, 6, 21, 16))
        pygame.draw.ellipse(bug, colour, (3, 7, 19, 14))
        pygame.draw.line(bug, INK, (3, 14), (20, 14))
        pygame.draw.circle(bug, INK, (22, 14), 5)
        for y in (12, 16):
            pygame.draw.circle(bug, "#ff5a4a", (24, y), 1.5)
        angles = [-360 * heading / HEADINGS for heading in range(HEADINGS)]
        strides.append([pygame.transform.rotozoom(bug, angle, scale) for angle in angles])
    return strides
