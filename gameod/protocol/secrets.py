"""Which parts of a match a game keeps from its viewers."""

from collections.abc import Mapping
from typing import Any

from gameod.game import AnyGame, Game
from gameod.protocol.codec.game_codec import GameCodecs


def _defines(game: AnyGame, hook: str) -> bool:
    return getattr(type(game), hook) is not getattr(Game, hook)


def hides_world(game: AnyGame) -> bool:
    return _defines(game, "view")


def hides_bodies(game: AnyGame) -> bool:
    return _defines(game, "visible")


def hides_items(game: AnyGame) -> bool:
    return _defines(game, "visible_item")


def has_secrets(game: AnyGame) -> bool:
    return hides_world(game) or hides_bodies(game) or hides_items(game)


def public_scores(game: AnyGame, codecs: GameCodecs, world: Any) -> Mapping[int, int]:
    """Standings and results are shown to anyone, so they come from the audience's view."""
    if hides_world(game) and _defines(game, "scores"):
        world = game.view(codecs.public.world.copy(world), None)
    return game.scores(world)
