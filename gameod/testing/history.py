"""Everything that simulated mirrors published and settled, and what must be true of it."""

import json
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from attrs import Factory, define

from gameod.game import AnyGame
from gameod.net.address import DEFAULT_ROOM
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Affected, Event, Member, Move, Range
from gameod.protocol.mirror_mirror import Decision
from gameod.server.cluster.match import first_timeline
from gameod.server.cluster.match_log import MatchLog
from gameod.server.events.event_log import MAX_RANGE, EventLog
from gameod.server.settings import Observer
from gameod.server.simulation.settled_tick import SettledTick
from gameod.server.simulation.settled_timeline import SettledTimeline


class Violation(AssertionError):
    """A promise of gameod's was broken in a simulated run."""


@define
class _Match:
    """What every mirror published, received and settled in one match."""

    decisions: dict[int, Decision] = Factory(dict)
    published: dict[Member, list[Event]] = Factory(lambda: defaultdict(list))
    received: dict[Member, dict[tuple[Member, int, int], Move]] = Factory(lambda: defaultdict(dict))
    """For each mirror, the moves that it got, by source, player and tick."""
    lines: dict[Member, dict[int, bytes]] = Factory(lambda: defaultdict(dict))
    reached: dict[Member, int] = Factory(dict)
    effects: dict[tuple[int, int, int], list[bytes]] = Factory(dict)
    """Those that a home applied, by player, epoch and tick."""
    starts: dict[tuple[int, int], set[bytes]] = Factory(lambda: defaultdict(set))
    """The bodies that mirrors began an epoch with, by player and epoch. Sound mirrors agree."""

    @property
    def last_tick(self) -> int:
        """The last that any mirror settled."""
        return max(self.reached.values(), default=0)


def _tick_of(line: bytes) -> int:
    return int(json.loads(line)["tick"])


def _describe(line: bytes | None) -> str:
    if line is None:
        return "nothing"
    fields = json.loads(line)
    brief = {key: fields[key] for key in fields if not isinstance(fields[key], list | dict)}
    extras = ", ".join(f"{k} {v}" for k, v in brief.items() if k not in _ROUTINE)
    return f"{fields['type']} at tick {fields['tick']} ({extras})"


_ROUTINE = {"type", "room", "tick", "match", "seq", "format", "inset"}


class History(Observer):
    def __init__(self, game: AnyGame, rules: Any) -> None:
        self._game, self._rules, self._codecs = game, rules, GameCodecs(game)
        self.matches: dict[str, _Match] = defaultdict(_Match)
        self.offered = self.sent = 0
        """Events in the ranges that were packed: before pruning, and after."""
        self.differences: list[tuple[Member, Member, list[str]]] = []
        """Who found whose state to differ, and in which fields."""
        self.corrupted: set[Member] = set()
        """Those whose state was changed on purpose, so that what they settle is not checked."""

    def published(self, match: str, me: Member, events: list[Event]) -> None:
        self.matches[match].published[me] += events

    def affected(self, match: str, event: Affected, effects: list[bytes]) -> None:
        self.matches[match].effects[event.player, event.epoch, event.tick] = effects

    def packed(self, original: int, kept: int) -> None:
        self.offered, self.sent = self.offered + original, self.sent + kept

    def merged(self, match: str, me: Member, source: Member, events: list[Event]) -> None:
        received = self.matches[match].received[me]
        received.update({(source, e.player, e.tick): e for e in events if isinstance(e, Move)})

    def differed(self, match: str, me: Member, other: Member, fields: list[str]) -> None:
        self.differences.append((me, other, fields))

    def faulted(self, error: BaseException) -> None:
        raise error

    def installed(self, decision: Decision) -> None:
        view = decision.view
        if self.matches[view.match].decisions.setdefault(view.number, decision) != decision:
            raise Violation(f"two different views were agreed as number {view.number}")

    def placed(self, match: str, me: Member, timeline: SettledTimeline, players: set[int]) -> None:
        for player in players & timeline.bodies.keys():
            start = self._codecs.body.encode(timeline.bodies[player])
            self.matches[match].starts[player, timeline.seats[player].epoch].add(start)

    def settled(self, match: str, me: Member, tick: int, lines: dict[int, bytes]) -> None:
        self.matches[match].lines[me].update(lines)
        self.matches[match].reached[me] = tick

    @property
    def outcomes(self) -> int:
        return sum(
            max((max(n, default=0) for n in m.lines.values()), default=0)
            for m in self.matches.values()
        )

    def is_corrupted(self, member: Member) -> bool:
        """By the story, or by events that a corrupted mirror pruned against its wrong state.

        The second excuses only a mirror that the others then went on without.
        """
        if member in self.corrupted:
            return True
        for match in self.matches.values() if self.corrupted else ():
            members = match.decisions[max(match.decisions)].view.members
            if member in match.reached and member not in members:
                drops = self._drops(match, member, match.reached[member])
                return any(source in self.corrupted for run in drops for source, _, _ in run)
        return False

    def has_seen_a_jump(self, member: Member) -> bool:
        matches = (match for match in self.matches.values() if member in match.reached)
        return any(self._first_jump(match) < math.inf for match in matches)

    def _first_jump(self, match: _Match) -> float:
        """The tick at which a corrupted mirror first moved a body that it had spawned elsewhere.

        The rules allow no such event, so no `obsolete` foresees it. From then on the mirrors must
        still agree on one log, but it need not be the one that they would have had unpruned.
        """
        events = (event for source in self.corrupted for event in match.published.get(source, ()))
        moves = (event for event in events if isinstance(event, Move))
        jumps = (move.tick for move in moves if len(match.starts[move.player, move.epoch]) > 1)
        return min(jumps, default=math.inf)

    def check(self) -> None:
        """Every mirror settled what one server would have, given the accepted events unpruned."""
        for key, match in self.matches.items():
            self._check_cuts(match)
            truth = self._replay(key, match.last_tick)
            ticks = [_tick_of(line) for line in truth]
            jump = self._first_jump(match)
            for member, reached in match.reached.items():
                if self.is_corrupted(member):
                    continue
                lines = match.lines[member]
                due = sum(tick <= reached for tick in ticks)
                start = min(
                    lines, default=1 if member in match.decisions[1].view.members else due + 1
                )
                for number in range(start, max(due, *lines, 0) + 1):
                    right = truth[number - 1] if number <= len(truth) else None
                    got = lines.get(number)
                    if got != right and any(_tick_of(line) < jump for line in (got, right) if line):
                        raise Violation(self._explain(key, member, number, got, right))

    @staticmethod
    def _check_cuts(match: _Match) -> None:
        """No mirror that was cut had settled any of what was cut off."""
        for decision in match.decisions.values():
            ends = {member: piece.hi for member, piece in decision.ranges}
            lost = sorted(set(ends).difference(decision.view.members))
            for member in lost:
                cut = min(ends[other] for other in lost)
                if match.reached.get(member, 0) > cut:
                    raise Violation(
                        f"mirror {member.name} settled tick {match.reached[member]}, "
                        f"but view {decision.view.number} has a cut at tick {cut}"
                    )

    def _replay(
        self, key: str, until: int, edits: dict[tuple[Member, int, int], Move | None] | None = None
    ) -> list[bytes]:
        """The log that `replay` gives."""
        match_log = MatchLog(self._room(self.matches[key]), key, 0, [])
        return [
            match_log.add(outcome)
            for _, settled in self.replay(key, until, edits)
            for outcome in (*settled.unannounced, *settled.outcomes)
        ]

    def replay(
        self, key: str, until: int, edits: dict[tuple[Member, int, int], Move | None] | None = None
    ) -> Iterator[tuple[SettledTimeline, SettledTick]]:
        """One server's ticks, if it is given each stream up to its cut, with some moves edited."""
        match, streams = self.matches[key], {}
        first = match.decisions[1]
        began = first.view.at - 1
        cuts = {
            member: (piece.hi, decision)
            for _, decision in sorted(match.decisions.items())
            for member, piece in decision.ranges
            if member not in decision.view.members
        }
        members = {
            member for decision in match.decisions.values() for member in decision.view.members
        }
        for member in sorted(members):
            # A span that covers `until` is named by a later event.
            end, decision = cuts.get(member, (max(until, began) + MAX_RANGE, None))
            events = (
                (edits or {}).get((member, event.player, event.tick), event)
                if isinstance(event, Move)
                else event
                for event in match.published[member]
                if event.tick <= end
            )
            streams[member] = stream = EventLog(began)
            stream.merge(Range(began, end, [event for event in events if event]))
            if decision:
                stream.cut(decision.view.at, decision.survivors)
        timeline = first_timeline(self._game, self._codecs, self._rules, first)
        while timeline.tick < until:
            yield timeline, timeline.step(streams)

    @staticmethod
    def _room(match: _Match) -> str:
        lines = (line for logged in match.lines.values() for line in logged.values())
        return next((str(json.loads(line)["room"]) for line in lines), DEFAULT_ROOM)

    def _explain(
        self, key: str, me: Member, number: int, got: bytes | None, right: bytes | None
    ) -> str:
        text = (
            f"outcome {number} on mirror {me.name} is {_describe(got)}, "
            f"where a single server has {_describe(right)}"
        )
        if got and right and _describe(got) == _describe(right):
            text = (
                f"outcome {number} on mirror {me.name}, {_describe(got)}, differs in its positions"
            )
        until = min(_tick_of(line) for line in (got, right) if line)
        drops = self._drops(self.matches[key], me, until)
        truth = self._replay(key, until)

        def changes(count: int) -> bool:
            edits = {place: move for drop in drops[:count] for place, move in drop.items()}
            return self._replay(key, until, edits) != truth

        if not drops or not changes(len(drops)):
            return f"{text}; pruning does not explain it"
        fewest = bisect_left(range(len(drops)), True, lo=1, key=changes)
        source, player, tick = next(iter(drops[fewest - 1]))
        moves = (e for e in self.matches[key].published[source] if isinstance(e, Move))
        state = next(move.state for move in moves if (move.player, move.tick) == (player, tick))
        return (
            f"{text}; the dropped event behind it is player {player}'s at tick {tick}, "
            f"from mirror {source.name}: {self._codecs.body.decode(state)}"
        )

    @staticmethod
    def _drops(
        match: _Match, me: Member, until: int
    ) -> list[dict[tuple[Member, int, int], Move | None]]:
        """Each run that never reached a mirror, with the replacement that did, oldest first."""
        received, drops = match.received[me], []
        for source, events in match.published.items():
            runs: dict[int, dict[tuple[Member, int, int], Move | None]] = defaultdict(dict)
            for move in events if source != me else ():
                if isinstance(move, Move):
                    place = source, move.player, move.tick
                    if place in received or move.tick <= until or runs[move.player]:
                        runs[move.player][place] = received.get(place)
                    if place not in received:
                        continue
                    # A run may be one move with a span, if an earlier range brought the rest.
                    if len(run := runs.pop(move.player)) > 1 or received[place].span:
                        drops.append(run)
        return sorted(drops, key=lambda run: next(iter(run))[2])
