"""Steps a `Simulation`'s settled world by the inputs alone, as a client and its home both do."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gameod.game import AnySimulation, Outcome, Player
from gameod.net.message import Malformed, decoder, encode
from gameod.net.patches import patch, patched
from gameod.protocol.game_codec import GameCodecs
from gameod.protocol.limits import MAX_STATE_BYTES
from gameod.protocol.local_world import LocalWorld, Settled, TickInput
from gameod.protocol.mirror_player import Changes

MAX_REPLAYED_TICKS = 30
"""In one message. After a longer wait the world is sent, so that no client stalls on the steps."""
_DEFLATE_LEVEL = 6
_read_inputs = decoder(list[tuple[int, int, bytes]])

InputChange = tuple[int, int, Any]
"""The tick, the player and the input."""


class Replayed(NamedTuple):
    local: LocalWorld
    cues: list[Outcome]


def pack_inputs(changes: list[InputChange], tick: int, codecs: GameCodecs) -> bytes:
    rows = [(tick - at, player, codecs.command.encode(held)) for at, player, held in changes]
    return patch(b"", encode(rows), _DEFLATE_LEVEL) if rows else b""


def unpack_inputs(data: bytes, tick: int, codecs: GameCodecs) -> list[InputChange]:
    """Raises Malformed."""
    rows = _read_inputs(patched(b"", data, MAX_STATE_BYTES)[0]) if data else []
    if any(ago < 0 for ago, _, _ in rows):
        raise Malformed("an input is not settled yet")
    return [(tick - ago, player, codecs.command.decode(held)) for ago, player, held in rows]


def replay(
    game: AnySimulation, codecs: GameCodecs, settled: Settled, inputs: Mapping[int, TickInput]
) -> Replayed | None:
    """None if the step fails, as it may where it needs what only a mirror has."""
    local, cues = LocalWorld(game, codecs, settled), []
    try:
        for given in inputs.values():
            cues += local.step(given)
    except Exception:
        return None
    return Replayed(local, cues)


def inputs_after(
    before: Mapping[int, Any],
    inputs: list[InputChange],
    changes: Changes,
    players: Mapping[int, Player],
    codecs: GameCodecs,
) -> Mapping[int, Any]:
    """What each player holds at the end of a message. `players` has had its changes."""
    if not (inputs or changes.bodies or changes.players):
        return before
    held = {**before, **{player: value for _, player, value in inputs}}
    for player, placed in changes.bodies.items():
        if placed:
            held[player] = codecs.body.decode(placed.state).input
    default = codecs.game.command_type()
    return {player: held.get(player, default) for player in sorted(players)}
