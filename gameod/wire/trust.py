"""Whether to believe a server's certificate."""

from collections.abc import MutableMapping

from gameod.wire.switchboard import Call


def doubt(call: Call, known: MutableMapping[str, str]) -> str | None:
    """Why not to, if not. `known` has the fingerprint first seen at each `host:port`."""
    assert call.address
    key, shown = str(call.address), call.security.fingerprint
    if call.address.fingerprint:
        if shown != call.address.fingerprint:
            return "its certificate is not the one in the invite"
        if known.get(key, shown) != shown:
            known[key] = shown
    elif not call.security.certified and known.setdefault(key, shown) != shown:
        return (
            "its certificate has changed since the first visit; if its operator changed it, "
            "join once by a new invite"
        )
    return None
