"""The little of the `cryptography` package that a client uses, on noble's JavaScript.

That package has no wheel for Pyodide, and a browser's own API is missing from an http page.
"""

import hashlib
import sys
from types import ModuleType
from typing import Any, NoReturn, Self

from gameod_js import crypto
from pyodide.ffi import JsException, to_js


class InvalidTag(Exception):
    pass


class InvalidSignature(Exception):
    pass


class ChaCha20Poly1305:
    def __init__(self, key: bytes) -> None:
        self._key = to_js(key)

    def encrypt(self, nonce: bytes, data: bytes, associated_data: None) -> bytes:
        return _bytes(crypto.chacha20poly1305(self._key, to_js(nonce)).encrypt(to_js(data)))

    def decrypt(self, nonce: bytes, data: bytes, associated_data: None) -> bytes:
        try:
            return _bytes(crypto.chacha20poly1305(self._key, to_js(nonce)).decrypt(to_js(data)))
        except JsException:
            raise InvalidTag from None


class SHA256:
    pass


class HKDF:
    def __init__(self, algorithm: SHA256, length: int, salt: bytes | None, info: bytes) -> None:
        self._arguments = to_js(salt), to_js(info), length

    def derive(self, material: bytes) -> bytes:
        return _bytes(crypto.hkdf(crypto.sha256, to_js(material), *self._arguments))


class Ed25519PublicKey:
    def __init__(self, key: bytes) -> None:
        self._key = to_js(key)

    @classmethod
    def from_public_bytes(cls, key: bytes) -> Self:
        return cls(key)

    def verify(self, signature: bytes, data: bytes) -> None:
        try:
            is_valid = crypto.ed25519.verify(to_js(signature), to_js(data), self._key, zip215=False)
        except JsException:
            is_valid = False
        if not is_valid:
            raise InvalidSignature


class Ed25519PrivateKey:
    @classmethod
    def from_private_bytes(cls, seed: bytes) -> NoReturn:
        raise RuntimeError("in a browser only the page signs")


def scrypt(password: bytes, *, salt: bytes, n: int, r: int, p: int, dklen: int = 64) -> bytes:
    return _bytes(crypto.scrypt(to_js(password), to_js(salt), N=n, r=r, p=p, dkLen=dklen))


def _bytes(array: Any) -> bytes:
    data: bytes = array.to_bytes()
    return data


_MODULES: dict[str, list[type]] = {
    "cryptography.exceptions": [InvalidSignature, InvalidTag],
    "cryptography.hazmat.primitives.asymmetric.ed25519": [Ed25519PrivateKey, Ed25519PublicKey],
    "cryptography.hazmat.primitives.ciphers.aead": [ChaCha20Poly1305],
    "cryptography.hazmat.primitives.hashes": [SHA256],
    "cryptography.hazmat.primitives.kdf.hkdf": [HKDF],
}


def install() -> None:
    for name, classes in _MODULES.items():
        module = sys.modules[name] = ModuleType(name)
        vars(module).update({kind.__name__: kind for kind in classes})
    vars(hashlib)["scrypt"] = scrypt
