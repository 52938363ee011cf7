"""Draws Eights, and turns clicks into actions. All the art and the sounds are generated."""

import functools
import math
from collections.abc import Iterator

import pygame
from eights_cards import (
    CLUBS,
    DIAMONDS,
    EIGHT,
    FACE_DOWN,
    HEARTS,
    SUIT_NAMES,
    SUITS,
    Card,
    Draw,
    Play,
    Table,
)
from pygame import Rect, Surface, Vector2

from gameod.game import TICK_RATE, Outcome
from gameod.sketch import Keys, Scene, Sketch, draw_text, melody, noise, tone

WIDTH, HEIGHT = 960, 540
CARD = Vector2(76, 108)
OVERSAMPLING = 4
"""Cards are drawn so much larger and then shrunk, for smooth edges."""
DECK, PILE = Vector2(420, 262), Vector2(540, 262)
HAND_Y, HAND_WIDTH, LIFT = 470, 600, 14
FAR_SCALE = 0.55
"""Of the cards in the other hands."""
EASING = 12
"""A card covers the way to its place at this rate, in parts a second."""
SUIT_BUTTONS = {suit: Rect(352 + 66 * suit, 340, 58, 50) for suit in SUITS}

PAPER, INK, RED, BLUE = (250, 247, 238), (32, 34, 48), (200, 40, 52), (40, 66, 134)
GOLD, PALE, SHADE = (255, 208, 92), (190, 222, 200), (12, 50, 36)
RANK_NAMES = {1: "A", 11: "J", 12: "Q", 13: "K"}
POWERS = {1: "turn", 2: "+2", 8: "wild", 12: "skip"}
SOUNDS = {"play": noise(0.07, 3), "draw": noise(0.12, 8), "deal": noise(0.5, 5)}
YOUR_TURN, FANFARE = tone(660, 0.15), melody([523, 659, 784, 1047], 0.13)

TableScene = Scene[Table, None]


def ink_of(suit: int) -> tuple[int, int, int]:
    return RED if suit in (DIAMONDS, HEARTS) else INK


@functools.cache
def pip(suit: int, size: int) -> Surface:
    """A suit's symbol."""
    unit = size * OVERSAMPLING / 2
    image, colour = Surface((2 * unit, 2 * unit), pygame.SRCALPHA), ink_of(suit)
    image.fill((*colour, 0))

    def polygon(points: list[tuple[float, float]]) -> None:
        pygame.draw.polygon(image, colour, [(unit + x * unit, unit + y * unit) for x, y in points])

    angles = [math.tau * step / 60 for step in range(60)]
    heart = [(math.sin(a) ** 3, _heart_height(a)) for a in angles]
    if suit == DIAMONDS:
        polygon([(0, -1), (0.75, 0), (0, 1), (-0.75, 0)])
    elif suit == HEARTS:
        polygon([(0.95 * x, y - 0.1) for x, y in heart])
    else:
        polygon([(0, -0.1), (0.1, 0.6), (0.35, 0.98), (-0.35, 0.98), (-0.1, 0.6)])
        if suit == CLUBS:
            for x, y in (0, -0.52), (-0.48, 0.18), (0.48, 0.18), (0, 0):
                radius = 0.44 if y else 0.25
                polygon([(x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles])
        else:
            polygon([(0.88 * x, -0.88 * y - 0.05) for x, y in heart])
    return pygame.transform.smoothscale(image, (size, size))


def _heart_height(angle: float) -> float:
    weights = enumerate((13, -5, -2, -1), 1)
    return -sum(weight * math.cos(n * angle) for n, weight in weights) / 16


def blit_centred(surface: Surface, image: Surface, at: Vector2 | tuple[float, float]) -> None:
    surface.blit(image, image.get_rect(center=(round(at[0]), round(at[1]))))


@functools.cache
def card_image(card: Card, dimmed: bool = False) -> Surface:
    large = Surface(CARD * OVERSAMPLING, pygame.SRCALPHA)
    outline = large.get_rect()
    pygame.draw.rect(large, (110, 112, 110), outline, border_radius=28)
    pygame.draw.rect(large, PAPER, outline.inflate(-8, -8), border_radius=24)
    if card == FACE_DOWN:
        inside = outline.inflate(-44, -44)
        pygame.draw.rect(large, BLUE, inside, border_radius=12)
        large.set_clip(inside.inflate(-16, -16))
        for x in range(-outline.height, outline.width + outline.height, 44):
            for end in x + outline.height, x - outline.height:
                pygame.draw.line(large, (104, 134, 204), (x, 0), (end, outline.height), 5)
        large.set_clip(None)
    image = pygame.transform.smoothscale(large, CARD)
    if card != FACE_DOWN:
        colour = ink_of(card.suit)
        draw_text(image, RANK_NAMES.get(card.rank, card.rank), (15, 15), 20, colour)
        blit_centred(image, pip(card.suit, 14), (15, 35))
        blit_centred(image, pip(card.suit, 42), (44, 60))
        draw_text(image, POWERS.get(card.rank, ""), (44, 94), 14, colour)
    if dimmed:
        image.fill((165, 175, 168), special_flags=pygame.BLEND_RGB_MULT)
    return image


@functools.lru_cache(256)
def turned_card(card: Card, degrees: int, scale: float) -> Surface:
    return pygame.transform.rotozoom(card_image(card), degrees, scale)


@functools.cache
def felt() -> Surface:
    image = Surface((2 * WIDTH, 2 * HEIGHT))
    image.fill((22, 20, 26))
    edge = image.get_rect().inflate(-30, -30)
    pygame.draw.rect(image, (92, 58, 36), edge, border_radius=300)
    for ring in range(40):
        colour = 18 + ring // 2, 78 + ring, 54 + ring // 2
        cloth = edge.inflate(-50 - 36 * ring, -50 - 22 * ring)
        pygame.draw.rect(image, colour, cloth, border_radius=275)
    return pygame.transform.smoothscale(image, (WIDTH, HEIGHT))


def seats(scene: TableScene) -> dict[int, Vector2]:
    """Where each hand lies: your own at the bottom, and the others clockwise from it."""
    players = list(scene.world.hands)
    first = players.index(scene.me) if scene.me in players else 0
    places = {}
    for index, player in enumerate(players[first:] + players[:first]):
        angle = math.tau * index / len(players)
        places[player] = Vector2(480 - 365 * math.sin(angle), 255 + 165 * math.cos(angle))
    return places


def own_hand(scene: TableScene) -> list[tuple[Card, Vector2]]:
    hand = scene.world.hands.get(scene.me or 0, [])
    cards = sorted(hand, key=lambda card: (card == FACE_DOWN, card.suit, card.rank))
    gap = min(CARD.x + 6, HAND_WIDTH / max(len(cards), 1))
    left = (WIDTH - gap * (len(cards) - 1)) / 2
    return [(card, Vector2(left + gap * index, HAND_Y)) for index, card in enumerate(cards)]


def card_rect(centre: Vector2) -> Rect:
    return Rect(centre - CARD / 2, CARD)


def card_at(scene: TableScene, point: tuple[int, int]) -> Card | None:
    for card, place in reversed(own_hand(scene)):
        if card_rect(place).inflate(0, 2 * LIFT).collidepoint(point):
            return card
    return None


def name_of(scene: TableScene, player: int | None) -> str:
    who = scene.nearby.players.get(player or 0)
    return who.name if who else ""


def is_my_turn(scene: TableScene) -> bool:
    return scene.me is not None and scene.world.turn == scene.me


class EightsSketch(Sketch):
    size = WIDTH, HEIGHT
    tagline = "Match the suit or the rank, and be the first with no cards"
    zoom = 1
    hidden = ("labels", "scores", "hints")

    def __init__(self) -> None:
        self._eight: Card | None = None
        """The one that was clicked, until its suit is chosen."""
        self._places: dict[object, Vector2] = {}
        """Where each moving card was last drawn."""
        self._moved: dict[object, Vector2] = {}
        self._last_turn: int | None = None

    def actions(self, keys: Keys) -> Iterator[Play | Draw]:
        if "left" not in keys.clicked or not is_my_turn(keys.scene):
            return
        eight, self._eight = self._eight, None
        suits = [suit for suit, button in SUIT_BUTTONS.items() if button.collidepoint(keys.mouse)]
        card = card_at(keys.scene, keys.mouse)
        if eight and suits:
            yield Play(eight, suits[0])
        elif card_rect(DECK).collidepoint(keys.mouse):
            yield Draw()
        elif card and card.rank == EIGHT:
            self._eight = card
        elif card and keys.scene.world.fits(card):
            yield Play(card)

    def news(self, outcome: Outcome) -> str:
        lines = {
            "last_card": "{name} has one card left",
            "round_won": "{name} is out, for {points} points",
            "match_end": "{name} wins the match",
            "too_slow": "Your time ran out",
        }
        return lines.get(outcome.type, "").format_map(outcome.details)

    def draw(self, screen: Surface, scene: TableScene) -> None:
        table, places = scene.world, seats(scene)
        screen.blit(felt(), (0, 0))
        if not is_my_turn(scene):
            self._eight = None
        self._draw_deck(screen, scene)
        for player, place in places.items():
            self._draw_seat(screen, scene, player, place)
        self._draw_pile(screen, scene, places.get(self._last_turn or 0, DECK))
        self._draw_own_hand(screen, scene)
        if self._eight:
            for suit, button in SUIT_BUTTONS.items():
                colour = GOLD if button.collidepoint(scene.mouse) else PAPER
                pygame.draw.rect(screen, colour, button, border_radius=10)
                blit_centred(screen, pip(suit, 32), button.center)
        else:
            draw_text(screen, prompt(scene), (WIDTH / 2, 354), 18, GOLD)
        self._places, self._moved = self._moved, {}
        self._last_turn = table.turn
        play_sounds(scene)

    def _ease(self, scene: TableScene, key: object, start: Vector2, goal: Vector2) -> Vector2:
        part = 1 - math.exp(-EASING * abs(scene.seconds))
        self._moved[key] = self._places.get(key, start).lerp(goal, part)
        return self._moved[key]

    def _draw_deck(self, screen: Surface, scene: TableScene) -> None:
        table = scene.world
        if is_my_turn(scene) and not any(table.fits(card) for card, _ in own_hand(scene)):
            pygame.draw.rect(screen, GOLD, card_rect(DECK).inflate(14, 14), border_radius=12)
        for layer in reversed(range(math.ceil(len(table.deck) / 10))):
            blit_centred(screen, card_image(FACE_DOWN), DECK + Vector2(layer, layer))
        if is_my_turn(scene):
            pygame.draw.rect(screen, PAPER, Rect(DECK - (28, 13), (56, 26)), border_radius=13)
            draw_text(screen, "pass" if table.has_drawn else "draw", DECK, 16, BLUE)
        if table.turn is not None:
            way = "clockwise" if table.direction > 0 else "anticlockwise"
            note = f"{len(table.deck)} cards\n{way}"
            draw_text(screen, note, DECK - (54, 0), 14, PALE, "midright")

    def _draw_pile(self, screen: Surface, scene: TableScene, source: Vector2) -> None:
        table = scene.world
        for card in table.pile[-5:]:
            place = self._ease(scene, card, source, PILE)
            tilt = (card.rank * 7 + card.suit * 11) % 25 - 12
            blit_centred(screen, turned_card(card, tilt, 1), place)
        if table.turn is not None and table.pile[-1] != FACE_DOWN:
            pygame.draw.circle(screen, PAPER, PILE + Vector2(88, 0), 22)
            blit_centred(screen, pip(table.suit, 26), PILE + Vector2(88, 0))

    def _draw_seat(self, screen: Surface, scene: TableScene, player: int, place: Vector2) -> None:
        table, hand = scene.world, scene.world.hands[player]
        plate = Rect(0, 0, 150, 28)
        if player == scene.me:
            plate.center = WIDTH // 2, 386
        else:
            plate.center = round(place.x), round(place.y + 54)
            gap = min(20, 130 / max(len(hand), 1))
            for index, card in enumerate(hand):
                offset = (index - (len(hand) - 1) / 2) * gap
                goal = place + Vector2(offset, offset * offset / 500)
                image = turned_card(card, round(-offset / 5), FAR_SCALE)
                blit_centred(screen, image, self._ease(scene, (player, "card", index), DECK, goal))
        if player == scene.me and self._eight:
            return
        pygame.draw.rect(screen, SHADE, plate, border_radius=14)
        if player == table.turn:
            left = 1 - (scene.tick - table.since) / (table.rules.turn_seconds * TICK_RATE)
            clock = Rect(plate.left + 14, plate.bottom + 2, 122 * min(max(left, 0), 1), 3)
            pygame.draw.rect(screen, GOLD, plate, width=2, border_radius=14)
            pygame.draw.rect(screen, GOLD if left > 0.25 else RED, clock)
        name, score = name_of(scene, player)[:11], table.scores.get(player, 0)
        draw_text(screen, name, (plate.left + 12, plate.centery), 15, PAPER, "midleft")
        draw_text(screen, score, (plate.right - 12, plate.centery), 15, GOLD, "midright")

    def _draw_own_hand(self, screen: Surface, scene: TableScene) -> None:
        chosen = self._eight or card_at(scene, scene.mouse)
        for card, place in own_hand(scene):
            playable = is_my_turn(scene) and scene.world.fits(card)
            goal = place - Vector2(0, LIFT * (playable and card == chosen))
            image = card_image(card, dimmed=is_my_turn(scene) and not playable)
            blit_centred(screen, image, self._ease(scene, card, DECK, goal))


def prompt(scene: TableScene) -> str:
    table = scene.world
    if len(scene.nearby.players) < 2:
        return "Waiting for another player"
    if table.turn is None and table.winner is not None:
        is_over = table.scores.get(table.winner, 0) >= table.rules.goal
        return f"{name_of(scene, table.winner)} wins the {'match' if is_over else 'round'}"
    if table.turn is None:
        return f"The first to {table.rules.goal} points wins"
    if scene.me is not None and scene.me not in table.hands:
        return "You will be dealt in when a round has a seat for you"
    if not is_my_turn(scene):
        return f"{name_of(scene, table.turn)} to play"
    if any(table.fits(card) for card, _ in own_hand(scene)):
        return f"Your turn: follow {SUIT_NAMES[table.suit]} or the rank, or play an eight"
    return "Nothing fits: click the deck to " + ("pass" if table.has_drawn else "draw")


def play_sounds(scene: TableScene) -> None:
    for cue in scene.cues:
        if cue.type in SOUNDS:
            scene.play(SOUNDS[cue.type])
        elif cue.actors == (scene.me,):
            scene.play(YOUR_TURN)
    if any(outcome.type == "round_won" for outcome in scene.outcomes):
        scene.play(FANFARE)
