"""Which hosts a stranger may point a browser at."""

from gameod.net.address import numeric


def is_dialable(host: str) -> bool:
    ip = numeric(host)
    return not ip or not (ip.is_multicast or ip.is_unspecified or ip.is_link_local)


def named_by(sender: str, host: str) -> str | None:
    """The host that the machine at `sender` means, or None for one that it may not name.

    Nothing, or loopback, is the sender itself. From the internet, a private address would lead
    into the browser's own network.
    """
    ip, origin = numeric(host), numeric(sender)
    if not host or host == "localhost" or (ip and ip.is_loopback):
        return host if host and origin and origin.is_loopback else sender
    leads_inward = ip and origin and origin.is_global and not ip.is_global
    return host if is_dialable(host) and not leads_inward else None
