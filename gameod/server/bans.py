"""Who may not join. Mirrors tell each other their lists, and for each subject the newest wins."""

import functools
import ipaddress
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from gameod.net.caches import transient_cache
from gameod.net.rate_limits import source
from gameod.net.text import checked_shown_name
from gameod.protocol.mirror_mirror import MAX_BANS, Ban, BanList
from gameod.protocol.names import skeletons

Network = ipaddress.IPv4Network | ipaddress.IPv6Network
NAME, ADDRESS, KEY = "name ", "address ", "key "
"""How a subject begins."""


@transient_cache(2 * MAX_BANS)
def network_of(text: str) -> Network | None:
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError:
        return None


def subject_of(text: str) -> str:
    """An IP address or a network, or else a player's name. Raises ValueError."""
    if network_of(text.strip()):
        return subject_of_host(text.strip())
    return subject_of_name(checked_shown_name(text))


def subject_of_name(name: str) -> str:
    return NAME + name.lower()


def subject_of_host(host: str) -> str:
    """A single IPv6 address stands for its /64, all of which one customer has."""
    return f"{ADDRESS}{network_of(source(host)) or host}"


@functools.lru_cache(2 * MAX_BANS)
def _skeletons(subject: str) -> frozenset[str]:
    """A subject has lost its capitals, which have look-alikes of their own."""
    name = subject.removeprefix(NAME)
    return skeletons(name) | skeletons(name.title())


class BanIndex:
    """Finds the ban that applies to a player, in a time that does not grow with their number."""

    def __init__(self, bans: Iterable[Ban]) -> None:
        self._names: dict[str, Ban] = {}
        self._keys: dict[str, Ban] = {}
        self._addresses: dict[Network | str, Ban] = {}
        self._prefixes: set[tuple[int, int]] = set()
        """The IP version and the length of prefix of each banned network."""
        for ban in bans:
            if ban.subject.startswith(NAME):
                self._names.update(dict.fromkeys(_skeletons(ban.subject), ban))
                continue
            if ban.subject.startswith(KEY):
                self._keys[ban.subject.removeprefix(KEY)] = ban
                continue
            address = ban.subject.removeprefix(ADDRESS)
            network = network_of(address)
            self._addresses[network or address] = ban
            if network:
                self._prefixes.add((network.version, network.prefixlen))

    def find(self, name: str, host: str, key: str = "") -> Ban | None:
        found = [self._names.get(skeleton) for skeleton in sorted(skeletons(name))]
        found += self._keys.get(key), self._addresses.get(host)
        if single := network_of(host.partition("%")[0].removeprefix("::ffff:")):
            for version, length in sorted(self._prefixes, reverse=True):
                if version == single.version:
                    found.append(self._addresses.get(single.supernet(new_prefix=length)))
        return next(filter(None, found), None)


class Bans:
    """`keep` stores the list, or raises OSError. `clock` gives the least version of a change."""

    def __init__(
        self,
        kept: Iterable[Ban] = (),
        keep: Callable[[BanList], object] = lambda _: None,
        clock: Callable[[], int] = lambda: 0,
    ) -> None:
        self._keep, self._clock = keep, clock
        self._entries: dict[str, Ban] = {}
        self._index = BanIndex(())
        self._received: dict[str, BanList] = {}
        self.shared = BanList([])
        """Replaced whenever it changes. Lifted bans stay in it, so that the lifting spreads."""
        self._unstored = ""
        """Why the last change could not be stored, if so."""
        self._merge(kept)

    @property
    def active(self) -> list[Ban]:
        return [ban for ban in self._entries.values() if ban.active]

    def find(self, name: str, host: str, key: str = "") -> Ban | None:
        return self._index.find(name, host, key)

    def refusal(self, name: str, host: str, key: str = "") -> str | None:
        ban = self.find(name, host, key)
        if not ban:
            return None
        return "you are banned from this server" + (ban.reason and f": {ban.reason}")

    def add(self, subjects: list[str], reason: str = "") -> list[Ban]:
        """Later subjects are lifted with the first. Returns the new entries. Raises ValueError."""
        if len({*subjects, *(ban.subject for ban in self.active)}) > MAX_BANS:
            raise ValueError(f"there are {MAX_BANS:,} bans: lift some, or ban a whole network")
        first = Ban(subjects[0], self._next_version(), active=True, reason=reason)
        others = [replace(first, subject=each, lifted_with=first.subject) for each in subjects[1:]]
        return self._change([first, *others])

    def lift(self, who: str) -> list[Ban]:
        """`who` may also be a whole subject. Returns the new entries. Raises ValueError."""
        active = {ban.subject: ban for ban in self.active}
        spellings = who.lower(), subject_of_name(who), f"{ADDRESS}{network_of(who)}"
        subject = next((each for each in spellings if each in active), None) or subject_of(who)
        if subject not in active:
            is_name = subject.startswith(NAME)
            covering = self.find(who, host="") if is_name else self.find(name="", host=who)
            hint = f", but the {covering.subject} is" if covering else ""
            raise ValueError(f"the {subject} is not banned{hint}")
        subjects = [subject, *(b.subject for b in active.values() if b.lifted_with == subject)]
        version = self._next_version()
        return self._change([Ban(each, version, active=False, reason="") for each in subjects])

    def receive(self, mirror: str, theirs: BanList) -> None:
        self._received[mirror] = theirs
        if self._merge(theirs.bans):
            self._store()

    def holders(self, change: list[Ban]) -> set[str]:
        """The other mirrors that have reported these entries."""
        received = self._received.items()
        return {mirror for mirror, theirs in received if all(ban in theirs.bans for ban in change)}

    def check_stored(self) -> None:
        """Raises ValueError, for the operator, if the last change could not be stored."""
        if self._unstored:
            raise ValueError(
                f"it is in force, but this mirror cannot store it ({self._unstored}), "
                "so a restart may forget it; the mirror keeps trying"
            )

    def _next_version(self) -> int:
        newest = max((ban.version for ban in self._entries.values()), default=0)
        return max(newest + 1, self._clock())

    def _change(self, bans: list[Ban]) -> list[Ban]:
        self._merge(bans)
        self._store()
        self.check_stored()
        return bans

    def _store(self) -> None:
        try:
            self._keep(self.shared)
        except OSError as error:
            self._unstored = error.strerror or str(error)
        else:
            self._unstored = ""

    def _merge(self, bans: Iterable[Ban]) -> bool:
        """Returns whether anything changed. Past `MAX_BANS`, the oldest lifted ones go first."""
        entries = dict(self._entries)
        for ban in bans:
            entries[ban.subject] = max(ban, entries.get(ban.subject, ban))
        by_worth = sorted(entries.values(), key=lambda ban: (ban.active, ban.version, ban.subject))
        newest = sorted(by_worth[-MAX_BANS:], key=lambda ban: (ban.version, ban.subject))
        if newest == self.shared.bans:
            return False
        self._entries = {ban.subject: ban for ban in newest}
        self.shared = BanList(newest)
        self._index = BanIndex(self.active)
        return True
