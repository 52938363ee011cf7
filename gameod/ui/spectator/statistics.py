"""A table of what each player has done, counted from the outcomes."""

from collections import Counter
from collections.abc import Iterable, Mapping

from gameod.game import Outcome
from gameod.ui.hud import ranked
from gameod.ui.painter import Frame, Painter
from gameod.ui.toolkit.canvas import RIGHT, Canvas
from gameod.ui.toolkit.palette import ACCENT, EDGE, GOLD, MUTED, TEXT

MOST_ROWS, MOST_COLUMNS = 16, 4
ROW, COLUMN, NAMES = 19, 82, 150

Columns = Mapping[str, tuple[str, int | None]]
"""As `Painter.statistics`."""


def tally(outcomes: Iterable[Outcome], columns: Columns | None) -> dict[str, Counter[int]]:
    """Of the last outcome's match. Without `columns`, each type counts for its first actor."""
    known = [outcome for outcome in outcomes if outcome.actors]
    known = [each for each in known if each.line.get("match") == known[-1].line.get("match")]
    if columns is None:
        kinds = Counter(outcome.type for outcome in known).most_common(MOST_COLUMNS)
        columns = {kind.replace("_", " ").capitalize(): (kind, 0) for kind, _ in kinds}
    return {
        heading: Counter(actor for each in known if each.type == kind for actor in _at(each, at))
        for heading, (kind, at) in columns.items()
    }


def _at(outcome: Outcome, place: int | None) -> tuple[int, ...]:
    return outcome.actors if place is None else outcome.actors[place : place + 1]


def draw_statistics(
    canvas: Canvas,
    painter: Painter,
    frame: Frame,
    outcomes: Iterable[Outcome] | None,
    title: str,
    most: int = MOST_ROWS,
) -> float:
    """Without `outcomes` it has the scores alone. Returns the height of its top."""
    scores = frame.scores
    table = {"Score": Counter(scores)}
    if outcomes is not None:
        table |= tally(outcomes, painter.statistics)
    order = ranked(frame, scores)
    extra = [player for player in order[most:] if player in frame.followed[:1]]
    order = order[: most - len(extra)] + extra
    width, height = NAMES + COLUMN * len(table) + 20, ROW * len(order) + 62
    x, top = (canvas.width - width) / 2, (canvas.height - height) / 2 - 20
    canvas.panel((x, top, width, height), opacity=240, edge=EDGE)
    canvas.text(title, (x + 14, top + 18), 14, ACCENT, fit=width - 28)
    rows = [(player, top + 52 + ROW * (row + 0.5)) for row, player in enumerate(order)]
    for player, y in rows:
        canvas.disc((x + 19, y), 4.5, frame.colours[player])
        canvas.text(frame.nearby.players[player].name, (x + 30, y), 13, fit=NAMES - 20)
    for column, (heading, counts) in enumerate(table.items(), 1):
        right, best = x + NAMES + COLUMN * column, max((counts[p] for p in order), default=0)
        canvas.text(heading, (right, top + 41), 11, MUTED, RIGHT, fit=COLUMN - 4)
        for player, y in rows:
            ink = MUTED if not counts[player] else GOLD if counts[player] == best else TEXT
            canvas.text(str(counts[player]), (right, y), 13, ink, RIGHT)
    return top
