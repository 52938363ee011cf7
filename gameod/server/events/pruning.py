"""Drops obsolete events from a range that is about to be sent.

Mirrors get differently pruned versions of one log, and must settle the same outcomes. So:

- Only a `Move` is dropped, and only for a later one of the same body and epoch. That holds the
  whole state, so the body is exact again from its tick, and at the end of every range.
- A critical move is a run of its own, so it is never dropped.
- The move that is kept carries its `span`, in which the receiver lets the body rest. The game's
  `obsolete` has vouched that the body touches nothing then, by either version.
"""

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
    """When events may be dropped. It is unsafe without both of its defaults."""

    obsolete: Rule
    """Whether the last event of a run may replace the others."""
    keep_critical: bool = True
    """If false, a run may begin with a critical event."""
    skip_span: bool = True
    """If false, the receiver is not told of the span, and runs it from the event before."""


def _never(game: AnyGame, run: Run[Any], nearby: Nearby[Any, Any]) -> bool:
    return False


def game_agrees(game: AnyGame, run: Run[Any], nearby: Nearby[Any, Any]) -> bool:
    return game.obsolete(run, nearby)


POLICIES = {"none": Policy(_never), "envelope": Policy(game_agrees)}
UNSAFE_POLICIES = "heading", "keep-turns", "envelope-coast"
"""The names of the experiments' policies, which are loaded only when asked for."""
POLICY_NAMES = *POLICIES, *UNSAFE_POLICIES


def find_policy(name: str) -> Policy:
    """A built-in policy, or the `Policy` or plain rule at `module:attribute`."""
    if name in POLICIES:
        return POLICIES[name]
    if name in UNSAFE_POLICIES:
        found = catalog.load("gameod.experiments.unsafe_policies:POLICIES")[name]
    elif ":" in name:
        found = catalog.load(name)
    else:
        names = ", ".join(POLICY_NAMES)
        raise ValueError(f"there is no prune policy {name!r}: use {names} or module:attribute")
    if not (isinstance(found, Policy) or callable(found)):
        raise ValueError(f"{name!r} is neither a Policy nor a function of (game, run, nearby)")
    return found if isinstance(found, Policy) else Policy(found)


class Pruner:
    """Applies a policy to one game's events."""

    def __init__(self, game: AnyGame, policy: Policy, read_body: Callable[[bytes], Any]) -> None:
        self._game = game
        self._policy = policy
        self._read_body = read_body

    @property
    def may_drop(self) -> bool:
        """Whether this game, under this policy, can ever lose an event."""
        if self._policy.obsolete is game_agrees:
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
            run = Run(moves[0].player, states[start:end])
            return self._policy.obsolete(self._game, run, nearby)

        start = 0
        while start < len(moves):
            end = _search_longest(allowed, start, len(moves))
            first, last = moves[start], moves[end - 1]
            span = last.tick - first.tick if self._policy.skip_span else 0
            yield last if last is first else replace(last, span=span, critical=first.critical)
            start = end


def _search_longest(allowed: Callable[[int, int], bool], start: int, count: int) -> int:
    """A binary search for the end of the longest allowed stretch. One move always is allowed."""
    end, too_far = start + 1, count + 1
    guess = count if start == 0 else start + 2  # mostly all is allowed; where not, little is
    while end + 1 < too_far:
        if allowed(start, guess):
            end = guess
        else:
            too_far = guess
        guess = (end + too_far) // 2
    return end
