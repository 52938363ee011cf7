"""What a game's `step` is given in one settled tick, and what it may decide."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any, Generic, TypeVar

from attrs import Factory, define, field, frozen

from gameod.space.scenery import Scenery

TICK_RATE = 60
"""Ticks of game time in a second."""
MAX_PENDING_EFFECTS = 1024
"""For one body. One on every tick still fits while its home is replaced."""
NEVER = 1 << 53
"""A tick that no match reaches."""

World = TypeVar("World")
Body = TypeVar("Body")
T = TypeVar("T")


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
    profiles: MutableMapping[int, Any] = field(init=False, factory=dict)
    """In a game with a `profile_type`: that of each of `players`, to change in place or replace.

    A prediction has only the client's own, and a new one stands in for each of the others.
    """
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
