"""Runs a `Simulation` from the settled world to the present, and again when a guess was wrong."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from gameod.client.cues import Cues
from gameod.client.picture import Picture, Shown
from gameod.client.pose_smoothing import PoseSmoother
from gameod.game import AnySimulation, Outcome, Pose
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.inputs.commands import describe_error
from gameod.protocol.inputs.local_world import LocalWorld, Settled, TickInput

FRAME_SECONDS = 0.007
"""Of a frame, what replaying may take. A longer rollback is spread over several frames."""
COST_SAMPLES = 16
MAX_COST_RISE = 4
"""One sample counts as at most so many times the mean: the process may have been put aside."""

Inputs = Mapping[int, TickInput]
"""By tick."""


class StepCost:
    """How long the game's step takes on this machine, by a clock that the driver gives."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.seconds = 0.0
        self._samples = 0

    def add(self, seconds: float, steps: int) -> None:
        if steps:
            sample = seconds / steps
            if self.seconds:
                sample = min(sample, MAX_COST_RISE * self.seconds)
            self._samples = min(self._samples + 1, COST_SAMPLES)
            self.seconds += (sample - self.seconds) / self._samples


class _Prediction:
    """One run of steps from a settled world, and what it assumed."""

    def __init__(self, local: LocalWorld, revision: object) -> None:
        self.local, self.revision = local, revision
        self.began = local.tick
        self.assumed: dict[int, TickInput] = {}
        self.cues: list[Outcome] = []
        """Those that have not been handed on."""

    def holds(self, settled: Settled, revision: object, inputs: Inputs) -> bool:
        """Whether a new run would come to the same world."""
        if revision != self.revision or self.local.tick < settled.tick:
            return False
        if any(inputs.get(tick) != given for tick, given in self.assumed.items()):
            return False
        self.assumed = {tick: given for tick, given in self.assumed.items() if tick > settled.tick}
        return True


class Rollback:
    """The shown prediction goes on until its replacement has caught up, so no frame is long."""

    def __init__(self, game: AnySimulation, codecs: GameCodecs, cost: StepCost, cues: Cues) -> None:
        self._game, self._codecs, self._cost, self._cues = game, codecs, cost, cues
        self.depth = self.count = 0
        """The ticks that the last rollback replayed, and how many there have been."""
        self.error: str | None = None
        """What the game raised, while that cuts the prediction short."""
        self._shown: _Prediction | None = None
        self._next: _Prediction | None = None
        self._smoother = PoseSmoother(game.metre)
        self.tick: int | None = None
        """The last that was shown."""
        self._share = self._time = 0.0
        self._limit = self._limit_from = -1
        """The last tick that can be predicted without an error, and from which settled one."""
        self._stepping: LocalWorld | None = None

    def show(self, settled: Settled, revision: object, inputs: Inputs, time: float) -> Picture:
        """`inputs` reach from the settled tick to `time`, and before it as far as is known.

        `revision` changes when the settled world is not what its inputs would have made it.
        """
        target = max(math.floor(time), settled.tick)
        if self._limit_from == settled.tick:
            target = min(target, self._limit)
        else:
            self.error = None
        while True:
            try:
                local = self._predict(settled, revision, inputs, target)
                break
            except Exception as error:  # the game's: it may need what this viewer is not told
                failed = self._stepping.tick if self._stepping else settled.tick
                if failed <= settled.tick and target == settled.tick:
                    raise
                self.error = describe_error(error)
                target = max(min(failed, target) - 1, settled.tick)
                self._limit, self._limit_from = target, settled.tick
                self._shown = self._next = None
        self.tick = local.tick
        self._share = max(0, min(time - local.tick, 1))
        poses = self._smoother.show(self._share, max(time - self._time, 0))
        self._time = time
        held = inputs[local.tick].inputs if local.tick in inputs else settled.inputs
        profile = local.profiles.known_copy(next(iter(settled.nearby.profiles), None))
        return Picture(
            time, shown_players(poses, held, time), local.share(), local.scenery, poses, profile
        )

    def _predict(
        self, settled: Settled, revision: object, inputs: Inputs, target: int
    ) -> LocalWorld:
        deadline = self._cost.clock() + FRAME_SECONDS
        shown = self._shown
        if shown and not settled.tick <= shown.local.tick <= target:
            shown = self._shown = self._next = None
        if following := self._next:
            local = following.local
            if local.tick < settled.tick or local.players != settled.nearby.players:
                self._next = None
        if not self._next and not (shown and shown.holds(settled, revision, inputs)):
            self._next = _Prediction(
                LocalWorld(self._game, self._codecs, settled, predicts=True), revision
            )
        if self._next:
            can_wait = shown and shown.local.players == settled.nearby.players
            self._catch_up(self._next, inputs, target, deadline if can_wait else math.inf)
        assert self._shown
        shown = self._shown
        self._run(shown, inputs, target - 2, deadline + FRAME_SECONDS)
        if shown.local.tick != self.tick:
            self._smoother.advance(self._poses(shown))
        for _ in range(min(target - shown.local.tick, 2)):
            self._run(shown, inputs, shown.local.tick + 1)
            self._smoother.advance(self._poses(shown))
        self._cues.predicted([cue for cue in shown.cues if cue.tick > settled.tick])
        shown.cues.clear()
        return shown.local

    def _catch_up(self, run: _Prediction, inputs: Inputs, target: int, deadline: float) -> None:
        """Show `run`, if it can reach the tick that was last shown."""
        if self.tick is not None and self.tick >= run.began:
            meeting = min(self.tick, target)
            self._run(run, inputs, meeting - 1, deadline)
            if run.local.tick < meeting - 1:
                return
            before = self._poses(run)
            self._run(run, inputs, meeting)
            self.depth = meeting - run.began
            self.count += 1
            self._smoother.correct(before, self._poses(run), self._share, self.depth)
            self.tick = meeting
        self._shown, self._next = run, None
        self._cues.roll_back()

    def _run(self, run: _Prediction, inputs: Inputs, tick: int, deadline: float = math.inf) -> None:
        local, clock = run.local, self._cost.clock
        if local.tick >= tick:
            return
        self._stepping = local
        began = now = clock()
        steps = local.steps
        while local.tick < tick and now < deadline:
            given = run.assumed[local.tick + 1] = inputs[local.tick + 1]
            run.cues += local.step(given)
            now = clock()
        self._cost.add(now - began, local.steps - steps)

    def _poses(self, run: _Prediction) -> Mapping[Hashable, Pose]:
        self._stepping = run.local
        poses = self._game.poses(run.local.world)
        for key, pose in poses.items():
            if not isinstance(pose, Pose):
                raise TypeError(f"poses gives {pose!r} for {key!r}, but must give a Pose(x, y)")
        return poses


def shown_players(
    poses: Mapping[Hashable, Pose], inputs: Mapping[int, Any], time: float
) -> dict[int, Shown[Any]]:
    return {
        player: Shown(held, time, pose.x, pose.y, pose.facing)
        for player, held in inputs.items()
        if (pose := poses.get(player))
    }
