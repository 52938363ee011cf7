"""What a game supplies, and what it is given.

A game's rules, world, bodies, commands and scenery items are dataclasses, `attrs` classes or
named tuples. Their encoding, snapshots and updates derive from the annotations.
"""

import abc
import bisect
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from random import Random
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, get_args, get_origin

from attrs import Factory, define, field, frozen

from gameod.classes import Between, is_record, is_union
from gameod.space.analog import same_presses
from gameod.space.grid import Extent
from gameod.space.scenery import Scenery

__all__ = [
    "TICK_RATE",
    "Between",
    "Bot",
    "Extent",
    "Game",
    "Nearby",
    "Outcome",
    "Player",
    "Pose",
    "Run",
    "Scenery",
    "Simulation",
    "Step",
    "Track",
]

TICK_RATE = 60
"""Ticks of game time in a second."""
MAX_PENDING_EFFECTS = 1024
"""For one body. One on every tick still fits while its home is replaced."""
NEVER = 1 << 53
"""A tick that no match reaches."""
CHECKPOINT_TICKS = 2 * TICK_RATE
"""A track keeps a body so far back, so that an `advance` that loops stays quick on an idle one."""

World = TypeVar("World")
Body = TypeVar("Body")
Command = TypeVar("Command")
Input = TypeVar("Input")
T = TypeVar("T")


class Pose(NamedTuple):
    """Where a body is, in the game's own units, and its facing in degrees from the x axis."""

    x: float
    y: float
    facing: float = 0
    radius: float = 0


@frozen
class Player:
    """Someone with a seat in the room. `skill` is 1 to 3 for a server's bot, and otherwise 0."""

    name: str
    colour: int = 0
    skill: int = 0
    ready: bool = False
    id: str = ""
    """The same on every visit, and nobody else's: it follows from their key and name."""
    away: bool = False
    """Whether their connection is lost, and the seat awaits their return."""


@frozen
class Outcome:
    """Something that every mirror agrees has happened."""

    type: str
    tick: int
    actors: tuple[int, ...]
    weight: int
    details: Mapping[str, Any]
    log: Mapping[str, Any] = Factory(dict)
    line: Mapping[str, Any] = field(factory=dict, eq=False, repr=False)
    """For a spectator: its line of the match log, without the fields of `log`."""


@define
class Step(Generic[Body]):
    """One settled tick: what `Game.step` reads, and where it puts its decisions.

    Unless `step` spawns or removes it, each body that is not resting then advances by one tick.
    """

    tick: int
    players: Mapping[int, Player]
    bodies: Mapping[int, Body]
    """Each body at the start of the tick, with the tick's events applied."""
    scenery: Scenery[Any]
    resting: set[int] = Factory(set)
    """Bodies that do not move in this tick: between homes, or within a pruned span."""
    before: dict[int, Body] = Factory(dict)
    """For each body that has an event in this tick, its state before the event."""
    left: dict[int, Body] = Factory(dict)
    """The last state of each body whose player left in this tick."""
    held: bool = False
    """Whether the operator asks that no new round begin."""
    ordered_rules: Any = None
    """The rules that the operator has set for later rounds, if any."""
    actions: list[tuple[int, Any]] = field(kw_only=True, factory=list)
    """This tick's `(player, action)` pairs. Each player's come once, and in their order."""
    away: Mapping[int, Player] = field(kw_only=True, factory=dict)
    """Those who have left `players` and are awaited. One who returns has the same number."""
    _queued_effects: Callable[[int], Sequence[Any]] = field(
        kw_only=True, default=lambda player: (), eq=False, repr=False
    )
    affected: dict[int, list[Any]] = field(init=False, factory=dict)
    """The effects that have been given in this tick so far."""
    inputs: Mapping[int, Any] = field(init=False, factory=dict)
    """In a `Simulation`: the input that each seated player holds, in order of their numbers."""
    joined: list[int] = field(init=False, factory=list)
    """The players who took a seat in this tick. In a new world, that is all of them."""
    choices: dict[int, Any] = field(init=False, factory=dict)
    """In a game with a `choices_type`: what each of those has chosen."""
    cues: list[Outcome] = field(init=False, factory=list)
    wake_at: int = field(init=False, default=0)
    round_begun: bool = field(init=False, default=False)
    outcomes: list[Outcome] = field(init=False, factory=list)
    """Those announced in this tick so far."""
    told: list[tuple[int, Outcome]] = field(init=False, factory=list)
    """What has been told in this tick so far, and to whom."""
    placed: dict[int, Body | None] = field(init=False, factory=dict)
    """What has been spawned in this tick so far, and as None what has been removed."""
    unreadied: bool = field(init=False, default=False)

    def spawn(self, player: int, body: Body) -> None:
        """Give a player a new body from the next tick. Events of its old one are ignored."""
        self.placed[player] = body
        self.affected.pop(player, None)

    def remove(self, player: int) -> None:
        """Take a player's body away from the next tick. They keep their seat."""
        self.placed[player] = None
        self.affected.pop(player, None)

    def affect(self, player: int, effect: Any) -> bool:
        """Have `Game.affect` change a body, once and in order, while its player keeps control.

        `bodies` shows the result some ticks later. An effect ends with its body, if that is
        removed or replaced first. Returns False if there is no body, or it has 1,024 pending.
        """
        if self.placed.get(player, self.bodies.get(player)) is None:
            return False
        if len(self.pending_effects(player)) >= MAX_PENDING_EFFECTS:
            return False
        self.affected.setdefault(player, []).append(effect)
        return True

    def pending_effects(self, player: int) -> list[Any]:
        """The effects that this player's body does not show yet, oldest first."""
        queued = () if player in self.placed else self._queued_effects(player)
        return [*queued, *self.affected.get(player, ())]

    def begin_round(self, rules: T) -> T:
        """Say that a round begins. Returns its rules: these, unless the operator changed them."""
        self.round_begun = True
        return rules if self.ordered_rules is None else self.ordered_rules

    def unready(self) -> None:
        """Make everyone but the servers' bots say again that they are ready."""
        self.unreadied = True

    def outcome(
        self,
        type: str,
        actors: int | Sequence[int] = (),
        weight: int = 0,
        log: Mapping[str, Any] | None = None,
        **details: Any,
    ) -> None:
        """Announce an outcome, with JSON values. Those in `log` go to the match log alone.

        `weight`, from 0 to 100, is how much an audience would want to see it.
        """
        self.outcomes.append(Outcome(type, self.tick, _actors(actors), weight, details, log or {}))

    def cue(self, type: str, /, actors: int | Sequence[int] = (), **details: Any) -> None:
        """Have every screen play a sound or show sparks, once. The details are JSON values.

        A `Simulation`'s cue comes as soon as it is predicted, so it may prove to be wrong.
        """
        self.cues.append(Outcome(type, self.tick, _actors(actors), 0, details))

    def sleep(self, until: int | None = None) -> None:
        """Skip `step` until this tick, or until someone acts, steers, comes or goes."""
        self.wake_at = NEVER if until is None else until

    def tell(self, players: int | Iterable[int], type: str, /, **details: Any) -> None:
        """Send an outcome to these players alone, once each, even if their mirror is lost.

        It follows the tick's other outcomes. It is neither broadcast nor in the match log.
        """
        outcome = Outcome(type, self.tick, (), 0, details)
        recipients = [players] if isinstance(players, int) else sorted(set(players))
        self.told += ((player, outcome) for player in recipients)


def _actors(players: int | Sequence[int]) -> tuple[int, ...]:
    return (players,) if isinstance(players, int) else tuple(players)


@define
class Track(Generic[Body]):
    """One body on the live timeline."""

    _advance: Callable[[Body, int], Body]
    epoch: int
    """Rises when the body is spawned, or gets a new home."""
    states: list[tuple[int, Body]]
    """(tick, body), oldest first: the last settled event, and those that are not yet settled."""
    resting: bool = False
    """Whether the body stands still, waiting for a new home."""
    heard: int = 0
    """On a mirror, the last tick for which `at` is certain and not a prediction."""
    _checkpoint: tuple[Body, int, Body] | None = field(
        init=False, default=None, eq=False, repr=False
    )
    """A body, a number of ticks, and the body after them."""
    _past: list[tuple[int, Body]] = field(init=False, factory=list, eq=False, repr=False)
    """The states before `states`, for a game with `rewind_ticks`."""

    def at(self, tick: int) -> Body:
        """The newest state up to `tick`, carried forward to it."""
        for since, body in reversed(self.states):
            if since <= tick:
                if self.resting or since == tick:
                    return body
                if tick - since < 2 * CHECKPOINT_TICKS:
                    return self._advance(body, tick - since)
                return self._advance_far(body, tick - since)
        for since, body in reversed(self._past):
            if since <= tick:
                return self._advance_far(body, tick - since)
        return (self._past or self.states)[0][1]

    def _advance_far(self, body: Body, ticks: int) -> Body:
        origin, done, advanced = self._checkpoint or (body, 0, body)
        if origin is not body or done >= ticks:
            done, advanced = 0, body
        if ticks - done >= 2 * CHECKPOINT_TICKS:
            advanced = self._advance(advanced, ticks - CHECKPOINT_TICKS - done)
            done = ticks - CHECKPOINT_TICKS
            self._checkpoint = body, done, advanced
        return self._advance(advanced, ticks - done)

    def _add(self, tick: int, body: Body, replacing: bool = False) -> None:
        """Put an event in its place: after any of the same tick, or `replacing` that."""
        self._wake(tick)
        states = self.states
        if tick > states[-1][0]:
            states.append((tick, body))
        elif replacing:
            index = bisect.bisect_left(states, tick, key=itemgetter(0))
            is_known = states[index][0] == tick
            states[index : index + is_known] = [(tick, body)]
        else:
            bisect.insort(states, (tick, body), key=itemgetter(0))

    def _settle(self, tick: int, rewind: int = 0) -> list[tuple[int, Body]]:
        """Drop and return the states not needed from `tick` on, but for a `rewind`."""
        dropped = []
        while len(self.states) > 1 and self.states[1][0] <= tick:
            dropped.append(self.states.pop(0))
        if rewind and dropped:
            past = self._past
            past += dropped
            while len(past) > 1 and past[1][0] <= tick - rewind:
                del past[0]
        return dropped

    def _wake(self, tick: int) -> None:
        """An event is to come at `tick`. The state before it stays, as any other event's does."""
        if self.resting:
            self.states[:], self.resting = [(tick - 1, self.states[-1][1])], False


@define
class Nearby(Generic[World, Body]):
    """What a mirror or a client knows now: the settled world and the live bodies. Read only."""

    tick: int
    world: World
    scenery: Scenery[Any]
    players: Mapping[int, Player] = Factory(dict)
    tracks: dict[int, Track[Body]] = Factory(dict)
    distant: dict[int, Pose] = Factory(dict)
    """For a player with a scope in a `coarse` game: roughly where every body was of late."""
    away: dict[int, Player] = field(kw_only=True, factory=dict)
    """Those who have left `players` and are awaited."""
    _derived: dict[object, Any] = field(init=False, factory=dict)

    def derived(self, build: "Callable[[Nearby[World, Body]], T]") -> T:
        """`build(self)`, kept for other callers until the framework moves on."""
        if build not in self._derived:
            self._derived[build] = build(self)
        result: T = self._derived[build]
        return result

    def _move_on(self, tick: int) -> None:
        self.tick = tick
        self._derived.clear()


@frozen
class Run(Generic[Body]):
    """Consecutive events of one body, as (tick, body). The last would replace the others."""

    player: int
    events: Sequence[tuple[int, Body]]


@frozen
class Bot(Generic[Body]):
    """A bot about to think. Its `skill` is 1, 2 or 3."""

    player: int
    body: Body
    skill: int
    random: Random
    waiting: int = 0
    """How many of its earlier actions the world does not show yet."""
    actions: list[Any] = field(init=False, factory=list, eq=False)
    """Those of this thought so far."""

    def act(self, action: Any) -> None:
        """Do something once. To avoid repeating it, act only while `waiting` is 0."""
        self.actions.append(action)


@frozen
class NoRules:
    """For a game with nothing to `--set`."""


_SECRECY_HOOKS = "view", "visible", "visible_item"
"""One whose letters are swapped would never be called, and everyone would be sent the secrets."""


class Game(abc.ABC, Generic[World, Body, Command]):
    """The rules of a game. An instance keeps no state: that belongs to the world and the bodies.

    `start`, `advance` and `step` must give the same result on every machine: use neither the clock,
    `random` nor the order of a set, and take `sin` and its like from `gameod.space`.

    `Game[World, Body, Command]` as the base sets `world_type`, `body_type` and `command_type`.
    """

    title: ClassVar[str] = ""
    """The game's name as people write it."""
    version: ClassVar[str] = ""
    """Copies with different texts here refuse each other, as do any whose rules differ."""
    rules_type: ClassVar[type] = NoRules
    """Numbers, text, switches and choices with defaults, which `--set` changes."""
    world_type: ClassVar[type]
    """May be changed in place by `step`. Fields with `init=False` are caches and are not sent."""
    body_type: ClassVar[type]
    command_type: ClassVar[type]
    item_type: ClassVar[type | None] = None
    """The class of the items in the scenery, if the game has any."""
    action_type: ClassVar[Any] = None
    """A class, or a union of classes, for what a player does once: see `Step.actions`."""
    effect_type: ClassVar[Any] = None
    """A class, or a union of classes, for what `step` does to a body: see `Step.affect`."""
    choices_type: ClassVar[type | None] = None
    """What a player may choose on joining, with fields as in `rules_type`: see `Step.choices`."""
    cell: ClassVar[int] = 1000
    """The side of a cell of the scenery's grid, in the game's units."""
    metre: ClassVar[int] = 1000
    """The game's units in a metre, for cameras."""
    scope: ClassVar[int] = 0
    """How far a player hears of bodies and scenery, in the game's units; 0 for no limit."""
    crowd: ClassVar[int] = 0
    """In a room of at most so many seats, everyone hears of everything whatever the `scope`."""
    coarse: ClassVar[bool] = False
    """Whether players are also told roughly where the bodies beyond their scope are."""
    leaps: ClassVar[bool] = False
    """Whether a settled body is advanced only when `step` reads it: quicker, if it reads few."""
    rewind_ticks: ClassVar[int] = 0
    """How far back `Track.at` reaches, for lag compensation. A change of home starts it afresh."""
    away_seconds: ClassVar[int] = 120
    """How long a player whose connection is lost is `away`, with their seat kept."""
    keeps_away: ClassVar[bool] = False
    """Whether they stay in `step.players` meanwhile, with a resting body or the default input."""
    think_ticks: ClassVar[int] = 3
    """Ticks between two thoughts of a server's bot."""
    painter: ClassVar[str | None] = None
    """The `Painter` or `Sketch`: `module:attribute`, or a name in the game's own module.

    By default it is the only `Sketch` in that module.
    """
    content: ClassVar[str | None] = None
    """`module:attribute` of a function that makes the pack to serve, unless told of another."""
    earlier_versions: ClassVar[Sequence[str]] = ()
    """Files beside the game's, newest first, with versions whose recordings should still play."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for hook, name in itertools.product(_SECRECY_HOOKS, vars(cls)):
            if sorted(name) == sorted(hook) and hook not in vars(cls):
                raise TypeError(f"{cls.__name__}.{name} would hide nothing: did you mean {hook}?")
        bases = [base for base in vars(cls).get("__orig_bases__", ()) if get_origin(base) is Game]
        for base in bases:
            for part, kind in zip(("world", "body", "command"), get_args(base), strict=True):
                if (is_record(kind) or is_union(kind)) and f"{part}_type" not in vars(cls):
                    setattr(cls, f"{part}_type", kind)

    @abc.abstractmethod
    def start(self, rules: Any, seed: int, *args: Any, **kwargs: Any) -> World:
        """The first world. `seed` is secret: keep it in a `Dice`, and in no other field.

        Give it a third parameter, `scenery`, to fill that too.
        """

    @abc.abstractmethod
    def control(self, body: Body, command: Command, nearby: Nearby[World, Body]) -> Body | None:
        """Check a command and apply it; runs at the home, and in the client to predict.

        Return `body` to ignore the command, or None to be offered it again in the next tick.
        The command comes from the network: any number may stand in a field without limits.
        """

    @abc.abstractmethod
    def advance(self, body: Body, ticks: int) -> Body:
        """The body after `ticks` without a command. Two advances must equal one of their sum."""

    @abc.abstractmethod
    def step(self, world: World, step: Step[Body]) -> None:
        """Decide one settled tick."""

    @abc.abstractmethod
    def pose(self, body: Body) -> Pose:
        """Where the body is, for smoothing and cameras."""

    def think(self, bot: Bot[Body], nearby: Nearby[World, Body]) -> Command | None:
        """A bot's next command, if any."""
        return None

    def think_without_body(self, bot: Bot[None], nearby: Nearby[World, Body]) -> None:
        """In place of `think` while a bot has no body. It can still `act`."""

    def check_action(self, player: int, action: Any, nearby: Nearby[World, Body]) -> Any:
        """The action as `step` is to get it, or None to drop it. Raising drops it too.

        It runs once, at the player's home and on the live bodies, so it need not be deterministic.
        """
        return action

    def team(self, world: World, player: int) -> object:
        """Players for whom this is equal share a team chat. None is no team."""
        return None

    def affect(self, body: Body, effect: Any) -> Body:
        """The body after an effect. It runs at the body's home, before that tick's commands."""
        raise NotImplementedError(f"{type(self).__name__} has effects, so it must define affect()")

    def scores(self, world: World) -> Mapping[int, int]:
        """By player, for scoreboards and the operator's standings. The highest leads."""
        return {}

    def set_score(self, world: World, player: int, score: int) -> None:
        """A referee's correction. Define it unless `scores` returns a dict of the world itself."""
        if isinstance(scores := self.scores(world), dict):
            scores[player] = score

    def view(self, world: World, viewer: int | None) -> World:
        """The world as a player, or with None the audience, may know it. Nothing else is sent.

        `world` is a copy: take the secrets out of it and return it.
        """
        return world

    def visible(self, world: World, viewer: int | None, player: int) -> bool:
        """Whether a viewer is told of another player's body or input. `world` has its secrets.

        A `Simulation` that has a `view` shares no input unless it defines this.
        """
        return True

    def visible_item(self, world: World, viewer: int | None, item: Any) -> bool:
        """Whether a viewer is told of this item of the scenery."""
        return True

    def critical(self, before: Body, after: Body) -> bool:
        """Whether every mirror and client needs this change, whatever follows it."""
        return True

    def obsolete(self, run: Run[Body], nearby: Nearby[World, Body]) -> bool:
        """Whether all but the last of these events, none of them critical, may be dropped.

        A mirror that gets only the last lets the body rest from the first event's tick until the
        last one's. Say yes only if that can change no outcome, whatever has not yet been heard.
        """
        return False

    def reach(self, body: Body) -> Extent:
        """The space that a body takes, with whatever it trails, for scopes."""
        x, y, _, radius = map(round, self.pose(body))
        return x, y, x, y, radius

    def extent(self, item: Any) -> Extent:
        """The space that a scenery item takes."""
        raise NotImplementedError(f"{type(self).__name__} has scenery, so it must define extent()")


@frozen
class NoInput:
    """For a `Simulation` that is played by actions alone."""


@frozen
class Held:
    """The body of a `Simulation`'s player: an input, and the number that its client gave it."""

    number: int
    input: Any


def _never_visible(game: Any, world: Any, viewer: int | None, player: int) -> bool:
    """Inputs would give away what a `view` hides, so a game that has one must share them itself."""
    return False


class Simulation(Game[World, Any, Input]):
    """A game with everything in its world, which `step` moves on by the players' inputs.

    Each client runs `step` ahead of the mirrors, and runs it again when it has guessed wrong.
    `Simulation[World, Input]` as the base names the classes. Every field of `Input` needs a
    default. A game that is played by actions alone gives None for it.
    """

    metre: ClassVar[int] = 32
    """The game's units in a metre, for cameras and to tell a teleport from a correction."""
    input_delay: ClassVar[int] = 0
    """Ticks by which a player's own input is put off, which makes corrections smaller."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for base in vars(cls).get("__orig_bases__", ()):
            if get_origin(base) is Simulation:
                cls._take_classes(*get_args(base))
        if "command_type" in vars(cls):
            members = {"__annotations__": {"input": cls.command_type}, "__slots__": ()}
            cls.body_type = type("Held", (Held,), members)
        if cls.view is not Game.view and cls.visible is Game.visible:
            cls.visible = _never_visible  # type: ignore[method-assign, assignment]
        if cls.scope or cls.effect_type:
            raise TypeError(f"{cls.__name__} has no bodies, so it takes no scope or effect_type")
        if not 0 <= cls.input_delay <= TICK_RATE // 4:
            raise ValueError(f"input_delay is from 0 to {TICK_RATE // 4} ticks")

    @classmethod
    def _take_classes(cls, world: Any, held: Any) -> None:
        if is_record(world) or is_union(world):
            cls.world_type = world
        if held is None or held is type(None):
            cls.command_type = NoInput
        elif not isinstance(held, TypeVar):
            try:
                held()
            except TypeError as error:
                raise TypeError(
                    f"the input of {cls.__name__} must be a class with a default for each field, "
                    f"which a player holds at first: {error}"
                ) from None
            cls.command_type = held

    @abc.abstractmethod
    def step(self, world: World, step: Step[Any]) -> None:
        """Move the world on by one tick, in place. It may be run for a tick many times."""

    def poses(self, world: World) -> Mapping[Any, Pose]:
        """Where things are, by keys that last, to be smoothed. A player's key is their number."""
        return {}

    def control(self, body: Held, command: Input, nearby: Nearby[World, Any]) -> Held:
        return body if command == body.input else type(body)(body.number, command)

    def advance(self, body: Held, ticks: int) -> Held:
        return body

    def pose(self, body: Held) -> Pose:
        return Pose(0, 0)

    def critical(self, before: Held, after: Held) -> bool:
        """Only for live updates, which may skip a number: the settled inputs are all sent."""
        return not same_presses(before.input, after.input, whole_numbers=True)


AnyGame = Game[Any, Any, Any]
AnySimulation = Simulation[Any, Any]
