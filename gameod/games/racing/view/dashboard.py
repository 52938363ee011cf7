"""The race's instruments: speed, name tags and announcements."""

import math
from functools import lru_cache

import pygame

from gameod.drawing import Camera
from gameod.game import TICK_RATE
from gameod.games.racing.state import MAX_SPEED, Phase, Race
from gameod.games.racing.view.layout import Layout, Racer
from gameod.games.racing.view.model import NOSE
from gameod.painter import (
    ACCENT,
    ALARM,
    CENTRE,
    GOLD,
    GOOD,
    MARGIN,
    MUTED,
    TEXT,
    WHITE,
    Canvas,
    Colour,
    Frame,
    mix,
)

MARKS = 18
WARNING_TICKS = 3 * TICK_RATE


def draw_speed(canvas: Canvas, racer: Racer) -> None:
    x, y = MARGIN + 54, canvas.height - MARGIN - 46
    lit = max(0, math.ceil(racer.car.speed / MAX_SPEED * MARKS - 0.5))
    canvas.surface.blit(
        _dial(lit, racer.colour, canvas.scale), canvas.pixels((MARGIN, y - 54, 0, 0))
    )
    kmh = racer.car.speed * TICK_RATE * 3.6 / 1000
    canvas.text(f"{kmh:.0f}", (x, y), 28, TEXT, CENTRE, slanted=True)
    canvas.text("km/h", (x, y + 26), 11, MUTED, CENTRE)


@lru_cache(MARKS + 1)
def _dial(lit: int, own: Colour, scale: float) -> pygame.Surface:
    """Drawn large and then shrunk, for smooth edges."""
    size = round(108 * scale), round(100 * scale)
    canvas = Canvas(pygame.Surface((3 * size[0], 3 * size[1]), pygame.SRCALPHA))
    canvas.scale = 3 * scale
    canvas.panel((0, 0, 108, 100), opacity=170)
    for mark in range(MARKS):
        colour = mix(own, WHITE, (mark / MARKS) ** 3) if mark < lit else (36, 42, 74)
        first, last = (math.radians(215 - 250 * (mark + part) / MARKS) for part in (0.15, 0.85))
        corners = (first, 45), (last, 45), (last, 38), (first, 38)
        canvas.polygon([(54 + r * math.cos(t), 54 - r * math.sin(t)) for t, r in corners], colour)
    return pygame.transform.smoothscale(canvas.surface, size)


def draw_tags(canvas: Canvas, frame: Frame, layout: Layout, camera: Camera) -> None:
    """Names over the cars in view, the nearest first, leaving out any that would overlap."""
    spots, taken = [], list[pygame.Rect]()
    for player, racer in layout.racers.items():
        if player in frame.nearby.players and (spot := camera.spot((racer.x, racer.y, 2.2))):
            spots.append((player not in (frame.me, *frame.followed), spot[2], player, spot[:2]))
    for minor, depth, player, pixel in sorted(spots):
        racer, mine = layout.racers[player], player == frame.me
        if (mine and not racer.car.hold) or (minor and camera.pitch > -90 and depth > 130):
            continue
        name = "YOU" if mine else frame.nearby.players[player].name
        x, y = (at / canvas.scale for at in pixel)
        y -= 12 if camera.pitch > -90 else -22 if racer.car.heading == 90 else 22
        if frame.viewpoint and camera.pitch > -90:  # from high up, a car reaches above its roof
            y -= NOSE * camera.forward[2] ** 2 * camera.focal / depth / canvas.scale
        width = canvas.measure(name, 11 if minor else 14, racer.colour)
        box = pygame.Rect(x - width / 2 - 5, y - 8, width + 10, 16)
        if box.collidelist(taken) < 0:
            taken.append(box)
            canvas.label([(name, racer.colour)], (x, y), 11 if minor else 14, CENTRE)


def name_of(frame: Frame, player: int) -> str:
    known = frame.nearby.players.get(player) or frame.nearby.world.racers.get(player)
    return known.name if known else "Someone"


def draw_announcements(canvas: Canvas, frame: Frame, followed: int | None) -> None:
    race: Race = frame.nearby.world
    tick, x = frame.picture.tick, canvas.width / 2
    middle = x, canvas.height * 0.25
    driving = {*frame.picture.bodies, *frame.nearby.distant}
    status = [
        (f"ROUND {race.round - race.first_round + 1} ", TEXT),
        (f"{len(driving)} of {len(race.racers)} driving", MUTED),
    ]
    if frame.viewpoint:
        minutes, seconds = divmod(
            int(max(min(tick, race.ended or tick) - race.go, 0) / TICK_RATE), 60
        )
        status.insert(1, (f"{minutes}:{seconds:02} ", GOLD))
    canvas.label(status, (x, MARGIN + 10), 13, CENTRE)
    if race.phase is Phase.PAUSE:
        winner, prize = (
            (race.winner, "round") if race.champion is None else (race.champion, "match")
        )
        if winner is None:
            canvas.headline("Nobody survived", middle, 44, MUTED)
        else:
            who = "You win" if winner == frame.me else f"{name_of(frame, winner)} wins"
            canvas.headline(f"{who} the {prize}", middle, 44, frame.colours[winner])
        return
    if tick < race.go:
        canvas.headline(str(math.ceil((race.go - tick) / TICK_RATE)), middle, 96, ACCENT)
        goal = f"The last car driving wins the round. First to {race.rules.match_points} points."
        canvas.label([(goal, TEXT)], (x, MARGIN + 36), 12, CENTRE)
    elif tick < race.go + TICK_RATE * 0.6:
        canvas.headline("GO!", middle, 96, GOOD)
    elif race.closing - WARNING_TICKS <= tick < race.closing:
        seconds = math.ceil((race.closing - tick) / TICK_RATE)
        canvas.label([(f"The rim closes in {seconds}", GOLD)], (x, MARGIN + 40), 16, CENTRE)
    elif tick >= race.closing:
        canvas.label([("THE RIM IS CLOSING", ALARM)], (x, MARGIN + 40), 16, CENTRE)
    if frame.me in frame.picture.bodies:
        return
    if followed == frame.me and frame.me in race.racers:
        canvas.headline("CRASHED", middle, 52, ALARM)
    elif followed is not None:
        keys = f"{frame.controls.hint('left')}/{frame.controls.hint('right')}"
        line = [
            ("Watching", TEXT),
            (name_of(frame, followed), frame.colours[followed]),
            ("until the next round." if frame.me else "", TEXT),
            (f"{keys}: another car", MUTED),
        ]
        canvas.label(line, (x, canvas.height - 52), 14, CENTRE)
