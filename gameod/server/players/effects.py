"""Applies the effects that wait in settled seats to the bodies whose home this is."""

from collections.abc import Container
from typing import Any

from gameod.game import AnyGame
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.codec.limits import MAX_BODY_BYTES, check_size
from gameod.protocol.inputs.actions import OnceCodec
from gameod.server.simulation.seat import Seat


class EffectApplier:
    """An effect stays in its seat until the move that applies it is settled.

    So this remembers which ones its unsettled moves have applied. When the epoch changes, those
    moves are void, and the seat alone says what is left to apply.
    """

    def __init__(self, game: AnyGame, body_codec: Codec[Any]) -> None:
        self._game, self._body_codec = game, body_codec
        self._codec = OnceCodec(game, "effect")
        self._applied: dict[int, tuple[int, int]] = {}
        """By player: an epoch, and what `Seat.affected` will be once its moves are settled."""

    def take(self, player: int, seat: Seat) -> list[bytes]:
        """The effects for a move that is about to be published."""
        if not seat.effects:
            self._applied.pop(player, None)
            return []
        epoch, applied = self._applied.get(player, (seat.epoch, seat.affected))
        unsettled = applied - seat.affected if epoch == seat.epoch else 0
        self._applied[player] = seat.epoch, seat.affected + len(seat.effects)
        return seat.effects[unsettled:]

    def apply(self, body: Any, effects: list[bytes]) -> Any:
        for data in effects:
            body = self._game.affect(body, self._codec.decode(data))
        if effects:
            size = len(self._body_codec.encode(body))
            check_size("the body that affect gives", size, MAX_BODY_BYTES)
        return body

    def keep_only(self, players: Container[int]) -> None:
        self._applied = {p: applied for p, applied in self._applied.items() if p in players}
