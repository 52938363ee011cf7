"""How a registrant shows that a lease is its own, and that it may register at all.

Both proofs are of one TLS connection, so a directory that is shown them cannot use them at another.
"""

import hmac

from gameod.directory.claims import stretched
from gameod.directory.messages import Credentials
from gameod.net.binding_key import BindingKey, is_proved
from gameod.net.message import Malformed

_PURPOSE = b"gameod directory warrant"


def fleet_key(secret: str) -> bytes:
    """Empty where registration is open."""
    return hmac.digest(stretched(secret), _PURPOSE, "sha256") if secret else b""


def make_credentials(seed: bytes, key: bytes, binding: bytes) -> Credentials:
    """`seed` is 32 bytes that the registrant keeps to itself."""
    owner = BindingKey(seed, _PURPOSE)
    return Credentials(owner.public, owner.prove(binding), _permit(key, binding))


def lease_of(shown: Credentials, key: bytes, binding: bytes) -> str:
    """The lease's name. Raises PermissionError without the secret, and Malformed for a forgery."""
    if key and not shown.permit:
        raise PermissionError("registering here needs its secret: give --directory-secret-file")
    if key and not hmac.compare_digest(shown.permit, _permit(key, binding)):
        raise PermissionError("its secret is not the one in --directory-secret-file")
    if not is_proved(shown.owner, shown.signature, binding, _PURPOSE):
        raise Malformed("no proof of owning that lease")
    return shown.owner.hex()


def _permit(key: bytes, binding: bytes) -> bytes:
    return hmac.digest(key, _PURPOSE + binding, "sha256") if key else b""
