"""A player's Ed25519 key, proved by signing the binding of each TLS connection."""

import hashlib
from typing import Protocol

from gameod.net.binding_key import BindingKey, is_proved

SEED_BYTES = 32
DIGEST_BYTES = 12
"""Of a fingerprint or an id. Nobody can search 96 bits for a key that matches another's."""
_PURPOSE = b"gameod player "


class Prover(Protocol):
    """Whoever holds a player's key. In a browser that is the page, outside the game's sandbox."""

    public: bytes

    def prove(self, binding: bytes) -> bytes: ...


class PlayerKey(BindingKey):
    """The private half, which never leaves the client."""

    def __init__(self, seed: bytes) -> None:
        super().__init__(seed, _PURPOSE)


def check_proof(public: bytes, proof: bytes, binding: bytes) -> None:
    """Raises ValueError unless the proof was made with this key, for this very connection."""
    if not is_proved(public, proof, binding, _PURPOSE):
        raise ValueError("the player's key is not proved")


def key_fingerprint(public: bytes) -> str:
    """What an operator knows a key by."""
    return hashlib.sha256(public).digest()[:DIGEST_BYTES].hex()


def player_id(public: bytes, name: str) -> str:
    """A player is a key and a name, in any capitals."""
    return hashlib.sha256(public + name.lower().encode()).digest()[:DIGEST_BYTES].hex()
