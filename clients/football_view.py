"""Draws football.py, and reads its keys."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import pygame
from football import BALL, HEIGHT, NETS, PITCH, PLAYER, TEAMS, WIDTH, Match, Player, Steer

from gameod.game import Outcome
from gameod.sketch import Keys, Scene, Sketch

SHIRTS = (235, 80, 70), (70, 140, 255)
CHALK, GRASS, SHADE = (215, 235, 220), (36, 116, 64), (24, 84, 48)


class FootballSketch(Sketch):
    size = WIDTH, HEIGHT
    tagline = "Hold the kick as you meet the ball."
    buttons: ClassVar[Mapping[str, Sequence[str]]] = {"kick": ("SPACE", "pad:a")}
    zoom = 1.25

    def __init__(self) -> None:
        self.pitch = draw_pitch()
        self.trail: deque[tuple[float, float]] = deque(maxlen=7)

    def command(self, keys: Keys) -> Steer:
        return Steer(keys.x, keys.y, "kick" in keys.held)

    def draw(self, screen: pygame.Surface, scene: Scene[Match, Steer]) -> None:
        self.draw_match(screen, scene, scene.world.players, scene.places["ball"])

    def draw_match(
        self,
        screen: pygame.Surface,
        scene: Scene[Any, Any],
        players: Mapping[int, Player],
        ball: tuple[float, float],
    ) -> None:
        screen.blit(self.pitch, (0, 0))
        self.trail.append(ball)
        for age, place in enumerate(self.trail):
            pygame.draw.circle(screen, (70, 145, 95), place, BALL - len(self.trail) + age)
        for number, player in players.items():
            spot = scene.places[number]
            pygame.draw.circle(screen, SHADE, (spot[0] + 2, spot[1] + 4), PLAYER + 1)
            pygame.draw.circle(screen, "white" if player.kicking else "black", spot, PLAYER + 1)
            pygame.draw.circle(screen, SHIRTS[player.team], spot, PLAYER - 2)
            pygame.draw.circle(screen, scene.colours[number], spot, 5)
        pygame.draw.circle(screen, "black", ball, BALL + 1)
        pygame.draw.circle(screen, "white", ball, BALL - 1)

    def banner(self, scene: Scene[Match, Steer]) -> str:
        world = scene.nearby.world  # the settled one, so that no goal is taken back
        red, blue = world.score
        line = f"Red {red} : {blue} Blue"
        if scene.nearby.tick >= world.kick_off:
            return line
        won = max(red, blue) >= world.rules.goals
        return f"{TEAMS[world.scored]} {'wins' if won else 'scores'}!   {line}"

    def news(self, outcome: Outcome) -> str:
        if outcome.type == "tackle":
            return ""
        team, by = outcome.details["team"], " and ".join(outcome.details.get("by", ()))
        if outcome.type == "win":
            return f"{team} wins"
        return f"{by} scores for {team}" if by else f"An own goal for {team}"


class FirstFootballSketch(FootballSketch):
    """For recordings of football_1.py, whose players were bodies."""

    def draw(self, screen: pygame.Surface, scene: Scene[Any, Any]) -> None:
        ball, ticks_since = scene.world.ball, scene.tick - scene.world.tick
        self.draw_match(screen, scene, scene.bodies, (ball.pos + ball.vel * ticks_since).xy)


def draw_pitch() -> pygame.Surface:
    image, pitch = pygame.Surface((WIDTH, HEIGHT)), pygame.Rect(PITCH.xywh)
    image.fill(SHADE)
    nets = pygame.Rect(NETS.xywh)
    for shirt, left in zip(SHIRTS, (nets.left, nets.centerx), strict=True):
        pygame.draw.rect(image, shirt, (left, nets.top, nets.width / 2, nets.height), 4, 10)
    image.fill(GRASS, pitch)
    for left in range(pitch.left, pitch.right, 148):
        image.fill((41, 126, 70), (left, pitch.top, 74, pitch.height))
    pygame.draw.rect(image, CHALK, pitch, 2)
    pygame.draw.line(image, CHALK, pitch.midtop, pitch.midbottom, 2)
    pygame.draw.circle(image, CHALK, pitch.center, 70, 2)
    for left in (pitch.left, pitch.right - 90):
        pygame.draw.rect(image, CHALK, (left, pitch.centery - 120, 90, 240), 2)
    return image
