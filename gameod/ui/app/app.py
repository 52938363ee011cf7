"""The program in the window: its loop, and which screen has the player's input."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import msgspec
import pygame
from attrs import Factory, define

from gameod.catalog import find_game, game_name, games_with
from gameod.connections.connection import UPLOAD_KB, connect, watch
from gameod.daemons.local import LocalMirrors
from gameod.errors import ServiceError
from gameod.net.address import Address
from gameod.ui import hud
from gameod.ui.app import pages
from gameod.ui.app.backdrop import Backdrop, draw_logo
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.app.session import Kiosk, Session, SpectatorSession
from gameod.ui.painter import Painter
from gameod.ui.sketch_painter import painter_of
from gameod.ui.spectator.screen import SpectatorScreen
from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.controls import Action, Controls, engravings
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.palette import MUTED, TEXT
from gameod.ui.toolkit.settings import SettingsFile
from gameod.ui.toolkit.text_field import Field
from gameod.ui.toolkit.waves import tone
from gameod.ui.toolkit.window import Tile, Window

FRAME_SECONDS = 1 / 60
STALL_SECONDS = 2.0
"""Presses in a frame longer than this were made at a frozen picture, and are dropped."""
TICK, CLICK = tone(880, 0.04) * 0.4, tone(660, 0.1, 990) * 0.6


@define
class Measures:
    """Load and frame times, for `gameod play --json`."""

    seconds_to_playable: float | None = None
    """From connecting until the game and every base record in view were drawn."""
    bytes_to_playable: int | None = None
    frame_seconds: deque[float] = Factory(lambda: deque(maxlen=216_000))
    """The work of each frame of a match: packets, input, drawing and the flip, but no waiting."""


class App:
    """Plays `game`, anything that `--game` takes. Without `menus` it ends with its first session.

    A `kiosk` fills the screen, takes no key but Esc, which ends it, and keeps no settings.
    A `tile` is one of several windows, and keeps none either.
    Raises ValueError for a game that cannot be shown, and ServiceError if no window opens.
    """

    def __init__(
        self,
        game: str = "racing",
        *,
        menus: bool = True,
        view: str = "",
        kiosk: bool = False,
        tile: Tile | None = None,
    ) -> None:
        self._game_name, self.game, self._view = game, find_game(game), view
        self.painter_type = painter_of(self.game)
        self.rules: list[str] = []
        """Each `RULE=VALUE` that the player has chosen in the menu, for a server of their own."""
        self.file = SettingsFile()
        self.settings, self._kiosk = self.file.settings, kiosk
        if kiosk:
            self.settings = msgspec.structs.replace(self.settings, full_screen=True)
        elif tile:
            self.settings = msgspec.structs.replace(self.settings, full_screen=False)
        self.window, self.controls = Window(self.settings, tile), Controls()
        self.session: Session | SpectatorSession | None = None
        self.match: MatchScreen | SpectatorScreen | None = None
        self.measures = Measures()
        self.running = True
        self.problem = ""
        """Why the last session failed."""
        self._backdrop = Backdrop()
        self._front = [pages.start(self)] if menus and not kiosk else []
        self._overlays: list[Menu] = []
        self._began = self._due = time.perf_counter()
        self.controls.bind(self.actions, self.settings.keys)
        self.complain(self.file.problem)

    @property
    def game_name(self) -> str:
        """As servers and directories know it."""
        return game_name(self._game_name)

    @property
    def actions(self) -> Sequence[Action]:
        if isinstance(self.match, SpectatorScreen):
            return [*self.match.actions, *hud.ACTIONS]
        return hud.actions_beside((self.match.painter if self.match else self.painter_type).actions)

    @property
    def menu(self) -> Menu | None:
        menus = self._overlays if self.session else self._front
        return menus[-1] if menus else None

    def open(self, page: Callable[["App"], Menu]) -> None:
        (self._overlays if self.session else self._front).append(page(self))

    def back(self) -> None:
        if self.session:
            del self._overlays[-1:]
        elif len(self._front) > 1:
            self._front.pop().close()
        self._save()

    def complain(self, problem: str) -> None:
        if self.menu:
            self.menu.problem = problem[:1].upper() + problem[1:]

    def guarded(self, action: Callable[[], object]) -> Callable[[], None]:
        """The action, with its refusals shown in the menu."""

        def attempt() -> None:
            try:
                action()
            except (ValueError, ServiceError) as error:
                self.complain(str(error))

        return attempt

    def servers(self, count: int = 1, rules: Iterable[str] = (), **options: Any) -> LocalMirrors:
        """Servers for this game, not yet started, with the player's choice of bots by default."""
        options = {"bots": self.settings.bots, "bot_skill": self.settings.bot_skill, **options}
        rules = *self.painter_type.hosting_rules, *self.rules, *rules
        return LocalMirrors(count, game=self._game_name, rules=rules, **options)

    def join(
        self, where: Address | LocalMirrors, invites: Iterable[str] = (), **options: Any
    ) -> None:
        """Begin a session. The `options` are those of `connect`."""
        options = {"name": self.settings.name, "colour": self.settings.colour, **options}
        self.begin(Session(where, partial(connect, **{**self._options(), **options}), invites))

    def watch(self, address: Address, password: str = "") -> None:
        connect_to = partial(watch, address, password=password, **self._options())
        self.begin(
            Kiosk(connect_to(), lambda _: connect_to())
            if self._kiosk
            else SpectatorSession(connect_to())
        )

    def begin(self, session: Session | SpectatorSession) -> None:
        self._save()
        self.session, self.measures, self.problem = session, Measures(), ""

    def _options(self) -> dict[str, Any]:
        return {
            "games": games_with(self._game_name),
            "content": True,
            "cache_mb": self.settings.cache_mb,
            "upload_kb": UPLOAD_KB * self.settings.share,
        }

    def leave(self, problem: str = "") -> None:
        self._drop_screen()
        session, self.session, self._overlays = self.session, None, []
        self.problem = problem
        if session:
            session.close()
        while not problem and len(self._front) > 1:
            self._front.pop().close()
        self.running &= bool(self._front)
        self.complain(problem)

    def toggle_full_screen(self) -> None:
        self.window.toggle_full_screen()
        self.controls.release()  # a new window does not hear keys go up that the old saw go down

    def quit(self) -> None:
        self.running = False

    def run(self, seconds: float = math.inf, until: Callable[[], object] = bool) -> None:
        """Until the player quits, or `seconds` after beginning to connect."""
        while self.running and not until():
            self.step()
            if (since := self.session and self.session.since) and self._began - since >= seconds:
                return

    def step(self) -> None:
        """Wait for the next frame, take the input, and draw."""
        now, cpu = time.perf_counter(), time.thread_time()
        self._due = max(self._due + FRAME_SECONDS, now)
        if self.session:
            self.session.poll(self._due - now)
            self._follow(self.session)
        elif self.menu:
            self.menu.poll(self._due - now)
        network = time.thread_time() - cpu  # packets are handled during the wait
        before, self._began = self._began, time.perf_counter()
        self._take_input(stalled=self._began - before > STALL_SECONDS)
        if self.match:
            self.match.steer()
        self._draw(Canvas(self.window.surface), min(self._began - before, 0.1))
        pygame.display.flip()
        self._measure(network)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.leave(self.problem)
        finally:
            for menu in self._front:
                menu.close()
            self._save()
            self.window.close()

    def _follow(self, session: Session | SpectatorSession) -> None:
        if session.problem:
            self.leave(session.problem)
            return
        if isinstance(self.match, SpectatorScreen) and self.match.outdated:
            self._drop_screen()
        try:
            if not self.match and (screen := self._screen(session)):
                self.match = screen
                screen.view = self._view if self._view in screen.painter.views else screen.view
        except ValueError as error:
            self.leave(str(error))
        if isinstance(session, SpectatorSession) and session.over:
            self.quit()  # the recording's last frame is still drawn

    def _drop_screen(self) -> None:
        if isinstance(self.match, SpectatorScreen):
            self.match.close()
        self.match = None

    def _screen(self, session: Session | SpectatorSession) -> MatchScreen | SpectatorScreen | None:
        """None until there is something to show. Raises ValueError if the game has no painter."""
        shared = self.controls, self.window.speaker, self.settings
        if isinstance(session, SpectatorSession):
            viewing, kiosk = session.viewing, isinstance(session, Kiosk)
            if viewing.game and viewing.nearby and not viewing.problem:
                return SpectatorScreen(
                    viewing, painter_of(viewing.game)(), *shared, kiosk, session.name
                )
        elif (client := session.client) and client.game and client.nearby and client.me is not None:
            return MatchScreen(
                client, painter_of(client.game)(), *shared, partial(pages.in_room, self)
            )
        return None

    def _take_input(self, stalled: bool) -> None:
        controls, speaker = self.controls, self.window.speaker
        speaker.next_frame()
        speaker.volume = 0 if self.window.muted else (self.settings.volume / 100) ** 2
        controls.bind(self.actions, self.settings.keys)
        controls.next_frame()
        waiting = self.session or self.menu
        for event in self.window.pump.events(waiting.poll if waiting else None):
            controls.muted = bool(self.menu or (self.match and self.match.typing))
            self._handle(event, controls.feed(event))
        if stalled:
            controls.next_frame()
        menu, match = self.menu, self.match
        controls.muted = bool(menu or (match and match.typing) or self._kiosk)
        playing = match.painter if isinstance(match, MatchScreen) and not match.in_lobby else None
        controls.text_input.set_active(bool(playing and playing.typing))
        typing = bool(match and match.typing) or controls.text_input.active
        self.window.set_typing(isinstance(menu.focused, Field) if menu else typing)
        self._share_mouse(playing)

    def _share_mouse(self, playing: Painter | None) -> None:
        """Give it to the menus, or to the painter that is `playing`, free or captured."""
        controls, match = self.controls, self.match
        in_menus = bool(self.menu or not match or match.in_lobby) and not self._kiosk
        aiming = bool(playing and playing.mouse_look)
        capture = aiming and not controls.muted
        shown = in_menus or (not capture if aiming else bool(playing and playing.pointer))
        controls.captured = self.window.set_pointer(shown, capture)
        controls.pointing = playing is not None and not aiming

    def _handle(self, event: pygame.event.Event, pressed: str | None) -> None:
        if event.type == pygame.QUIT or (self._kiosk and pressed == "ESCAPE"):
            self.quit()
        elif self._kiosk:
            pass
        elif event.type == pygame.KEYMAPCHANGED:
            engravings.cache_clear()
        elif pressed == "F11":
            self.toggle_full_screen()
        elif self.menu:
            if move := self.menu.handle(event, pressed):
                self.window.speaker.play(CLICK if move == "press" else TICK)
            if move == "back":
                self.back()
        elif self.match:
            if self.match.handle(event, pressed):
                self.open(pages.pause)
        elif pressed in ("ESCAPE", "pad:b"):
            self.leave()

    def _draw(self, canvas: Canvas, seconds: float) -> None:
        menu, x, top = self.menu, canvas.width / 2, canvas.height / 2 - 270
        if self.match:
            worked = self.measures.frame_seconds
            self.match.draw(canvas, seconds, bool(menu), worked[-1] if worked else 0)
            if menu:
                canvas.panel((-9, -9, canvas.width + 18, canvas.height + 18), opacity=175)
        else:
            self._backdrop.draw(canvas, seconds)
        if menu and menu.title:
            canvas.headline(menu.title, (x, top + 62), 44)
            menu.draw(canvas, top + 108, top + 536)
        elif menu:
            draw_logo(canvas, top + 100)
            menu.draw(canvas, top + 186, top + 536)
        elif self.session and not self.match:
            draw_logo(canvas, top + 100)
            *lines, last = canvas.wrap(self.session.doing, 18, canvas.width - 240)
            for row, line in enumerate(lines):
                canvas.label([(line, TEXT)], (x, top + 330 + 30 * row), 18, CENTRE)
            spans = [(f"{last}…", TEXT), *([] if self._kiosk else [("Esc cancels", MUTED)])]
            canvas.label(spans, (x, top + 330 + 30 * len(lines)), 18, CENTRE)

    def _measure(self, network: float) -> None:
        if self.match and self.session and self.session.since:
            measures, now = self.measures, time.perf_counter()
            measures.frame_seconds.append(network + now - self._began)
            drawn = measures.seconds_to_playable is None and self.match.content.complete
            if drawn and isinstance(self.match, MatchScreen):
                measures.seconds_to_playable = now - self.session.since
                measures.bytes_to_playable = self.match.client.figures.bytes_received

    def _save(self) -> None:
        self.window.remember_size()
        known = self.file.problem
        self.file.save()
        if self.file.problem != known:
            self.complain(self.file.problem)
