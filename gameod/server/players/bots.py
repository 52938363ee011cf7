"""The bots whose home this mirror is: whose turn it is to think, and what comes of it."""

from collections import OrderedDict
from collections.abc import Callable, Container, Iterator
from random import Random
from typing import Any

from gameod.game import AnyGame, Bot, Game, Nearby
from gameod.protocol.inputs.actions import think
from gameod.server.overload import ThinkingTime, WorkClock
from gameod.server.players.forecast import Forecast
from gameod.server.simulation.views import ViewerState, Views


class BotQueue:
    """Bots think every `think_ticks`. When their time runs out, the longest waiting goes next."""

    def __init__(
        self,
        game: AnyGame,
        time: ThinkingTime,
        work_clock: WorkClock,
        random: Random,
        views: Views | None,
        forecast: Forecast | None,
    ) -> None:
        self._game, self._time, self._work_clock, self._random = game, time, work_clock, random
        self._views, self._forecast = views, forecast
        self._view_of: dict[int, ViewerState] = {}
        """In a game that has secrets, a bot knows no more than a person in its seat would."""
        self._by_phase: dict[int, list[int]] = {}
        self._waiting: OrderedDict[int, None] = OrderedDict()
        self._needs_body = type(game).think_without_body is Game.think_without_body

    def assign(self, players: list[int]) -> None:
        self._by_phase = {}
        for player in players:
            self._by_phase.setdefault(-player % self._game.think_ticks, []).append(player)
        if views := self._views:
            self._view_of = {p: self._view_of.get(p) or ViewerState(views, p) for p in players}
        kept = set(players)
        self._waiting = OrderedDict.fromkeys(player for player in self._waiting if player in kept)

    def may_think(self, nearby: Nearby[Any, Any]) -> bool:
        """Whether any bot can, as the match stands."""
        able = self._able(nearby)
        return any(player in able for players in self._by_phase.values() for player in players)

    def _able(self, nearby: Nearby[Any, Any]) -> Container[int]:
        return nearby.tracks if self._needs_body else nearby.players

    def think(
        self, nearby: Nearby[Any, Any], unsettled_actions: Callable[[int], int], now: float
    ) -> Iterator[tuple[Bot[Any], Any]]:
        """Each bot that thinks in this tick, with its command or None."""
        if not self._by_phase:
            return
        able = self._able(nearby)
        due = self._by_phase.get(nearby.tick % self._game.think_ticks, ())
        self._waiting.update((player, None) for player in due if player in able)
        while self._waiting and self._time.allows(now):
            player, _ = self._waiting.popitem(last=False)
            if player in able:
                began = self._work_clock()
                skill = nearby.players[player].skill
                known = self._view_of[player].nearby(nearby) if self._views else nearby
                if self._forecast:
                    known = self._forecast.nearby(known)
                waiting = unsettled_actions(player)
                thought = think(self._game, known, player, skill, self._random, waiting)
                self._time.spend(self._work_clock() - began)
                yield thought
