"""`Game`: the hooks and the classes that every game supplies."""

import abc
import inspect
import itertools
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, ClassVar, Generic, TypeVar, get_args, get_origin

from attrs import field, frozen

from gameod.classes import is_record, is_union
from gameod.game.nearby import Nearby, Pose
from gameod.game.step import Body, Step, World
from gameod.space.grid import Extent

Command = TypeVar("Command")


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


def _has_defaults(kind: type) -> bool:
    if not is_record(kind):
        return False
    parameters = inspect.signature(kind).parameters.values()
    return all(each.default is not inspect.Parameter.empty for each in parameters)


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
    profile_type: ClassVar[type | None] = None
    """One player's record across rooms and days, with a default for each field: see `Step`."""
    persistent: ClassVar[bool] = False
    """Whether each room is saved twice a second, and comes back as it was."""
    resumable: ClassVar[bool] = False
    """Whether a match with scores goes on, if all its mirrors restart within an hour."""
    save_version: ClassVar[int] = 0
    """Raise it when saves need `upgrade`. A save of a later version is refused."""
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
    bot_names: ClassVar[Sequence[str]] = ()
    """Names for a server's bots. Without any, those of mirror `a` are `bot-a1` and so on."""
    think_ticks: ClassVar[int] = 3
    """Ticks between two thoughts of a server's bot."""
    painter: ClassVar[str | None] = None
    """The `Painter` or `Sketch`: `module:attribute`, or a name in the game's own module.

    By default it is the only `Sketch` in that module.
    """
    content: ClassVar[str | None] = None
    """`module:attribute` of a function that makes the pack to serve, unless told of another."""
    data_files: ClassVar[Sequence[str]] = ()
    """Patterns, such as `"levels/*.txt"`, of files beside the game's that must go with it."""
    earlier_versions: ClassVar[Sequence[str]] = ()
    """Files beside the game's, newest first, with versions whose recordings should still play."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for hook, name in itertools.product(_SECRECY_HOOKS, vars(cls)):
            if sorted(name) == sorted(hook) and hook not in vars(cls):
                raise TypeError(f"{cls.__name__}.{name} would hide nothing: did you mean {hook}?")
        if cls.profile_type and not _has_defaults(cls.profile_type):
            raise TypeError(
                f"the profile_type of {cls.__name__} must be a class with a default for each field"
            )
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

    def upgrade(self, kind: str, fields: dict[str, Any], version: int) -> None:
        """Change in place a saved instance of the class named `kind`, from `version` to the next.

        Adding, dropping and reordering fields needs none. In `fields`, an instance is a dict that
        has had its own call, an enum's member is its name, and a tuple or set is a list.
        """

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


AnyGame = Game[Any, Any, Any]
