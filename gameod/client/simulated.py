"""A player's picture of a `Simulation`: which inputs to assume, and how far ahead to predict."""

import math
from collections.abc import Sequence
from typing import Any

from gameod.client.cues import Cues
from gameod.client.held_input import HeldInput
from gameod.client.picture import Picture
from gameod.client.rollback import FRAME_SECONDS, Rollback, StepCost
from gameod.client.settled_world import SettledWorld
from gameod.game import TICK_RATE, AnySimulation
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.inputs.local_world import input_changes, tick_inputs

MAX_DEPTH = 2 * TICK_RATE
"""Ticks beyond the settled one. It covers most failovers; after that the picture waits."""
ROLLBACK_FRAMES = 3
"""A rollback should be done within so many frames, when the next update comes."""
DEPTH_SLACK = 6
"""Ticks. Settled ticks come in bursts, and the picture should not wait for each."""
SLOW_RECOVERY = 0.05
"""The share by which a picture that is held back runs fast, when it may be a little further on."""
MAX_CLOCK_STEP = TICK_RATE
"""Ticks. If the clock is set back by less, the picture waits for it."""


class SimulatedView:
    """A client that is too slow to replay up to the present shows an earlier tick."""

    def __init__(self, game: AnySimulation, codecs: GameCodecs, cost: StepCost, cues: Cues) -> None:
        self.rollback = Rollback(game, codecs, cost, cues)
        self._cost, self._cues = cost, cues
        self._clock: float | None = None
        self.time = 0.0
        self._lag = 0.0
        """Ticks by which the picture is behind the client's clock."""
        self.slept_until = 0
        """The room's last tick asleep. Those up to it cost no steps, however late they settle."""

    def picture(
        self,
        world: SettledWorld,
        me: int | None,
        own: HeldInput,
        actions: Sequence[tuple[int, Any]],
        clock: float,
    ) -> Picture:
        settled, replica = world.settled, world.replica
        time = self._shown_time(clock, settled.tick)
        self._cues.allow_for(clock - settled.tick, clock)
        others = {player: track for player, track in replica.confirmed.items() if player != me}
        changes = input_changes(others, settled.tick)
        own_actions: list[tuple[int, int, Any]] = []
        if me is not None and me in replica.confirmed:
            published = replica.update.tick
            schedule = own.schedule(replica.confirmed[me], published)
            changes += [(tick, me, held) for tick, held in schedule if tick > settled.tick]
            own_actions = [(max(tick, settled.tick + 1), me, action) for tick, action in actions]
        inputs = tick_inputs(settled, changes, math.floor(time), own_actions)
        inputs.update(world.recent_inputs)
        return self.rollback.show(settled, world.revision, inputs, time)

    def _shown_time(self, clock: float, settled: int) -> float:
        if self._clock is None or clock < self._clock - MAX_CLOCK_STEP:
            self._clock, self.time = clock, 0
        elapsed = max(clock - self._clock, 0)
        self._clock = max(clock, self._clock)
        cost = self._cost.seconds
        depth = min(ROLLBACK_FRAMES * FRAME_SECONDS / cost, MAX_DEPTH) if cost else MAX_DEPTH
        needed = clock - max(settled, self.slept_until) - depth
        spare = self._lag - needed
        if spare < 0:
            self._lag = max(self._lag + min(-spare, elapsed / 2), needed - DEPTH_SLACK)
        else:
            self._lag = max(self._lag - elapsed * (SLOW_RECOVERY if spare < DEPTH_SLACK else 1), 0)
        self.time = max(self.time, clock - self._lag, settled)
        self._lag = max(min(self._lag, clock - self.time), 0)
        return self.time
