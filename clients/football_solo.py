"""An ordinary pygame game for one player, with no gameod in it. football.py is its port."""

import random

import pygame
from pygame import Rect, Vector2

WIDTH, HEIGHT = 840, 520
PITCH = Rect(50, 40, 740, 440)
NETS = Rect(20, 165, 800, 190)
PLAYER, BALL = 15, 9
RUN, KICK, REACH = 3.0, 9.5, 30
FRICTION, BOUNCE = 0.985, 0.8


class Player:
    def __init__(self) -> None:
        self.pos = Vector2(PITCH.center) - (150, random.uniform(-150, 150))
        self.vel = Vector2()
        self.kicking = False

    def steer(self, keys: pygame.key.ScancodeWrapper) -> None:
        way = Vector2(
            keys[pygame.K_RIGHT] - keys[pygame.K_LEFT], keys[pygame.K_DOWN] - keys[pygame.K_UP]
        )
        self.kicking = keys[pygame.K_SPACE]
        self.vel = way.normalize() * RUN * (0.75 if self.kicking else 1) if way else way

    def update(self) -> None:
        self.pos += self.vel
        self.pos.x = max(PLAYER, min(self.pos.x, WIDTH - PLAYER))
        self.pos.y = max(PLAYER, min(self.pos.y, HEIGHT - PLAYER))


class Ball:
    def __init__(self) -> None:
        self.pos = Vector2(PITCH.center)
        self.vel = Vector2(0, random.choice((-1, 1))).rotate(random.uniform(-10, 10))

    def update(self, player: Player) -> None:
        away = self.pos - player.pos
        if 0 < away.length() < REACH:
            normal = away.normalize()
            if player.kicking:
                self.vel += normal * max(0, KICK - self.vel.dot(normal))
            elif away.length() < PLAYER + BALL:
                self.vel += normal * max(0, (player.vel - self.vel).dot(normal)) * 1.25
                self.pos = player.pos + normal * (PLAYER + BALL)
        self.vel *= FRICTION
        self.pos += self.vel
        room = (NETS if NETS.collidepoint(self.pos) else PITCH).inflate(-2 * BALL, -2 * BALL)
        if not room.left <= self.pos.x <= room.right:
            self.pos.x = max(room.left, min(self.pos.x, room.right))
            self.vel.x *= -BOUNCE
        if not PITCH.top + BALL <= self.pos.y <= PITCH.bottom - BALL:
            self.pos.y = max(PITCH.top + BALL, min(self.pos.y, PITCH.bottom - BALL))
            self.vel.y *= -BOUNCE


def draw(screen: pygame.Surface, player: Player, ball: Ball) -> None:
    screen.fill((24, 84, 48))
    pygame.draw.rect(screen, "white", NETS, 2)
    pygame.draw.rect(screen, (36, 116, 64), PITCH)
    pygame.draw.rect(screen, "white", PITCH, 2)
    pygame.draw.circle(screen, "white", PITCH.center, 70, 2)
    pygame.draw.circle(screen, (235, 80, 70), player.pos, PLAYER)
    pygame.draw.circle(screen, "white" if player.kicking else "black", player.pos, PLAYER + 1, 3)
    pygame.draw.circle(screen, "white", ball.pos, BALL)


def main() -> None:
    screen, clock = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.time.Clock()
    player, ball, goals = Player(), Ball(), 0
    while not pygame.event.get(pygame.QUIT):
        player.steer(pygame.key.get_pressed())
        ball.update(player)
        player.update()
        if not PITCH.left <= ball.pos.x <= PITCH.right:
            goals += 1 if ball.pos.x > PITCH.right else -1
            player, ball = Player(), Ball()
        draw(screen, player, ball)
        pygame.display.set_caption(f"Goals: {goals}")
        pygame.display.flip()
        clock.tick(60)


if __name__ == "__main__":
    main()
