"""Draws Shove, and reads its keys. All the art and the sounds are generated."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import ClassVar

import pygame
from shove_world import (
    FLAG_X,
    FLAG_Y,
    HALF,
    HEIGHT,
    LAVA,
    LEDGE,
    LEVEL,
    ROCK,
    SHOVE_COOLDOWN,
    TILE,
    WIDTH,
    Hero,
    Input,
    World,
    spots,
    tile_at,
)
from sparks import Sparks

from gameod.game import TICK_RATE, Outcome
from gameod.sketch import Keys, Scene, Sketch, draw_text, melody, noise, tone

SIZE = 960, 460
INK = "#1d1530"
PUNCH_TICKS = 10
CUES = {  # the sound, and the sparks' colour, count and speed
    "jump": (tone(260, 0.12, 520) / 2, "#d8cfe8", 5, 1.5),
    "swing": (noise(0.1, 6) / 4, "white", 0, 0),
    "hit": (tone(190, 0.16, 70) * 2, "#fff3b0", 14, 5),
    "burn": (noise(0.6, 14) / 2, "#ffb03a", 40, 7),
    "point": (tone(880, 0.12) / 2, "gold", 8, 3),
}
FANFARE = melody([523, 659, 784, 1047], 0.14)
POOLS = [(x, y) for x, y in spots(LAVA) if tile_at(x, y - TILE) != LAVA]


class ShoveSketch(Sketch):
    size = SIZE
    world_size = WIDTH, HEIGHT
    zoom = 1  # a closer shot would cut off the HUD
    tagline = "Climb to the flag, and keep the others off it."
    buttons: ClassVar[Mapping[str, Sequence[str]]] = {
        "jump": ("SPACE", "Z", "pad:a"),
        "shove": ("X", "LSHIFT", "pad:x"),
    }

    def __init__(self) -> None:
        self.sky = draw_sky()
        self.level = draw_level()
        self.crate = draw_crate()
        self.sparks = Sparks(gravity=0.2)

    def command(self, keys: Keys) -> Input:
        return Input(keys.x, jump="jump" in keys.held or keys.y < 0, shove="shove" in keys.held)

    def draw(self, screen: pygame.Surface, scene: Scene[World, Input]) -> None:
        self.react(scene)
        left, top = scene.camera
        screen.blit(self.sky, (-left / 4, -top / 4))
        draw_flag(screen, scene)
        for index in range(len(scene.world.crates)):
            place = scene.to_screen(scene.places["crate", index])
            screen.blit(self.crate, self.crate.get_rect(center=place))
        for player, hero in scene.world.heroes.items():
            place = scene.to_screen(scene.places[player])
            draw_hero(screen, hero, place, pygame.Color(scene.colours[player]), scene.tick)
        screen.blit(self.level, (-left, -top))
        draw_lava(screen, scene)
        self.sparks.draw(screen, scene)
        draw_progress(screen, scene)
        point_to_flag(screen, scene)

    def react(self, scene: Scene[World, Input]) -> None:
        for cue in scene.cues:
            sound, colour, count, speed = CUES[cue.type]
            place = cue.details["x"], cue.details["y"]
            scene.play(sound, at=place)
            self.sparks.burst(place, colour, count, speed)
        if any(outcome.type == "win" for outcome in scene.outcomes):
            scene.play(FANFARE)
            for colour in ("gold", "#ff6fa5", "#6fe3ff"):
                self.sparks.burst((FLAG_X, FLAG_Y - 80), colour, 50, 8)

    def banner(self, scene: Scene[World, Input]) -> str:
        world, players = scene.world, scene.nearby.players
        winner = scene.nearby.world.winner  # of the settled world, so never taken back
        if winner and winner in players:
            return f"{players[winner].name} wins the round!"
        if world.holder and world.holder in players:
            return f"{players[world.holder].name} has the flag"
        return f"Hold the flag at the top for {world.rules.hold_seconds} seconds"

    def news(self, outcome: Outcome) -> str:
        if outcome.type == "dunk":
            return "{by} shoved {player} into the lava".format_map(outcome.details)
        return "{player} wins the round".format_map(outcome.details)


def draw_hero(
    screen: pygame.Surface,
    hero: Hero,
    place: tuple[float, float],
    colour: pygame.Color,
    tick: float,
) -> None:
    x, y = place
    stretch = min(abs(hero.vy), 10) / 2
    body = pygame.Rect(0, 0, 2 * HALF - stretch, 2 * HALF - 3 + stretch)
    body.midbottom = round(x), round(y + HALF - 3)
    stride = 0 if hero.airborne else math.sin(tick / 2) * min(abs(hero.vx), 4)
    for side in (-1, 1):
        pygame.draw.ellipse(screen, INK, (x - 5 + side * (6 + stride), y + HALF - 6, 11, 7))
    pygame.draw.rect(screen, INK, body.inflate(4, 4), border_radius=11)
    pygame.draw.rect(screen, colour.lerp("white", 0.6 * bool(hero.stunned)), body, border_radius=9)
    for side in (-1, 1):
        eye = pygame.Vector2(x + 4 * hero.facing + 5 * side, body.top + 10)
        glance = pygame.Vector2(2 * hero.facing, 0).rotate(tick * 40 * bool(hero.stunned))
        pygame.draw.circle(screen, "white", eye, 5)
        pygame.draw.circle(screen, INK, eye + glance, 2)
    punch = max(hero.cooldown - (SHOVE_COOLDOWN - PUNCH_TICKS), 0) / PUNCH_TICKS
    glove = x + hero.facing * (HALF + 22 * punch), y + 4
    pygame.draw.circle(screen, INK, glove, 6 + 5 * punch)
    pygame.draw.circle(
        screen, "grey55" if hero.cooldown and not punch else "white", glove, 4 + 5 * punch
    )


def draw_flag(screen: pygame.Surface, scene: Scene[World, Input]) -> None:
    x, foot = scene.to_screen((FLAG_X, FLAG_Y + HALF))
    holder, top = scene.world.holder, foot - 120
    waves = [(x + 6 * n, top + math.sin(scene.tick / 7 - n / 2) * n / 2) for n in range(11)]
    cloth = waves + [(wave_x, wave_y + 36) for wave_x, wave_y in reversed(waves)]
    pygame.draw.polygon(screen, "white" if holder is None else scene.colours[holder], cloth)
    pygame.draw.line(screen, "#e8e0d0", (x, foot), (x, top), 4)
    pygame.draw.circle(screen, "gold", (x + 1, top - 4), 6)


def point_to_flag(screen: pygame.Surface, scene: Scene[World, Input]) -> None:
    """An arrow near the picture's edge, while the flag is out of view."""
    flag = pygame.Vector2(scene.to_screen((FLAG_X, FLAG_Y)))
    if screen.get_rect().collidepoint(flag):
        return
    tip = pygame.Vector2(max(20, min(flag.x, SIZE[0] - 20)), max(70, min(flag.y, SIZE[1] - 20)))
    back = (tip - flag).normalize()
    pygame.draw.polygon(
        screen, "gold", [tip, tip + back.rotate(25) * 22, tip + back.rotate(-25) * 22]
    )
    draw_text(screen, "Flag", tuple(tip + back * 40), size=14, colour="gold")


def draw_lava(screen: pygame.Surface, scene: Scene[World, Input]) -> None:
    for pool in POOLS:
        x, y = scene.to_screen(pool)
        swell = 3 * math.sin(scene.tick / 14 + pool[0] / 40)
        screen.fill("#f0501e", (x - TILE / 2, y - 8 + swell, TILE, 2 * TILE))
        screen.fill("#ffc63a", (x - TILE / 2, y - 8 + swell, TILE, 5))


def draw_progress(screen: pygame.Surface, scene: Scene[World, Input]) -> None:
    """A bar for each of the leaders' time at the flag."""
    world = scene.world
    needed = max(world.rules.hold_seconds * TICK_RATE, 1)
    leaders = sorted(world.heroes, key=lambda player: -world.heroes[player].held)[:4]
    for rank, player in enumerate(leaders):
        bar = pygame.Rect(SIZE[0] / 2 + (rank - len(leaders) / 2) * 130 + 5, 10, 120, 20)
        pygame.draw.rect(screen, INK, bar, border_radius=6)
        filled = bar.left, bar.bottom - 4, bar.width * min(world.heroes[player].held / needed, 1), 4
        pygame.draw.rect(screen, scene.colours[player], filled)
        if known := scene.nearby.players.get(player):
            draw_text(screen, known.name, bar.center, size=13, colour=scene.colours[player])


def draw_sky() -> pygame.Surface:
    """It scrolls at a quarter of the level's speed."""
    width, height = SIZE[0] + WIDTH // 4, SIZE[1] + HEIGHT // 4
    sky, dice = pygame.Surface((width, height)), random.Random(1)
    for y in range(height):
        sky.fill(pygame.Color("#231a4d").lerp("#e8776a", y / height), (0, y, width, 1))
    for _ in range(90):
        sky.fill("#cfc6f0", (dice.randrange(width), dice.randrange(height // 3), 2, 2))
    pygame.draw.circle(sky, "#ffd9a0", (width * 0.42, height * 0.52), 60)
    for colour, level in (("#7a4a7d", 0.55), ("#573a6b", 0.66), ("#3b2b55", 0.77)):
        peaks = [(x, height * level + dice.uniform(-45, 45)) for x in range(0, width + 90, 90)]
        pygame.draw.polygon(sky, colour, [(0, height), *peaks, (width + 90, height)])
    return sky


def draw_level() -> pygame.Surface:
    level, dice = pygame.Surface((WIDTH, HEIGHT)), random.Random(2)
    level.fill("magenta")
    for row, tiles in enumerate(LEVEL):
        for column, tile in enumerate(tiles):
            x, y = column * TILE, row * TILE
            if tile == ROCK:
                level.fill(dice.choice(("#4b3a45", "#45353f", "#513f49")), (x, y, TILE, TILE))
                level.fill("#382a35", (x + dice.randrange(24), y + dice.randrange(10, 28), 8, 4))
            if tile == LEDGE:
                pygame.draw.rect(level, "#4b3a45", (x, y, TILE, 18), border_radius=7)
            if tile in (ROCK, LEDGE) and LEVEL[row - 1][column] != ROCK:
                level.fill("#4fae62", (x, y, TILE, 8))
                level.fill("#8fdc7a", (x, y, TILE, 3))
    level.set_colorkey("magenta", pygame.RLEACCEL)
    return level


def draw_crate() -> pygame.Surface:
    crate = pygame.Surface((2 * HALF, 2 * HALF))
    box = crate.get_rect()
    crate.fill("#c98f4e")
    pygame.draw.line(crate, "#8f5c2e", box.topleft, box.bottomright, 4)
    pygame.draw.line(crate, "#8f5c2e", box.topright, box.bottomleft, 4)
    pygame.draw.rect(crate, "#8f5c2e", box, 4)
    pygame.draw.rect(crate, INK, box, 1)
    return crate
