import contextlib
import enum
import gc
import types
import typing

import attrs
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clients.hamlet import Hamlet
from clients.tag import Tag
from gameod.broadcast.format import frames, packets, subscription_protocol
from gameod.classes import field_types
from gameod.content.delivery import messages
from gameod.game import Between
from gameod.games.racing import Racing
from gameod.games.racing.state import Rules
from gameod.net.framing import Frames, frame
from gameod.net.link.cipher import Cipher
from gameod.net.link.packet import Packet
from gameod.net.message import Malformed, Message, decoder, encode, read_json_object
from gameod.protocol import handshake, mirror_master, mirror_mirror, mirror_player
from gameod.protocol.codec.fields import misfit
from gameod.protocol.codec.game_codec import Codec
from gameod.space import Dice

MESSAGES = [
    *typing.get_args(handshake.HandshakeMessage),
    *typing.get_args(mirror_player.FromPlayer),
    *typing.get_args(mirror_mirror.FromPeer),
    *typing.get_args(mirror_player.FromMirror)[1:],
    mirror_player.Update,
    mirror_master.FeedUpdate,
    frames.BroadcastFrame,
    *typing.get_args(subscription_protocol.ControlMessage),
    mirror_mirror.Sync,
    Packet,
]
CLASSES = [
    cls
    for game in (Racing, Tag)
    for cls in (game.rules_type, game.world_type, game.body_type, game.command_type, game.item_type)
    if cls
]
DECODERS = [
    handshake.read_handshake,
    mirror_player.read_from_player,
    mirror_player.read_from_mirror,
    mirror_player.read_update,
    mirror_mirror.read_from_peer,
    mirror_mirror.read_sync,
    mirror_master.read_to_master,
    messages.read_supply,
    messages.read_demand,
    decoder(subscription_protocol.ControlMessage),
    packets.read_programme,
    frames.FrameState.from_keyframe,
    lambda data: frames.FrameState().read(data),
    decoder(Packet),
    read_json_object,
    *(Codec(cls).decode for cls in CLASSES),
]
SIMPLE = {
    int: st.integers(-(2**63), 2**63 - 1),
    typing.Any: st.integers(-9, 9) | st.binary(max_size=5),
    float: st.floats(allow_nan=False),
    bool: st.booleans(),
    str: st.text(max_size=5),
    bytes: st.binary(max_size=5),
    types.NoneType: st.none(),
    Rules: st.builds(Rules, round_seconds=st.integers(1, 3600)),
}


def values(hint):
    """Any value of a type that gameod sends."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        return limited(*arguments)
    if origin in (types.UnionType, typing.Union):
        return st.one_of(*map(values, arguments))
    if origin is dict:
        return st.dictionaries(*map(values, arguments), max_size=2)
    if origin is list or ... in arguments:
        return st.lists(values(arguments[0]), max_size=2).map(origin)
    if origin is tuple:
        return st.tuples(*map(values, arguments))
    if hint in SIMPLE:
        return SIMPLE[hint]
    if hint is Dice:
        return st.builds(Dice, st.integers(), public=st.booleans(), throws=st.integers(0, 99))
    if issubclass(hint, enum.Enum):
        return st.sampled_from(hint)
    hints = typing.get_type_hints(hint, include_extras=True)
    is_message = issubclass(hint, Message)
    names = hint.__struct_fields__ if is_message else field_types(hint)
    return st.builds(hint, **{name: values(hints[name]) for name in names})


def limited(hint, meta):
    if isinstance(meta, range):
        return st.integers(meta[0], meta[-1])
    if isinstance(meta, Between):
        return st.integers(meta.low, meta.high)
    if hint is int:
        return st.integers(meta.ge, meta.le or 2**63 - 1)
    if hint is float:
        return st.floats(meta.ge, meta.le)
    if meta.pattern:
        return st.from_regex(meta.pattern).filter(lambda text: len(text) <= (meta.max_length or 99))
    size = meta.min_length
    return st.binary(min_size=size, max_size=size) if size else values(hint)


@pytest.mark.parametrize("kind", MESSAGES, ids=lambda kind: kind.__name__)
@settings(max_examples=15)
@given(st.data())
def test_every_message_round_trips(kind, data):
    message = data.draw(values(kind))
    assert decoder(kind)(encode(message)) == message


@pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)
@settings(max_examples=15)
@given(st.data())
def test_every_class_of_a_game_round_trips(cls, data):
    value, codec = data.draw(values(cls)), Codec(cls)
    assert codec.decode(codec.encode(value)) == value


def test_a_field_with_a_range_is_read_only_within_it():
    def dials(hint):
        return attrs.define(type("Dials", (), {"__annotations__": {"at": hint}}))

    cls = dials(list[typing.Annotated[int, range(-1, 3)] | None])
    assert Codec(cls).decode(encode([[-1, None, 2]])) == cls([-1, None, 2])
    for value in (-2, 3):
        with pytest.raises(Malformed):
            Codec(cls).decode(encode([[value]]))
    assert misfit("dials", cls([2, 3]), cls) == "dials.at[1] is 3, which is not in its range(-1, 3)"
    for hint, note in (str, range(3)), (int, range(0, 9, 2)), (int, range(0)), (int, range(2**64)):
        with pytest.raises(TypeError, match=r"Dials\.at has a range"):
            Codec(dials(typing.Annotated[hint, note]))


def feed_every_decoder(data):
    """Returns how many refused; any error but `Malformed` escapes."""
    accepted = 0
    for decode in DECODERS:
        for attempt in (data, b"gameod\0\2" + data):
            with contextlib.suppress(Malformed):
                decode(attempt)
                accepted += 1
    return 2 * len(DECODERS) - accepted


@settings(max_examples=300)
@given(st.binary(max_size=200))
def test_arbitrary_bytes_never_crash_a_decoder(data):
    assert feed_every_decoder(data) > 0
    assert Cipher(bytes(32), True).open(data) is None


@settings(max_examples=150)
@given(st.one_of(*map(values, MESSAGES)), st.integers(0, 999), st.binary(max_size=3))
def test_a_damaged_message_never_crashes_a_decoder(message, at, damage):
    data = encode(message)
    at %= len(data)
    assert feed_every_decoder(data[:at] + damage + data[at + 1 :]) > 0


@pytest.mark.parametrize(
    "data",
    [b"\x91" * 100_000, b"\xdd\xff\xff\xff\xff", b"\xdf\xff\xff\xff\xff", b'{"a":' * 100_000],
)
def test_deep_nesting_and_huge_claims_are_refused(data):
    assert feed_every_decoder(data) == 2 * len(DECODERS)


@given(st.lists(st.binary(max_size=20), max_size=4))
def test_a_stream_split_at_any_byte_gives_the_same_messages(messages):
    stream = b"".join(map(frame, messages))
    splits = [[stream[:at], stream[at:]] for at in range(len(stream) + 1)]
    for pieces in [*splits, [bytes([byte]) for byte in stream]]:
        frames, found = Frames(20), []
        for piece in pieces:
            frames.feed(piece)
            found += iter(frames.take, None)
        assert found == messages


def test_an_oversized_frame_is_refused_by_its_first_four_bytes():
    frames = Frames(100)
    frames.feed((101).to_bytes(4))
    with pytest.raises(Malformed, match="over the limit"):
        frames.take()


@pytest.mark.parametrize(
    "take", [(2**64 - 1, 0, None, []), (5, 0, None, [(1, -(2**63), b"", True)])]
)
def test_a_take_whose_ticks_could_not_be_reckoned_with_is_malformed(take):
    with pytest.raises(Malformed):
        mirror_master.read_to_master(encode(mirror_master.FeedUpdate(*take)))


def test_each_rooms_codec_of_a_union_leaves_no_more_classes_behind():
    def classes_after_another():
        Codec(Hamlet.action_type)
        gc.collect()
        return len(msgspec.Struct.__subclasses__())

    before = classes_after_another()
    assert classes_after_another() <= before
