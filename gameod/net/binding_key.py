"""An Ed25519 key that is proved by signing the binding of a TLS connection.

A proof is thus of no use on another connection, even to whoever was shown it. The `purpose` is
signed too, so that a proof of one kind never passes for one of another.
"""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey


class BindingKey:
    def __init__(self, seed: bytes, purpose: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self._purpose = purpose
        self.public = self._private.public_key().public_bytes_raw()

    def prove(self, binding: bytes) -> bytes:
        return self._private.sign(self._purpose + binding)


def is_proved(public: bytes, proof: bytes, binding: bytes, purpose: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(proof, purpose + binding)
    except (InvalidSignature, ValueError):
        return False
    return True
