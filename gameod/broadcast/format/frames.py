"""The match as a broadcast holds it: frames of 200 ms, and full states between them.

Nothing here knows the game. A frame is deflated with the state before it as the dictionary, so a
body that has changed a little costs a little. What is too large for that goes as a delta.
"""

import zlib

from msgspec.structs import replace

from gameod.broadcast.format.layers import NO_LAYERS, Layers
from gameod.net.deflate import deflate, inflate
from gameod.net.delta import apply_delta, make_delta
from gameod.net.message import Malformed, Message, decoder, encode
from gameod.protocol.codec.limits import MAX_STATE_BYTES
from gameod.protocol.mirror_player import Changes, Placed

CHUNK_SECONDS = 0.2
CHUNK_TICKS = 12
KEYFRAME_CHUNKS = 10
"""A small full state comes before every chunk whose number this divides."""
MAX_FRAME_BYTES = MAX_STATE_BYTES + (4 << 20)
"""Before it is deflated: a whole state, and the changes that follow it."""
_DELTA_WORLD_BYTES, _DELTA_BODY_BYTES = 4096, 256
"""A larger one may not be in the dictionary, so it goes as a delta from the last."""
_SLOW_DEFLATE_BYTES = 256_000
_DICTIONARY_BYTES = 32_000
"""About as far back as deflate can refer."""
_BARE = -15


class Cut(Message, frozen=True):
    """What changed by a tick: first `changes`, and then the bodies' events."""

    tick: int
    motions: list[tuple[int, int, bytes]]
    """The player, the ticks before `tick`, and the body's state."""
    changes: Changes | None = None
    world_delta: bytes | None = None
    """In place of the world of `changes`. It stays a delta when read, since many cuts are kept."""
    body_deltas: tuple[int, ...] = ()
    """The indices of the motions that have a delta for their state. None has, once it is read."""


class BroadcastFrame(Message, frozen=True):
    """What changed in the match during one chunk."""

    tick: int
    """The game time at its end. It starts where the last ended, or at a whole state in it."""
    cuts: list[Cut]
    live: bool = True
    """False while the master has no mirror, or the mirrors no majority."""
    layers: Layers = NO_LAYERS
    """Never deflated with the rest: they are added later, by `with_layers`."""


_read_frame, _read_whole, _read_layers = decoder(BroadcastFrame), decoder(Changes), decoder(Layers)


def with_layers(frame: bytes, layers: Layers) -> bytes:
    """A chunk's bytes, from a frame's."""
    return frame if layers == NO_LAYERS else frame + encode(layers)


def _level(plain: bytes, usual: int) -> int:
    """Deflate's quickest, where its best would hold up the broadcast."""
    return usual if len(plain) < _SLOW_DEFLATE_BYTES else 1


class FrameState:
    """The match between two frames, in the game's own encoding."""

    def __init__(self) -> None:
        self.match = ""
        self.tick = 0
        self._world = b""
        self._players: dict[int, bytes | None] = {}
        self._bodies: dict[int, Placed] = {}
        self._scenery: dict[int, bytes | None] = {}

    @classmethod
    def from_keyframe(cls, keyframe: bytes) -> "FrameState":
        state, whole = cls(), _read_whole(inflate(b"", keyframe, MAX_FRAME_BYTES)[0])
        if whole.match is None:
            raise Malformed("a full state is not whole")
        state._change(whole)
        state.tick = whole.tick
        return state

    def whole(self) -> Changes:
        bodies: dict[int, Placed | None] = dict(self._bodies)
        players, scenery = dict(self._players), dict(self._scenery)
        return Changes(self.tick, self.match, self._world, players, bodies, True, scenery, [])

    def keyframe(self) -> bytes:
        plain = encode(self.whole())
        return zlib.compress(plain, _level(plain, usual=6), _BARE)

    def write(self, frame: BroadcastFrame) -> bytes:
        """The frame's bytes. The state moves on to its end."""
        primer = self._primer()
        cuts = [self._write_cut(cut) for cut in frame.cuts]
        self.tick = frame.tick
        plain = encode((frame.tick, cuts, frame.live))
        return deflate(primer, plain, _level(plain, usual=9))

    def read(self, data: bytes) -> BroadcastFrame:
        """The reverse of `write`. Raises Malformed."""
        plain, rest = inflate(self._primer(), data, MAX_FRAME_BYTES)
        frame: BroadcastFrame = _read_frame(plain)
        cuts = [self._read_cut(cut) for cut in frame.cuts]
        self.tick = frame.tick
        return replace(frame, cuts=cuts, layers=_read_layers(rest) if rest else frame.layers)

    def _primer(self) -> bytes:
        """In order of id, so that a state from a keyframe gives the same as one that ran there."""
        bodies = (
            encode((player, 0, self._bodies[player].state)) for player in sorted(self._bodies)
        )
        return (self._world[:_DELTA_WORLD_BYTES] + b"".join(bodies))[-_DICTIONARY_BYTES:]

    def _write_cut(self, cut: Cut) -> Cut:
        changes, world_before = cut.changes, self._world
        self._apply_changes(cut)
        if changes and changes.match is None and len(changes.world or b"") > _DELTA_WORLD_BYTES:
            delta = make_delta(world_before, self._world)
            cut = replace(cut, changes=replace(changes, world=None), world_delta=delta)
        motions, deltas = list(cut.motions), []
        for index, (player, back, state) in enumerate(cut.motions):
            if len(state) > _DELTA_BODY_BYTES and (body := self._bodies.get(player)):
                motions[index] = player, back, make_delta(body.state, state)
                deltas.append(index)
            self._move(player, cut.tick - back, state)
        return replace(cut, motions=motions, body_deltas=tuple(deltas))

    def _read_cut(self, cut: Cut) -> Cut:
        self._apply_changes(cut)
        motions, deltas = [], set(cut.body_deltas)
        for index, (player, back, state) in enumerate(cut.motions):
            if index in deltas:
                if player not in self._bodies:
                    raise Malformed("a delta is of a body that is not there")
                state = apply_delta(self._bodies[player].state, state)
            motions.append((player, back, state))
            self._move(player, cut.tick - back, state)
        return replace(cut, motions=motions, body_deltas=()) if deltas else cut

    def _move(self, player: int, tick: int, state: bytes) -> None:
        if body := self._bodies.get(player):
            self._bodies[player] = replace(body, tick=tick, resting=False, state=state)

    def _apply_changes(self, cut: Cut) -> None:
        if cut.changes:
            self._change(cut.changes)
        if cut.world_delta is not None:
            self._world = apply_delta(self._world, cut.world_delta)

    def _change(self, changes: Changes) -> None:
        if changes.match is not None:
            self.match = changes.match
            self._players = {}
            self._bodies = {}
        if changes.world is not None:
            self._world = changes.world
        if changes.cleared:
            self._scenery = {}
        for held, new in (
            (self._players, changes.players),
            (self._bodies, changes.bodies),
            (self._scenery, changes.scenery),
        ):
            for id, value in new.items():
                if value is None:
                    held.pop(id, None)
                else:
                    held[id] = value  # type: ignore[assignment]
