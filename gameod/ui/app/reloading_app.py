"""The window of `gameod play --reload`: it takes edits, and shows errors instead of ending."""

import math
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pygame

from gameod.catalog import find_game
from gameod.daemons.reloading import Reloading, ServerState
from gameod.daemons.watchdog import Watchdog
from gameod.errors import one_line
from gameod.runtime.files.game_sources import GameError, GameSources, folder_of
from gameod.runtime.files.user_folder import own_fingerprints
from gameod.server.room_context import Stuck
from gameod.ui.app.app import FRAME_SECONDS, App
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.app.session import Session, SpectatorSession
from gameod.ui.network_overlay import NetworkOverlay
from gameod.ui.sketch_painter import SketchPainter, painter_of
from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.palette import ALARM, GOLD, GOOD, MUTED, TEXT
from gameod.ui.toolkit.widgets import dim
from gameod.ui.toolkit.window import Tile

RESTART_KEY = "F5"
NOTICE_SECONDS = 4
MAX_LOSSES = 4
MAX_LOSS_LENGTH = 120
MAX_MESSAGE_LINES = 6
EDGE = 60


class ReloadingApp(App):
    """Call `follow` once, in place of `join`."""

    def __init__(self, game: str, **options: Any) -> None:
        super().__init__(game, **options)
        self.sources = GameSources(folder_of(game))
        self.error: GameError | None = None
        self._server: Reloading | None = None
        self._join_options: dict[str, Any] = {}
        self._state = ServerState()
        self._frozen: pygame.Surface | None = None
        """The last picture of the match, which stands in for it until it is back."""
        self._shown_at = 0.0
        """The last time at which no match was shown."""
        self._since = time.perf_counter()
        self._network_shown = False
        self._watchdog = self._new_watchdog()
        tile: Tile | None = options.get("tile")
        self._prints_errors = tile is None or tile.number == 0

    def follow(self, server: Reloading, **options: Any) -> None:
        """Join each server in turn, in the same seat. The `options` are those of `connect`."""
        self._server = server
        self._join_options = {**options, "_token": secrets.token_bytes(16)}

    def run(self, seconds: float = math.inf, until: Callable[[], object] = bool) -> None:
        """The `seconds` count from the first connection, whatever has been reloaded since."""
        self._watchdog.start()
        try:
            super().run(until=lambda: until() or time.perf_counter() - self._since >= seconds)
        finally:
            self._watchdog.stop()
        if self.error and self.running:
            self.problem = self.error.message

    def step(self) -> None:
        assert self._server
        state = self._server.poll()
        try:
            self._adopt(state)
            if self.session and not self.error:
                super().step()
                return
        except (Exception, Stuck) as error:  # whatever the author's code raises
            self._fail(self.sources.describe(error))
        self._idle()

    def _adopt(self, state: ServerState) -> None:
        before, self._state = self._state, state
        if state.generation != before.generation:
            self._reload()
        if state.error and state != before:
            self._fail(state.error)
        if state.address and not (self.session or self.error):
            own_fingerprints.add(state.address.fingerprint)
            measures = self.measures
            self.join(state.address, **self._join_options)
            self.measures = measures
            if not state.generation:
                self._since = time.perf_counter()

    def _reload(self) -> None:
        self._freeze()
        self.error = None
        if session := self.session:
            self.session = None
            session.close()
        self.sources.forget_modules()
        self.game = find_game(self._game_name)
        with suppress(Exception):  # it is raised again once there is a seat, which is then kept
            self.painter_type = painter_of(self.game)
        self._watchdog.stop()
        self._watchdog = self._new_watchdog()
        self._watchdog.start()

    def _new_watchdog(self) -> Watchdog:
        """The window draws, and runs the rules to predict. It must outlive a loop without end."""
        watchdog = Watchdog(self.game)
        watchdog.watch_loading([find_game, painter_of])
        if issubclass(self.painter_type, SketchPainter):
            watchdog.watch_drawing(self.painter_type.sketch_type, "sketch")
        else:
            watchdog.watch_drawing(self.painter_type, "painter")
        return watchdog

    def _fail(self, error: GameError) -> None:
        self._freeze()
        if error != self.error and self._prints_errors:
            where = "".join(f"{line.file}:{line.number}: " for line in error.lines[-1:])
            print(f"gameod: {one_line(where + error.message)}", file=sys.stderr)
        self.error = error

    def _freeze(self) -> None:
        if isinstance(self.match, MatchScreen):
            self._network_shown = self.match.network is not None
            self.window.surface.set_clip(None)
            self._frozen = self.window.picture()
        self._drop_screen()
        self._overlays.clear()

    def _follow(self, session: Session | SpectatorSession) -> None:
        if session.problem:
            self._freeze()
            self.error = GameError(session.problem)  # until the server says more
        elif not self.match:
            self.match = match = self._screen(session)
            if isinstance(match, MatchScreen):
                match.view = self._view if self._view in match.painter.views else match.view
                match.network = NetworkOverlay(self.game) if self._network_shown else None

    def _handle(self, event: pygame.event.Event, pressed: str | None) -> None:
        if pressed == RESTART_KEY and self._server:
            self._server.restart()
        else:
            super()._handle(event, pressed)

    def _idle(self) -> None:
        """A frame that runs none of the author's drawing, and keeps any seat."""
        due = time.perf_counter() + FRAME_SECONDS
        if self.session:
            with suppress(Exception, Stuck):  # the error is on show already
                self.session.poll(FRAME_SECONDS)
        time.sleep(max(due - time.perf_counter(), 0))
        self._began = time.perf_counter()
        self.controls.next_frame()
        self.controls.captured = self.window.set_pointer(shown=True, wanted=False)
        self.controls.text_input.set_active(False)
        for event in pygame.event.get():
            self._handle(event, self.controls.feed(event))
        self._draw(self.window.canvas(), FRAME_SECONDS)
        self.window.show()

    def _draw(self, canvas: Canvas, seconds: float) -> None:
        if self.match or not self._frozen:
            super()._draw(canvas, seconds)
        else:
            canvas.surface.blit(
                pygame.transform.scale(self._frozen, canvas.surface.get_size()), (0, 0)
            )
        if self.error:
            _draw_error(canvas, self.error)
        elif not self.match:
            self._shown_at = time.perf_counter()
        elif time.perf_counter() - self._shown_at < NOTICE_SECONDS:
            _draw_notice(canvas, self._state)


def _draw_notice(canvas: Canvas, state: ServerState) -> None:
    x, y = canvas.width / 2, canvas.height - 48
    done = "Reloaded." if state.generation else "Save a file to reload it."
    canvas.label(
        [(done, GOOD), (f"{RESTART_KEY} begins the match anew", MUTED)], (x, y), 13, CENTRE
    )
    for row, loss in enumerate(state.losses[:MAX_LOSSES], 1):
        canvas.label([(loss[:MAX_LOSS_LENGTH], GOLD)], (x, y - 22 * row), 13, CENTRE)


def _draw_error(canvas: Canvas, error: GameError) -> None:
    width = canvas.width - 2 * EDGE
    dim(canvas, opacity=235)
    y = EDGE
    for line in canvas.wrap(error.message, 20, width)[:MAX_MESSAGE_LINES]:
        canvas.text(line, (EDGE, y), 20, ALARM)
        y += 28
    for place, source in enumerate(reversed(error.lines)):
        y += 12
        lead = "called from " if place else ""
        ink = MUTED if place else GOLD
        canvas.text(f"{lead}{source.file}, line {source.number}", (EDGE, y), 15, ink, fit=width)
        canvas.text(source.text, (EDGE + 20, y + 21), 15, TEXT, fit=width - 20)
        y += 38
    advice = f"Save a fix to go on.   {RESTART_KEY} begins the match anew.   Esc quits."
    canvas.text(advice, (EDGE, canvas.height - 30), 14, MUTED)
