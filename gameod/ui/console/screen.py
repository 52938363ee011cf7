"""A console's screen: its monitors, and the keys and clicks that reach its controls."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pygame

from gameod.broadcast.format.cues import Cue, Framing
from gameod.broadcast.format.director_orders import CutTo, ReplayOrder, end_of
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.images import pieces
from gameod.broadcast.viewer.console import Console
from gameod.broadcast.viewer.console_buffer import ConsoleBuffer
from gameod.broadcast.viewer.playhead import Playhead
from gameod.client.picture import Status
from gameod.connections.commentary import Commentator
from gameod.connections.slides import read_slide
from gameod.errors import ServiceError
from gameod.net.text import CHAT_LIMIT
from gameod.ui.console import panels
from gameod.ui.console.controls import SLOW, ConsoleControls
from gameod.ui.render.world import Content
from gameod.ui.sketch_painter import painter_of
from gameod.ui.spectator.broadcast_picture import BroadcastPicture
from gameod.ui.spectator.voice import Voice
from gameod.ui.toolkit.canvas import CENTRE, RIGHT, Box, Canvas, Spans
from gameod.ui.toolkit.controls import caption
from gameod.ui.toolkit.palette import (
    ACCENT,
    ALARM,
    BLACK,
    GOLD,
    GOOD,
    MUTED,
    NIGHT,
    TEXT,
    Colour,
    Colours,
)
from gameod.ui.toolkit.text_field import Field

NOTICE_SECONDS = 4.0
BELOW = 212
"""The height that the timeline and the panels take."""

Key = tuple[str, str, Callable[[], object]]


class ConsoleScreen:
    """One that is not `directing` has a single monitor, and gives no orders.

    Raises ValueError if the game has no painter.
    """

    def __init__(
        self,
        console: Console,
        buffer: ConsoleBuffer,
        directing: bool,
        commentator: Commentator | None,
        slides: Sequence[tuple[str, bytes]],
    ) -> None:
        self.controls = ConsoleControls(console, buffer, slides)
        self._console, self._directing = console, directing
        self._commentator, self.voice = commentator, Voice()
        self._content, self._colours = Content(console.content), Colours()
        self._preview, self._programme = (
            BroadcastPicture(painter_of(buffer.game)(), self._content, colours=self._colours)
            for _ in range(2)
        )
        self.field: Field | None = None
        """The caption that is being typed."""
        self._notice, self._notice_left = "", 0.0
        self._clicks: list[tuple[pygame.Rect, Callable[[float], object]]] = []

    # Input

    def handle(self, event: pygame.event.Event, pressed: str | None) -> None:
        with self._refusals_shown():
            if self.field and pressed in ("RETURN", "KP_ENTER"):
                self.controls.caption(self.field.value)
                self.field = None
            elif self.field and pressed == "ESCAPE":
                self.field = None
            elif self.field:
                self.field.edit(event)
            elif event.type == pygame.DROPFILE and self._directing:
                path = Path(event.file)
                self.controls.slides.append((path.name, read_slide(path)))
                self.controls.slide = len(self.controls.slides) - 1
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == 1:
                for rect, click in self._clicks:
                    if rect.collidepoint(event.pos):
                        click((event.pos[0] - rect.x) / rect.width)
            else:
                for key, _, action in self._keys():
                    if key == pressed:
                        action()

    def _keys(self) -> list[Key]:
        """A key with no words is not listed."""
        controls, move, commentator = self.controls, self._console.move, self._commentator
        keys: list[Key] = [
            ("LEFT", "1 s back", lambda: move(-1)),
            ("RIGHT", "1 s ahead", lambda: move(1)),
            ("HOME", "" if self._directing else "to the air", lambda: move(-math.inf)),
            ("END", "", lambda: move(math.inf)),
        ]
        if commentator:
            keys.append(
                ("SPACE", "mute", lambda: setattr(commentator, "muted", not commentator.muted))
            )
        if not self._directing:
            return keys
        pick = functools.partial(setattr, controls, "framing")
        return [
            ("RETURN", "take camera", controls.take),
            ("KP_ENTER", "", controls.take),
            ("A", "hand back", controls.hand_back),
            ("U", "undo", self._console.undo),
            ("DOWN", "next player", lambda: controls.next_player(1)),
            ("UP", "", lambda: controls.next_player(-1)),
            ("N", "next moment", controls.next_moment),
            *keys,
            ("R", "slow replay", lambda: controls.replay(SLOW)),
            ("B", "in reverse", lambda: controls.replay(-60)),
            ("F", "freeze", controls.freeze),
            ("M", "mark to replay", lambda: setattr(controls, "mark", self._console.position)),
            ("C", "caption", lambda: setattr(self, "field", Field("Caption", limit=CHAT_LIMIT))),
            ("I", "image on, off", controls.toggle_slide),
            ("O", "other image", self._next_slide),
            *((str(n + 1), "", functools.partial(pick, f)) for n, f in enumerate(Framing)),
        ]

    def _next_slide(self) -> None:
        self.controls.slide = (self.controls.slide + 1) % max(len(self.controls.slides), 1)

    @contextlib.contextmanager
    def _refusals_shown(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, ServiceError) as error:
            self._console.notices.append(str(error))

    # Drawing

    def draw(self, canvas: Canvas, seconds: float, busy: float) -> None:
        """Raises Malformed."""
        console, controls = self._console, self.controls
        canvas.surface.fill(NIGHT)
        self._clicks = []
        controls.playhead.seek(console.position)
        if self._directing:
            self._draw_for_director(canvas, seconds, busy)
        else:
            self._draw_for_commentator(canvas, seconds, busy)
        self._draw_header(canvas)
        if console.notices:
            self._notice, self._notice_left = console.notices.popleft(), NOTICE_SECONDS
        self._notice_left -= seconds
        lost = "lost the master relay, and looking for it" * (console.status is Status.MOVING)
        if notice := lost or self._notice * (self._notice_left > 0):
            line = notice[:1].upper() + notice[1:120]
            canvas.label([(line, GOLD)], (canvas.width / 2, 90), 16, CENTRE)

    def _draw_for_director(self, canvas: Canvas, seconds: float, busy: float) -> None:
        controls, console, top = self.controls, self._console, canvas.height - BELOW
        width, picked = canvas.width / 2 - 15, controls.picked()
        held, cue = controls.buffer.rundown.in_force(controls.chunk), self._ordered(picked)
        take, replay = held.get(CutTo), held.get(ReplayOrder)
        if replay and controls.chunk < end_of(replay):
            state = "your replay", GOLD
        elif isinstance(take, CutTo):
            state = ("taken", GOOD) if take.shot == picked.shot else ("Enter takes it", GOLD)
            cue = cue if take.shot == picked.shot else self._laid_over(picked, cue)
        else:
            state = "the automatic director is on", MUTED
        title = [("PREVIEW", ACCENT), (panels.describe(controls, cue), TEXT), state]
        box = 10, 56, width, top - 66
        self._show(canvas, box, self._preview, controls.playhead, cue, seconds, busy, title)
        self._show_air(canvas, (width + 20, *box[1:]), console.audience, seconds, None)
        if not self._commentator:  # a commentator would hear an echo
            self.voice.play(controls.air.layers, console.audience, 1)
        self._draw_timeline(canvas, (10, top, canvas.width - 20, 32))
        share, low = (canvas.width - 40) / 92, top + 54
        choices = panels.draw_choices(canvas, (10, low, 38 * share, 152), controls, self._colours)
        for place, player in choices:
            self._clicks.append((canvas.pixels(place), functools.partial(self._pick, player)))
        panels.draw_moments(
            canvas, (20 + 38 * share, low, 24 * share, 152), controls, self._colours
        )
        panels.draw_keys(canvas, (30 + 62 * share, low, 30 * share, 152), self._listed())
        if self.field:
            place = 10, top - 42, canvas.width - 20, 32
            canvas.panel(place, NIGHT, 255, ACCENT)
            canvas.text("Caption", (22, top - 26), 15, ACCENT)
            self.field.draw_value(canvas, (96, top - 42, canvas.width - 120, 32), True)

    def _draw_for_commentator(self, canvas: Canvas, seconds: float, busy: float) -> None:
        """Ahead of the air the automatic director has yet to choose: a fallback shot shows."""
        controls, position, top = self.controls, self._console.position, canvas.height - 56
        box = 10, 56, canvas.width - 250, top - 66
        if position < controls.buffer.aired + 1:
            self._show_air(canvas, box, position, seconds, busy)
        else:
            cue = self._ordered(blank := controls.picked())
            title = [("AHEAD", ACCENT), ("the automatic director may show something else", MUTED)]
            shown = None if cue is blank else cue
            self._show(canvas, box, self._preview, controls.playhead, shown, seconds, busy, title)
        self._draw_timeline(canvas, (10, top, canvas.width - 20, 32))
        panels.draw_moments(
            canvas, (canvas.width - 230, 56, 220, top - 170), controls, self._colours
        )
        panels.draw_keys(canvas, (canvas.width - 230, top - 104, 220, 94), self._listed())

    def _ordered(self, otherwise: Cue) -> Cue:
        """What the orders show at the console's place. Their image is at hand before it is sent."""
        rundown, images = self.controls.buffer.rundown, self._preview.slides.images
        cue = rundown.cue(self.controls.chunk, otherwise)
        if cue.image and not images.get(cue.image):
            for piece in pieces(rundown.image(self.controls.chunk)):
                images.add(piece)
        return cue

    @staticmethod
    def _laid_over(picked: Cue, ordered: Cue) -> Cue:
        return Cue(picked.since, picked.shot, None, ordered.caption, ordered.image)

    def _show_air(
        self, canvas: Canvas, box: Box, position: float, seconds: float, busy: float | None
    ) -> None:
        controls = self.controls
        controls.air.seek(position)
        cue = controls.air.cue(position)
        title = [("ON AIR", ALARM), *([(panels.describe(controls, cue), TEXT)] if cue else [])]
        self._show(canvas, box, self._programme, controls.air, cue, seconds, busy, title)

    def _show(
        self,
        canvas: Canvas,
        box: Box,
        broadcast_picture: BroadcastPicture,
        playhead: Playhead,
        cue: Cue | None,
        seconds: float,
        busy: float | None,
        title: Spans,
    ) -> None:
        rect = canvas.pixels(box)
        inner = canvas.part(rect)
        if not broadcast_picture.draw(inner, playhead, cue, seconds, busy):
            inner.surface.fill(BLACK)
            wait = max(self.controls.buffer.first - playhead.position, 0) * CHUNK_SECONDS
            words = f"begins in {math.ceil(wait)} s" if wait else "no picture yet"
            inner.text(words, (inner.width / 2, inner.height / 2), 32, MUTED, CENTRE)
        edge: Colour = title[0][1]
        pygame.draw.rect(canvas.surface, edge, rect, canvas.stroke(1.5))
        canvas.label(title, (box[0] - 6, box[1] - 12), 13)

    def _draw_timeline(self, canvas: Canvas, box: Box) -> None:
        start, end = panels.draw_timeline(canvas, box, self.controls, self._colours)

        def go(share: float) -> None:
            goal = start + (end - start) * share
            self._console.move((goal - self._console.position) * CHUNK_SECONDS)

        self._clicks.append((canvas.pixels(box), go))

    def _draw_header(self, canvas: Canvas) -> None:
        console, controls = self._console, self.controls
        late = (console.airing - console.position) * CHUNK_SECONDS
        spans = [(f"{console.ahead:.1f} s ahead of the audience", TEXT)]
        spans += [("  orders air a moment late", GOLD)] if self._directing and late > -0.3 else []
        canvas.label(spans, (4, 17), 16)
        right = list(panels.voice_status(self._commentator)) if self._commentator else []
        if controls.slides:
            right.insert(0, (f"image: {controls.slides[controls.slide][0][:24]}  ", MUTED))
        if title := controls.buffer.programme.title:
            right.insert(0, (f"{title[:30]}  ", MUTED))
        canvas.label(right, (canvas.width - 4, 17), 13, RIGHT)

    def _listed(self) -> list[tuple[str, str]]:
        return [(caption(key), does) for key, does, _ in self._keys() if does]

    def _pick(self, player: int, share: float) -> None:
        self.controls.player = player
