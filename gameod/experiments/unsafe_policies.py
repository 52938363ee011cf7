"""Pruning policies that change outcomes, to show what goes wrong. `find_policy` knows them."""

from typing import Any

from gameod.game import AnyGame, Nearby, Run
from gameod.server.events.pruning import Policy, game_agrees


def _same_heading(game: AnyGame, run: Run[Any], nearby: Nearby[Any, Any]) -> bool:
    return len({game.pose(body).facing for _, body in run.events}) == 1


POLICIES = {
    "heading": Policy(_same_heading, keep_critical=False, skip_span=False),
    "keep-turns": Policy(_same_heading, skip_span=False),
    "envelope-coast": Policy(game_agrees, skip_span=False),
}
