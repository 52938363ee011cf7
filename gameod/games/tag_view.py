"""Draws the game of tag, and reads its keys."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from gameod.game import Outcome
from gameod.games.tag import RADIUS, SIZE, Direction, Runner
from gameod.ui.canvas import CENTRE, Canvas, Spans
from gameod.ui.controls import Action, Controls
from gameod.ui.painter import Frame, Painter
from gameod.ui.palette import ACCENT, ALARM, MUTED, NIGHT, TEXT, WHITE

WAYS = ("left", "right", "up", "down")


class TagPainter(Painter):
    title = "Keep away from whoever is it."
    actions = tuple(
        Action(f"run_{way}", f"Run {way}", (way.upper(), key, f"pad:stick_{way}", f"pad:{way}"))
        for way, key in zip(WAYS, "ADWS", strict=True)
    )
    hints: ClassVar[Mapping[str, Sequence[str]]] = {"run": [action.name for action in actions]}

    def commands(self, controls: Controls, tick: int, body: Runner | None) -> list[Direction]:
        left, right, up, down = (controls.level(f"run_{way}") > 0.3 for way in WAYS)
        dx, dy = right - left, up - down
        return [Direction(dx, dy)] if body and (body.dx, body.dy) != (dx, dy) else []

    def draw(self, canvas: Canvas, frame: Frame) -> None:
        side = min(canvas.width, canvas.height) - 110
        left, top, scale = (canvas.width - side) / 2, (canvas.height - side) / 2, side / SIZE
        radius = RADIUS * scale
        canvas.surface.fill(NIGHT)
        field = left - radius, top - radius, side + 2 * radius, side + 2 * radius
        canvas.panel(field, (16, 26, 56), 255, ACCENT)
        for player, shown in frame.picture.bodies.items():
            x, y = left + shown.x * scale, top + side - shown.y * scale
            canvas.disc((x, y), radius, frame.colours[player])
            if player == frame.nearby.world.it:
                canvas.disc((x, y), radius + 6, ALARM, 3)
            if known := frame.nearby.players.get(player):
                name, colour = ("YOU", WHITE) if player == frame.me else (known.name, TEXT)
                canvas.text(name, (x, y - radius - 14), 12, colour, CENTRE)
        if frame.nearby.world.it == frame.me:
            canvas.label([("You are it!", ALARM)], (canvas.width / 2, 24), 18, CENTRE)

    def scores(self, frame: Frame) -> Mapping[int, int]:
        return {player: -count for player, count in frame.nearby.world.tagged.items()}

    def report(self, outcome: Outcome, frame: Frame) -> Spans:
        chaser, caught = (frame.colours[player] for player in outcome.actors)
        details = outcome.details
        return (details["by"], chaser), ("tagged", MUTED), (details["player"], caught)
