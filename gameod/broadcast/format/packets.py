"""The signed packets of a broadcast, which every relay and peer passes on unchanged.

    +------+--------+-----+-------+------+-------+------+-----------+
    | kind | stream | seq | chunk | part | parts | data | signature |
    | 1    | 2      | 4   | 4     | 2    | 2     |      | 64        |
    +------+--------+-----+-------+------+-------+------+-----------+

A chunk is one frame, in as many packets as it needs; `seq` counts those packets. A keyframe is the
full state before a chunk, and has that chunk's number and first `seq`. Each packet has its own
Ed25519 signature, so a forged one spoils nothing. A master makes a new signing key for each
broadcast, so nothing can be replayed from another. Only its standby gets that key.
"""

import contextlib
import enum
import functools
import hashlib
import struct
import unicodedata
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from gameod.content.delivery import peer_exchange
from gameod.net.handshake import Contact, Short
from gameod.net.message import Malformed, Message, decoder, encode
from gameod.versions import Version

_HEADER = struct.Struct(">B2sIIHH")
_SIGNATURE = 64
MAX_PACKET = 1180
MAX_DATA = MAX_PACKET - _HEADER.size - _SIGNATURE
MAX_PARTS = 65_535
"""Room for the largest state that a mirror sends."""


class PacketKind(enum.IntEnum):
    """The first byte of every datagram of a broadcast. A master signs 1 to 3, and 7."""

    PROGRAMME = 1
    KEYFRAME = 2
    CHUNK = 3
    SHARD = 4
    CONTROL = 5
    PEER_CONTENT = peer_exchange.PEER_PREFIX[0]
    STANDBY = 7
    """The `Contact` of the other master. A higher `seq` replaces a lower."""
    BUNDLE = 8
    """An array of signed packets."""


class SignedPacket(NamedTuple):
    """A packet as it travels, with the fields of its header."""

    kind: int
    seq: int
    chunk: int
    part: int
    parts: int
    raw: bytes

    @property
    def data(self) -> bytes:
        return self.raw[_HEADER.size : -_SIGNATURE]


class Programme(Message, frozen=True):
    """What a spectator must know first. It signs itself, so trust comes from where it was had."""

    key: bytes
    game: Short
    title: Short
    delay: float
    scene: bytes = b""
    """The hash of the scene that goes with it, if any."""
    salt: bytes = b""
    lock: bytes = b""
    """With a password, nothing encrypted: it tells a wrong password from a right one."""
    version: dict[str, bytes] = {}  # noqa: RUF012 - msgspec copies it
    """Of the game. A recording of format 1 may lack it."""


_read_programme = decoder(Programme)
read_standby = decoder(Contact)
_read_bundle = decoder(list[bytes])


def unchecked(key: bytes, raw: bytes) -> SignedPacket | None:
    """As `check`, but for the signature."""
    if not _HEADER.size + _SIGNATURE <= len(raw) <= MAX_PACKET:
        return None
    kind, stream, seq, chunk, part, parts = _HEADER.unpack_from(raw)
    if stream != key[:2] or not part < parts <= MAX_PARTS:
        return None
    return SignedPacket(kind, seq, chunk, part, parts, raw)


@functools.lru_cache(256)
def check(key: bytes, raw: bytes) -> SignedPacket | None:
    """The packet, if that key signed it. Remembered, since one often comes by two ways."""
    if not (packet := unchecked(key, raw)):
        return None
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(raw[-_SIGNATURE:], raw[:-_SIGNATURE])
    except (InvalidSignature, ValueError):
        return None
    return packet


def bundled(packets: Iterable[bytes]) -> Iterator[bytes]:
    """As few datagrams as hold these packets in order."""
    together: list[bytes] = []
    for packet in packets:
        if together and len(_bundle([*together, packet])) > MAX_PACKET:
            yield _bundle(together)
            together = []
        together.append(packet)
    if together:
        yield _bundle(together)


def _bundle(packets: list[bytes]) -> bytes:
    return packets[0] if len(packets) == 1 else bytes([PacketKind.BUNDLE]) + encode(packets)


def unbundled(datagram: bytes) -> list[bytes]:
    """Anything but a sound bundle is left as it is."""
    if datagram[:1] == bytes([PacketKind.BUNDLE]):
        with contextlib.suppress(Malformed):
            packets: list[bytes] = _read_bundle(datagram[1:])
            return packets
    return [datagram]


def read_programme(raw: bytes) -> Programme:
    """Raises Malformed."""
    programme: Programme = _read_programme(raw[_HEADER.size : -_SIGNATURE])
    if not (packet := check(programme.key, raw)) or packet.kind != PacketKind.PROGRAMME:
        raise Malformed("the broadcast's programme is not properly signed")
    return programme


class Lock:
    """Encrypts frames and keyframes under a password. Without one it changes nothing."""

    def __init__(self, password: str, salt: bytes) -> None:
        self._cipher = None
        if salt:
            text = unicodedata.normalize("NFC", password).encode()
            self._cipher = ChaCha20Poly1305(hashlib.scrypt(text, salt=salt, n=2**14, r=8, p=1)[:32])

    @classmethod
    def of(cls, programme: Programme, password: str) -> "Lock":
        """Raises ValueError with a line for the user."""
        lock = cls(password, programme.salt)
        if lock.close(PacketKind.PROGRAMME, 0, b"") != programme.lock:
            raise ValueError("wrong password" if password else "this broadcast needs a password")
        return lock

    def close(self, kind: int, chunk: int, plain: bytes) -> bytes:
        return self._cipher.encrypt(_nonce(kind, chunk), plain, None) if self._cipher else plain

    def open(self, kind: int, chunk: int, data: bytes) -> bytes:
        try:
            return self._cipher.decrypt(_nonce(kind, chunk), data, None) if self._cipher else data
        except InvalidTag as error:
            raise Malformed("a chunk cannot be decrypted") from error


def _nonce(kind: int, chunk: int) -> bytes:
    """The salt, and so the cipher's key, is new for each broadcast."""
    return bytes([kind]) + chunk.to_bytes(11)


class Signer:
    """A master's signing key for one broadcast, and the numbering of its packets."""

    def __init__(self, password: str, random: Random) -> None:
        self._use(password, random.randbytes(32), random.randbytes(16) if password else b"")

    @classmethod
    def resume(cls, programme: bytes, password: str, private_key: bytes, seq: int) -> "Signer":
        """A standby's copy. Raises Malformed."""
        signer = cls.__new__(cls)
        signed = read_programme(programme)
        signer._use(password, private_key, signed.salt)
        if signer._key != signed.key:
            raise Malformed("the private key is not that of the broadcast")
        signer.seq = seq
        return signer

    def _use(self, password: str, private_key: bytes, salt: bytes) -> None:
        self.private_key, self._salt = private_key, salt
        self._private = Ed25519PrivateKey.from_private_bytes(private_key)
        self._key = self._private.public_key().public_bytes_raw()
        self.lock = Lock(password, salt)
        self.seq = 0
        """Of the next chunk's first packet."""

    def programme(
        self, game: str, title: str, delay: float, scene: bytes, version: Version | None = None
    ) -> bytes:
        lock = self.lock.close(PacketKind.PROGRAMME, 0, b"")
        programme = Programme(self._key, game, title, delay, scene, self._salt, lock, version or {})
        return self._sign(PacketKind.PROGRAMME, 0, 0, 0, 1, encode(programme)).raw

    def standby(self, contact: Contact, seq: int) -> SignedPacket:
        return self._sign(PacketKind.STANDBY, seq, 0, 0, 1, encode(contact))

    def packets(self, kind: PacketKind, chunk: int, plain: bytes) -> list[SignedPacket]:
        """A chunk's keyframe, if it has one, must be signed before the chunk."""
        data, first = self.lock.close(kind, chunk, plain), self.seq
        step = 1 if kind is PacketKind.CHUNK else 0
        pieces = [data[at : at + MAX_DATA] for at in range(0, len(data), MAX_DATA)]
        self.seq += step * len(pieces)
        return [
            self._sign(kind, first + step * part, chunk, part, len(pieces), piece)
            for part, piece in enumerate(pieces)
        ]

    def _sign(
        self, kind: PacketKind, seq: int, chunk: int, part: int, parts: int, data: bytes
    ) -> SignedPacket:
        body = _HEADER.pack(kind, self._key[:2], seq, chunk, part, parts) + data
        return SignedPacket(kind, seq, chunk, part, parts, body + self._private.sign(body))
