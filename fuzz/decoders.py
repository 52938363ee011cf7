"""Each decoder of datagrams and control messages alone, which is far quicker than in a scene.

An input is a decoder's number and the pieces to give it in turn.
"""

import contextlib
import hmac
import zlib
from random import Random
from types import SimpleNamespace

from msgspec import Raw

from fuzz import scenes
from fuzz.liar import Repertoire, signed_programme
from fuzz.mutation import encode, read
from gameod.broadcast.delivery import chat
from gameod.broadcast.delivery.fec import FecReceiver, FecSender
from gameod.broadcast.format import images, speech
from gameod.broadcast.format.packets import (
    Lock,
    PacketKind,
    Signer,
    check,
    read_programme,
    unbundled,
)
from gameod.broadcast.format.subscription_protocol import ChatLine, read_control
from gameod.directory.claims import checked
from gameod.directory.messages import Claim, ListedAddress, Register, RelayClaim, unwrap
from gameod.directory.registry import Registration
from gameod.directory.shared import SharedRegistry
from gameod.games.brawl import Brawl
from gameod.net import handshake
from gameod.net.deflate import MAX_INFLATED, deflate, inflate
from gameod.net.delta import apply_delta, make_delta
from gameod.net.framing import Frames
from gameod.net.handshake import write_handshake
from gameod.net.link.cipher import Cipher
from gameod.net.link.link import Link, Packet
from gameod.net.message import Malformed
from gameod.net.text import printable
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.codec.limits import MAX_BODY_BYTES
from gameod.protocol.codec.schema import read_by_name
from gameod.protocol.directory_client import DirectoryEnvelope
from gameod.protocol.handshake import read_handshake
from gameod.protocol.mirror_player import read_update
from gameod.protocol.trails import TrailReader
from gameod.server.saves.format import layout_of, read_layout
from gameod.server.store.tasks import Unreadable

_KEY = bytes(32)
_PLACES = ("127.0.0.1", 1), ("127.0.0.2", 1), 7
_SIGNER = Signer("", Random(1))
_PROGRAMME = _SIGNER.programme("racing", "final", 3, b"")
_HEAD = write_handshake(handshake.Ping())[4:12]


def _link(pieces):
    """Packets of any counter and source, under a good tag."""
    dialler = len(pieces) % 2 == 0
    link = Link(_KEY, _PLACES[0] if dialler else None, _ignore, 0, rtt=0.05, message_limit=100)
    link.listener = SimpleNamespace(payload=_ignore, message=_ignore, receipt=_ignore)
    for turn, piece in enumerate(pieces):
        if not (case := read(piece, tuple[int, int, bytes])):
            link.receive(link.cipher.id + piece, _PLACES[0], turn / 10)
            continue
        link.send_message(b"hello")
        link.flush(now := turn / 10)
        datagram = Cipher(_KEY, not dialler, case[0] % (2**64 - 1)).seal(case[2])
        link.receive(datagram, _PLACES[case[1] % 3], now + 0.05)
        assert not link.receive(datagram, _PLACES[0], now + 0.05), "a replay was taken"


def _ignore(*_):
    pass


def _stream(pieces):
    frames = Frames(handshake.MAX_FRAME)
    for piece in pieces:
        frames.feed(piece)
        while (message := frames.take()) is not None:
            read_handshake(message)


def _greetings(pieces):
    for piece in pieces:
        message = read_handshake(_HEAD + piece)
        assert read_handshake(write_handshake(message)[4:]) == message
        if isinstance(message, DirectoryEnvelope):
            said = unwrap(message)
            if isinstance(claim := said.claim if isinstance(said, Register) else said, Claim):
                checked(claim, _KEY)


def _programmes(pieces):
    """Whatever a directory takes from a signed programme, a browser can read from it."""
    for piece in pieces:
        check(read_programme(_PROGRAMME).key, piece)
        figures, _ = checked(RelayClaim(signed_programme(_SIGNER, piece), 0, 1, 1), _KEY)
        assert read(encode(figures), type(figures)) == figures


def _fleet_records(pieces):
    registry, learnt = SharedRegistry(_KEY, 0), {}
    for lease, piece in enumerate(pieces):
        tag = hmac.digest(_KEY, encode(("gameod record", str(lease), piece)), "sha256")
        registration = registry.open(str(lease), tag + piece)
        assert bool(registration) == bool(read(piece, Registration)), "the tag is out of date"
        learnt |= {str(lease): registration} if registration else {}
        registry.learn(learnt, 0)
    assert sum(map(len, registry.groups(""))) == len(learnt)


def _shards(pieces):
    catcher = FecReceiver(_PROGRAMME[1:3])
    for piece in pieces:
        catcher.take(piece, _PLACES[0], 0)


def _words(pieces):
    floor = chat.ChatQueue(Lock("", b""), 0)
    for number, piece in enumerate(pieces):
        read_control(bytes([PacketKind.CONTROL]) + piece)
        assert sum(map(len, unbundled(bytes([PacketKind.BUNDLE]) + piece))) <= 1 + len(piece)
        floor.hear(ChatLine(number.to_bytes(11), piece), 5, number)
        assert all(printable(line.text, 10_000) == line.text for line in floor.remarks())
        assert len(speech.split(piece)) == speech.PACKETS


def _pictures(pieces):
    """As pieces, and as files under a good hash."""
    held = images.Images()
    for piece in pieces:
        held.add(piece)
        for part in images.pieces(piece):
            held.add(part)
        assert held.get(images.name_of(piece)) == (piece if images.is_fit(piece) else None)


def _deflated(pieces):
    world = b""
    for piece in pieces:
        assert inflate(world, deflate(world, piece)) == (piece, b"")
        assert len(world := inflate(world, piece)[0]) <= MAX_INFLATED


def _deltas(pieces):
    world = b""
    for piece in pieces:
        assert apply_delta(world, make_delta(world, piece)) == piece
        assert len(world := apply_delta(world, piece)) <= MAX_INFLATED


def _saved_values(pieces):
    """A schema as JSON, and then what was encoded by it."""
    with contextlib.suppress(Unreadable, ValueError):
        layout = read_layout({"layout": pieces[0]}, "layout", "the save")
        for schema, piece in zip(layout.schemas.values(), pieces[1:], strict=False):
            read_by_name(schema, piece)


def _trails(pieces):
    reader = TrailReader()
    for piece in pieces:
        for move in reader.read(read_update(piece)):
            assert type(move.tick) is type(move.player) is type(move.epoch) is int
            assert len(move.state) <= max(len(piece), MAX_BODY_BYTES)


_DECODERS = _link, _stream, _greetings, _programmes, _fleet_records, _shards, _words, _pictures
_DECODERS += _deflated, _deltas, _saved_values, _trails


def _examples():
    packets = [Packet(50 * n, n, 0, 1, b"x", [(n, encode([b"y", b"z"]))]) for n in range(1, 6)]
    for count in (4, 5):
        yield _link, [encode([n + 1, n % 3, encode(p)]) for n, p in enumerate(packets[:count])]
    repertoire = Repertoire(scenes.ALL, ("greeting", "bulletin", "datagram"))
    for (layer, kind), example in repertoire.examples():
        if layer == "bulletin":
            yield _greetings, [encode(DirectoryEnvelope(example))]
        elif layer == "greeting":
            yield _greetings, [example]
            yield _stream, [(whole := write_handshake(Raw(example)))[:9], whole[9:]]
        elif isinstance(kind, bytes):
            yield _words, [example[1:]]
    yield _words, [encode((4, "ada", "hello"))]
    yield _programmes, [encode(read_programme(_PROGRAMME))]
    figures, _ = checked(RelayClaim(_PROGRAMME, 0, 1, 1), _KEY)
    yield _fleet_records, [encode(Registration("a", ListedAddress("a", 1, "0" * 64), figures))] * 2
    shards = []
    fec_sender = FecSender(_PROGRAMME, ("239.1.1.1", 1), lambda shard, _: shards.append(shard))
    fec_sender.keyframe(_SIGNER.packets(PacketKind.KEYFRAME, 0, b"state"), 0)
    fec_sender.tick(9)
    yield _shards, shards[2:]
    yield _pictures, [scenes.PICTURE, *images.pieces(scenes.PICTURE), scenes.noise(4, "WEBP")]
    yield _deflated, [deflate(b"", b"a world"), deflate(b"a world", b"a new world")]
    yield _deltas, [make_delta(b"", bytes(2000)), make_delta(bytes(2000), bytes(1999) + b"!")]
    yield _deflated, [zlib.compress(bytes(100_000), wbits=-15)]
    whole = [1, 0, 1, encode([5, [6, 7], "x"])]
    differences = [1, 1, 0b11, -2, [0b10, 1.5], 43, 0b110, [None, 8], None]
    yield _trails, [encode((9, 0, 0, 1, [whole])), encode((12, 0, 0, 2, [differences]))]
    brawl = Brawl()
    world = GameCodecs(brawl).world.encode(brawl.start(brawl.rules_type(), 1))
    yield _saved_values, [layout_of(brawl, {"world": brawl.world_type}), world]


def seeds():
    return (encode([_DECODERS.index(decoder), pieces]) for decoder, pieces in _examples())


def run(data):
    if not (case := read(data, tuple[int, list[bytes]])) or not case[1]:
        return False
    with contextlib.suppress(Malformed):
        _DECODERS[case[0] % len(_DECODERS)](case[1][:64])
    return True
