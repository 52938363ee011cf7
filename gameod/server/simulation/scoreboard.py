"""Follows a game's scores on the settled timeline, so that every end of a match has a result."""

from collections.abc import Mapping
from typing import Any

from attrs import Factory, define, evolve, frozen

from gameod.game import TICK_RATE, Outcome, Player, Step

MATCH_END = "match_end"
"""The type of the outcome with which a game says that its match is over."""
MATCH_RESULT = "match_result"
"""The type of the match log's line for a match that the game did not end itself."""
FINISHED, CLEARED = "finished", "cleared"
"""The reasons for which a game ends its own match: with that outcome, or by clearing its scores."""
EMPTY, STOPPED = "empty", "stopped"
STOPPING_TICKS = 5 * TICK_RATE
"""Each of the last mirrors says that it stops, while the game goes on. Only the first counts."""
MAX_DEPARTED = 256


@frozen
class Score:
    """One player's row in a result."""

    name: str
    score: int
    bot: bool
    left: bool = False
    id: str = ""


@frozen
class Result:
    """How a match ended, and with which scores."""

    reason: str
    tick: int
    round: int
    scores: tuple[Score, ...]

    @property
    def by_the_game(self) -> bool:
        return self.reason in (FINISHED, CLEARED)

    @property
    def details(self) -> dict[str, Any]:
        return {"round": self.round, "reason": self.reason, "standings": ranked(self.scores)}

    @property
    def outcome(self) -> Outcome:
        return Outcome(MATCH_RESULT, self.tick, (), 0, self.details)


def ranked(scores: tuple[Score, ...]) -> list[dict[str, Any]]:
    """As JSON values, the highest first. Equal scores share a place."""
    rows, places = [], dict[int, int]()
    for index, each in enumerate(sorted(scores, key=lambda each: (-each.score, each.name)), 1):
        place = places.setdefault(each.score, index)
        row = {"place": place, "name": each.name, "score": each.score, "bot": each.bot}
        rows.append(row | {"left": each.left})
    return rows


@define
class Scoreboard:
    scores: dict[int, int] = Factory(dict)
    """As of the last step, so that they outlast a world that is replaced or has failed."""
    scored: bool = False
    """Whether somebody has scored since the last result."""
    departed: dict[int, Score] = Factory(dict)
    """Those who have left since then."""
    round: int = 0
    last: Result | None = None
    last_by_the_game: Result | None = None

    def present(self, players: Mapping[int, Player]) -> tuple[Score, ...]:
        return tuple(
            self._score(number, player, left=False) for number, player in sorted(players.items())
        )

    def _score(self, number: int, player: Player, left: bool) -> Score:
        return Score(player.name, self.scores.get(number, 0), player.skill > 0, left, player.id)

    def so_far(self, reason: str, tick: int, players: Mapping[int, Player]) -> Result | None:
        """The result if the match ended now; None if it would tell nothing new."""
        last = self.last
        if last and last.reason == reason == STOPPED and tick - last.tick < STOPPING_TICKS:
            return None
        scores = (*self.present(players), *self.departed.values())
        return Result(reason, tick, self.round, scores) if self.scored else None

    def end(self, reason: str, tick: int, players: Mapping[int, Player]) -> list[Result]:
        result = self.so_far(reason, tick, players)
        return [self._keep(result)] if result else []

    def depart(self, number: int, player: Player) -> None:
        if self.scored:
            score = self._score(number, player, left=True)
            departed = [*self.departed.items(), (number, score)]
            self.departed = dict(sorted(departed, key=lambda each: -each[1].score)[:MAX_DEPARTED])

    def awaited(self, away: Mapping[int, Player]) -> tuple[Score, ...]:
        """A game may have dropped the score of one who is away."""
        return tuple(
            self.departed.get(number) or self._score(number, player, left=True)
            for number, player in sorted(away.items())
        )

    def correct(self, number: int, score: int) -> None:
        """A referee's, so that even a last score set to 0 is not taken for the end of a match."""
        self.scores, self.scored = dict(sorted({**self.scores, number: score}.items())), True
        if number in self.departed:
            self.departed[number] = evolve(self.departed[number], score=score)

    def follow(self, scores: Mapping[int, int], step: Step[Any]) -> list[Result]:
        """Call it after each of the game's steps. Returns the result, if the game has ended one."""
        results, changed = [], scores != self.scores
        if (changed or step.round_begun) and not any(scores.values()):
            wiped = any(self.scores.get(player) for player in step.players)
            if wiped or step.round_begun:
                results = self.end(CLEARED, step.tick, step.players)
        if changed:
            before = self.scores
            self.scores = {player: int(score) for player, score in sorted(scores.items())}
            self.scored |= any(now not in (0, before.get(p)) for p, now in self.scores.items())
        self.round += step.round_begun
        if scores and not results and any(each.type == MATCH_END for each in step.outcomes):
            rows = self.present(step.players) + self.awaited(step.away)
            finished = Result(FINISHED, step.tick, self.round, rows)
            results = [self._keep(finished)]
        return results

    def _keep(self, result: Result) -> Result:
        self.last, self.scored, self.departed = result, False, {}
        if result.by_the_game:
            self.last_by_the_game = result
        return result
