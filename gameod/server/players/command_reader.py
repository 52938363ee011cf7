"""Decodes one player's commands, and refuses those that would flood the links between mirrors."""

from typing import Any

from gameod.net.delta import make_delta
from gameod.net.message import Malformed
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.codec.limits import MAX_COMMAND_BYTES, TooLarge, check_size
from gameod.protocol.inputs.commands import CommandRefused, describe_error

LARGE_COMMAND_BYTES = 512
"""Smaller commands are limited by their number alone."""
NEW_BYTES_RATE, NEW_BYTES_BURST = 16 << 10, 32 << 10
"""A second, and at once, by which large commands may differ from the one before. What a command
puts into a body goes to every mirror and player, and only what is new there costs them much."""


class CommandReader:
    def __init__(self, codec: Codec[Any], now: float) -> None:
        self._codec = codec
        self._new_bytes = TokenBucket(NEW_BYTES_RATE, NEW_BYTES_BURST, now)
        self._last_large = b""

    def read(self, data: bytes, now: float) -> Any:
        """The command, or `CommandRefused` in its place. Raises Malformed."""
        try:
            if len(data) > LARGE_COMMAND_BYTES:
                self._charge(data, now)
            return self._codec.decode(data)
        except Malformed:
            raise
        except Exception as error:  # also any from a validator of the game's
            return CommandRefused(describe_error(error))

    def _charge(self, data: bytes, now: float) -> None:
        check_size("it", len(data), MAX_COMMAND_BYTES)
        if not self._new_bytes.take(len(make_delta(self._last_large, data)), now):
            raise TooLarge(f"large commands may bring {NEW_BYTES_RATE:,} new bytes a second")
        self._last_large = data
