"""Who may not join. Mirrors tell each other their lists, and for each subject the newest wins."""

import contextlib
import ipaddress
from collections.abc import Callable, Iterable

from gameod.wire.crowds import source
from gameod.wire.mirroring import MAX_BANS, Ban, BanList
from gameod.wire.text import checked_name

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def subject_of(text: str) -> str:
    """An IP address or a network, or else a player's name. Raises ValueError."""
    try:
        return f"address {ipaddress.ip_network(text.strip(), strict=False)}"
    except ValueError:
        return f"name {checked_name(text).lower()}"


def subject_of_host(host: str) -> str:
    return subject_of(source(host))


class Bans:
    def __init__(
        self, kept: Iterable[Ban] = (), keep: Callable[[BanList], object] = lambda _: None
    ) -> None:
        self._entries: dict[str, Ban] = {}
        self._networks: list[tuple[Network, Ban]] = []
        self.shared = BanList([])
        """Replaced whenever it changes. Lifted bans stay in it, so that the lifting spreads."""
        self._keep: Callable[[BanList], object] = lambda _: None
        self.merge(kept)
        self._keep = keep

    @property
    def active(self) -> list[Ban]:
        return [ban for ban in self._entries.values() if ban.active]

    def set(self, subject: str, active: bool, reason: str = "") -> None:
        """Past `MAX_BANS` the oldest goes. Raises ValueError for lifting what is not banned."""
        known = self._entries.get(subject)
        if not active and not (known and known.active):
            raise ValueError(f"the {subject} is not banned")
        version = 1 + max((ban.version for ban in self._entries.values()), default=0)
        self.merge([Ban(subject, version, active, reason)])

    def merge(self, bans: Iterable[Ban]) -> None:
        entries = dict(self._entries)
        for ban in bans:
            entries[ban.subject] = max(ban, entries.get(ban.subject, ban))
        newest = sorted(entries.values(), key=lambda ban: (ban.version, ban.subject))[-MAX_BANS:]
        if newest == self.shared.bans:
            return
        self._entries = {ban.subject: ban for ban in newest}
        self.shared, self._networks = BanList(newest), []
        for ban in self.active:
            with contextlib.suppress(ValueError):
                network = ipaddress.ip_network(ban.subject.removeprefix("address "))
                self._networks.append((network, ban))
        self._keep(self.shared)

    def refusal(self, name: str, host: str) -> str | None:
        found = [self._entries.get(f"name {name.lower()}")]
        with contextlib.suppress(ValueError):
            address = ipaddress.ip_address(host.partition("%")[0])
            found += (ban for network, ban in self._networks if address in network)
        for ban in found:
            if ban and ban.active:
                return "you are banned from this server" + (ban.reason and f": {ban.reason}")
        return None
