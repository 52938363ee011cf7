"""Which port is whose, so that an invite outlasts a restart of its host or of the gateway."""

from collections.abc import Callable, Iterable, Iterator
from random import Random

from msgspec import Struct

KEPT_PER_LEASE = 2
"""An address keeps so many ports for each lease that it may hold at once."""
MAX_FREE_CHOICES = 16
"""Other programs are unlikely to have all of so many."""


class Reservation(Struct, frozen=True):
    port: int
    key: str
    """The owner's public key, in hex."""
    source: str
    """The address whose share it counts towards."""
    party: str = ""
    """The party that it leads. A guest leads none."""


class Reservations:
    """A port stays its owner's until the free ones run out. `keep` is given each new list."""

    def __init__(
        self,
        ports: range,
        per_address: int,
        kept: Iterable[Reservation],
        keep: Callable[[list[Reservation]], object],
        random: Random,
    ) -> None:
        self._ports, self._keep, self._random = ports, keep, random
        self._per_address = KEPT_PER_LEASE * per_address
        self._by_port = {each.port: each for each in kept if each.port in ports}
        """The least recently used first."""

    def __iter__(self) -> Iterator[Reservation]:
        return iter(self._by_port.values())

    def is_open_to(self, key: str, port: int) -> bool:
        owner = self._by_port.get(port)
        return port in self._ports and (owner is None or owner.key == key)

    def choices(self, key: str, wanted: int) -> list[int]:
        """Ports, the best first: its own, the one it wants, a free one, the longest unused."""
        own = [each.port for each in self if each.key == key]
        asked = [wanted] if self.is_open_to(key, wanted) else []
        free = [port for port in self._ports if port not in self._by_port]
        free = self._random.sample(free, min(len(free), MAX_FREE_CHOICES))
        return list(dict.fromkeys([*own, *asked, *free, *self._by_port]))

    def reserve(self, new: Reservation, in_use: Callable[[int], bool]) -> None:
        before = dict(self._by_port)
        others = [each for each in self if each.key != new.key and each.port != new.port]
        neighbours = [each for each in others if each.source == new.source]
        idle = [each for each in neighbours if not in_use(each.port)]
        surplus = idle[: max(len(neighbours) + 1 - self._per_address, 0)]
        self._by_port = {each.port: each for each in (*others, new) if each not in surplus}
        if self._by_port != before:
            self._keep(list(self))

    def touch(self, port: int) -> None:
        """Its lease was in use until now."""
        if reservation := self._by_port.pop(port, None):
            self._by_port[port] = reservation
