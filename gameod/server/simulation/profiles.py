"""The profiles that a match holds: those of its players, and of leavers until they are stored."""

import zlib
from collections.abc import Iterator, MutableMapping
from typing import Any, NamedTuple

from gameod.game import AnyGame
from gameod.protocol.codec.game_codec import Codec, WrongType
from gameod.protocol.codec.limits import MAX_PROFILE_BYTES, check_size
from gameod.protocol.events import Grant

UNSTORED = 0
"""The lease of a profile that only the room keeps, such as a bot's."""


class Holding(NamedTuple):
    """One profile in a match. It is part of a save."""

    lease: int
    until: int
    """The last tick at which its grant was good."""
    data: bytes
    left: bool = False
    """Once a save with this is durable, the profile is free. Only a new grant brings it back."""


class Profiles(MutableMapping[int, Any]):
    """By the number of each seated player. One that is read counts as changed, as it may be."""

    def __init__(self, game: AnyGame) -> None:
        self._kind, self._keeps_unstored = game.profile_type, game.persistent
        self._codec: Codec[Any] = Codec(game.profile_type or int, name="profile")
        self._holdings: dict[str, Holding] = {}
        self.leavers: dict[str, Holding] = {}
        """Those of them that wait to be stored."""
        self._ids: dict[int, str] = {}
        self._values: dict[int, Any] = {}
        self._touched: set[int] = set()

    def __getitem__(self, player: int) -> Any:
        if player not in self._values:
            self._values[player] = self._codec.decode(self._holdings[self._ids[player]].data)
        self._touched.add(player)
        return self._values[player]

    def __setitem__(self, player: int, profile: Any) -> None:
        if player not in self._ids:
            raise KeyError(player)
        if type(profile) is not self._kind:
            raise WrongType(f"a profile must be of the game's profile_type, not {profile!r:.80}")
        self._values[player] = profile
        self._touched.add(player)

    def __delitem__(self, player: int) -> None:
        raise TypeError("a profile cannot be deleted in step: replace it with a new one")

    def __contains__(self, player: object) -> bool:
        return player in self._ids

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._ids))

    def __len__(self) -> int:
        return len(self._ids)

    def holdings(self) -> dict[str, Holding]:
        """By the players' ids, as they are now."""
        for player in list(self._touched):
            self.encoded(player)
        return self._holdings

    def encoded(self, player: int) -> bytes:
        """It is the same object for as long as the profile is unchanged."""
        id = self._ids[player]
        holding = self._holdings[id]
        if player not in self._touched:
            return holding.data
        self._touched.remove(player)
        data = self._codec.encode(self._values[player])
        if data == holding.data:
            return holding.data
        check_size("a profile", len(data), MAX_PROFILE_BYTES)
        self._holdings[id] = Holding(holding.lease, holding.until, data)
        return data

    def checksum(self) -> int:
        return sum(zlib.crc32(holding.data) for holding in self.holdings().values())

    def restore(self, holdings: dict[str, Holding], seated: dict[int, str]) -> None:
        """`seated` has each player's id. One whose profile was taken meanwhile gets none."""
        self._holdings = holdings
        self.leavers = {
            id: each for id, each in holdings.items() if each.left and each.lease != UNSTORED
        }
        held = {id for id, holding in holdings.items() if not holding.left}
        self._ids = {player: id for player, id in seated.items() if id in held}

    def accepts(self, id: str, grant: Grant | None, tick: int) -> bool:
        """Whether a join brings what this player needs for a seat. A bot has no id."""
        if self._kind is None or not id:
            return True
        if grant is None or grant.id != id or grant.until < tick:
            return False
        earlier = self._holdings.get(id)
        return grant.lease == UNSTORED or earlier is None or earlier.lease < grant.lease

    def seat(self, player: int, id: str, grant: Grant | None) -> None:
        if self._kind is None:
            return
        if grant and grant.lease != UNSTORED:
            holding = Holding(grant.lease, grant.until, grant.profile)
        elif earlier := self._holdings.get(id):
            holding = earlier._replace(left=False)
        else:
            holding = Holding(UNSTORED, 0, self._codec.encode(self._kind()))
        self._holdings[id], self._ids[player] = holding, id
        self.leavers.pop(id, None)

    def unseat(self, player: int) -> None:
        if player not in self._ids:
            return
        self.encoded(player)
        self._values.pop(player, None)
        id = self._ids.pop(player)
        holding = self._holdings[id] = self._holdings[id]._replace(left=True)
        if holding.lease != UNSTORED:
            self.leavers[id] = holding
        elif not self._keeps_unstored:
            del self._holdings[id]

    def forget(self, id: str, lease: int, tick: int) -> None:
        """The store has it now. It stays while its grant is good, which must not count twice."""
        holding = self.leavers.get(id)
        if holding and holding.lease == lease and holding.until < tick:
            del self._holdings[id], self.leavers[id]
