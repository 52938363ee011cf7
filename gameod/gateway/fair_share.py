"""A limited number of places, which no address can keep from the others."""

from typing import Generic, TypeVar

T = TypeVar("T")


class FairShare(Generic[T]):
    """When it is full, a newcomer takes the newest place of the address that holds the most."""

    def __init__(self) -> None:
        self._addresses: dict[T, str] = {}
        self._held: dict[str, dict[T, None]] = {}
        self._largest = ""

    def __len__(self) -> int:
        return len(self._addresses)

    def items(self) -> list[T]:
        return list(self._addresses)

    def count(self, address: str) -> int:
        return len(self._held.get(address, ()))

    def rival(self, address: str) -> T | None:
        """Who should make way for one more from this address, if anyone should."""
        if self.count(self._largest) <= self.count(address) + 1:
            return None
        return next(reversed(self._held[self._largest]))

    def add(self, item: T, address: str) -> None:
        self._addresses[item] = address
        self._held.setdefault(address, {})[item] = None
        if self.count(address) > self.count(self._largest):
            self._largest = address

    def discard(self, item: T) -> None:
        if (address := self._addresses.pop(item, None)) is not None:
            del self._held[address][item]
            if not self._held[address]:
                del self._held[address]

    def review(self) -> None:
        """Call now and then. A search at each refusal would let a flood use up the CPU."""
        self._largest = max(self._held, key=self.count, default="")
