"""Steps a `Simulation`'s settled world by the inputs alone, as a client and its home both do."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from gameod.game import AnySimulation, Outcome, Player
from gameod.net.deflate import deflate, inflate
from gameod.net.message import decoder, encode
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.codec.limits import MAX_STATE_BYTES
from gameod.protocol.inputs.local_world import LocalWorld, Settled, TickInput
from gameod.protocol.mirror_player import Changes

MAX_REPLAYED_TICKS = 30
"""In one message. After a longer wait the world is sent, so that no client stalls on the steps."""
_read_inputs = decoder(dict[int, list[tuple[Annotated[int, Meta(ge=0)], bytes]]])

InputChange = tuple[int, int, Any]
"""The tick, the player and the input."""


class Replayed(NamedTuple):
    local: LocalWorld
    cues: list[Outcome]


def pack_inputs(changes: list[InputChange], tick: int, codecs: GameCodecs) -> bytes:
    """Each player's inputs together, each XORed with the one before, so that they deflate well."""
    rows: dict[int, list[tuple[int, bytes]]] = {}
    last: dict[int, bytes] = {}
    for at, player, held in changes:
        data = codecs.command.encode(held)
        rows.setdefault(player, []).append((tick - at, _xor(data, last.get(player, b""))))
        last[player] = data
    return deflate(b"", encode(rows)) if rows else b""


def unpack_inputs(packed: bytes, tick: int, codecs: GameCodecs) -> list[InputChange]:
    """Each player's are in order. Raises Malformed."""
    rows = _read_inputs(inflate(b"", packed, MAX_STATE_BYTES)[0]) if packed else {}
    changes = []
    for player, row in rows.items():
        data = b""
        for ago, difference in row:
            data = _xor(difference, data)
            changes.append((tick - ago, player, codecs.command.decode(data)))
    return changes


def _xor(data: bytes, other: bytes) -> bytes:
    """As long as `data`."""
    mixed = int.from_bytes(data, "little") ^ int.from_bytes(other[: len(data)], "little")
    return mixed.to_bytes(len(data), "little")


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
