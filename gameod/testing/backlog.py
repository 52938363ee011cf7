"""Races with a backlog but no network: quick enough for thousands of runs.

Each body has a home mirror of its own or shares one. Every home prunes its events in ranges,
knowing the others' only up to some ticks ago, and `outcomes` settles those ranges as a mirror
that received them would. The pruning, the streams and both timelines are the production code.

    backlog = Backlog(game, rules, homes=[0, 1, 1])
    backlog.play(600)  # the game's bots drive; or pass `commands`
    assert backlog.outcomes(pruned=True) == backlog.outcomes(pruned=False)
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from random import Random
from typing import Any

from gameod.game import AnyGame, Outcome
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Act, Affected, Event, Join, Member, Move, Range
from gameod.protocol.inputs.actions import OnceCodec, think
from gameod.server.events.event_log import EventLog
from gameod.server.events.pruning import POLICIES, Policy, Pruner
from gameod.server.players.effects import EffectApplier
from gameod.server.simulation.live_timeline import LiveTimeline
from gameod.server.simulation.settled_timeline import SettledTimeline

_SAFE = POLICIES["envelope"]
Script = Callable[[int, int], Any]
"""Gives the command or the action of a player (counted from 1) at a tick, or None."""


class _Timelines:
    """One mirror's settled and live timelines, fed by hand."""

    def __init__(
        self, game: AnyGame, codecs: GameCodecs, timeline: SettledTimeline, members: list[Member]
    ) -> None:
        self.timeline = timeline
        self.streams = {member: EventLog(0) for member in members}
        self.live = LiveTimeline(
            game, codecs.body.decode, codecs.public_body, self.timeline, self.streams
        )
        self.outcomes: list[Outcome] = []

    def merge(self, member: Member, piece: Range) -> None:
        self.live.add(member, self.streams[member].merge(piece))

    def settle(self, delay: int = 0) -> None:
        while self.timeline.tick + delay < min(s.frontier for s in self.streams.values()):
            settled = self.timeline.step(self.streams)
            self.live.replace(sorted(settled.placed))
            self.outcomes += settled.outcomes
        self.live.forget_settled()


class Backlog:
    """`homes` gives each player's mirror by number. Players get their ids in that order."""

    def __init__(self, game: AnyGame, rules: Any, homes: Sequence[int], seed: int = 0) -> None:
        self._game, self._rules, self._seed, self._codecs = game, rules, seed, GameCodecs(game)
        self._homes = {player: Member(f"{home:03}", 0) for player, home in enumerate(homes, 1)}
        self._members = sorted(set(self._homes.values()))
        self._original = self._timelines()
        self._action_codec = OnceCodec(game, "action")
        self._acted: Counter[int] = Counter()
        self._effects = EffectApplier(game, self._codecs.body)
        self.events = self.dropped = 0
        """Moves, in the last call of `ranges`."""

    @property
    def single_server(self) -> list[Outcome]:
        """The outcomes of the one server on which `play` made the events."""
        return self._original.outcomes

    def play(self, ticks: int, commands: Script | None = None, delay: int = 0) -> None:
        """Seat the players, one a tick, and make their events.

        Homes learn of outcomes `delay` ticks late, and until then publish overtaken events.
        """
        game, original, random = self._game, self._original, Random(self._seed)
        nearby = original.live.nearby
        for tick in range(original.timeline.tick + 1, original.timeline.tick + 1 + ticks):
            events: dict[Member, list[Event]] = {member: [] for member in self._members}
            if home := self._homes.get(tick):
                join = Join(tick, bytes([tick]), 0, f"p{tick}", 0, 1 + tick % 3, True, 256)
                events[home].append(join)
            nearby._move_on(tick)
            for player in nearby.players:
                command, actions = None, []
                if commands:
                    command = commands(player, tick)
                    if game.action_type and isinstance(command, game.action_type):
                        command, actions = None, [command]
                elif (tick + player) % game.think_ticks == 0:
                    waiting = self._unsettled_actions(player)
                    bot, command = think(game, nearby, player, 1 + player % 3, random, waiting)
                    actions = bot.actions
                own = events[self._homes[player]]
                own += [self._act(player, action) for action in actions]
                own += self._moves(player, command)
            for member, own in events.items():
                original.merge(member, Range(tick - 1, tick, own))
            original.settle(delay)
        original.settle()

    def _unsettled_actions(self, player: int) -> int:
        return self._acted[player] - self._original.timeline.seats[player].acted

    def _act(self, player: int, action: Any) -> Act:
        nearby = self._original.live.nearby
        self._acted[player] += 1
        checked = self._game.check_action(player, action, nearby)
        data = b"" if checked is None else self._action_codec.encode(checked)
        return Act(nearby.tick, player, self._acted[player], data)

    def _moves(self, player: int, command: Any) -> list[Event]:
        """The events of a body's pending effects and its command, if there is any."""
        nearby = self._original.live.nearby
        if not (track := nearby.tracks.get(player)):
            return []
        effects = self._effects.take(player, self._original.timeline.seats[player])
        before = track.at(nearby.tick)
        after = self._effects.apply(before, effects)
        if command is not None:
            after = self._control(after, command)
        if after == before and not effects:
            return []
        critical = bool(effects) or self._game.critical(before, after)
        move = Move(nearby.tick, player, track.epoch, self._codecs.body.encode(after), critical)
        return [move, Affected(move.tick, player, move.epoch, len(effects))] if effects else [move]

    def _control(self, body: Any, command: Any) -> Any:
        after = self._game.control(body, command, self._original.live.nearby)
        return body if after is None else after

    def outcomes(
        self, pruned: bool = True, policy: Policy = _SAFE, **backlog: Any
    ) -> list[Outcome]:
        """What a mirror settles from `ranges`, which takes the other arguments."""
        return self.settle(self.ranges(policy if pruned else POLICIES["none"], **backlog))

    def ranges(
        self, policy: Policy = _SAFE, ticks: int = 15, lag: int = 3, phase: int = 0
    ) -> list[tuple[Member, Range]]:
        """Every home's events in pruned ranges of `ticks`, the first `phase` ticks shorter.

        When a home prunes a range it has heard the others up to `lag` ticks before the range's
        end. A negative lag is a range sent again later.
        """
        pruner = Pruner(self._game, policy, self._codecs.body.decode)
        logs, end = self._original.streams, self._original.timeline.tick
        bounds = [0, *range(ticks - phase % ticks, end, ticks), end]
        ranges = []
        self.events = self.dropped = 0
        for member in self._members:
            sender = self._timelines()
            for lo, hi in pairwise(bounds):
                for other, stream in sender.streams.items():
                    heard = min(hi - min(lag, 0) if other == member else hi - lag, end)
                    sender.merge(other, logs[other].between(stream.frontier, heard))
                sender.settle()
                events = logs[member].between(lo, hi).events
                kept = pruner.prune(events, sender.live.as_heard(hi))
                self.events += sum(isinstance(event, Move) for event in events)
                self.dropped += len(events) - len(kept)
                ranges.append((member, Range(lo, hi, kept)))
        return ranges

    def settle(self, ranges: Iterable[tuple[Member, Range]]) -> list[Outcome]:
        """What a mirror settles from ranges that may overlap, repeat and come in any order."""
        receiver = self._timelines()
        for member, piece in ranges:
            receiver.streams[member].offer(piece)
            receiver.streams[member].take_ready()
        receiver.settle()
        return receiver.outcomes

    def _timelines(self) -> _Timelines:
        timeline = SettledTimeline.start(self._game, self._codecs, self._rules, self._seed)
        return _Timelines(self._game, self._codecs, timeline, self._members)
