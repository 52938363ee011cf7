"""Drops obsolete events from a range that is about to be sent."""

from collections.abc import Callable, Iterator
from typing import Any

from attrs import frozen
from msgspec.structs import replace

from gameod import catalog
from gameod.game import AnyGame, Game, Nearby, Run
from gameod.protocol.events import Event, Move

Rule = Callable[[AnyGame, Run[Any], Nearby[Any, Any]], bool]


@frozen
class Policy:
    """When events may be dropped. Of the built-in ones only `none` and `envelope` are safe."""

    obsolete: Rule
    """Whether the last event of a run may replace the others."""
    keep_critical: bool = True
    """If false, a run may begin with a critical event."""
    skip_span: bool = True
    """If false, the receiver is not told of the span, and runs it from the event before."""


def _never(game: AnyGame, run: Run[Any], nearby: Nearby[Any, Any]) -> bool:
    return False


def _same_heading(game: AnyGame, run: Run[Any], nearby: Nearby[Any, Any]) -> bool:
    return len({game.pose(body).facing for _, body in run.events}) == 1


def _game_agrees(game: AnyGame, run: Run[Any], nearby: Nearby[Any, Any]) -> bool:
    return game.obsolete(run, nearby)


POLICIES = {
    "none": Policy(_never),
    "heading": Policy(_same_heading, keep_critical=False, skip_span=False),
    "keep-turns": Policy(_same_heading, skip_span=False),
    "envelope-coast": Policy(_game_agrees, skip_span=False),
    "envelope": Policy(_game_agrees),
}


def find_policy(name: str) -> Policy:
    """A built-in policy, or the `Policy` or plain rule at `module:attribute`."""
    if name in POLICIES:
        return POLICIES[name]
    if ":" not in name:
        raise ValueError(
            f"there is no prune policy {name!r}: use {', '.join(POLICIES)} or module:attribute"
        )
    found = catalog.load(name)
    if not (isinstance(found, Policy) or callable(found)):
        raise ValueError(f"{name!r} is neither a Policy nor a function of (game, run, nearby)")
    return found if isinstance(found, Policy) else Policy(found)


class Pruner:
    def __init__(self, game: AnyGame, policy: Policy, read_body: Callable[[bytes], Any]) -> None:
        self._game = game
        self._policy = policy
        self._read_body = read_body

    @property
    def may_drop(self) -> bool:
        """Whether this game, under this policy, can ever lose an event."""
        if self._policy.obsolete is _game_agrees:
            return type(self._game).obsolete is not Game.obsolete
        return self._policy.obsolete is not _never

    def prune(self, events: list[Event], nearby: Nearby[Any, Any]) -> list[Event]:
        """What must be sent of a range of the original log."""
        if self._policy.obsolete is _never:
            return events
        kept: list[Event] = []
        runs: dict[tuple[int, int], list[list[Move]]] = {}
        for event in events:
            if not isinstance(event, Move):
                kept.append(event)
                continue
            own = runs.setdefault((event.player, event.epoch), [[]])
            if not event.critical:
                own[-1].append(event)
            elif self._policy.keep_critical:
                own += [[event], []]
            else:
                own.append([event])
        for (player, epoch), own in runs.items():
            track = nearby.tracks.get(player)
            current = track is not None and track.epoch == epoch
            for run in own:
                kept += self._shrink(run, nearby) if current else run
        return kept

    def _shrink(self, moves: list[Move], nearby: Nearby[Any, Any]) -> Iterator[Move]:
        """Replace the whole run if that is allowed, or else the longest stretches that are."""
        if len(moves) < 2:
            yield from moves
            return
        states = [(move.tick, self._read_body(move.state)) for move in moves]

        def allowed(start: int, end: int) -> bool:
            return self._policy.obsolete(
                self._game, Run(moves[0].player, states[start:end]), nearby
            )

        start = 0
        while start < len(moves):
            end, too_far = start + 1, len(moves) + 1
            tried = len(moves) if start == 0 else start + 2
            while end + 1 < too_far:
                end, too_far = (tried, too_far) if allowed(start, tried) else (end, tried)
                tried = (end + too_far) // 2
            first, last, start = moves[start], moves[end - 1], end
            span = last.tick - first.tick if self._policy.skip_span else 0
            yield last if last is first else replace(last, span=span, critical=first.critical)
