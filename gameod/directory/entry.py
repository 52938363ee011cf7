"""One match or one broadcast, as a browser shows it."""

from typing import Literal

from attrs import frozen

from gameod.net.address import Address


@frozen(kw_only=True)
class Entry:
    """Its texts are safe to print, but are a stranger's words: never read them as markup."""

    key: str
    """Names it for as long as the match or the broadcast lasts."""
    kind: Literal["join", "watch"]
    title: str
    game: str
    room: str
    password: bool
    players: int
    """With the `bots`. Both are 0 for a broadcast."""
    bots: int
    spectators: int
    seats: int
    """For players in a match, and for spectators in a broadcast."""
    delay: float
    endpoints: int
    """How many mirrors or relays it has."""
    lan: bool
    """Whether it was found on the local network."""
    full: bool
    addresses: tuple[Address, ...]
    """Those that have room and may answer, the nearest first."""
    rtt: float | None
    """The round trip to `address` in seconds, once it is measured."""

    @property
    def address(self) -> Address | None:
        """For `connect` or `watch`. None if it is full, or nothing of it can be reached."""
        return self.addresses[0] if self.addresses else None
