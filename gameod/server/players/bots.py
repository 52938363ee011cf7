"""The bots whose home this mirror is: whose turn it is to think, and what comes of it."""

from random import Random
from typing import Any

from gameod.game import AnyGame, Bot, Nearby
from gameod.server.overload import ThinkingTime, WorkClock
from gameod.server.simulation.views import View, Views


class BotQueue:
    """Bots think every `think_ticks`. When their time runs out, the longest waiting goes next."""

    def __init__(
        self,
        game: AnyGame,
        time: ThinkingTime,
        work_clock: WorkClock,
        random: Random,
        views: Views | None,
    ) -> None:
        self._game, self._time, self._work_clock, self._random = game, time, work_clock, random
        self._views = views
        self._view_of: dict[int, View] = {}
        """In a game that has secrets, a bot knows no more than a person in its seat would."""
        self._by_phase: dict[int, list[int]] = {}
        self._waiting: dict[int, None] = {}

    def assign(self, players: list[int]) -> None:
        self._by_phase = {}
        for player in players:
            self._by_phase.setdefault(-player % self._game.think_ticks, []).append(player)
        if views := self._views:
            self._view_of = {p: self._view_of.get(p) or View(views, p) for p in players}
        kept = set(players)
        self._waiting = {player: None for player in self._waiting if player in kept}

    def think(self, nearby: Nearby[Any, Any], now: float) -> dict[int, Any]:
        """The commands of this tick, by player."""
        commands = {}
        due = self._by_phase.get(nearby.tick % self._game.think_ticks, ())
        self._waiting.update((player, None) for player in due if player in nearby.tracks)
        while self._waiting and self._time.allows(now):
            player = next(iter(self._waiting))
            del self._waiting[player]
            if track := nearby.tracks.get(player):
                began = self._work_clock()
                skill = nearby.players[player].skill
                bot = Bot(player, track.at(nearby.tick), skill, self._random)
                known = self._view_of[player].nearby(nearby) if self._views else nearby
                if (command := self._game.think(bot, known)) is not None:
                    commands[player] = command
                self._time.spend(self._work_clock() - began)
        return commands
