"""`Simulation`: a `Game` whose only bodies are its players' held inputs."""

import abc
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar, get_args, get_origin

from attrs import frozen

from gameod.classes import is_record, is_union
from gameod.game.base import Game
from gameod.game.nearby import Nearby, Pose
from gameod.game.step import TICK_RATE, Step, World
from gameod.space.analog import same_presses

Input = TypeVar("Input")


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


AnySimulation = Simulation[Any, Any]


def idle_body(game: Game[Any, Any, Any]) -> Any:
    """What a seat in a `Simulation` has while its player holds the default input."""
    return game.body_type(0, game.command_type())
