"""Seals and opens datagrams.

    +---------+-------------+---------------------------+----------+
    | link id | counter     | a `Packet`, encrypted     | tag      |
    | 4 bytes | 8, big-end. | at most 1,172 bytes       | 16 bytes |
    +---------+-------------+---------------------------+----------+

The first twelve bytes are ChaCha20-Poly1305's nonce, and so are authenticated. The id and a key
for each direction come from the TLS exporter through HKDF: nothing survives a restart, so no key
meets a nonce twice.
"""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

MAX_DATAGRAM = 1200
ID_BYTES = 4
OVERHEAD = 12 + 16
WINDOW = 64
"""A datagram that this many later ones have overtaken counts as lost."""

_ALL = (1 << WINDOW) - 1


class Cipher:
    __slots__ = "_opener", "_sealer", "counter", "id", "missing", "newest"

    def __init__(self, binding: bytes, dialler: bool, counter: int = 1) -> None:
        secret = HKDF(SHA256(), 64 + ID_BYTES, None, b"gameod datagrams 1").derive(binding)
        keys = ChaCha20Poly1305(secret[:32]), ChaCha20Poly1305(secret[32:64])
        self._sealer, self._opener = keys if dialler else keys[::-1]
        self.id = secret[64:]
        self.counter = counter
        """Of the next datagram. It cannot wrap: sealing fails past 2**64, which no link sees."""
        self.newest = 0
        """The highest counter opened."""
        self.missing = 0
        """Bit n is set if the datagram n before the newest has not been opened."""

    def seal(self, plain: bytes) -> bytes:
        nonce = self.id + self.counter.to_bytes(8)
        self.counter += 1
        return nonce + self._sealer.encrypt(nonce, plain, None)

    def open(self, datagram: bytes) -> tuple[int, bytes] | None:
        """The counter and contents; None for a forged, damaged, repeated or very late datagram."""
        if not OVERHEAD <= len(datagram) <= MAX_DATAGRAM:
            return None
        counter = int.from_bytes(datagram[ID_BYTES:12])
        age = self.newest - counter
        if age >= 0 and not self.missing >> min(age, WINDOW) & 1:
            return None
        try:
            plain = self._opener.decrypt(datagram[:12], datagram[12:], None)
        except InvalidTag:
            return None
        if age == -1 and not self.missing:
            self.newest = counter
        elif age >= 0:
            self.missing ^= 1 << age
        else:
            ahead = min(-age, WINDOW)
            self.missing = (self.missing << ahead | (1 << ahead) - 2) & _ALL
            self.newest = counter
        return counter, plain
