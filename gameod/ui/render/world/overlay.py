"""Shows the streaming: the viewer scope's regions, what is in them, and what is arriving."""

import math
from collections import Counter, deque
from itertools import islice

import pygame

from gameod.content.codecs.unit import Kind
from gameod.content.delivery.library import Holding, Library
from gameod.content.delivery.messages import Look
from gameod.content.delivery.viewer_scope import VISIBLE, sight
from gameod.content.pack.scene import Thing, read_model
from gameod.net.message import Malformed
from gameod.ui.render.world.content import Content
from gameod.ui.toolkit.canvas import CENTRE, RIGHT, Canvas, Point
from gameod.ui.toolkit.palette import (
    ACCENT,
    ALARM,
    EDGE,
    GOLD,
    GOOD,
    MUTED,
    NIGHT,
    TEXT,
    WHITE,
    Colour,
    mix,
)

WIDTH, HEIGHT, RADIUS = 216, 346, 88
REGIONS = (("visible", ACCENT), ("potential", (170, 110, 255)), ("prefetch", (120, 128, 160)))
MOST_DOTS = 600
REFRESH_SECONDS = 0.1
RATE_SECONDS = 1.0


class StreamingOverlay:
    def __init__(self) -> None:
        self._picture: pygame.Surface | None = None
        self._now = self._drawn = 0.0
        self._totals: deque[tuple[float, int]] = deque()

    def draw(self, canvas: Canvas, content: Content, at: Point, elapsed: float) -> None:
        """`at` is its top left corner, and `elapsed` the seconds since it was last drawn."""
        self._now += elapsed
        box = canvas.pixels((*at, WIDTH, HEIGHT))
        stale = self._now - self._drawn >= REFRESH_SECONDS
        if stale or self._picture is None or self._picture.get_size() != box.size:
            self._picture, self._drawn = pygame.Surface(box.size, pygame.SRCALPHA), self._now
            own = Canvas(self._picture)
            own.scale = canvas.scale
            self._paint(own, content)
        canvas.surface.blit(self._picture, box)

    def _paint(self, canvas: Canvas, content: Content) -> None:
        library = content.library
        canvas.panel((0, 0, WIDTH, HEIGHT), opacity=225, edge=EDGE)
        if not (library.setting and library.viewer):
            words = "This server has no content" if library.covered else "Waiting for content"
            canvas.text(words, (WIDTH / 2, HEIGHT / 2), 12, MUTED, CENTRE)
            return
        self._totals.append((self._now, library.bytes_received))
        while self._now - self._totals[0][0] > RATE_SECONDS:
            self._totals.popleft()
        since, before = self._totals[0]
        rate = (library.bytes_received - before) / max(self._now - since, REFRESH_SECONDS)
        fresh, left = list[bytes](), library.bytes_received - before
        for _, name, size in reversed(library.arrivals):
            if left > 0 and name not in fresh:
                fresh.append(name)
            left -= size
        counts = _draw_map(canvas, content, library.viewer, library.setting.scope, set(fresh[:3]))
        for index, (word, colour) in enumerate(REGIONS):
            x = WIDTH / 2 + 68 * (index - 1)
            canvas.text(f"Q{index + 1}: {counts[index + 1]}", (x, 199), 12, colour, CENTRE)
            canvas.text(word, (x, 212), 10, MUTED, CENTRE)
        for row, name in enumerate(fresh[:4]):
            _draw_arrival(canvas, library, library.units[name], 234 + 16 * row)
        if not fresh:
            canvas.text("Nothing is arriving", (WIDTH / 2, 258), 11, MUTED, CENTRE)
        figures = (
            (f"{rate * 8 / 1000:,.0f} kbit/s", f"{library.bytes_received / 1000:,.0f} KB so far"),
            (f"{content.triangles:,} polygons", f"capacity {content.pace.capacity:.0%}"),
        )
        for row, (first, second) in enumerate(figures):
            canvas.text(first, (10, 308 + 18 * row), 12)
            canvas.text(second, (WIDTH - 10, 308 + 18 * row), 12, MUTED, RIGHT)


def _draw_map(
    canvas: Canvas, content: Content, look: Look, scope: int, fresh: set[bytes]
) -> Counter[int]:
    """Returns how many things are in each region. The viewer faces up.

    A thing's distance is drawn shorter by its own scope, so that it lies in its region.
    """

    def place(bearing: float, share: float) -> Point:
        turn, reach = math.radians(bearing), RADIUS * share
        return WIDTH / 2 - reach * math.sin(turn), RADIUS + 10 - reach * math.cos(turn)

    for region, share, fov in (
        (2, 1, 360),
        (1, VISIBLE, 360),
        (1, 1, look.fov),
        (0, VISIBLE, look.fov),
    ):
        arc = [place(fov * (step / 36 - 0.5), share) for step in range(37)]
        corners = arc if fov == 360 else [place(0, 0), *arc]
        canvas.polygon(corners, mix(NIGHT, REGIONS[region][1], 0.3))
    counts, library = Counter[int](), content.library
    parts: dict[bytes, list[Holding | None]] = {}
    for thing in islice(reversed(library.things.values()), MOST_DOTS):
        x, y = (100 * metres for metres in thing.place(content.seconds)[:2])
        if seen := sight(look, scope, thing, x, y):
            counts[seen.region] += 1
            if thing.model not in parts:
                parts[thing.model] = _parts(library, thing)
            distance = math.hypot(x - look.x, y - look.y)
            bearing = math.degrees(math.atan2(y - look.y, x - look.x)) - look.facing
            edge = VISIBLE * scope + thing.scope
            share = min(VISIBLE * distance / edge, VISIBLE) + max(distance - edge, 0) / scope
            if any(unit and unit.name in fresh for unit in parts[thing.model]):
                canvas.disc(place(bearing, share), 4.5, WHITE)
            canvas.disc(place(bearing, share), 2.8, _colour(parts[thing.model]))
    canvas.polygon([place(0, 0.07), place(140, 0.06), place(220, 0.06)], WHITE)
    return counts


def _parts(library: Library, thing: Thing) -> list[Holding | None]:
    model = library.units.get(thing.model)
    if not (model and model.count and model.kind is Kind.MODEL):
        return [None]
    try:
        parts = read_model(model.bodies[0]).parts
    except Malformed:
        return [None]
    return [library.units.get(name) for p in parts for name in (p.shape, p.texture) if name]


def _colour(units: list[Holding | None]) -> Colour:
    """Grey until its bases have come, then from red through yellow to green."""
    if not all(unit and unit.count for unit in units):
        return MUTED
    total = sum(unit.total - 1 for unit in units if unit)
    share = sum(unit.count - 1 for unit in units if unit) / total if total else 1
    return mix(ALARM, GOLD, 2 * share) if share < 0.5 else mix(GOLD, GOOD, 2 * share - 1)


def _draw_arrival(canvas: Canvas, library: Library, unit: Holding, y: float) -> None:
    preload = library.setting.preload if library.setting else {}
    names = (name for name, known in preload.items() if known == unit.name)
    canvas.text(next(names, f"{unit.kind.name.lower()} {unit.name.hex()[:4]}"), (10, y), 11, fit=80)
    canvas.surface.fill(EDGE, canvas.pixels((92, y - 3, 70, 6)))
    done = canvas.pixels((92, y - 3, 70 * unit.count / unit.total, 6))
    canvas.surface.fill(_colour([unit]), done)
    canvas.text(f"{unit.count}/{unit.total}", (WIDTH - 10, y), 11, TEXT, RIGHT)
