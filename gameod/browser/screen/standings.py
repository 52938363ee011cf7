"""What players and spectators alike are shown of the people in a match."""

from typing import Any

from gameod.ui.painter import Frame, Painter
from gameod.ui.toolkit.canvas import Spans

MOST_ROWS = 100
SKILLS = {1: "Easy bot", 2: "Normal bot", 3: "Hard bot"}


def standings(painter: Painter, frame: Frame, subject: int | None) -> dict[str, Any]:
    """The scores, and the lobby if there is one. `subject` is the player to point out."""
    nearby, scores = frame.nearby, frame.scores
    known = {**nearby.players, **nearby.away}
    order = sorted(known, key=lambda key: (-scores.get(key, 0), known[key].skill > 0, key))
    rows = [
        {
            "number": key,
            "place": place,
            "name": known[key].name,
            "colour": frame.colours[key],
            "score": str(scores.get(key, 0)),
            "bot": SKILLS.get(known[key].skill, ""),
            "ready": known[key].ready,
            "away": known[key].away,
            "playing": key in nearby.tracks or key in nearby.distant,
            "subject": key == subject,
        }
        for place, key in enumerate(order, 1)
        if place <= MOST_ROWS or key == subject
    ]
    lobby = painter.lobby(frame)
    return {
        "players": rows,
        "scored": bool(scores),
        "lobby": lobby and {"title": lobby.title, "note": lobby.note, "rematch": lobby.rematch},
    }


def news(painter: Painter, frame: Frame) -> list[Spans]:
    if "news" in painter.hidden:
        return []
    reports = (painter.report(outcome, frame) for outcome in frame.outcomes)
    return [report for report in reports if report]
