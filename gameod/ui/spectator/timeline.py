"""The bar that shows and changes a viewer's place, with a mark for each weighty outcome."""

import pygame

from gameod.broadcast.format.chunks import Mark
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.broadcast.viewer.viewing import Viewing
from gameod.ui.hud import MARGIN
from gameod.ui.painter import Frame, Painter
from gameod.ui.spectator.commands import RUN_UP, weighty_marks
from gameod.ui.spectator.graphics import clock
from gameod.ui.toolkit.canvas import CENTRE, Canvas, Spans
from gameod.ui.toolkit.palette import ACCENT, ALARM, GOLD, MUTED, TEXT, WHITE

SNAP = 3
"""Pixels within which a click means a mark."""
HEAVY = 75


class Timeline:
    def __init__(self, viewing: Viewing) -> None:
        self._viewing = viewing
        self._bar = self._panel = pygame.Rect(0, 0, 0, 0)
        self._mouse = -1, -1
        self.dragged = False

    @property
    def pointed_at(self) -> bool:
        return self._bar.inflate(2 * SNAP, self._panel.height).collidepoint(self._mouse)

    def handle(self, event: pygame.event.Event) -> bool:
        """Returns whether the event was for the bar."""
        if event.type == pygame.MOUSEMOTION:
            self._mouse = event.pos
            self.dragged &= bool(event.buttons[0] and self._bar)
            if self.dragged:
                self._viewing.seek(self._place(event.pos[0]))
            return self.dragged
        if event.type == pygame.MOUSEBUTTONUP:
            self.dragged = False
        clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        if not (clicked and self._panel.collidepoint(event.pos)):
            return False
        if event.pos[0] < self._panel.x + self._panel.height:
            self._viewing.paused = not self._viewing.paused
        elif self._bar.left - 2 * SNAP <= event.pos[0] <= self._bar.right + 2 * SNAP:
            mark, self.dragged = self._pointed(event.pos), True
            self._viewing.seek(mark.at - RUN_UP if mark else self._place(event.pos[0]))
        return True

    def hide(self) -> None:
        self._bar = self._panel = pygame.Rect(0, 0, 0, 0)

    def draw(self, canvas: Canvas, y: float, painter: Painter, frame: Frame, pointer: bool) -> None:
        """It leaves the corner at the right to the game. A live one counts back from its end."""
        viewing, width, zero = self._viewing, canvas.width - 2 * MARGIN - 140, self._viewing.span[1]

        def named(seconds: float) -> str:
            if isinstance(viewing, RecordingPlayer):
                return clock(viewing.clock_at(seconds))
            return "-" + clock(zero - seconds) if seconds < zero else "live"

        canvas.panel(box := (MARGIN, y - 13, width, 26), opacity=215)
        self._panel, self._bar = canvas.pixels(box), canvas.pixels((98, y - 2, width - 140, 4))
        _draw_button(canvas, MARGIN + 14, y, viewing.paused)
        canvas.text(named(viewing.seconds), (MARGIN + 54, y), 13, TEXT, CENTRE)
        canvas.text(named(zero), (MARGIN + width - 25, y), 13, MUTED, CENTRE)
        bar, here, unit = self._bar, self._x(viewing.seconds), canvas.stroke(1.5)
        canvas.surface.fill((56, 64, 110), bar)
        canvas.surface.fill(ACCENT, (bar.x, bar.y, here - bar.x, bar.height))
        for mark in weighty_marks(self._viewing):
            colour, tall = (ALARM, 8) if mark.outcome.weight >= HEAVY else (GOLD, 5)
            top = bar.y - round((tall + 1) * canvas.scale)
            canvas.surface.fill(colour, (self._x(mark.at), top, unit, round(tall * canvas.scale)))
        canvas.disc((here / canvas.scale, y), 5, WHITE)
        if self.pointed_at and pointer:
            tip: Spans = [(named(self._place(self._mouse[0])), TEXT)]
            if pointed := self._pointed(self._mouse):
                kind = [(pointed.outcome.type.replace("_", " "), GOLD)]
                tip = [*tip, *(painter.report(pointed.outcome, frame) or kind)]
            share = (self._mouse[0] - bar.x) / bar.width
            canvas.label(tip, (self._mouse[0] / canvas.scale, y - 26), 12, min(share * 4, CENTRE))

    def _pointed(self, pixel: tuple[int, int]) -> Mark | None:
        """The marks are above the bar, so the bar itself can be clicked anywhere."""
        if pixel[1] >= self._bar.y:
            return None
        nearest = min(
            weighty_marks(self._viewing),
            key=lambda mark: abs(self._x(mark.at) - pixel[0]),
            default=None,
        )
        return nearest if nearest and abs(self._x(nearest.at) - pixel[0]) <= SNAP else None

    def _x(self, seconds: float) -> int:
        start, end = self._viewing.span
        return self._bar.x + round(self._bar.width * (seconds - start) / max(end - start, 1e-9))

    def _place(self, x: int) -> float:
        start, end = self._viewing.span
        return start + (end - start) * max(0, min((x - self._bar.x) / self._bar.width, 1))


def _draw_button(canvas: Canvas, x: float, y: float, paused: bool) -> None:
    if paused:
        canvas.polygon([(x - 4, y - 6), (x + 6, y), (x - 4, y + 6)], GOLD)
        return
    for left in (x - 5, x + 1):
        canvas.surface.fill(TEXT, canvas.pixels((left, y - 6, 4, 12)))
