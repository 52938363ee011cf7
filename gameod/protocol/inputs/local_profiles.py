"""The profiles in a step that is only a prediction."""

from collections.abc import Collection, Iterator, Mapping, MutableMapping
from typing import Any

from gameod.game import AnyGame
from gameod.protocol.codec.profiles import profile_codec


class LocalProfiles(MutableMapping[int, Any]):
    """Copies of those that are `known`. A new profile stands in for each of the others."""

    def __init__(self, game: AnyGame, players: Collection[int], known: Mapping[int, Any]) -> None:
        self._kind, self._copy = game.profile_type, profile_codec(game, public=True).copy
        self._players, self._known = players if self._kind else (), known
        self._values: dict[int, Any] = {}

    def __getitem__(self, player: int) -> Any:
        if self._kind is None or player not in self._players:
            raise KeyError(player)
        if player not in self._values:
            is_known = player in self._known
            self._values[player] = self._copy(self._known[player]) if is_known else self._kind()
        return self._values[player]

    def __setitem__(self, player: int, profile: Any) -> None:
        self._values[player] = profile

    def __delitem__(self, player: int) -> None:
        raise TypeError("a profile cannot be deleted in step: replace it with a new one")

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._players))

    def __len__(self) -> int:
        return len(self._players)

    def known_copy(self, player: int | None) -> Any:
        """For a caller to keep. None for a stand-in."""
        if player is None or player not in self._known or player not in self._players:
            return None
        return self._copy(self[player])
