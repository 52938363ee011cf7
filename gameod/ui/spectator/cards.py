"""Television's cards: before a match, after it, and at the start and the end of highlights."""

from collections.abc import Iterable, Sequence

from gameod.game import Outcome
from gameod.ui.hud import ranked
from gameod.ui.painter import Frame, Painter
from gameod.ui.spectator.statistics import draw_statistics
from gameod.ui.toolkit.canvas import CENTRE, Canvas
from gameod.ui.toolkit.palette import ACCENT, EDGE, GOLD, MUTED, TEXT

MATCH_END = "match_end"
"""The type of the outcome with which any game says that its match is over."""
CARD_WIDTH = 620
NAME_COLUMNS, NAME_ROWS, NAME_ROW = 4, 4, 24
RESULT_ROWS = 12


def draw_title(canvas: Canvas, frame: Frame, title: str, note: str) -> None:
    """With the players' names. It holds the picture until a match, and opens its highlights."""
    players = ranked(frame, {})
    shown = players[: NAME_COLUMNS * NAME_ROWS]
    rows = [shown[first : first + NAME_COLUMNS] for first in range(0, len(shown), NAME_COLUMNS)]
    more = len(players) - len(shown)
    height = 128 + NAME_ROW * (len(rows) + bool(more))
    x, top = canvas.width / 2, (canvas.height - height) / 2
    canvas.panel((x - CARD_WIDTH / 2, top, CARD_WIDTH, height), opacity=215, edge=EDGE)
    size = min(40, 40 * (CARD_WIDTH - 50) / max(canvas.measure(title, 40), 1))
    canvas.headline(title, (x, top + 44), size, ACCENT)
    canvas.text(note, (x, top + 92), 18, GOLD, CENTRE, fit=CARD_WIDTH - 30)
    y, pitch = top + 126, (CARD_WIDTH - 20) / NAME_COLUMNS
    for row in rows:
        for column, player in enumerate(row):
            at = x + (column - (len(row) - 1) / 2) * pitch, y
            name = frame.nearby.players[player].name
            canvas.text(name, at, 16, frame.colours[player], CENTRE, fit=pitch - 10)
        y += NAME_ROW
    if more:
        canvas.text(f"and {more} more", (x, y), 13, MUTED, CENTRE)


def draw_results(
    canvas: Canvas, painter: Painter, frame: Frame, outcomes: Iterable[Outcome], headline: str
) -> None:
    """The scores, with the game's statistics if `outcomes` reach back to the match's start."""
    top = draw_statistics(
        canvas, painter, frame, _of_the_last_match(list(outcomes)), "Results", most=RESULT_ROWS
    )
    canvas.headline(headline, (canvas.width / 2, top - 42), 42, GOLD)


def _of_the_last_match(outcomes: Sequence[Outcome]) -> Sequence[Outcome] | None:
    """None if they begin in the middle of it, since any count would then be too low."""
    played = max((index for index, outcome in enumerate(outcomes) if outcome.actors), default=0)
    ends = [index for index, outcome in enumerate(outcomes[:played]) if outcome.type == MATCH_END]
    if ends:
        return outcomes[ends[-1] + 1 :]
    numbers = (outcome.line["seq"] for outcome in outcomes if "seq" in outcome.line)
    return outcomes if next(numbers, None) == 1 else None


def draw_closing(
    canvas: Canvas, painter: Painter, frame: Frame, outcomes: Iterable[Outcome], title: str
) -> None:
    if frame.scores:
        draw_results(canvas, painter, frame, outcomes, title)
    else:
        canvas.headline(title, (canvas.width / 2, canvas.height / 2), 42, TEXT)
