"""An author's check of a game: generated stories, settled by the production code."""

from collections.abc import Iterable
from importlib.util import find_spec

from gameod.catalog import find_game, read_rules
from gameod.game import TICK_RATE, AnyGame
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.inputs.actions import OnceCodec
from gameod.testing.checking.browsers import warn_of_missing_pygame
from gameod.testing.checking.story_checker import StoryChecker
from gameod.testing.history import Violation


def check_game(
    game: AnyGame | type[AnyGame] | str,
    *,
    rules: Iterable[str] = (),
    stories: int = 25,
    seconds: float = 10,
    players: int = 6,
    seed: int = 0,
) -> None:
    """Raise `Violation`, with the cause and the smallest story found, if mirrors could disagree.

    `game` is a game, its class, or what `--game` takes, and `rules` are as for `--set`. Each of
    the `stories` lasts `seconds` and has up to `players`. Another `seed` gives other stories.

    It warns of each part of pygame that the game's view uses and a browser lacks.
    """
    __tracebackhide__ = True
    if not find_spec("hypothesis"):
        raise ImportError("check_game needs Hypothesis, from gameod's extra 'check'")
    from gameod.testing.checking.search import smallest_failure

    if min(stories, players, ticks := round(seconds * TICK_RATE)) < 1:
        raise ValueError("stories, seconds and players must be above 0")
    if isinstance(game, str):
        game = find_game(game)
    elif isinstance(game, type):
        game = game()
    try:
        GameCodecs(game)
        OnceCodec(game, "action")
        OnceCodec(game, "effect")
    except TypeError as error:
        raise Violation(str(error)) from None
    warn_of_missing_pygame(game)
    checker = StoryChecker(game, read_rules(game, rules))
    if found := smallest_failure(checker.check, game, stories, ticks, players, seed):
        story, fault = found
        lines = "\n  ".join(story.told(fault.tick, fault.pruned))
        raise Violation(f"{fault}\n\nThe smallest story found:\n  {lines}") from fault.__cause__
