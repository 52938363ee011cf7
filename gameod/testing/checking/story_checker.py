"""Settles one story in every way that a mirror might, and explains any disagreement."""

import itertools
import json
import traceback
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gameod.game import AnyGame, Game, Outcome, Simulation
from gameod.net.message import Malformed
from gameod.protocol.codec.game_codec import GameCodecs, WrongType
from gameod.protocol.codec.profiles import profile_codec
from gameod.protocol.events import Member, Move, Range
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.testing.checking.probe import DeterminismProbe, Site, own_modules, quoted
from gameod.testing.checking.runner import Ending, Runner, Unsendable
from gameod.testing.checking.states import aliases, caches, difference, outside, place_of
from gameod.testing.checking.story import Fault, Story

SNAPSHOTS = 7
"""How many times in a story a mirror starts afresh from a snapshot."""
SETS = "Sort by something that never ties, such as the player's number."
FLOATS = "Annotate the field as float, or keep it whole with // or round."
LIMITS = (
    "A player may send any number: limit a field with Annotated[int, range(-1, 2)] or "
    "Annotated[float, Between(-1, 1)]."
)
ROLLBACK_TICKS = 5
"""A `Simulation` is stepped ahead and rolled back once in so many ticks."""


class _Tick(NamedTuple):
    """What a mirror holds after one tick."""

    outcomes: list[str]
    world: bytes
    bodies: dict[int, Any]
    scenery: dict[int, Any]
    """The items that changed."""
    profiles: dict[int, Any]


def _told(outcome: Outcome) -> str:
    details = json.dumps({**outcome.details, **outcome.log}, allow_nan=False)
    return f"{outcome.type} at tick {outcome.tick} of players {list(outcome.actors)} {details}"


def _lost(world: Any) -> str:
    """What a copy of this world does not keep, as lines to add to a fault."""
    lines = ""
    if left_out := caches("world", world):
        lines += f"\nA snapshot leaves out {', '.join(left_out):.300}"
    if pair := next(aliases("world", world), None):
        lines += (
            f"\n{' and '.join(pair)} are one object, of which a snapshot makes two: "
            "keep it in one place, and refer to it by a key"
        )
    return lines


class StoryChecker:
    def __init__(self, game: AnyGame, rules: Any) -> None:
        self._game, self._rules, self._codecs = game, rules, GameCodecs(game)
        self._modules = own_modules(game)
        self._probe = DeterminismProbe(self._modules)
        self._outside = outside(game, self._modules)
        self._lost: dict[int, str] = {}
        """By tick: what a snapshot or a copy of the world did not keep."""
        self._previous_worlds: list[Any] = []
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
            if isinstance(self._game, Simulation):
                self._check_rollback(truth)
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
        if "64 bits" in str(fault) or "not a finite" in str(fault):
            return f"{doing}\n{LIMITS}"
        if "the float" not in str(fault):
            return doing
        with self._probe.in_place(), suppress(Fault, WrongType):
            Runner(self._game, self._rules, self._story).perform(fault.tick)
        floats = self._probe.floats
        sites = [site for value, site in floats.items() if f" {value!r}," in str(fault)]
        sites += reversed(floats.values())
        return f"; a float was made at {quoted(sites[0])}\n{FLOATS}" if sites else doing

    def _settle(self, restored_at: Container[int] = (), rollback: bool = False) -> Iterator[_Tick]:
        game, codecs = self._game, self._codecs
        timeline = SettledTimeline.start(game, codecs, self._rules, self._story.seed)
        self._started = outside(game, self._modules)
        while timeline.tick < self._ticks:
            if timeline.tick in restored_at:
                self._lost[timeline.tick] = _lost(timeline.world)
                timeline = self._restored(timeline)
                timeline.scenery._take_changes()
                # As another room in the process may:
                SettledTimeline.start(game, codecs, self._rules, self._story.seed)
            if rollback:
                self._roll_back(timeline)
            outcomes = [_told(outcome) for outcome in timeline.step(self._streams).outcomes]
            scenery = {k: timeline.scenery.get(k) for k in timeline.scenery._take_changes()}
            world = codecs.world.encode(timeline.world)
            yield _Tick(outcomes, world, dict(timeline.bodies), scenery, self._profiles(timeline))

    def _profiles(self, timeline: SettledTimeline) -> dict[int, Any]:
        codec, profiles = profile_codec(self._game), timeline.profiles
        return {player: codec.decode(codec.encode(profiles[player])) for player in profiles}

    def _roll_back(self, timeline: SettledTimeline) -> None:
        """As a client does: step a copy ahead, throw it away, and go on from another copy."""
        if timeline.tick % ROLLBACK_TICKS == 0:
            ahead = self._restored(timeline)
            while ahead.tick < min(timeline.tick + 2, self._ticks):
                ahead.step(self._streams)
        self._previous_worlds.append(timeline.world)
        timeline.world = self._codecs.world.copy(timeline.world)

    def _restored(self, timeline: SettledTimeline) -> SettledTimeline:
        try:
            return SettledTimeline.restore(self._game, self._codecs, timeline.snapshot())
        except (Malformed, WrongType) as error:
            raise Unsendable(timeline.tick, str(error)) from None

    def _parting(self, truth: list[_Tick], other: Iterable[_Tick]) -> tuple[int, str] | None:
        """The first tick after which two mirrors differ, and how."""
        for tick, (ours, theirs) in enumerate(zip(truth, other, strict=False), 1):
            if ours != theirs:
                worlds = (self._codecs.world.decode(each.world) for each in (ours, theirs))
                if change := (
                    difference("world", *worlds)
                    or difference("bodies", ours.bodies, theirs.bodies)
                    or difference("scenery", ours.scenery, theirs.scenery)
                    or difference("profiles", ours.profiles, theirs.profiles)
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
                    raise Fault(len(ticks), offence)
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
            raise Fault(
                parting[0],
                f"a mirror that joins from a snapshot of tick {last} disagrees: {parting[1]}"
                f"{self._hidden() or self._lost.get(last, '')}",
            )

    def _check_rollback(self, truth: list[_Tick]) -> None:
        self._previous_worlds = []
        if parting := self._parting(truth, self._settle(rollback=True)):
            lost = next(filter(None, map(_lost, reversed(self._previous_worlds))), "")
            raise Fault(
                parting[0], f"a rollback gives another result: {parting[1]}{self._hidden() or lost}"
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

        def change_from(count: int) -> tuple[int, str] | None:
            """What changes if only the first so many replacements are made."""
            return self._changed(truth, play.ending(_only(moves[:count], whole)))

        fewest = bisect_left(range(len(moves)), True, lo=1, key=lambda n: bool(change_from(n)))
        move = moves[fewest - 1]
        tick, change = change_from(fewest) or (0, "")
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
