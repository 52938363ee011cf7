"""What is shown over the scene: the crosshair, health, hits given and taken, names and the time."""

import cmath
import math
from functools import lru_cache

import numpy as np
import pygame

from gameod.drawing import Camera
from gameod.game import TICK_RATE, Outcome
from gameod.games.brawl import state
from gameod.games.brawl.ruins.plan import METRE, Gift
from gameod.games.brawl.shots import in_sight
from gameod.games.brawl.state import Bout, Standing
from gameod.games.brawl.view.cast import Cast, DrawnFighter
from gameod.games.brawl.view.shapes import BEACON, GIFT_COLOURS
from gameod.painter import (
    ALARM,
    CENTRE,
    GOLD,
    GOOD,
    MUTED,
    NIGHT,
    TEXT,
    WHITE,
    Canvas,
    Colour,
    Frame,
    Spans,
    mix,
)

NAME_METRES = 30
NOTICE_SECONDS = 2
WOUND_SECONDS = 1.0
PICKED = {
    "health": (f"+{state.HEALING} health", GIFT_COLOURS[Gift.HEALTH]),
    "charge": ("Double damage", GIFT_COLOURS[Gift.CHARGE]),
}


class Hud:
    def __init__(self) -> None:
        self._now = 0.0
        self._marker = -math.inf, WHITE
        self._tint = -math.inf, ALARM
        self._notice: tuple[float, Spans] = -math.inf, ()
        self._wounds: dict[int, tuple[float, DrawnFighter]] = {}

    def update(self, frame: Frame, cast: Cast) -> None:
        self._now = cast.now
        for outcome in frame.outcomes:
            if outcome.type == "beacon":
                self.announce([("The beacon has moved: follow its light", BEACON)])
            elif outcome.type == "match_start":
                self.announce([("Hold the beacon, and keep the others from it", BEACON)])
            elif frame.me in outcome.actors:
                self._feel(outcome, frame, cast)
        self._wounds = {p: w for p, w in self._wounds.items() if self._now - w[0] < WOUND_SECONDS}

    def announce(self, spans: Spans) -> None:
        self._notice = self._now, spans

    def _feel(self, outcome: Outcome, frame: Frame, cast: Cast) -> None:
        if outcome.type == "pickup":
            words, colour = PICKED[outcome.details["gift"]]
            self._tint = self._now, colour
            self.announce([(words, colour)])
        elif outcome.type in ("hit", "frag"):
            shooter, victim = outcome.actors
            if victim == frame.me:
                self._tint = self._now, (255, 20, 20)
                if actor := cast.last_seen(shooter):
                    self._wounds[shooter] = self._now, actor
            elif outcome.type == "hit":
                self._marker = self._now, WHITE
            else:
                self._marker = self._now + 0.2, ALARM
                points = frame.nearby.world.rules.frag_points
                name = outcome.details["victim"], frame.colours[victim]
                self.announce([("You felled", TEXT), name, (f"+{points}", GOLD)])

    def draw(self, canvas: Canvas, frame: Frame, camera: Camera, me: DrawnFighter | None) -> None:
        bout: Bout = frame.nearby.world
        if (strength := round(3 - (self._now - self._tint[0]) / 0.1 if me else 0, 0)) > 0:
            canvas.blit(_vignette(camera.size, self._tint[1], strength), (0, 0))
        if me:
            self._draw_crosshair(canvas, me)
            self._draw_wounds(canvas, camera)
            _draw_health(canvas, bout.standings.get(frame.me or 0, Standing()), frame.picture.tick)
        _draw_clock(canvas, frame, me)
        if self._now - self._notice[0] < NOTICE_SECONDS:
            canvas.label(self._notice[1], (canvas.width / 2, canvas.height * 0.27), 17, CENTRE)

    def _draw_crosshair(self, canvas: Canvas, me: DrawnFighter) -> None:
        gap = 5 + min(me.reload, 30) / 5
        for colour, extra in ((NIGHT, 1), (WHITE if me.reload < 11 else GOLD, 0)):
            for way in (1, 1j, -1, -1j):
                _dash(canvas, way, gap - extra, gap + 6 + extra, 0.6 + extra, colour)
        if self._now - self._marker[0] < 0.15:
            for way in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j):
                _dash(canvas, way / abs(way), 11, 21, 1.2, self._marker[1])

    def _draw_wounds(self, canvas: Canvas, camera: Camera) -> None:
        """An arrowhead towards each who has just hit the player."""
        middle = complex(canvas.width, canvas.height) / 2
        for since, actor in self._wounds.values():
            towards = complex(actor.x, actor.y) - complex(*camera.position[:2])
            way = -1j * cmath.rect(1, math.radians(camera.yaw) - cmath.phase(towards))
            wide = 26 * (1 - (self._now - since) / WOUND_SECONDS) ** 0.5
            corners = (middle + way * at for at in (92 + wide * 1j, 112, 92 - wide * 1j, 99))
            canvas.polygon([(at.real, at.imag) for at in corners], (255, 40, 40))


def draw_names(canvas: Canvas, frame: Frame, cast: Cast, camera: Camera) -> None:
    """With health, over those who are near and in plain sight, and over a director's subjects."""
    x, y = (round(at * METRE) for at in camera.position[:2])
    for player, actor in cast.actors.items():
        spot = camera.spot((actor.x, actor.y, 2.1))
        if not spot or player == frame.me or player not in frame.nearby.players:
            continue
        near = spot[2] < NAME_METRES and in_sight(x, y, actor.body.x, actor.body.y)
        if near or player in frame.followed:
            across, down = (at / canvas.scale for at in spot[:2])
            canvas.label(
                [(frame.nearby.players[player].name, actor.colour)], (across, down - 16), 10, CENTRE
            )
            health = frame.nearby.world.standings.get(player, Standing()).health
            _bar(canvas, (across - 18, down - 7, 36, 3), health / state.HEALTH, _tone(health))


def draw_fallen(canvas: Canvas, frame: Frame, killer: int | None) -> None:
    standing = frame.nearby.world.standings.get(frame.me)
    if standing and killer is not None:
        who, middle = frame.nearby.players.get(killer), canvas.width / 2
        dim(canvas)
        canvas.headline(f"Felled by {who.name}" if who else "Felled", (middle, 130), 34, ALARM)
        if (seconds := math.ceil((standing.due - frame.picture.tick) / TICK_RATE)) > 0:
            canvas.label([(f"Back in {seconds}", TEXT)], (middle, 178), 16, CENTRE)


def dim(canvas: Canvas) -> None:
    """So that a headline can be read against the bright sky."""
    canvas.panel((-9, -9, canvas.width + 18, canvas.height + 18), opacity=110)


def _draw_health(canvas: Canvas, standing: Standing, tick: float) -> None:
    top, colour = canvas.height - 82, _tone(standing.health)
    canvas.panel((12, top, 216, 42))
    canvas.text(str(standing.health), (46, top + 21), 26, colour, CENTRE)
    _bar(canvas, (80, top + 14, 136, 14), standing.health / state.HEALTH, colour)
    if tick < standing.charged:
        seconds = math.ceil((standing.charged - tick) / TICK_RATE)
        canvas.label([(f"Double damage {seconds}", GIFT_COLOURS[Gift.CHARGE])], (12, top - 14))
    elif tick < standing.shielded:
        canvas.label([("Shielded until you fire", TEXT)], (12, top - 14))


def _draw_clock(canvas: Canvas, frame: Frame, me: DrawnFighter | None) -> None:
    bout: Bout = frame.nearby.world
    left = max(0, math.ceil((bout.ends - frame.picture.tick) / TICK_RATE))
    line = [(f"{left // 60}:{left % 60:02}", TEXT), (f" first to {bout.rules.match_points}", MUTED)]
    canvas.label(line, (canvas.width / 2, 22), 14, CENTRE)
    words = "Beacon"
    if me:
        beyond = math.dist((me.body.x, me.body.y), bout.beacon) - state.BEACON_RADIUS
        words = f"Beacon {math.ceil(beyond / METRE)} m" if beyond > 0 else "Holding the beacon"
    stays = bout.beacon_stays(int(frame.picture.tick)) // TICK_RATE + 1
    line = [(words, BEACON), (f" moves in {stays}", GOLD if stays <= 5 else MUTED)]
    canvas.label(line, (canvas.width / 2, 46), 12, CENTRE)


def _tone(health: int) -> Colour:
    return GOOD if health > 60 else GOLD if health > 30 else ALARM


def _bar(
    canvas: Canvas, box: tuple[float, float, float, float], share: float, colour: Colour
) -> None:
    x, y, width, height = box
    canvas.rectangle(box, mix(NIGHT, colour, 0.2))
    canvas.rectangle((x, y, width * max(share, 0), height), colour)


def _dash(
    canvas: Canvas, way: complex, near: float, far: float, half: float, colour: Colour
) -> None:
    middle = complex(canvas.width, canvas.height) / 2
    corners = (near - half * 1j, far - half * 1j, far + half * 1j, near + half * 1j)
    canvas.polygon([((at := middle + way * corner).real, at.imag) for corner in corners], colour)


@lru_cache(9)
def _vignette(size: tuple[int, int], colour: Colour, strength: float) -> pygame.Surface:
    across, down = np.linspace(-1, 1, 48), np.linspace(-1, 1, 27)[:, None]
    pixels = np.full((27, 48, 4), (*colour, 0), np.uint8)
    pixels[..., 3] = (np.hypot(across, down) - 0.75).clip(0) * 60 * strength
    # Blitting is several times faster from a surface of the usual layout.
    small = pygame.Surface((48, 27), pygame.SRCALPHA)
    small.blit(pygame.image.frombuffer(pixels.tobytes(), (48, 27), "RGBA"), (0, 0))
    return pygame.transform.smoothscale(small, size)
