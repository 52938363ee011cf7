"""The player's own body: commands on their way to the home, and the prediction of their effect."""

from collections import deque
from typing import Any

from gameod.client.replica import Replica
from gameod.game import TICK_RATE, AnyGame, Track
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.codec.limits import MAX_COMMAND_BYTES, check_size
from gameod.protocol.inputs.commands import CommandQueue, Queued
from gameod.protocol.mirror_player import Commands, Placed

MAX_HISTORY = 8 * TICK_RATE
"""Commands that are kept: one a tick, for longer than a failover takes."""
MAX_PER_MESSAGE = 128
MAX_PER_TICK = 16
"""More than hands can press in a slow frame, and less than a home's limit on the rate."""
HANDOVER_TICKS = TICK_RATE // 4
"""A command given with no home is still obeyed so much later, if the body has kept moving."""


class Predictor:
    """Numbers and keeps the player's commands, and runs them ahead of the home's last update."""

    def __init__(self, game: AnyGame, codecs: GameCodecs) -> None:
        self._game, self._codecs = game, codecs
        self._life: tuple[str, int, int] | None = None
        """The match, the player and the tick of birth, of the body that is steered."""
        self._epoch = self._wake = 0
        self._number = self._sent = 0
        """Of the last command given, and of the last sent on this link."""
        self._history: deque[Queued] = deque(maxlen=MAX_HISTORY)
        self._lost: deque[Queued] = deque()
        """Commands that a change of home undid, to be given again as their new ticks come."""
        self._homeless: deque[Queued] = deque(maxlen=MAX_PER_TICK)
        """The newest of the commands given between two homes."""
        self._announce = False
        self.longest_rest = 0
        """Ticks."""

    def follow(self, replica: Replica, me: int, tick: int, replay: bool) -> bool:
        """Notice a new body or a new home. Returns whether the home should be told at once."""
        placed = replica.placed.get(me)
        life = None if placed is None else (replica.match, me, placed.born)
        if life != self._life or (placed and placed.epoch != self._epoch):
            self._lost.clear()
            if placed and life == self._life:
                self.longest_rest = max(self.longest_rest, tick - placed.tick)
                if replay:
                    self._lost.extend(self._undone(placed, tick))
            self._life, self._wake = life, tick
            self._epoch = placed.epoch if placed else 0
            self._history.clear()
            self._announce = bool(placed and placed.resting)
        while self._homeless:
            queued = self._homeless.popleft()
            if placed and not placed.resting and tick - queued.tick <= HANDOVER_TICKS:
                self._lost.append(queued)
        while self._lost and self._lost[0].tick <= tick:
            queued = self._lost.popleft()
            self._add(queued.tick, queued.command)
        return self._announce

    def command(self, command: Any, tick: int) -> None:
        history = self._history
        self._check(command)
        flooded = len(history) >= MAX_PER_TICK and history[-MAX_PER_TICK].tick >= tick
        if self._life and not flooded:
            self._lost.clear()
            self._add(tick, command)

    def command_later(self, command: Any, tick: int) -> None:
        """The last home has let the player go, and the next has yet to be heard."""
        self._check(command)
        self._homeless.append(Queued(0, tick, command))

    def resend(self) -> None:
        """There is a new link. The home ignores the commands that it already has."""
        self._sent, self._announce = 0, self._life is not None

    def take(self, applied: int) -> Commands | None:
        """The commands gathered since the last call."""
        first = max(self._sent, applied)
        if first >= self._number and not self._announce:
            return None
        fresh: list[tuple[int, int, bytes]] = []
        size = 0
        for queued in self._pending(first)[-MAX_PER_MESSAGE:]:
            data = self._codecs.command.encode(queued.command)
            size += len(data)
            if size > MAX_COMMAND_BYTES:  # the rest go in the next message
                break
            fresh.append((queued.number, queued.tick, data))
        if not fresh and not self._announce:
            return None
        self._sent = fresh[-1][0] if fresh else self._number
        self._announce = False
        return Commands(self._epoch, self._wake, fresh)

    def predict(self, replica: Replica, me: int) -> None:
        """Run the commands that the home has not yet applied, just as it will."""
        confirmed = replica.confirmed.get(me)
        if confirmed is None or confirmed.epoch != self._epoch:
            return
        pending = deque(self._pending(replica.update.applied))
        if not (pending or confirmed.resting):
            replica.nearby.tracks[me] = confirmed
            return
        tick, states = replica.update.tick + 1, list(confirmed.states)
        if confirmed.resting:
            tick = max(tick, self._wake)
            states = [(tick, states[-1][1])]
        track = replica.nearby.tracks[me] = Track(self._game.advance, self._epoch, states)
        queue = CommandQueue(self._game)
        last = (pending[-1].tick if pending else 0) + MAX_HISTORY
        while (pending or queue.due is not None) and tick < last:
            if queue.due is None:  # nothing happens until the next command
                tick = max(tick, pending[0].tick)
            while pending and pending[0].tick <= tick:
                queue.push(pending.popleft())
            before = track.at(tick)
            after = queue.apply(before, tick, replica.nearby, self._codecs.body)
            if after != before:
                states.append((tick, after))
            tick += 1

    def _undone(self, placed: Placed, tick: int) -> list[Queued]:
        """The commands that the last home did not apply, with the ticks to give them again at."""
        if not placed.resting:  # it drove on, through the tick of its release too
            return [queued for queued in self._history if queued.tick >= placed.tick - 1]
        rest = tick - placed.tick
        undone = (queued for queued in self._history if queued.tick >= placed.tick)
        return [queued._replace(tick=queued.tick + rest) for queued in undone]

    def _check(self, command: Any) -> None:
        """A wrong type or size should fail here, at its caller."""
        check_size("the command", len(self._codecs.command.encode(command)), MAX_COMMAND_BYTES)

    def _add(self, tick: int, command: Any) -> None:
        self._number += 1
        latest = self._history[-1].tick if self._history else tick
        self._history.append(Queued(self._number, max(tick, latest), command))

    def _pending(self, after: int) -> list[Queued]:
        count = min(self._number - after, len(self._history))
        return [self._history[-back] for back in range(count, 0, -1)] if count > 0 else []
