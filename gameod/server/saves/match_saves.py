"""Saves one copy of a match for as long as it runs, and puts its leavers' profiles back.

Every member has the same settled state, so each writes to its own disk and no save crosses a link.
"""

from collections import deque

from gameod.game import TICK_RATE
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Stored
from gameod.protocol.store import Record
from gameod.rules import change_rules
from gameod.server.cluster.checksums import CHECKSUM_TICKS
from gameod.server.cluster.match import Match, MatchState
from gameod.server.disk import needs_store
from gameod.server.room_context import RoomContext
from gameod.server.saves import format
from gameod.server.saves.capture import Capture, Capturer, Parts
from gameod.server.saves.grants import StoredGrants
from gameod.server.saves.profile_leases import ProfileLeases, RoomLease
from gameod.server.saves.save_writer import SaveWriter
from gameod.server.settings import ServerSettings
from gameod.server.store.store import Store
from gameod.server.store.tasks import Steps, Task, Unavailable, Unreadable

PROVING_TICKS = 2
"""A save is written once so many more have been settled, so that it is no state that fails."""
SLICE_SECONDS = 0.008
"""Between two slices of a capture, so that a tick has two or three."""
UNCHANGED_SAVE_TICKS = 4 * CHECKSUM_TICKS
"""Between saves of a sleeping game. Only its tick moves on, which shows that the room lives."""
MAX_UNAGREED = 8
"""Saves that wait for the other mirrors' checksums."""
MAX_RELEASES = 32
"""At once. Each is three requests to the store."""
LEASE_CHECK_SECONDS = 2.0
LAST_SAVE_SECONDS = 1.5
"""How long a mirror that is stopping waits for its last save."""


class MatchSaves:
    def __init__(
        self,
        context: RoomContext,
        settings: ServerSettings,
        codecs: GameCodecs,
        store: Store,
        room: RoomLease,
        match: Match,
        state: MatchState,
    ) -> None:
        self._context, self._settings, self._store = context, settings, store
        self._room, self._match, self._timeline = room, match, state.timeline
        game, rules = settings.game, change_rules(settings.rules, context.rules)
        self._leases = ProfileLeases(store, game, settings.game_name)
        self.grants = StoredGrants(context, store, self._leases, room, lambda: match.frontier)
        self.fenced = False
        """Whether another has taken the room's lease, so that nothing more can be saved."""
        self._capturer = Capturer(game, codecs, state.timeline, rules)
        self._capture: tuple[int, Capture] | None = None
        self._slice_at = 0.0
        self._unagreed: deque[tuple[int, Parts]] = deque(maxlen=MAX_UNAGREED)
        self._writer = SaveWriter(store.replicas, room)
        self._releases: dict[tuple[str, int], Task[None]] = {}
        self._ended: set[tuple[str, int]] = set()
        """Those releases that have failed, or whose event is published."""
        self._watch = store.start(self._watch_lease()) if needs_store(game) else None
        self._has_saved = True
        """Whether the store may hold a save, which an empty one must replace once it is stale."""
        self._stopped_at: float | None = None
        self._write_problem = self._lease_problem = self._logged = ""

    @property
    def busy(self) -> bool:
        """Whether it has work for the room's next turn, which should come soon."""
        return self._capture is not None or self.stopped

    @property
    def stopped(self) -> bool:
        return self._stopped_at is not None

    @property
    def trouble(self) -> str:
        """Why saves are not durable just now, if so."""
        return self._write_problem or self._lease_problem

    @property
    def finished(self) -> bool:
        """After `stop`, whether the last save is on each disk in reach, or has had its time."""
        if self._stopped_at is None:
            return False
        is_late = self._store.now - self._stopped_at > LAST_SAVE_SECONDS
        return is_late or all(map(self._writer.has_written, self._store.replicas.names))

    @property
    def last_saved(self) -> bool:
        return self._writer.has_written(self._store.replicas.me)

    def settled(self, asleep: bool) -> None:
        """Call it after each tick. A save is of one at which the mirrors compare their states."""
        tick = self._timeline.tick
        is_unchanged = asleep and tick - self._timeline.stepped_at > CHECKSUM_TICKS
        if tick % (UNCHANGED_SAVE_TICKS if is_unchanged else CHECKSUM_TICKS) == 0:
            self._finish_capture()
            self._begin_capture()
            self._slice_at = self._store.now + 1 / TICK_RATE  # this tick has done its share

    def tick(self, leads: bool, now: float) -> list[Stored]:
        """One member `leads`. Returns events for it to publish."""
        replicas = self._store.replicas
        if self._stopped_at is not None:
            self._writer.tick(replicas.names, now)
            self._write_problem = self._writer.problem
            return []
        if now >= self._slice_at:
            self._slice_at = now + SLICE_SECONDS
            self._continue_capture()
        agreed = min(self._match.agreed, self._timeline.tick - PROVING_TICKS)
        while self._unagreed and self._unagreed[0][0] <= agreed:
            self._writer.offer(*self._unagreed.popleft(), writer=replicas.me)
        writes = leads or not replicas.disk.shared
        self._writer.tick([replicas.me] if writes else [], now)
        self._write_problem = self._writer.problem if writes else ""
        self._log_trouble()
        return self._release() if leads else []

    def stop(self, closed: bool, now: float) -> None:
        """No later tick will be settled here. If `closed`, none will be anywhere."""
        self.close()
        self._stopped_at = now
        self._finish_capture()
        if self._match.checksums.disputed:
            return
        self._unagreed.clear()
        self._begin_capture()
        self._finish_capture()
        for tick, parts in self._unagreed:
            last = {**parts, format.CLOSED: b""} if closed else parts
            self._writer.offer(tick, last, writer=f"{self._store.replicas.me} at its end")

    def close(self) -> None:
        self.grants.keep_only(())
        for task in (*self._releases.values(), self._watch):
            if task:
                task.cancel()

    def _begin_capture(self) -> None:
        tick = self._timeline.tick
        if self._is_worth_saving():
            head = format.Head(
                lock=self._context.lock,
                picked=self._context.rules,
                mirrors=tuple(member.name for member in self._match.view.members),
                time=self._settings.wall_clock(),
                persistent=self._settings.game.persistent,
            )
            self._capture = tick, self._capturer.capture(head)
            self._has_saved = True
        elif self._has_saved:
            self._unagreed.append((tick, {}))
            self._has_saved = False

    def _is_worth_saving(self) -> bool:
        """A match that only resumes needs no save until it has something that would be missed."""
        if needs_store(self._settings.game):
            return True
        timeline, admin_state = self._timeline, self._timeline.admin_state
        if admin_state.held or admin_state.roster is not None:
            return True
        return self._context.wanted and any(timeline.scoreboard.scores.values())

    def _continue_capture(self) -> None:
        if self._capture:
            tick, capture = self._capture
            try:
                next(capture)
            except StopIteration as stop:
                self._unagreed.append((tick, stop.value))
                self._capture = None

    def _finish_capture(self) -> None:
        while self._capture:
            self._continue_capture()

    def _release(self) -> list[Stored]:
        tick, stored = self._timeline.tick, []
        leavers = self._timeline.profiles.leavers
        for (id, lease), task in list(self._releases.items()):
            holding = leavers.get(id)
            if holding is None or holding.lease != lease:
                self._releases.pop((id, lease)).cancel()
            elif task.error:
                self._context.warn(f"a leaver's profile stays in the room's save: {task.error}")
                task.error = None
                self._ended.add((id, lease))
            elif task.done and holding.until < tick and (id, lease) not in self._ended:
                stored.append(Stored(0, id, lease))
                self._ended.add((id, lease))
        self._ended.intersection_update(self._releases)
        for id, holding in leavers.items():
            if len(self._releases) - len(self._ended) >= MAX_RELEASES:
                break
            if (id, holding.lease) not in self._releases:
                steps = self._leases.release(id, holding.lease, self._room)
                self._releases[id, holding.lease] = self._store.start(steps)
        return stored

    def _watch_lease(self) -> Steps[None]:
        """Its own disk may not hear of a higher lease, or be the only one that has."""
        store, lease = self._store, self._room.lease

        def holds(records: list[Record]) -> bool:
            return sum(record.promised <= lease for record in records) >= store.replicas.majority

        while not self.fenced:
            yield LEASE_CHECK_SECONDS
            try:
                records = yield from store.peek(self._room.key, (), holds)
            except (Unavailable, Unreadable) as error:
                self._lease_problem = str(error)
            else:
                self._lease_problem = ""
                self.fenced = not holds(records)

    def _log_trouble(self) -> None:
        if bool(self.trouble) == bool(self._logged):
            return
        self._logged = self.trouble
        if self.trouble:
            self._context.warn(f"the match goes on, but its saves are waiting: {self.trouble}")
        else:
            self._context.log("its saves are being stored again")
