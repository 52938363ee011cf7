"""Whether to believe a server's certificate, and the memory of those that were believed.

`known` maps a server's `store_key` to the fingerprint that it last proved.
"""

import contextlib
from collections.abc import MutableMapping

from gameod.net.address import Address, numeric
from gameod.net.endpoint import TlsConnection

MAX_LEARNT = 64
"""Servers that one client may add to the store without dialling them, so that none can fill it."""
_LOCALHOST = "127.0.0.1", "::1"


def store_key(host: str, port: int) -> str:
    """`host:port`, equal for every spelling of the host."""
    host = host.rstrip(".").lower()
    if ip := numeric(host):
        host = "localhost" if str(ip) in _LOCALHOST else str(ip)
    with contextlib.suppress(UnicodeError):  # such a host cannot be dialled
        host = host.encode("idna").decode()
    return str(Address(host, port))


def check_certificate(connection: TlsConnection, known: MutableMapping[str, str]) -> str | None:
    """Why not to believe the server, if not. One that is believed is remembered.

    It is remembered by the host that was dialled and by its IP address, which stands in for any
    name that is new.
    """
    address, security = connection.address, connection.security
    assert address
    keys = [store_key(host, address.port) for host in (address.host, security.host)]
    remembered = known.get(keys[0]) or known.get(keys[1])
    changed = remembered is not None and not security.proves(remembered)
    if address.fingerprint:
        if not security.proves(address.fingerprint):
            return "its certificate is not the one in the invite"
        if changed and address.learnt:
            return None  # one server's word never replaces what the user verified of another
    elif changed and not security.certified:
        return (
            "its certificate has changed since the last visit; if its operator changed it, "
            "use a new invite once"
        )
    for key in keys:
        if known.get(key) != security.fingerprint:
            known[key] = security.fingerprint
    return None


class Introductions:
    """Remembers the servers that a believed one names, before they are ever dialled."""

    def __init__(self, known: MutableMapping[str, str]) -> None:
        self._known = known
        self._seen: set[Address] = set()

    def add(self, address: Address) -> None:
        if address in self._seen or len(self._seen) >= MAX_LEARNT:
            return
        self._seen.add(address)
        if address.has_valid_fingerprint:
            self._known.setdefault(store_key(address.host, address.port), address.fingerprint)
