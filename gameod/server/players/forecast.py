"""The present world of a `Simulation`, as a mirror's bots see it."""

from typing import Any

from gameod.game import AnySimulation, Nearby
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.inputs.local_world import LocalWorld, Settled, input_changes, tick_inputs
from gameod.server.simulation.settled_timeline import SettledTimeline

REFRESH_TICKS = 6
"""Between two fresh starts from the settled world. A person is slower to notice a correction."""
MAX_TICKS = 60
"""When the mirrors are further behind than this, a bot makes do with the settled world."""


class Forecast:
    """Steps a copy of the settled world with the live inputs, once for all the bots."""

    def __init__(self, game: AnySimulation, codecs: GameCodecs, timeline: SettledTimeline) -> None:
        self._game, self._codecs, self._timeline = game, codecs.public, timeline
        self._local: LocalWorld | None = None
        self._nearby: Nearby[Any, Any] | None = None
        self._began = 0
        self._acted = 0

    def nearby(self, live: Nearby[Any, Any]) -> Nearby[Any, Any]:
        """`live`, with the world as it is likely to be at the start of its tick."""
        timeline = self._timeline
        if not 0 < live.tick - 1 - timeline.tick <= MAX_TICKS:
            return live
        if self._nearby is None or self._nearby.tick != live.tick:
            try:
                local = self._step_to(live)
            except Exception:  # the game's: it may need what only a settled step has
                self._local = None
                return live
            self._nearby = Nearby(live.tick, local.world, local.scenery, live.players, live.tracks)
            self._nearby.profiles = local.profiles
        return self._nearby

    def _step_to(self, live: Nearby[Any, Any]) -> LocalWorld:
        timeline, local = self._timeline, self._local
        inputs = {player: timeline.bodies[player].input for player in sorted(timeline.players)}
        settled = Settled(live, timeline.tick, inputs, timeline.wake_at, timeline.admin_state.held)
        # A bot that has no actions waiting counts on seeing their results.
        acted = sum(seat.acted for seat in timeline.seats.values())
        is_fresh = live.tick < self._began + REFRESH_TICKS and acted == self._acted
        is_fresh = is_fresh and bool(local and local.steps and local.tick >= timeline.tick)
        if not (local and is_fresh and local.players == live.players):
            local = self._local = LocalWorld(self._game, self._codecs, settled, predicts=True)
            self._began, self._acted = live.tick, acted
        given = tick_inputs(settled, input_changes(live.tracks, timeline.tick), live.tick - 1)
        while local.tick < live.tick - 1:
            local.step(given[local.tick + 1])
        return local
