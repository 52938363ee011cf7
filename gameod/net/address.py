"""Addresses and invites, as people type and paste them."""

import ipaddress
import re
from urllib.parse import quote, unquote, urlsplit

from attrs import field, frozen

DEFAULT_PORT = 7460
DEFAULT_RELAY_PORT = 7470
DEFAULT_ROOM = "main"
_FINGERPRINT = re.compile("[0-9a-f]{64}")


@frozen
class Address:
    """Where a room is. `fingerprint` is the SHA-256 of the server's public key in hex, or ""."""

    host: str
    port: int = DEFAULT_PORT
    room: str = DEFAULT_ROOM
    fingerprint: str = ""
    learnt: bool = field(default=False, eq=False, repr=False, kw_only=True)
    """Whether a server or a list gave it, and not the user."""

    @classmethod
    def parse(cls, text: str, default_port: int = DEFAULT_PORT) -> "Address":
        """Read `host:port` or `gameod://host:port/room#fingerprint`, or raise ValueError."""
        typed = text.strip().strip("<>\"'")
        try:
            parts = urlsplit(typed if "://" in typed else f"gameod://{typed}")
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            host, port = "", 0
        if port == 0 or not re.fullmatch(r"[\w.:%-]+", host) or parts.scheme != "gameod":
            raise ValueError(
                f"{text!r} is not an address: write host:port, [IPv6]:port or a gameod:// invite"
            )
        fingerprint = parts.fragment.replace(":", "").lower()
        if fingerprint and not _FINGERPRINT.fullmatch(fingerprint):
            raise ValueError("the invite is cut short or altered: 64 hex digits must follow the #")
        room = unquote(parts.path.strip("/")) or DEFAULT_ROOM
        return cls(host, port or default_port, room, fingerprint)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def invite(self) -> str:
        return f"gameod://{self}/{quote(self.room)}#{self.fingerprint}".rstrip("#")

    @property
    def has_valid_fingerprint(self) -> bool:
        return bool(_FINGERPRINT.fullmatch(self.fingerprint))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def numeric(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The IP address that `host` spells, never IPv6-mapped, or None for a name."""
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(ip, "ipv4_mapped", None) or ip
