"""What every game shows over its world: scores, news, chat, key hints and the connection."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import pygame
from attrs import evolve

from gameod.client.picture import Chat, Figures
from gameod.ui.painter import Frame, Painter
from gameod.ui.render.world.overlay import WIDTH, StreamingOverlay
from gameod.ui.toolkit.canvas import CENTRE, RIGHT, Box, Canvas, Spans
from gameod.ui.toolkit.controls import Action, Controls
from gameod.ui.toolkit.palette import ALARM, GOLD, GOOD, MUTED, NIGHT, TEXT, Colour, mix

ACTIONS = (
    Action("view", "Change view", ("V", "pad:y")),
    Action("chat", "Chat", ("T", "RETURN")),
    Action("team_chat", "Team chat", ("Y",)),
    Action("scores", "All scores", ("TAB", "pad:back")),
    Action("streaming", "Show the streaming", ("F3",)),
    Action("network", "Show the network", ("F4",)),
)
NEWS_SECONDS = 6
CHAT_SECONDS = 12
MARGIN = 12
ROW = 19
HINT_SIZE = 11
SPLIT_HINT_SIZE = 21


def actions_beside(game_actions: Sequence[Action]) -> list[Action]:
    """The game's actions and the window's. An input that both would have is the game's alone."""
    taken = {name for action in game_actions for name in action.inputs}
    own = [
        evolve(action, inputs=tuple(name for name in action.inputs if name not in taken))
        for action in ACTIONS
    ]
    return [*game_actions, *own]


def player_hints(painter: Painter, on_a_team: bool) -> dict[str, Sequence[str]]:
    """The game's hints, and those of the window's actions that are of use in it."""
    hints = dict(painter.hints)
    if len(painter.views) > 1:
        hints["view"] = ["view"]
    hints["chat"] = ["chat"]
    if on_a_team:
        hints["team chat"] = ["team_chat"]
    return hints


class Hud:
    def __init__(self, painter: Painter) -> None:
        self.painter = painter
        self.on_a_team = False
        self.is_split = False
        """Whether it has only a part of the window, in which the usual hints would be too small."""
        self._now = 0.0
        self.overlay: StreamingOverlay | None = None
        self._news: deque[tuple[float, Spans]] = deque(maxlen=5)
        self._chat: deque[tuple[float, Chat]] = deque(maxlen=8)

    def hear(self, chat: Chat) -> None:
        self._chat.append((self._now, chat))

    def draw(
        self, canvas: Canvas, frame: Frame, figures: Figures | None, hints: bool = True
    ) -> None:
        """The painter's frame, with all but the chat over it."""
        self._now += frame.seconds
        painter = self.painter
        painter.draw(canvas, frame)
        frame.content.end_frame()
        if self.overlay:
            self.overlay.draw(
                canvas, frame.content, (canvas.width - MARGIN - WIDTH, 38), frame.seconds
            )
        if "news" not in painter.hidden:
            reports = (painter.report(outcome, frame) for outcome in frame.outcomes)
            self._news.extend((self._now, report) for report in reports if report)
        if figures and "connection" not in painter.hidden:
            canvas.label(_in_words(figures), (canvas.width - MARGIN, MARGIN + 9), 11, RIGHT)
        if painter.lobby(frame):
            return
        everyone = frame.controls.level("scores") > 0
        if everyone or "scores" not in painter.hidden:
            draw_scores(canvas, frame, frame.scores, frame.me, everyone)
        recent = [spans for since, spans in self._news if self._now - since < NEWS_SECONDS]
        right = canvas.width - MARGIN - (WIDTH + 6 if self.overlay else 0)
        for row, spans in enumerate(recent):
            canvas.label(spans, (right, 46 + 22 * row), 12, RIGHT)
        if hints and "hints" not in painter.hidden:
            self._draw_hints(canvas, frame)

    def _draw_hints(self, canvas: Canvas, frame: Frame) -> None:
        hints = self.painter.hints if self.is_split else player_hints(self.painter, self.on_a_team)
        y = canvas.height - MARGIN - 8
        size = SPLIT_HINT_SIZE if self.is_split else HINT_SIZE
        draw_hints(canvas, frame.controls, hints, y, menu=not self.is_split, size=size)

    def draw_chat(self, canvas: Canvas, frame: Frame, typing: bool, width: float) -> None:
        y = canvas.height - 158
        for since, chat in reversed(self._chat):
            if not typing and self._now - since > CHAT_SECONDS:
                break
            speaker = f"{chat.name} to the team:" if chat.team else f"{chat.name}:"
            first, *rest = canvas.wrap(f"{speaker} {chat.text}", 13, width)
            name = first[: len(speaker)]
            operator = chat.player == 0  # marked in a way that no player's name can imitate
            tint, ink = (GOLD, GOLD) if operator else (frame.colours[chat.player], TEXT)
            ink = GOOD if chat.team else ink
            lines: list[Spans] = [[(name, tint), (first[len(name) + 1 :], ink)]]
            for spans in reversed(lines + [[(line, ink)] for line in rest]):
                if y > canvas.height - 330:
                    canvas.label(spans, (MARGIN, y))
                    if operator:
                        canvas.rectangle((MARGIN - 6, y - 10, 4, 21), GOLD)
                y -= 21


def ranked(frame: Frame, scores: Mapping[int, int]) -> list[int]:
    return sorted(frame.nearby.players, key=lambda player: (-scores.get(player, 0), player))


def draw_scores(
    canvas: Canvas, frame: Frame, scores: Mapping[int, int], subject: int | None, everyone: bool
) -> dict[int, Box]:
    """The best few and the `subject`, or `everyone`. Returns the box of each."""
    known = {**frame.nearby.players, **frame.nearby.away}
    order = sorted(known, key=lambda player: (-scores.get(player, 0), player))
    places, boxes = list(enumerate(order, 1)), dict[int, Box]()
    if not everyone:
        mine = [entry for entry in places[8:] if entry[1] == subject]
        places = places[: 8 - len(mine)] + mine
    for column in range(0, min(len(places), 90), 18):
        rows, x = [], MARGIN + column // 18 * 184
        for row, (place, player) in enumerate(places[column : column + 18]):
            boxes[player] = x + 3, MARGIN + 5 + ROW * row, 174, ROW
            rows.append(
                _ScoreRow(
                    place=place,
                    name=known[player].name,
                    score=scores.get(player, 0),
                    colour=frame.colours[player],
                    is_playing=player in frame.nearby.tracks or player in frame.nearby.distant,
                    is_away=known[player].away,
                    is_subject=player == subject,
                )
            )
        picture = _score_column(tuple(rows), canvas.scale)
        canvas.blit(picture, (x, MARGIN))
    return boxes


class _ScoreRow(NamedTuple):
    place: int
    name: str
    score: int
    colour: Colour
    is_playing: bool
    is_away: bool
    is_subject: bool


@lru_cache(8)
def _score_column(rows: tuple[_ScoreRow, ...], scale: float) -> pygame.Surface:
    """Kept as one picture, since scores change far less often than frames."""
    width, height = 180, ROW * len(rows) + 10
    canvas = Canvas(pygame.Surface((round(width * scale), round(height * scale)), pygame.SRCALPHA))
    canvas.scale = scale
    canvas.panel((0, 0, width, height), opacity=210)
    for number, row in enumerate(rows):
        y = 5 + ROW * (number + 0.5)
        if row.is_subject:
            canvas.panel((3, y - ROW / 2, 174, ROW), row.colour, 55)
        canvas.text(str(row.place), (20, y), 11, MUTED, RIGHT)
        canvas.disc((31, y), 4.5, row.colour, 0 if row.is_playing else 1)
        ink = TEXT if row.is_playing else mix(MUTED, NIGHT, 0.2)
        canvas.text(row.name, (42, y), 13, ink, fit=72 if row.is_away else 102)
        if row.is_away:
            canvas.text("away", (144, y), 11, GOLD, RIGHT)
        canvas.text(str(row.score), (171, y), 13, ink, RIGHT)
    return canvas.surface


def _in_words(figures: Figures) -> Spans:
    ping = GOOD if figures.ping_ms < 100 else GOLD if figures.ping_ms < 250 else ALARM
    spans = [
        (f"{figures.ping_ms:.0f} ms", ping),
        ("ping  ", MUTED),
        (f"{figures.sur:.0f}", GOOD if figures.sur >= 8 else ALARM),
        ("updates/s", MUTED),
    ]
    if figures.mirror:
        spans += [("  mirror", MUTED), (figures.mirror, TEXT)]
    if figures.transport != "udp":
        spans.append(("UDP blocked", GOLD))
    return spans


def draw_hints(
    canvas: Canvas,
    controls: Controls,
    hints: Mapping[str, Sequence[str]],
    y: float,
    menu: bool = True,
    size: float = HINT_SIZE,
) -> None:
    def spans() -> Iterable[tuple[str, Colour]]:
        for word, actions in hints.items():
            keys = [controls.hint(action) for action in actions]
            has_marks = any(len(key) == 1 and not key.isalnum() for key in keys)
            yield ("  " if has_marks else "/").join(keys), TEXT
            yield word + "  ", MUTED
        if menu:
            yield "Start" if controls.on_pad else "Esc", TEXT
            yield "menu", MUTED

    canvas.label(list(spans()), (canvas.width / 2, y), size, CENTRE)
