"""What television puts over its picture: scores, the clock, what just happened, and chat."""

from collections.abc import Iterable, Mapping

from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.viewer.playhead import Playhead
from gameod.game import TICK_RATE, Outcome
from gameod.net.text import CHAT_LIMIT
from gameod.ui import hud
from gameod.ui.hud import MARGIN
from gameod.ui.painter import Frame, Painter
from gameod.ui.spectator import cards
from gameod.ui.spectator.remarks import speaker_name
from gameod.ui.toolkit.canvas import RIGHT, Box, Canvas, Spans
from gameod.ui.toolkit.palette import ACCENT, TEXT

NEWS_LINES = 4
CHAT_LINES = 7
CHAT_WIDTH = 230


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(max(seconds, 0) + 1e-6), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def draw_graphics(
    canvas: Canvas,
    painter: Painter,
    frame: Frame,
    playhead: Playhead,
    status: Spans = (),
    replay: bool = False,
    everyone: bool = False,
    *,
    title: str,
    outcomes: Iterable[Outcome],
) -> Mapping[int, Box]:
    """Returns the box of each player in the scores. A replay is left clear of all but `status`.

    Between matches it draws a card, with the broadcast's `title` or with the `outcomes` so far.
    """
    line = [*status, (f" {clock(frame.picture.tick / TICK_RATE)}", TEXT)]
    canvas.label(line, (canvas.width - MARGIN, MARGIN + 9), 12, RIGHT)
    if replay:
        return {}
    if lobby := painter.lobby(frame):
        if lobby.rematch:
            cards.draw_results(canvas, painter, frame, outcomes, lobby.title)
        else:
            cards.draw_title(canvas, frame, title or playhead.game.title or lobby.title, lobby.note)
        return {}
    marks = playhead.marks(playhead.position - hud.NEWS_SECONDS / CHUNK_SECONDS, playhead.position)
    if "news" in painter.hidden:
        marks = iter(())
    reports = [painter.report(mark.outcome, frame) for mark in marks if mark.outcome.weight >= 0]
    for row, spans in enumerate([spans for spans in reports if spans][-NEWS_LINES:]):
        canvas.label(spans, (canvas.width - MARGIN, 48 + 25 * row), 14, RIGHT)
    if "scores" in painter.hidden and not everyone:
        return {}
    subject = next(iter(frame.followed), None)
    return hud.draw_scores(canvas, frame, frame.scores, subject, everyone)


def draw_chat(
    canvas: Canvas, playhead: Playhead, bottom: float, seconds: float = hud.CHAT_SECONDS
) -> None:
    """The spectators' lines of the last so many seconds, ending at the height `bottom`."""
    number, lines = int(playhead.position), list[Spans]()
    for layers in map(playhead.layers, range(number - int(seconds / CHUNK_SECONDS), number + 1)):
        for remark in layers.remarks[-CHAT_LINES:] if layers else ():
            name = speaker_name(remark.name, playhead) + ":"
            first, *rest = canvas.wrap(f"{name} {remark.text[:CHAT_LIMIT]}", 13, CHAT_WIDTH)
            lines.append([(first[: len(name)], ACCENT), (first[len(name) + 1 :], TEXT)])
            lines += ([(line, TEXT)] for line in rest)
    for row, spans in enumerate(reversed(lines[-CHAT_LINES:])):
        canvas.label(spans, (MARGIN, bottom - 21 * row))
