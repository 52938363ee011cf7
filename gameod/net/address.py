"""Addresses and invites, as people type and paste them."""

import ipaddress
import re
import unicodedata
from typing import Literal
from urllib.parse import quote, unquote, urlsplit

from attrs import field, frozen

DEFAULT_PORT = 7460
DEFAULT_RELAY_PORT = 7470
DEFAULT_ROOM = "main"
MAX_PASTED = 8192
"""Characters around an invite. No chat message is longer."""
_FINGERPRINT = re.compile("[0-9a-f]{64}")
_WEB_PORTS = {"http": 80, "https": 443}

_HOST = r"(?:\[[\w:.%-]+\]|[\w-]+(?:\.[\w-]+)*)"
_PLACE = rf"(?P<place>(?:gameod|https?)://{_HOST}(?::\w+)?)"
_PINNED = re.compile(
    rf"{_PLACE}(?P<path>/(?:(?!://)[^#<>|]){{0,400}}?)?\s*"
    r"(?:#|%23(?=[0-9a-f:]{8})(?![^\s#]*#))\s*(?P<digits>[0-9a-f][0-9a-f:\s]*)(?P<more>[g-z]?)",
    re.IGNORECASE,
)
"""An invite with a fingerprint. Its room may have spaces, and its digits may be wrapped."""
_UNPINNED = re.compile(rf"{_PLACE}(?P<path>[/#][\w%./#~-]*[\w%~-])?", re.IGNORECASE)
_IN_SENTENCE = re.compile(
    r"(?<![\w.:/@-])(?:\[[0-9a-f:.]+\]|localhost|[\w-]+(?:\.[\w-]+)+):\d{1,5}"
    r"(?![\w:/%]|\.\w|\s*#)",
    re.IGNORECASE,
)
"""Only such a host as cannot be a word, or the hour of a meeting."""
_WRAPPING = "<>()\"'`*~.,;!? \u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d\u3002"

WebScheme = Literal["", "http", "https"]
"""How browsers reach a daemon. Empty if they cannot."""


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
        """Read `host:port`, `gameod://host:port/room#fingerprint` or a browser's link.

        It may stand in quotes or in a sentence, as a chat program left it. Raises ValueError.
        """
        if len(text) > MAX_PASTED:
            raise ValueError(f"an address or an invite has at most {MAX_PASTED:,} characters")
        first, *others = (cls._read(typed, default_port) for typed in _addresses_in(text))
        if any(other != first for other in others):
            raise ValueError("there are several addresses in that: give one host:port or invite")
        return first

    @classmethod
    def _read(cls, typed: str, default_port: int) -> "Address":
        try:
            parts = urlsplit(typed if "://" in typed else f"gameod://{typed}")
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            host, port = "", 0
        is_link = bool(host and parts.scheme in _WEB_PORTS and parts.fragment)
        is_ours = is_link or (host and parts.scheme == "gameod")
        if port == 0 or not re.fullmatch(r"[\w.:%-]+", host) or not is_ours:
            raise ValueError(
                f"{typed!r:.200} is not an address: "
                "write host:port, [IPv6]:port or a gameod:// invite"
            )
        fingerprint = parts.fragment.replace(":", "").lower()
        if fingerprint and not _FINGERPRINT.fullmatch(fingerprint):
            raise ValueError("the invite is cut short or altered: 64 hex digits must follow the #")
        room = unquote(parts.path.strip("/")) or DEFAULT_ROOM
        return cls(host, port or _WEB_PORTS.get(parts.scheme, default_port), room, fingerprint)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def invite(self) -> str:
        return f"gameod://{self}/{quote(self.room)}#{self.fingerprint}".rstrip("#")

    def link(self, scheme: str = "http") -> str:
        """What a browser opens, if the server has `--web`."""
        return scheme + self.invite.removeprefix("gameod")

    @property
    def has_valid_fingerprint(self) -> bool:
        return bool(_FINGERPRINT.fullmatch(self.fingerprint))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def _addresses_in(message: str) -> list[str]:
    """Each that the message has of the surest kind; or else all of it, to be refused by name."""
    text = "".join(c for c in message if unicodedata.category(c) != "Cf")
    text = re.sub(r"\\(?=[#_~.:/-])", "", text)  # Markdown's escapes
    text = re.sub(r"(?i)gameod%3A%2F%2F[^\s&]*", lambda found: unquote(found[0]), text)
    bare = " ".join(text.split()).strip(_WRAPPING)
    if "://" not in bare and re.match(rf"{_HOST}(:\d+)?[/#]", bare):
        text = bare = f"gameod://{bare}"
        if "#" not in bare and "%23" not in bare:
            return [bare]
    pinned = [_with_fingerprint(found) for found in _PINNED.finditer(text)]
    invites = [each for each in pinned if each.lower().startswith("gameod")]
    unpinned = [each[0] for each in _UNPINNED.finditer(text) if each[0][0] in "gG"]
    links = [each for each in pinned if _FINGERPRINT.fullmatch(each.rpartition("#")[2].lower())]
    return invites or unpinned or links or _IN_SENTENCE.findall(text) or pinned or [bare]


def _with_fingerprint(found: re.Match[str]) -> str:
    """Takes pieces until the fingerprint is whole, since the next word may be hex too."""
    pieces, digits = found["digits"].replace(":", "").split(), ""
    while pieces and len(digits) < 64:
        digits += pieces.pop(0)
    if not pieces and not found["digits"][-1].isspace():
        digits += found["more"]
    return f"{found['place']}{found['path'] or ''}#{digits}"


def numeric(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The IP address that `host` spells, never IPv6-mapped, or None for a name."""
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(ip, "ipv4_mapped", None) or ip
