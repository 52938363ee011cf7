"""The server's half of the handshake with a browser, which cannot see its own TLS connection.

It is Noise_NX_25519_ChaChaPoly_SHA256, from revision 34 of the Noise Protocol Framework::

    -> e
    <- e, ee, s, es

The answer's payload shows the key of the server's certificate, and that key's signature of `s`. So
a browser knows the server by the same fingerprint as a native client does. The other half is
browser/page/session/noise.js.
"""

import hashlib
import hmac
import secrets
import struct
from collections.abc import Sequence

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from gameod.errors import ServiceError
from gameod.net.message import Malformed
from gameod.runtime.tls.identity import Identity

PROTOCOL_NAME = b"Noise_NX_25519_ChaChaPoly_SHA256"
PROLOGUE = b"gameod web 1"
SIGNED_PREFIX = b"gameod noise static key "
KEY_BYTES, TAG_BYTES = 32, 16
MAX_MESSAGE = 65535
_CURVE_HASHES = {"secp256r1": hashes.SHA256(), "secp384r1": hashes.SHA384()}
_nonce = struct.Struct("<4xQ").pack

Route = tuple[str, int, str]
"""The host, port and fingerprint of a server that the browser may dial."""


class CipherState:
    """One direction of the stream."""

    def __init__(self, key: bytes) -> None:
        self._cipher = ChaCha20Poly1305(key)
        self._count = 0

    def encrypt(self, plain: bytes, associated: bytes | None = None) -> bytes:
        nonce = _nonce(self._count)
        self._count += 1
        return self._cipher.encrypt(nonce, plain, associated)

    def decrypt(self, sealed: bytes) -> bytes:
        """Raises Malformed."""
        nonce = _nonce(self._count)
        self._count += 1
        try:
            return self._cipher.decrypt(nonce, sealed, None)
        except InvalidTag:
            raise Malformed("a message cannot be decrypted") from None


class Session(msgspec.Struct, frozen=True, kw_only=True):
    """What a finished handshake established."""

    answer: bytes
    """The second message, which is yet to be sent."""
    receiving: CipherState
    sending: CipherState
    binding: bytes
    """As a TLS exporter's. Neither end can choose it, and nobody else can know it."""


class _SymmetricState:
    def __init__(self) -> None:
        self.hash = self._chaining_key = PROTOCOL_NAME
        self._cipher: CipherState

    def mix_hash(self, data: bytes) -> None:
        self.hash = hashlib.sha256(self.hash + data).digest()

    def mix_key(self, material: bytes) -> None:
        self._chaining_key, key = self._derive(material)
        self._cipher = CipherState(key)

    def encrypt_and_hash(self, plain: bytes) -> bytes:
        sealed = self._cipher.encrypt(plain, self.hash)
        self.mix_hash(sealed)
        return sealed

    def split(self) -> tuple[CipherState, CipherState]:
        first, second = self._derive(b"")
        return CipherState(first), CipherState(second)

    def _derive(self, material: bytes) -> tuple[bytes, bytes]:
        keys = HKDF(hashes.SHA256(), 2 * KEY_BYTES, self._chaining_key, b"").derive(material)
        return keys[:KEY_BYTES], keys[KEY_BYTES:]


class Responder:
    """Raises ServiceError for a kind of key that browsers cannot check."""

    def __init__(self, identity: Identity) -> None:
        self._static = X25519PrivateKey.generate()
        self._public = self._static.public_key().public_bytes_raw()
        self._signature = _sign(identity, SIGNED_PREFIX + self._public)
        self._certified_key = identity.certificate.public_key().public_bytes(
            serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
        )

    def answer(self, first: bytes, routes: Sequence[Route]) -> Session:
        """Raises Malformed."""
        if len(first) != KEY_BYTES:
            raise Malformed("this is not the start of a handshake")
        theirs, ephemeral = X25519PublicKey.from_public_bytes(first), X25519PrivateKey.generate()
        try:
            ee, es = ephemeral.exchange(theirs), self._static.exchange(theirs)
        except ValueError:
            raise Malformed("the handshake's key is of small order") from None
        secret = secrets.token_bytes(KEY_BYTES)
        payload = {
            "key": self._certified_key.hex(),
            "signature": self._signature.hex(),
            "secret": secret.hex(),
            "routes": routes,
        }
        state = _SymmetricState()
        state.mix_hash(PROLOGUE)
        state.mix_hash(first)
        state.mix_hash(b"")  # its payload
        answer = ephemeral.public_key().public_bytes_raw()
        state.mix_hash(answer)
        state.mix_key(ee)
        answer += state.encrypt_and_hash(self._public)
        state.mix_key(es)
        answer += state.encrypt_and_hash(msgspec.json.encode(payload))
        receiving, sending = state.split()
        binding = hmac.digest(secret, state.hash, "sha256")
        return Session(answer=answer, receiving=receiving, sending=sending, binding=binding)


def _sign(identity: Identity, message: bytes) -> bytes:
    key = serialization.load_pem_private_key(identity.key, password=None)
    if isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in _CURVE_HASHES:
        return key.sign(message, ec.ECDSA(_CURVE_HASHES[key.curve.name]))
    if isinstance(key, rsa.RSAPrivateKey):
        return key.sign(message, padding.PKCS1v15(), hashes.SHA256())
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return key.sign(message)
    raise ServiceError("--web needs a certificate whose key is P-256, P-384, Ed25519 or RSA")
