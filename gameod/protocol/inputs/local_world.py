"""A `Simulation` stepped with only what a viewer knows, and on a copy."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gameod.game import AnyGame, AnySimulation, Nearby, NoInput, Outcome, Simulation, Step, Track
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.inputs.local_profiles import LocalProfiles
from gameod.protocol.outcomes import announce, read_outcome
from gameod.protocol.secrets import has_secrets
from gameod.space.scenery_overlay import SceneryOverlay


class TickInput(NamedTuple):
    """All that the players do in one tick."""

    inputs: Mapping[int, Any]
    actions: Sequence[tuple[int, Any]] = ()


class Settled(NamedTuple):
    """What a viewer knows of a match after a settled tick."""

    nearby: Nearby[Any, Any]
    tick: int
    inputs: Mapping[int, Any]
    """Those that were held in that tick, by player."""
    wake_at: int
    """The tick until which the game has asked to sleep."""
    held: bool


class LocalWorld:
    """Begins as the settled world, which it never changes.

    Only one that `predicts` uses the profiles that it knows. Every client replays alike.
    """

    def __init__(
        self, game: AnySimulation, codecs: GameCodecs, settled: Settled, predicts: bool = False
    ) -> None:
        self._game, self._copy = game, codecs.world.copy
        self.players = dict(settled.nearby.players)
        self._away = dict(settled.nearby.away)
        known = settled.nearby.profiles if predicts else {}
        self.profiles = LocalProfiles(game, self.players, known)
        self.tick = settled.tick
        self.world = settled.nearby.world
        self.scenery = SceneryOverlay(settled.nearby.scenery)
        self.wake_at = settled.wake_at
        self.steps = 0
        self._inputs, self._held = settled.inputs, settled.held
        self._is_shared = True

    def share(self) -> Any:
        """The world, for a caller to keep: the next step is made on a copy."""
        self._is_shared = True
        return self.world

    def step(self, given: TickInput) -> list[Outcome]:
        """Returns the tick's cues. After an error of the game's, the world is of no more use."""
        self.tick += 1
        if self.tick < self.wake_at and not given.actions and given.inputs == self._inputs:
            return []
        if self._is_shared:
            self.world = self._copy(self.world)
            self._is_shared = False
        self._inputs = given.inputs
        step: Step[Any] = Step(self.tick, self.players, {}, self.scenery, held=self._held)
        step.inputs, step.actions = dict(given.inputs), list(given.actions)
        step.away, step.profiles = self._away, self.profiles
        self.steps += 1
        self._game.step(self.world, step)
        self.wake_at = step.wake_at
        return [read_outcome(announce(cue)) for cue in step.cues]  # as settled ones arrive


def is_foreseeable(game: AnyGame) -> bool:
    """Whether bots are given a predicted world: where it is steered, and they know all of it."""
    steered = isinstance(game, Simulation) and game.command_type is not NoInput
    return steered and not has_secrets(game)


def input_changes(tracks: Mapping[int, Track[Any]], after: int) -> list[tuple[int, int, Any]]:
    """(tick, player, input) for each change that is known of, later than this tick."""
    return [
        (tick, player, held.input)
        for player, track in tracks.items()
        for tick, held in track.states
        if tick > after
    ]


def tick_inputs(
    settled: Settled,
    changes: Sequence[tuple[int, int, Any]],
    last: int,
    actions: Sequence[tuple[int, int, Any]] = (),
) -> dict[int, TickInput]:
    """The inputs of each tick up to `last`, from (tick, player, input) for each change."""
    by_tick: dict[int, dict[int, Any]] = {}
    for tick, player, held in changes:
        if player in settled.inputs:
            by_tick.setdefault(max(tick, settled.tick + 1), {})[player] = held
    given = TickInput(settled.inputs)
    inputs = {}
    for tick in range(settled.tick + 1, last + 1):
        if tick in by_tick:
            given = TickInput({**given.inputs, **by_tick[tick]})
        inputs[tick] = given
    for tick, player, action in actions:
        if tick in inputs:
            held, earlier = inputs[tick]
            inputs[tick] = TickInput(held, (*earlier, (player, action)))
    return inputs
