"""What one settled tick changed, for those who pass it on."""

from typing import Any

from attrs import Factory, define
from msgspec.structs import replace

from gameod.game import Outcome
from gameod.protocol.events import (
    Affected,
    Move,
    Say,
)
from gameod.protocol.mirror_player import EVERYONE, News, Said
from gameod.protocol.outcomes import announce
from gameod.server.simulation.scoreboard import Result


@define
class SettledTick:
    """What one tick changed."""

    outcomes: list[Outcome] = Factory(list)
    cues: list[Outcome] = Factory(list)
    moves: list[Move] = Factory(list)
    said: list[Said] = Factory(list)
    private: list[tuple[int, News]] = Factory(list)
    """News for one player, each with that player."""
    players: set[int] = Factory(set)
    """Who came, went or changed."""
    placed: set[int] = Factory(set)
    """Whose body was spawned, removed, halted or given to another home."""
    actions: list[tuple[int, Any]] = Factory(list)
    applied: list[tuple[Affected, list[bytes]]] = Factory(list)
    """The effects that have left their seats, by the event that applied them."""
    team_chat: list[Say] = Factory(list)
    affected: set[int] = Factory(set)
    """Whose body has new effects for its home to apply."""
    results: list[Result] = Factory(list)
    """Of matches that have ended."""

    def news(self, tick: int) -> list[tuple[int, News]]:
        """The chat and the outcomes of this tick in their order, each with its recipient."""
        public: list[News] = [*self.said, *map(announce, self.outcomes)]
        news = [*((EVERYONE, item) for item in public), *self.private]
        return [(player, replace(item, tick=tick)) for player, item in news]

    @property
    def unannounced(self) -> list[Outcome]:
        """For the match log alone, before `outcomes`. A game logs its own end of a match."""
        return [result.outcome for result in self.results if not result.by_the_game]
