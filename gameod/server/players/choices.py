"""What a player chooses as they join, such as a team or a class."""

from collections.abc import Sequence

from gameod.game import AnyGame
from gameod.protocol.codec.game_codec import Codec
from gameod.rules import make_rules, read_settings

MAX_CHOICES_BYTES = 256
"""They travel in the event that seats the player."""


def encoded_choices(game: AnyGame, settings: Sequence[str]) -> bytes:
    """From each `NAME=VALUE`; empty for the defaults. Raises ValueError with a line for them."""
    kind = game.choices_type
    if not settings:
        return b""
    if kind is None:
        raise ValueError("this game has no choices")
    codec = Codec[object](kind)
    try:
        data = codec.encode(make_rules(kind, read_settings(kind, settings)))
        codec.decode(data)
    except Exception as error:  # whatever one of the class's validators raises
        raise ValueError(f"in your choices: {error}") from error
    if len(data) > MAX_CHOICES_BYTES:
        raise ValueError(f"your choices take more than {MAX_CHOICES_BYTES} bytes")
    return data
