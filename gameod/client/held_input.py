"""The player's own input in a `Simulation`: each change, until it has been settled."""

from collections import deque
from typing import Any

from gameod.client.replica import Replica
from gameod.game import TICK_RATE, AnySimulation, Track
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.codec.limits import MAX_COMMAND_BYTES, check_size
from gameod.protocol.inputs.commands import MAX_QUEUED, Queued
from gameod.protocol.mirror_player import Commands
from gameod.space.analog import same_presses

MAX_UNSETTLED = 16 * TICK_RATE
"""Changes that are kept: one a tick, for much longer than a failover takes."""
MAX_AHEAD = 16
"""Ticks. Changes that come faster than ticks wait so long; then an int counts as analog too."""
MAX_WAITING = MAX_QUEUED
"""Ticks. Past this a change replaces the last, whatever it is, so that control soon returns."""


class HeldInput:
    """Gives each change a number and a tick of its own.

    The player's body says which number it holds. So whatever a lost home took with it is sent
    again to the next, and nothing twice.
    """

    def __init__(self, game: AnySimulation, codecs: GameCodecs) -> None:
        self._codecs, self._delay = codecs, game.input_delay
        self.wanted = game.command_type()
        """The last that was given."""
        self._life: tuple[str, int, int] | None = None
        """The match, the player, and the tick at which the seat was taken."""
        self._epoch = self._wake = 0
        self._changes: deque[Queued] = deque(maxlen=MAX_UNSETTLED)
        self._number = self._sent = self._ever_sent = 0
        """Of the last change, the last that this home was sent, and the last that any was."""
        self._confirmed = 0
        """The number of the last change that the home is known to have applied."""
        self._announce = False
        self.longest_rest = 0
        """Ticks."""

    def follow(self, replica: Replica, me: int, tick: int, replay: bool) -> bool:
        """Notice a new seat or a new home. Returns whether the home should be told at once."""
        placed, track = replica.placed.get(me), replica.confirmed.get(me)
        if placed is None or track is None:
            return False
        life = replica.match, me, placed.born
        if life != self._life:
            self._begin(life, track, tick)
        elif placed.epoch != self._epoch:
            self.longest_rest = max(self.longest_rest, tick - placed.tick)
        if placed.epoch != self._epoch:
            self._epoch, self._wake = placed.epoch, tick
            self.resend()
        settled = track.states[0][1].number
        while self._changes and self._changes[0].number <= settled:
            self._changes.popleft()
        self._confirmed = track.states[-1][1].number
        return self._announce

    def command(self, command: Any, tick: int) -> None:
        data = self._codecs.command.encode(command)
        check_size("the input", len(data), MAX_COMMAND_BYTES)
        command = self._codecs.command.decode(data)  # as the home gets it, and not the caller's
        if command == self.wanted:
            return
        self.wanted = command
        tick += self._delay
        changes = self._changes
        if changes and self._replaces_last(command, tick):
            changes[-1] = changes[-1]._replace(command=command)
        else:
            self._add(command, max(tick, changes[-1].tick + 1) if changes else tick)

    command_later = command

    def resend(self) -> None:
        """There is a new link or a new home. It ignores the changes that it already has."""
        self._sent = 0
        self._announce = self._life is not None

    def take(self, applied: int) -> Commands | None:
        """The changes that the home lacks, as many as it has room for."""
        if self._life is None:
            return None
        waiting = [queued for queued in self._changes if queued.number > self._confirmed]
        fresh: list[tuple[int, int, bytes]] = []
        size = 0
        for number, tick, command in waiting[:MAX_QUEUED]:
            if number > self._sent:
                data = self._codecs.command.encode(command)
                size += len(data)
                if size > MAX_COMMAND_BYTES:
                    break
                fresh.append((number, tick, data))
                self._sent = number
        self._ever_sent = max(self._ever_sent, self._sent)
        if not fresh and not self._announce:
            return None
        self._announce = False
        return Commands(self._epoch, self._wake, fresh)

    def predict(self, replica: Replica, me: int) -> None:
        """Inputs are predicted with the world, when a picture is asked for."""

    def schedule(self, track: Track[Any], published: int) -> list[tuple[int, Any]]:
        """(tick, input) for each unsettled change, as the home has applied it or will.

        `published` is the last tick of which the home has told.
        """
        applied_at = {held.number: tick for tick, held in track.states}
        newest = track.states[-1][1].number
        schedule: list[tuple[int, Any]] = []
        earliest = max(published, track.states[-1][0]) + 1
        for number, tick, command in self._changes:
            if number in applied_at:
                schedule.append((applied_at[number], command))
            elif number < newest:  # an analog change, of which updates do not tell
                later = min(at for other, at in applied_at.items() if other > number)
                if tick < later:
                    schedule.append((tick, command))
            else:
                overdue = schedule and tick < earliest and schedule[-1][0] > published
                if overdue and same_presses(schedule[-1][1], command):
                    earliest = schedule.pop()[0]
                tick = max(tick, earliest)
                schedule.append((tick, command))
                earliest = tick + 1
        return schedule

    def _begin(self, life: tuple[str, int, int], track: Track[Any], tick: int) -> None:
        """The seat may have been another client's, whose last changes the home may still hold."""
        held = track.states[-1][1]
        early = [queued.command for queued in self._changes] if self._life is None else []
        self._life, self._epoch = life, -1
        self._changes.clear()
        self._number = self._ever_sent = held.number and held.number + MAX_QUEUED
        if not early and held.input != self.wanted:
            early = [self.wanted]
        for wait, command in enumerate(early[-MAX_AHEAD:]):
            self._add(command, tick + wait)

    def _add(self, command: Any, tick: int) -> None:
        self._number += 1
        self._changes.append(Queued(self._number, tick, command))

    def _replaces_last(self, command: Any, tick: int) -> bool:
        """Whether the last change can give up its tick without the loss of a press."""
        changes = self._changes
        last = changes[-1]
        wait = last.tick - tick
        if last.number <= self._ever_sent or wait < 0:
            return False
        if same_presses(last.command, command, whole_numbers=wait >= MAX_AHEAD):
            return wait > 0
        only_drifted = len(changes) > 1 and same_presses(changes[-2].command, last.command)
        return only_drifted or wait >= MAX_WAITING
