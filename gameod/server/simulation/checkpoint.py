"""Carries a match over to an edited copy of its game, for `gameod play --reload`."""

from typing import Any, TypeVar

import msgspec

from gameod.game import AnyGame, Simulation
from gameod.game.simulation import idle_body
from gameod.net.message import Malformed
from gameod.protocol.codec.by_name import Converter, Unconvertible, by_name
from gameod.protocol.codec.game_codec import Codec, GameCodecs
from gameod.protocol.codec.profiles import profile_codec
from gameod.server.simulation.settled_timeline import STATE_CODEC, SettledTimeline

Key = TypeVar("Key")


class Checkpoint(msgspec.Struct):
    """It lasts from one server to the next, which runs the same gameod."""

    snapshot: bytes
    world: Any
    """This and the rest are what the snapshot holds of the game's classes, by name."""
    bodies: dict[int, Any]
    scenery: dict[int, Any]
    profiles: dict[str, Any]


def checkpoint_of(game: AnyGame, snapshot: bytes) -> Checkpoint:
    codecs = GameCodecs(game)
    timeline = SettledTimeline.restore(game, codecs, snapshot)
    holdings = timeline.profiles.holdings().items()
    return Checkpoint(
        snapshot=snapshot,
        world=by_name(timeline.world),
        bodies={player: by_name(body) for player, body in timeline.bodies.items()},
        scenery={key: by_name(item) for key, item in timeline.scenery.items()},
        profiles={id: by_name(profile_codec(game).decode(each.data)) for id, each in holdings},
    )


def resume(
    game: AnyGame, rules: Any, seed: int, checkpoint: Checkpoint
) -> tuple[SettledTimeline, list[str]]:
    """The match in today's classes, its seats waiting for their players, and what was lost.

    New fields of the world get what `start` gives them, and the rules are today's.
    """
    codecs = GameCodecs(game)
    converter = Converter(forgiving=True, replacements={game.rules_type: rules})
    fresh = SettledTimeline.start(game, codecs, rules, seed).world
    try:
        world = converter.convert(checkpoint.world, game.world_type, "world", fresh)
    except Unconvertible as error:
        converter.losses[f"the world begins anew, since {error}"] = None
        world = fresh
    state = STATE_CODEC.decode(checkpoint.snapshot)
    state.world = codecs.world.encode(world)
    if isinstance(game, Simulation):
        held = codecs.body.encode(idle_body(game))
        state.bodies = dict.fromkeys(checkpoint.bodies, held)
    else:
        state.bodies = _encoded(converter, checkpoint.bodies, game.body_type, codecs.body, "body")
    state.scenery = _encoded(converter, checkpoint.scenery, game.item_type, codecs.item, "item")
    named = checkpoint.profiles if game.profile_type else {}
    profiles = _encoded(converter, named, game.profile_type, profile_codec(game), "profile")
    state.profiles = {id: state.profiles[id]._replace(data=data) for id, data in profiles.items()}
    timeline = SettledTimeline.restore(game, codecs, STATE_CODEC.encode(state))
    timeline.await_new_clients()
    return timeline, list(converter.losses)


def _encoded(
    converter: Converter, values: dict[Key, Any], hint: Any, codec: Codec[Any], where: str
) -> dict[Key, bytes]:
    encoded = {}
    for key, named in values.items():
        try:
            encoded[key] = codec.encode(converter.convert(named, hint, where))
        except (Unconvertible, Malformed) as error:
            converter.losses[str(error)] = None
    return encoded
