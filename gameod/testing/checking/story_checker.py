"""Settles one story in every way that a mirror might, and explains any disagreement."""

import itertools
import json
import traceback
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gameod.game import AnyGame, Game, Outcome
from gameod.net.message import Malformed
from gameod.protocol.events import Member, Move, Range
from gameod.protocol.fields import misfit
from gameod.protocol.game_codec import GameCodecs, WrongType
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.testing.checking.probe import DeterminismProbe, Site, own_modules, quoted
from gameod.testing.checking.runner import Ending, Runner, Unsendable
from gameod.testing.checking.states import caches, difference, outside, place_of
from gameod.testing.checking.story import Fault, Story

SNAPSHOTS = 7
"""How many times in a story a mirror starts afresh from a snapshot."""
SETS = "Sort by something that never ties, such as the player's number."
FLOATS = "Use whole numbers, // and gameod.space.Fixed in start, advance and step."


class _Tick(NamedTuple):
    """What a mirror holds after one tick."""

    outcomes: list[str]
    world: bytes
    bodies: dict[int, Any]
    scenery: dict[int, Any]
    """The items that changed."""


def _told(outcome: Outcome) -> str:
    details = json.dumps({**outcome.details, **outcome.log}, allow_nan=False)
    return f"{outcome.type} at tick {outcome.tick} of players {list(outcome.actors)} {details}"


class StoryChecker:
    def __init__(self, game: AnyGame, rules: Any) -> None:
        self._game, self._rules, self._codecs = game, rules, GameCodecs(game)
        self._modules = own_modules(game)
        self._probe = DeterminismProbe(self._modules)
        self._outside = outside(game, self._modules)
        self._caches: list[str] = []
        self._play: Runner | None = None

    def check(self, story: Story, ticks: int) -> None:
        """Raises `Fault`."""
        self._story, self._ticks, self._play = story, ticks, None
        try:
            self._play = play = Runner(self._game, self._rules, story)
            play.perform(ticks)
            self._streams = play.streams
            truth = self._check_determinism(play)
            self._check_snapshots(truth)
            if type(self._game).obsolete is not Game.obsolete:
                self._check_pruning(play)
        except Unsendable as fault:
            raise Fault(fault.tick, f"{fault}{self._origin(fault)}") from None
        except Fault:
            raise
        except WrongType as error:
            unsendable = Unsendable(self._play.tick if self._play else 0, str(error))
            raise Fault(unsendable.tick, f"{error}{self._origin(unsendable)}") from None
        except Exception as error:
            raise self._raised(error) from error

    def _raised(self, error: Exception) -> Fault:
        files = {module.__file__ for module in self._modules}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
        where = f", at {quoted((frames[-1].filename, frames[-1].lineno or 0))}" if frames else ""
        tick, doing = (self._play.tick, self._play.doing) if self._play else (0, "")
        return Fault(tick, f"{type(error).__name__}: {error}{where}\n{doing}".strip())

    def _origin(self, fault: Fault) -> str:
        """Where the float was made that a field holds."""
        doing = f"\n{self._play.doing}" if self._play and self._play.doing else ""
        if "the float" not in str(fault):
            return doing
        with self._probe.in_place(), suppress(Fault, WrongType):
            Runner(self._game, self._rules, self._story).perform(fault.tick)
        floats = self._probe.floats
        sites = [site for value, site in floats.items() if f" {value!r}," in str(fault)]
        sites += reversed(floats.values())
        return f"; a float was made at {quoted(sites[0])}\n{FLOATS}" if sites else doing

    def _settle(self, restored_at: Container[int] = ()) -> Iterator[_Tick]:
        game, codecs = self._game, self._codecs
        timeline = SettledTimeline(game, codecs, game.start(self._rules, self._story.seed))
        self._started = outside(game, self._modules)
        while timeline.tick < self._ticks:
            if timeline.tick in restored_at:
                self._caches = caches("world", timeline.world)
                timeline = self._restored(timeline)
                timeline.scenery._take_changes()
                game.start(self._rules, self._story.seed)  # as another room in the process may
            outcomes = [_told(outcome) for outcome in timeline.step(self._streams).outcomes]
            scenery = {k: timeline.scenery.get(k) for k in timeline.scenery._take_changes()}
            world = codecs.world.encode(timeline.world)
            yield _Tick(outcomes, world, dict(timeline.bodies), scenery)

    def _restored(self, timeline: SettledTimeline) -> SettledTimeline:
        try:
            return SettledTimeline.restore(self._game, self._codecs, timeline.snapshot())
        except (Malformed, TypeError, OverflowError) as error:
            held = [("world", timeline.world), *(("body", b) for b in timeline.bodies.values())]
            held += [(f"scenery[{key}]", item) for key, item in timeline.scenery.items()]
            problems = (misfit(name, value, type(value)) for name, value in held)
            raise Unsendable(timeline.tick, next(filter(None, problems), str(error))) from None

    def _parting(self, truth: list[_Tick], other: Iterable[_Tick]) -> tuple[int, str] | None:
        """The first tick after which two mirrors differ, and how."""
        for tick, (ours, theirs) in enumerate(zip(truth, other, strict=False), 1):
            if ours != theirs:
                worlds = (self._codecs.world.decode(each.world) for each in (ours, theirs))
                if change := (
                    difference("world", *worlds)
                    or difference("bodies", ours.bodies, theirs.bodies)
                    or difference("scenery", ours.scenery, theirs.scenery)
                    or difference("outcomes", ours.outcomes, theirs.outcomes)
                ):
                    return tick, change
        return None

    def _probed(self, backwards: Container[Site] = ()) -> list[_Tick]:
        ticks = []
        with self._probe.in_place(backwards):
            for tick in self._settle():
                ticks.append(tick)
                if offence := self._probe.offence:
                    raise Fault(len(ticks), f"{offence}\n{FLOATS * ('float' in offence)}".strip())
        return ticks

    def _check_determinism(self, play: Runner) -> list[_Tick]:
        truth = self._probed()
        arbitrary = self._probe.arbitrary
        parting = self._parting(truth, self._probed(arbitrary)) if arbitrary else None
        if parting and not self._parting(truth, self._probed()):
            alone = (site for site in arbitrary if self._parting(truth, self._probed([site])))
            site = next(alone, next(iter(arbitrary)))
            cause = f"{parting[1]}, depending on {arbitrary[site]}, at {quoted(site)}"
            raise Fault(parting[0], cause + f"\n{SETS}" * arbitrary[site].endswith("set"))
        if parting := self._parting(truth, self._settle()):
            raise Fault(
                parting[0], f"the same events settle in two ways: {parting[1]}{self._hidden()}"
            )
        told = [outcome for tick in truth for outcome in tick.outcomes]
        if change := difference("outcomes", told, [_told(o) for o in play.single_server]):
            raise Fault(
                self._ticks,
                f"a home settles what another mirror does not: {change}{self._hidden()}",
            )
        return truth

    def _hidden(self) -> str:
        now = outside(self._game, self._modules)
        earlier = self._outside, self._started
        changed = [name for name in now if any(then.get(name) != now[name] for then in earlier)]
        return f"\nState outside the world has changed: {', '.join(changed)}" if changed else ""

    def _check_snapshots(self, truth: list[_Tick]) -> None:
        eventful = [tick for tick, held in enumerate(truth) if held.outcomes][:SNAPSHOTS]
        ticks = {*range(1, self._ticks, self._ticks // SNAPSHOTS + 1), *eventful}
        if parting := self._parting(truth, self._settle(ticks)):
            last = max((tick for tick in ticks if tick < parting[0]), default=0)
            left_out = f"\nA snapshot leaves out {', '.join(self._caches)}" * bool(self._caches)
            raise Fault(
                parting[0],
                f"a mirror that joins from a snapshot of tick {last} disagrees: {parting[1]}"
                f"{self._hidden() or left_out}",
            )

    def _check_pruning(self, play: Runner) -> None:
        pruned = play.ranges(ticks=self._story.backlog, lag=self._story.lag)
        if not play.dropped:
            return
        whole = [(home, play.streams[home].between(piece.lo, piece.hi)) for home, piece in pruned]
        truth = play.ending(whole)
        if not self._changed(truth, play.ending(pruned)):
            return
        moves = [e for _, piece in pruned for e in piece.events if isinstance(e, Move) and e.span]
        moves.sort(key=lambda move: move.tick)
        innocent, guilty = 0, len(moves)
        while guilty - innocent > 1:
            middle = (innocent + guilty) // 2
            wrong = self._changed(truth, play.ending(_only(moves[:middle], whole)))
            innocent, guilty = (innocent, middle) if wrong else (middle, guilty)
        move = moves[guilty - 1]
        tick, change = self._changed(truth, play.ending(_only(moves[:guilty], whole))) or (0, "")
        raise Fault(
            max(tick or self._ticks, move.tick),
            f"pruning changes {change}\nobsolete, at {place_of(self._game.obsolete)}, let player "
            f"{move.player}'s events from tick {move.tick - move.span} be replaced by that of tick "
            f"{move.tick}, {self._codecs.body.decode(move.state)}. The body rests meanwhile.",
            pruned=True,
        )

    def _changed(self, truth: Ending, pruned: Ending) -> tuple[int, str] | None:
        """Mirrors compare their states as they go, so these must be equal at every tick."""
        for pair in itertools.zip_longest(truth.outcomes, pruned.outcomes):
            right, wrong = (_told(outcome) if outcome else "nothing" for outcome in pair)
            if right != wrong:
                tick = min(outcome.tick for outcome in pair if outcome)
                return tick, f"an outcome: {right:.200} becomes {wrong:.200}"
        for tick, (ours, theirs) in enumerate(zip(truth.states, pruned.states, strict=True), 1):
            if ours.world != theirs.world:
                worlds = (self._codecs.world.decode(each.world) for each in (ours, theirs))
                field = difference("world", *worlds) or "a dict has another order"
                return tick, f"the world at tick {tick}: {field}"
            if change := difference("scenery", ours.scenery, theirs.scenery):
                return tick, f"the scenery at tick {tick}: {change}"
        return None


def _only(spans: list[Move], whole: list[tuple[Member, Range]]) -> list[tuple[Member, Range]]:
    """The ranges with just these replacements made."""
    edits: dict[tuple[int, int, int], Move | None] = {}
    for move in spans:
        for tick in range(move.tick - move.span, move.tick + 1):
            edits[move.player, move.epoch, tick] = move if tick == move.tick else None
    ranges = []
    for home, piece in whole:
        events = (
            edits.get((e.player, e.epoch, e.tick), e) if isinstance(e, Move) else e
            for e in piece.events
        )
        ranges.append((home, Range(piece.lo, piece.hi, [event for event in events if event])))
    return ranges
