"""The program in the window: its loop, and which screen has the player's input."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import msgspec
import pygame

from gameod.catalog import find_game, game_name, games_with
from gameod.connections.connection import UPLOAD_KB, watch
from gameod.daemons.friend_mirror import FriendMirror
from gameod.daemons.local import LocalMirrors
from gameod.errors import ServiceError
from gameod.net.address import Address
from gameod.ui import hud
from gameod.ui.app import pages
from gameod.ui.app.backdrop import Backdrop
from gameod.ui.app.guests_page import EndWarning, GuestsPage, status_lines
from gameod.ui.app.input_focus import give_focus
from gameod.ui.app.layouts import draw_page, draw_start, draw_waiting
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.app.measures import Measures
from gameod.ui.app.session import Kiosk, Session, SpectatorSession
from gameod.ui.app.split_screen import SplitScreen
from gameod.ui.app.title_screen import TitleScreen, has_bots, title_of
from gameod.ui.painter import Painter
from gameod.ui.render.displays import display_for
from gameod.ui.sketch_painter import painter_of
from gameod.ui.spectator.screen import SpectatorScreen
from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.controls import Action, Controls, engravings
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.palette import GOLD, NIGHT
from gameod.ui.toolkit.settings import SettingsFile
from gameod.ui.toolkit.waves import tone
from gameod.ui.toolkit.widgets import dim
from gameod.ui.toolkit.window import Tile, Window

FRAME_SECONDS = 1 / 60
STALL_SECONDS = 2.0
"""Presses in a frame longer than this were made at a frozen picture, and are dropped."""
SKIP_SPEED = 4
"""Of a game alone, while the player is out and only bots are left."""
SKIPPING = "Only bots are left: skipping ahead"
DEFAULT_GAME = "racing"
TICK, CLICK = tone(880, 0.04) * 0.4, tone(660, 0.1, 990) * 0.6


class App:
    """Plays `game`, anything that `--game` takes. Without `menus` it ends with its first session.

    The menu lets the player change to any game that is `offered`.
    A `kiosk` fills the screen, takes no key but Esc, which ends it, and keeps no settings.
    A `tile` is one of several windows, and keeps none either.
    The `renderer` is "gl", "software", or empty to choose.
    Raises ValueError for a game that cannot be shown, and ServiceError if no window opens.
    """

    def __init__(
        self,
        game: str = DEFAULT_GAME,
        *,
        menus: bool = True,
        offered: Sequence[str] = (),
        view: str = "",
        kiosk: bool = False,
        tile: Tile | None = None,
        renderer: str = "",
    ) -> None:
        self.offered, self._view = offered, view
        self._load(game)
        self._is_titled = menus or game != DEFAULT_GAME
        """Whether the player has asked for this game, and not just for whatever a server has."""
        self.file = SettingsFile()
        self.settings, self._kiosk = self.file.settings, kiosk
        if kiosk:
            self.settings = msgspec.structs.replace(self.settings, full_screen=True)
        elif tile:
            self.settings = msgspec.structs.replace(self.settings, full_screen=False)
        self.window = Window(self.settings, tile, display_for(renderer))
        if self._is_titled and not offered:
            self.window.set_title(title_of(self.game))
        self.controls = Controls()
        self.session: Session | SpectatorSession | None = None
        self.match: MatchScreen | SpectatorScreen | None = None
        self.split: SplitScreen | None = None
        self.runs_mirror = False
        """Whether the player agrees to, as a guest."""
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

    def _load(self, name: str) -> None:
        game = find_game(name)
        self.painter_type = painter_of(game)
        self._game_name, self.game = name, game
        self._title_screen: TitleScreen | None = None
        self.rules: list[str] = []
        """Each `RULE=VALUE` that the player has chosen in the menu, for a server of their own."""
        self.choices: list[str] = []
        self.players_here = 1

    @property
    def chosen_game(self) -> str:
        """One of those `offered`. If another cannot be loaded, the menu says why."""
        return self._game_name

    @chosen_game.setter
    def chosen_game(self, name: str) -> None:
        self.complain("")
        self.guarded(partial(self._load, name))()
        self.tell(self.painter_type.tagline)

    @property
    def painter_class(self) -> type[Painter]:
        """That of the match, which may be of another game than the menus."""
        return type(self.match.painter) if self.match else self.painter_type

    @property
    def game_name(self) -> str:
        """As servers and directories know it."""
        return game_name(self._game_name)

    @property
    def actions(self) -> Sequence[Action]:
        if isinstance(self.match, SpectatorScreen):
            return [*self.match.actions, *hud.ACTIONS]
        return hud.actions_beside(self.painter_class.actions)

    @property
    def menu(self) -> Menu | None:
        menus = self._front if not self.session else self._overlays if self.match else []
        return menus[-1] if menus else None

    def open(self, page: Callable[["App"], Menu]) -> None:
        (self._overlays if self.session else self._front).append(page(self))

    def back(self) -> None:
        if self.session:
            del self._overlays[-1:]
        elif len(self._front) > 1:
            self._front.pop().close()
        self._save()

    def close_menus(self) -> None:
        self._overlays.clear()

    def tell(self, note: str) -> None:
        if menu := self.menu or (isinstance(self.match, MatchScreen) and self.match.lobby_menu):
            menu.note = note

    def warn_before(self, end: Callable[[], None]) -> None:
        """Do it, but ask first if that would end the match for guests."""
        session = self.session
        guests = session.dependants if isinstance(session, Session) else []
        if guests and not isinstance(self.menu, EndWarning):
            self.open(partial(EndWarning, guests, end))
        else:
            end()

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
        bots = self.settings.bots * has_bots(self.game)
        options = {"bots": bots, "bot_skill": self.settings.bot_skill, **options}
        rules = *self.painter_type.hosting_rules, *self.rules, *rules
        return LocalMirrors(count, game=self._game_name, rules=rules, **options)

    def join(
        self, where: Address | LocalMirrors, invites: Iterable[str] = (), **options: Any
    ) -> None:
        """Begin a session. The `options` are those of `connect`."""
        mine = {"name": self.settings.name, "colour": self.settings.colour, "choices": self.choices}
        options = {**self._options(), **mine, **options}
        session = Session(where, options, invites, self.players_here)
        if self.runs_mirror and isinstance(where, Address):
            session.mirror = FriendMirror(where, game=self._game_name)
        self.begin(session)
        if session.hosting and self._front:
            self._overlays.append(GuestsPage(self, session))

    def watch(self, address: Address, password: str = "") -> None:
        self.begin(SpectatorSession(watch(address, password=password, **self._options())))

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
        if self.split:
            self.split.steer(self.controls.muted)
        self._draw(self.window.canvas(), min(self._began - before, 0.1) * self._pace())
        self.window.show()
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

    def _pace(self) -> float:
        """A game alone stands still behind a menu, and hurries while only bots play."""
        session, match = self.session, self.match
        if not (isinstance(session, Session) and isinstance(match, MatchScreen)):
            return 1
        match.alone = session.alone
        is_out = (self.split or match).is_out and not session.autopilot
        session.set_speed(0 if self.menu else SKIP_SPEED if is_out else 1)
        return session.speed

    def _follow(self, session: Session | SpectatorSession) -> None:
        if session.problem:
            self.leave(session.problem)
            return
        if isinstance(self.match, SpectatorScreen) and self.match.outdated:
            self._drop_screen()
        try:
            if not self.match and (screen := self._screen(session)):
                self.match, self._title_screen = screen, None
                screen.view = self._view if self._view in screen.painter.views else screen.view
            if isinstance(self.match, MatchScreen) and isinstance(session, Session):
                self._split_for(self.match, session)
        except ValueError as error:
            self.leave(str(error))
        if isinstance(session, SpectatorSession) and session.over:
            self.quit()  # the recording's last frame is still drawn

    def _split_for(self, first: MatchScreen, session: Session) -> None:
        if self.players_here > 1 and not self.split and len(session.clients) == self.players_here:
            self.split = SplitScreen(first, session.clients[1:], self.settings)

    def _drop_screen(self) -> None:
        if isinstance(self.match, SpectatorScreen):
            self.match.close()
        self.match = self.split = None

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
            painter = painter_of(client.game)()
            screen = MatchScreen(client, painter, *shared, partial(pages.in_room, self))
            screen.lobby_menu.status = partial(status_lines, self, brief=True)
            return screen
        return None

    def _take_input(self, stalled: bool) -> None:
        controls, speaker = self.controls, self.window.speaker
        speaker.next_frame()
        speaker.volume = 0 if self.window.muted else (self.settings.volume / 100) ** 2
        controls.bind(self.actions, self.settings.keys)
        if self.split:
            self.split.bind(controls)
        controls.next_frame()
        waiting = self.session or self.menu
        for event in self.window.pump.events(waiting.poll if waiting else None):
            controls.muted = bool(self.menu or (self.match and self.match.typing))
            if not (self.split and self.split.take(event, controls.muted)):
                self._handle(event, controls.feed(event))
        if stalled:
            controls.next_frame()
        give_focus(self.window, controls, self.menu, self.match, self._kiosk)

    def _handle(self, event: pygame.event.Event, pressed: str | None) -> None:
        if event.type == pygame.QUIT or (self._kiosk and pressed == "ESCAPE"):
            self.warn_before(self.quit)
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
        menu = self.menu
        if self.match:
            (self.split or self.match).draw(canvas, seconds, bool(menu), self.measures.busy)
            if menu:
                dim(canvas, opacity=175)
            elif isinstance(self.session, Session) and self.session.speed > 1:
                canvas.label([(SKIPPING, GOLD)], (canvas.width / 2, 70), 15, CENTRE)
        else:
            self._draw_backdrop(canvas, seconds)
        if menu and menu.title:
            draw_page(canvas, menu)
        elif menu:
            draw_start(canvas, self.game, menu)
        elif self.session and not self.match:
            game = self.game if self._is_titled else None
            draw_waiting(canvas, game, self.session.doing, cancels=not self._kiosk)

    def _draw_backdrop(self, canvas: Canvas, seconds: float) -> None:
        if self._front:
            self._title_screen = self._title_screen or TitleScreen(self.game, self.painter_type)
            self._title_screen.draw(canvas, seconds)
        elif self._is_titled:
            canvas.surface.fill(NIGHT)
        else:
            self._backdrop.draw(canvas, seconds)

    def _measure(self, network: float) -> None:
        if self.match and self.session and self.session.since:
            measures, now = self.measures, time.perf_counter()
            measures.add_frame(network + now - self._began, self.window.display.driver_seconds)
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
