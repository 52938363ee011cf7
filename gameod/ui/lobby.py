"""Draws who is in the room between matches."""

from collections.abc import Mapping

from gameod.ui.hud import ranked
from gameod.ui.painter import Frame, Lobby
from gameod.ui.toolkit.canvas import CENTRE, RIGHT, Canvas
from gameod.ui.toolkit.menu import WIDTH
from gameod.ui.toolkit.palette import ACCENT, EDGE, GOLD, GOOD, MUTED, TEXT

SKILLS = {0: "Mixed", 1: "Easy", 2: "Normal", 3: "Hard"}
MOST_ROWS = 8
ROW = 23


def draw_lobby(canvas: Canvas, frame: Frame, lobby: Lobby, scores: Mapping[int, int]) -> float:
    """Returns how far down it reaches."""
    players, x, top = frame.nearby.players, (canvas.width - WIDTH) / 2, canvas.height / 2 - 165
    canvas.headline(lobby.title, (canvas.width / 2, top - 52), 42, GOLD if scores else ACCENT)
    order = sorted(ranked(frame, scores), key=lambda p: not scores and players[p].skill > 0)
    mine = [key for key in order[MOST_ROWS:] if key == frame.me]
    shown = order[: MOST_ROWS - len(mine)] + mine
    height = ROW * len(shown) + 38
    canvas.panel((x, top, WIDTH, height), opacity=225, edge=EDGE)
    more = f"  (and {len(order) - len(shown)} more here)" if len(order) > len(shown) else ""
    canvas.text(lobby.note + more, (canvas.width / 2, top + 17), 13, MUTED, CENTRE)
    for row, key in enumerate(shown):
        player, y = players[key], top + 32 + ROW * (row + 0.5)
        if key == frame.me:
            canvas.panel((x + 5, y - ROW / 2, WIDTH - 10, ROW), frame.colours[key], 50)
        canvas.disc((x + 20, y), 5.5, frame.colours[key])
        canvas.text(player.name, (x + 34, y), 15, TEXT, fit=205)
        if key in scores:
            canvas.text(str(scores[key]), (x + 285, y), 15, GOLD, RIGHT)
        state = "Ready" if player.ready else "Not ready"
        state = f"{SKILLS.get(player.skill, '')} bot" if player.skill else state
        canvas.text(state, (x + WIDTH - 14, y), 13, GOOD if state == "Ready" else MUTED, RIGHT)
    return top + height
