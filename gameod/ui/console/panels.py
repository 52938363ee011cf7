"""The panels below a console's monitors."""

import math
from collections.abc import Sequence

from gameod.broadcast.format.cues import Cue, Framing
from gameod.broadcast.format.director_orders import (
    Caption,
    CutTo,
    HandBack,
    ImageOrder,
    ReplayOrder,
    end_of,
)
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.connections.commentary import Commentator
from gameod.ui.console.controls import ConsoleControls
from gameod.ui.toolkit.canvas import CENTRE, RIGHT, Box, Canvas, Spans
from gameod.ui.toolkit.palette import ACCENT, ALARM, GOLD, GOOD, MUTED, NIGHT, TEXT, Colours, mix

PANEL = mix(NIGHT, MUTED, 0.12)
ORDERS = {CutTo: GOOD, ReplayOrder: GOLD, Caption: TEXT, ImageOrder: ACCENT, HandBack: MUTED}
LONGEST = 300
"""The most chunks that the timeline shows on either side of the console's place."""


def framing_name(framing: Framing) -> str:
    return framing.name.lower().replace("_", "-")


def name_of(controls: ConsoleControls, player: int) -> str:
    nearby = controls.playhead.nearby
    return nearby.players[player].name if nearby and player in nearby.players else "someone"


def describe(controls: ConsoleControls, cue: Cue) -> str:
    names = " and ".join(name_of(controls, actor) for actor in cue.shot.actors[:2])
    return f"{framing_name(cue.shot.framing)}{': ' if names else ''}{names}"


def draw_timeline(
    canvas: Canvas, box: Box, controls: ConsoleControls, colours: Colours
) -> tuple[float, float]:
    """From the audience to the newest frame. Returns the positions at its two ends."""
    (x, y, width, height), console = box, controls.console
    start = max(console.audience - 10, console.position - LONGEST)
    end = min(max(console.newest + 2, start + 40), console.position + LONGEST)

    def across(position: float) -> float:
        return x + width * min(max((position - start) / (end - start), 0), 1)

    canvas.panel(box, PANEL, 255)
    aired = x, y, across(console.airing) - x, height
    canvas.surface.fill(mix(PANEL, ALARM, 0.16), canvas.pixels(aired))
    for order in controls.buffer.rundown.orders:
        if end_of(order) >= start and order.chunk <= end:
            left, right = across(order.chunk), across(end_of(order))
            row = y + height - 6 - 5 * isinstance(order, Caption | ImageOrder)
            bar = left, row, max(right - left, 5), 4
            canvas.surface.fill(ORDERS[type(order)], canvas.pixels(bar))
    for mark in controls.moments(start, end):
        canvas.disc((across(mark.at), y + 10), 4.5, colours[mark.outcome.actors[0]])
    lines = [(console.audience, "audience", ALARM), (console.position, "you", ACCENT)]
    if controls.mark is not None:
        lines.append((controls.mark, "mark", GOLD))
    for position, label, colour in lines:
        canvas.surface.fill(colour, canvas.pixels((across(position) - 1, y - 3, 2, height + 6)))
        middle = min(max(across(position), x + 26), x + width - 14)
        canvas.text(label, (middle, y + height + 10), 11, colour, CENTRE)
    return start, end


def draw_moments(canvas: Canvas, box: Box, controls: ConsoleControls, colours: Colours) -> None:
    x, y, width, height = _titled(canvas, box, "COMING")
    coming = controls.coming()[: int(height // 16)]
    for row, mark in enumerate(coming):
        line, actors = y + 8 + 16 * row, mark.outcome.actors
        wait = (mark.at - controls.console.position) * CHUNK_SECONDS
        canvas.text(f"{wait:.1f} s", (x + 36, line), 12, GOLD if wait < 3 else MUTED, RIGHT)
        used = 50 + canvas.text(mark.outcome.type, (x + 44, line), 12, fit=60)
        names = ", ".join(name_of(controls, actor) for actor in actors[:2])
        canvas.text(names, (x + used, line), 12, colours[actors[0]], fit=width - used)
    if not coming:
        canvas.text("nothing in the buffer", (x, y + 8), 12, MUTED)


def draw_choices(
    canvas: Canvas, box: Box, controls: ConsoleControls, colours: Colours
) -> list[tuple[Box, int]]:
    """The cameras and a page of the players. Returns where each player is."""
    x, y, width, height = _titled(canvas, box, "CAMERA AND PLAYER")
    for row, framing in enumerate(Framing):
        colour = ACCENT if framing is controls.framing else MUTED
        canvas.text(f"{row + 1}  {framing_name(framing)}", (x, y + 8 + 16 * row), 12, colour)
    players, driving, rows = controls.players, controls.driving, int(height // 16)
    a_page = 3 * rows
    chosen = players.index(controls.player) if controls.player in players else 0
    first = chosen - chosen % a_page
    places, column = [], (width - 84) / 3
    for index, player in enumerate(players[first : first + a_page]):
        left, top = x + 84 + column * (index // rows), y + 16 * (index % rows)
        places.append((place := (left, top, column - 2, 16.0), player))
        if player == controls.player:
            canvas.panel(place, PANEL, 255, ACCENT)
        colour = colours[player] if player in driving else mix(MUTED, NIGHT, 0.45)
        canvas.text(name_of(controls, player), (left + 5, top + 8), 12, colour, fit=column - 10)
    return places


def draw_keys(canvas: Canvas, box: Box, keys: Sequence[tuple[str, str]]) -> None:
    x, y, width, height = _titled(canvas, box, "KEYS")
    rows = int(height // 16)
    column = width / math.ceil(len(keys) / rows)
    for index, (key, does) in enumerate(keys):
        left, line = x + column * (index // rows), y + 8 + 16 * (index % rows)
        canvas.text(key, (left, line), 11, ACCENT, fit=50)
        canvas.text(does, (left + 52, line), 11, TEXT, fit=column - 54)


def voice_status(commentator: Commentator) -> Spans:
    if commentator.source.ended:
        return [(f"{commentator.source.name[:24]} has ended", MUTED)]
    if not commentator.speaking:
        return [("MUTED" if commentator.muted else "waiting", MUTED)]
    lit = round(12 * commentator.commentary.level**0.5)
    return [("SPEAKING", ALARM), ("|" * lit, GOOD), ("|" * (12 - lit), mix(MUTED, NIGHT, 0.5))]


def _titled(canvas: Canvas, box: Box, title: str) -> Box:
    x, y, width, height = box
    canvas.panel(box, PANEL, 255)
    canvas.text(title, (x + 8, y + 11), 10, MUTED)
    return x + 8, y + 20, width - 16, height - 22
