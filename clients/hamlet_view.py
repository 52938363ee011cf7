"""Draws Hamlet, and turns clicks into actions. All the art and the sounds are generated."""

import functools
import math
from collections import deque
from collections.abc import Iterator
from random import Random

import pygame
from attrs import evolve
from hamlet import (
    COLUMNS,
    COSTS,
    GOODS,
    REACH,
    ROWS,
    TILE,
    Build,
    Building,
    Buy,
    Demolish,
    Gather,
    Good,
    Land,
    Offer,
    Settler,
    Walk,
    can_pay,
    centre,
    distance,
    key_of,
)
from pygame import Rect, Surface

from gameod.game import TICK_RATE, Outcome
from gameod.sketch import Keys, Scene, Sketch, draw_text, melody, noise

FIELD = Rect(0, 0, COLUMNS * TILE, ROWS * TILE)
PANEL = Rect(FIELD.right, 0, 256, FIELD.height)
LEFT = PANEL.left + 12
BUILD_BUTTONS = {kind: Rect(LEFT, 112 + 34 * row, 232, 31) for row, kind in enumerate(COSTS)}
OFFER_FIELDS = {
    "amount": Rect(LEFT, 280, 30, 28),
    "give": Rect(LEFT + 32, 280, 32, 28),
    "price": Rect(LEFT + 98, 280, 30, 28),
    "want": Rect(LEFT + 130, 280, 32, 28),
}
OFFER_BUTTON = Rect(LEFT + 170, 280, 62, 28)
MOST_OFFERED = 9
NEWS_TICKS = 6 * TICK_RATE

INK, PAPER, BUTTON, CHOSEN = (58, 44, 34), (238, 226, 198), (222, 206, 170), (250, 214, 120)
FADED, WOOD, STONE, STRAW = (150, 136, 116), (128, 86, 50), (150, 152, 160), (232, 196, 84)
SOUNDS = {"gather": noise(0.08, 4), "build": melody([392, 523], 0.08)}

LandScene = Scene[Land, Walk]


@functools.cache
def grass() -> Surface:
    image, random = Surface(FIELD.size), Random(1)
    for x in range(0, FIELD.width, TILE):
        for y in range(0, FIELD.height, TILE):
            shade = random.randrange(10)
            image.fill((112 + shade, 164 + shade, 86 + shade), (x, y, TILE, TILE))
            tuft = x + random.randrange(TILE), y + random.randrange(TILE)
            pygame.draw.line(image, (92, 142, 70), tuft, (tuft[0] + 1, tuft[1] - 3))
    return image


@functools.cache
def sprite(kind: Good | Building, size: int = TILE) -> Surface:
    """It is drawn on 128 pixels and shrunk, for smooth edges."""
    image = Surface((128, 128), pygame.SRCALPHA)
    draw = pygame.draw
    if kind == "wood":
        draw.rect(image, WOOD, (54, 76, 20, 48))
        for x, y, radius in (40, 62, 30), (88, 62, 30), (64, 38, 36):
            draw.circle(image, (44, 112 - y // 3, 52), (x, y), radius)
    elif kind == "stone":
        draw.polygon(image, STONE, [(10, 112), (26, 56), (70, 30), (108, 62), (120, 112)])
        draw.polygon(image, (112, 114, 124), [(70, 30), (108, 62), (120, 112), (74, 112)])
    elif kind == "grain":
        for x, y in (24, 34), (50, 14), (78, 22), (104, 38):
            draw.line(image, (176, 140, 48), (32 + x // 2, 122), (x, y + 30), 7)
            draw.ellipse(image, STRAW, (x - 11, y - 6, 22, 52))
    elif kind == "path":
        for x, y in (4, 4), (66, 4), (4, 66), (66, 66):
            draw.rect(image, (188, 182, 170), (x, y, 58, 58), border_radius=16)
    elif kind == "fence":
        for bar in (0, 52, 128, 12), (0, 86, 128, 12), (22, 30, 18, 90), (88, 30, 18, 90):
            draw.rect(image, WOOD, bar)
    else:
        _draw_building(image, kind)
    return pygame.transform.smoothscale(image, (size, size))


def _draw_building(image: Surface, kind: Building) -> None:
    if kind == "house":
        pygame.draw.rect(image, (244, 234, 210), (14, 58, 100, 66))
        pygame.draw.polygon(image, (178, 66, 50), [(0, 62), (64, 4), (127, 62)])
    else:
        pygame.draw.polygon(image, (222, 216, 204), [(30, 124), (46, 40), (82, 40), (98, 124)])
        for start, end in ((14, 2), (114, 86)), ((114, 2), (14, 86)):
            pygame.draw.line(image, (104, 62, 36), start, end, 16)
    pygame.draw.rect(image, WOOD, (52, 88, 24, 36))


def put(screen: Surface, image: Surface, at: tuple[float, float]) -> None:
    screen.blit(image, image.get_rect(center=(round(at[0]), round(at[1]))))


def put_amount(screen: Surface, amount: int, good: Good, x: int, y: int) -> None:
    draw_text(screen, amount, (x, y), 15, INK, "midright")
    put(screen, sprite(good, 20), (x + 12, y))


def listing_rect(row: int) -> Rect:
    return Rect(LEFT, 316 + 28 * row, 232, 26)


class HamletSketch(Sketch):
    size = FIELD.width + PANEL.width, FIELD.height
    tagline = "Gather, trade and build. It is all still here tomorrow."
    split_screen = False
    hidden = "scores", "news"  # the window would put them over the panel
    zoom = 1

    def __init__(self) -> None:
        self.building: Building = "house"
        self.offer = Offer("wood", 3, "stone", 2)
        self.recent: deque[Outcome] = deque(maxlen=3)

    def command(self, keys: Keys) -> Walk:
        return Walk(keys.x, keys.y)

    def actions(self, keys: Keys) -> Iterator[object]:
        tile = keys.pointer[0] // TILE, keys.pointer[1] // TILE
        if not keys.clicked & {"left", "right"}:
            return
        if not FIELD.collidepoint(keys.pointer):
            yield from self._click_panel(keys)
        elif "right" in keys.clicked:
            yield Demolish(tile)
        else:
            yield Gather(tile) if key_of(tile) in keys.scene.scenery else Build(tile, self.building)

    def _click_panel(self, keys: Keys) -> Iterator[object]:
        for kind, button in BUILD_BUTTONS.items():
            if button.collidepoint(keys.pointer):
                self.building = kind
        for name, button in OFFER_FIELDS.items():
            if button.collidepoint(keys.pointer):
                value = getattr(self.offer, name)
                choices = GOODS if value in GOODS else range(1, MOST_OFFERED + 1)
                turn = -1 if "right" in keys.clicked else 1
                following = choices[(choices.index(value) + turn) % len(choices)]
                self.offer = evolve(self.offer, **{name: following})  # type: ignore[arg-type]
        if OFFER_BUTTON.collidepoint(keys.pointer):
            yield self.offer
        for row, number in enumerate(keys.scene.world.market):
            if listing_rect(row).collidepoint(keys.pointer):
                yield Buy(number)

    def draw(self, screen: Surface, scene: LandScene) -> None:
        screen.blit(grass(), (0, 0))
        for plot in scene.scenery.values():
            size = TILE if plot.ripe_at <= scene.tick else TILE // 3
            put(screen, sprite(plot.kind, size), centre(plot.tile))
        self._draw_pointer(screen, scene)
        for player in scene.world.places.keys() & scene.places.keys():
            x, y = scene.places[player]
            y += math.sin((x + y) / 6)
            pygame.draw.ellipse(screen, (70, 112, 58), (x - 9, y + 8, 18, 7))
            pygame.draw.rect(screen, scene.colours[player], (x - 7, y - 3, 14, 15), border_radius=5)
            pygame.draw.circle(screen, (244, 208, 172), (x, y - 8), 6)
        self._draw_news(screen, scene)
        screen.fill(PAPER, PANEL)
        settler = scene.profile or Settler()
        if scene.profile:
            self._draw_pack(screen, settler)
        self._draw_market(screen, scene, settler)
        for cue in scene.cues:
            scene.play(SOUNDS[cue.type], scene.places.get(cue.actors[0]))

    def _draw_news(self, screen: Surface, scene: LandScene) -> None:
        self.recent += filter(self.news, scene.outcomes)
        fresh = [each for each in self.recent if 0 <= scene.tick - each.tick < NEWS_TICKS]
        for row, outcome in enumerate(fresh):
            draw_text(
                screen, self.news(outcome), (FIELD.right - 8, 6 + 20 * row), 15, anchor="topright"
            )

    def _draw_pointer(self, screen: Surface, scene: LandScene) -> None:
        place = scene.world.places.get(scene.me or 0)
        if not (place and FIELD.collidepoint(scene.pointer)):
            return
        tile = scene.pointer[0] // TILE, scene.pointer[1] // TILE
        colour = "white" if distance(place, tile) <= REACH else (88, 128, 72)
        pygame.draw.rect(screen, colour, (tile[0] * TILE, tile[1] * TILE, TILE, TILE), 2, 4)
        plot = scene.scenery.get(key_of(tile))
        if plot and plot.owner:
            x, y = centre(tile)
            draw_text(screen, f"{plot.owner_name}'s {plot.kind}", (x, y + 26), 13)

    def _draw_pack(self, screen: Surface, settler: Settler) -> None:
        draw_text(screen, "You carry", (LEFT, 16), 16, INK, "midleft")
        draw_text(screen, f"renown {settler.renown}", (LEFT + 232, 16), 14, INK, "midright")
        for column, good in enumerate(GOODS):
            box = Rect(LEFT + 78 * column, 32, 76, 44)
            pygame.draw.rect(screen, CHOSEN if good == settler.craft else BUTTON, box, 0, 6)
            put(screen, sprite(good), (box.left + 20, box.centery))
            draw_text(screen, settler.goods[good], (box.left + 55, box.centery), 20, INK)
        draw_text(screen, "Build", (LEFT, 96), 16, INK, "midleft")
        for kind, button in BUILD_BUTTONS.items():
            pygame.draw.rect(screen, CHOSEN if kind == self.building else BUTTON, button, 0, 6)
            put(screen, sprite(kind, 24), (button.left + 18, button.centery))
            colour = INK if can_pay(settler, COSTS[kind]) else FADED
            draw_text(screen, kind, (button.left + 36, button.centery), 15, colour, "midleft")
            for column, (good, amount) in enumerate(COSTS[kind].items()):
                put_amount(screen, amount, good, button.left + 116 + 44 * column, button.centery)
        for name, button in OFFER_FIELDS.items():
            pygame.draw.rect(screen, BUTTON, button, 0, 6)
            value = getattr(self.offer, name)
            if value in GOODS:
                put(screen, sprite(value, 22), button.center)
            else:
                draw_text(screen, value, button.center, 16, INK)
        draw_text(screen, "for", (LEFT + 81, OFFER_BUTTON.centery), 14, INK)
        pygame.draw.rect(screen, CHOSEN, OFFER_BUTTON, 0, 6)
        draw_text(screen, "offer", OFFER_BUTTON.center, 15, INK)

    def _draw_market(self, screen: Surface, scene: LandScene, settler: Settler) -> None:
        draw_text(screen, "Market", (LEFT, 264), 16, INK, "midleft")
        me = scene.nearby.players.get(scene.me or 0)
        for row, listing in enumerate(scene.world.market.values()):
            box, offer = listing_rect(row), listing.offer
            is_own = me is not None and listing.seller == me.id
            pygame.draw.rect(screen, BUTTON, box, 0, 6)
            put_amount(screen, offer.amount, offer.give, box.left + 20, box.centery)
            draw_text(screen, "for", (box.left + 56, box.centery), 13, INK)
            put_amount(screen, offer.price, offer.want, box.left + 84, box.centery)
            label = "withdraw" if is_own else f"buy: {listing.seller_name:.10}"
            colour = INK if is_own or can_pay(settler, {offer.want: offer.price}) else FADED
            draw_text(screen, label, (box.right - 6, box.centery), 13, colour, "midright")

    def banner(self, scene: LandScene) -> str:
        if not scene.profile:
            return ""
        craft = scene.profile.craft
        return f"Click nearby to gather or build, right-click to demolish. You are best at {craft}"

    def news(self, outcome: Outcome) -> str:
        lines = {
            "built": "{player} built a {kind}",
            "trade": "{player} bought {of} from {seller}",
            "paid": "the market pays you {amount} {good}",
        }
        return lines.get(outcome.type, "").format(**outcome.details)
