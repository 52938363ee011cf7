"""The server's end of one content channel."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from gameod.content.codecs.unit import MAX_BODY
from gameod.content.delivery.flow_control import FlowControl
from gameod.content.delivery.messages import (
    MAX_DEMAND,
    MAX_WANTS,
    Begin,
    Covered,
    Demand,
    Finished,
    Got,
    Have,
    Look,
    Record,
    Supply,
    Want,
    WantClip,
    read_demand,
)
from gameod.content.delivery.pack_index import PackIndex
from gameod.content.delivery.schedule import Method, Plan, Schedule
from gameod.content.pack.file import Pack, pack_pieces
from gameod.net.framing import Frames, frame
from gameod.net.link.congestion_control import CongestionController
from gameod.net.message import Malformed, encode
from gameod.net.token_bucket import TokenBucket

REPLAN_SECONDS = 0.05, 1.0
"""The shortest time for which a plan stands, and the longest: things move, and links change."""
USUAL_IN_SCOPE = 150
"""A plan of more things costs more, and stands for longer in proportion."""
OPENING_SECONDS, OPENING_SHARE = 10.0, 0.25
"""Until a newcomer's first view has been sent, and for so long at most, play may have only this
share of a narrow link. Its updates are then fewer, which harms less than a queue would."""
MESSAGE_RATE, MESSAGE_BURST = 100, 1000
"""A second and at once, beyond the answers that a viewer owes. A `Library` sends 10 a second."""
HAVES_PER_UNIT = 3
"""When it is mentioned, and each time that the viewer turns from its peers to the server."""


class Channel(NamedTuple):
    """The stream to one viewer."""

    write: Callable[[bytes], None]
    rtt: float
    congestion: CongestionController | None = None
    """Of a link that shares the path."""
    eager: bool = False
    """Whether the viewer has nothing, and is sent the first records without a word from it."""


def _copy(pack: Pack) -> Plan:
    for piece in pack_pieces(pack):
        yield from (Record(piece[at : at + MAX_BODY]) for at in range(0, len(piece), MAX_BODY))
    yield Finished()


class ContentSender:
    def __init__(
        self,
        pack_index: PackIndex,
        schedule: Schedule,
        channel: Channel,
        now: float,
    ) -> None:
        self._pack_index, self._schedule, self._method = pack_index, schedule, schedule.method
        self._write, rtt, self._congestion, self._eager = channel
        self._begun = self._eager
        self._copying = False
        self._flow = FlowControl(rtt, now)
        x, y, facing = pack_index.scene.setting.start
        self._look, self._guessed = Look(x, y, facing % 360), True
        self._plan: Plan = iter(())
        self._planned_at, self._stale = -math.inf, False
        self._frames, self._unsent = Frames(MAX_DEMAND), bytearray()
        self._unanswered: deque[tuple[int, bytes]] = deque()
        """Units, each with the place in the channel where it was mentioned."""
        self._wants = 0
        self._playing = False
        self._shared = 0
        self._opening_until, self._yielding = now + OPENING_SECONDS * self._eager, False
        self._messages = TokenBucket(MESSAGE_RATE, MESSAGE_BURST, now)
        self._owed: dict[type, int] = {
            Got: 0,
            Have: HAVES_PER_UNIT * len(pack_index.units),
            Want: MAX_WANTS,
            WantClip: MAX_WANTS,
        }
        """How many messages of a kind the viewer has cause to send, at any rate."""
        self._queue(pack_index.opening)

    def received(self, data: bytes, now: float) -> None:
        """Raises Malformed."""
        self._frames.feed(data)
        messages = self._frames.take_all()
        if not messages:  # or empty pieces would be free
            self._charge(now)
        for encoded in messages:
            message = read_demand(encoded)
            if self._owed.get(type(message)):
                self._owed[type(message)] -= 1
            else:
                self._charge(now)
            self._hear(message, now)

    def _charge(self, now: float) -> None:
        if not self._messages.take(1, now):
            raise Malformed(f"over {MESSAGE_RATE} messages a second")

    @property
    def opening(self) -> bool:
        """Whether the viewer still waits for its first view."""
        return not self._playing

    @property
    def busy(self) -> bool:
        """Whether it has something to write, and waits only for the link."""
        return self._begun and bool(self._unsent)

    def needs_pacing(self, now: float) -> bool:
        return self._flow.needs_pacing(now)

    def plan_is_due(self, now: float) -> bool:
        cost = max(self._schedule.in_scope / USUAL_IN_SCOPE, 1)
        due = now - self._planned_at >= cost * REPLAN_SECONDS[not self._stale]
        return due and self._begun and not self._copying

    def plan(self, now: float, seconds: float) -> int:
        """Plan anew, at a game time. Returns about how many things that will look at."""
        if not self._copying:
            self._plan = self._schedule.plan(self._look, self._guessed, self._flow.rate, seconds)
        self._planned_at, self._stale = now, False
        return self._schedule.in_scope

    def write_content(self, now: float, allowance: float) -> int:
        """Write what the link has room for. Returns the number of bytes."""
        flow, before = self._flow, self._flow.sent
        if self._congestion:
            self._share(self._congestion, now)
        while self._begun and flow.sent - before < allowance:
            size = flow.size(self._playing)
            self._fill(1)
            if not self._unsent or not flow.ready(now):
                break
            self._fill(size)
            data = bytes(self._unsent[:size])
            del self._unsent[:size]
            flow.wrote(len(data), now)
            self._owed[Got] += 1
            self._write(data)
            if self._congestion and not flow.starved:
                self._congestion.shared_at, self._congestion.shared_rate = now, flow.rate
        return flow.sent - before

    def _share(self, congestion: CongestionController, now: float) -> None:
        flow, before = self._flow, self._shared
        self._shared = congestion.total
        flow.share(self._shared - before, now)
        if flow.narrow and not (self._guessed or self._playing) and now < self._opening_until:
            congestion.rate, self._yielding = min(congestion.rate, OPENING_SHARE * flow.rate), True
        elif self._yielding:
            congestion.rate, self._yielding = max(congestion.rate, flow.rate), False

    def _fill(self, size: int) -> None:
        while len(self._unsent) < size and (message := next(self._plan, None)):
            self._queue(message)

    def _queue(self, message: Supply) -> None:
        self._unsent += frame(encode(message))
        self._playing |= isinstance(message, Covered)
        self._note_mentions(0 if self._eager else self._flow.sent + len(self._unsent))

    def _note_mentions(self, place: int) -> None:
        schedule = self._schedule
        if place:
            self._unanswered.extend((place, unit) for unit in schedule.mentions)
        else:
            schedule.cleared.update(schedule.mentions)
        schedule.mentions.clear()

    def _begin(self, message: Begin) -> None:
        if message.copy and not self._begun:
            self._copying, self._plan = True, _copy(self._pack_index.pack)
        self._begun = self._stale = True
        self._schedule.finished = False
        self._schedule.method = Method.BASES_ONLY if message.bases_only else self._method
        if not self._copying:
            self._plan = iter(())

    def _hear(self, message: Demand, now: float) -> None:
        if isinstance(message, Got):
            self._flow.credit(message.count, now)
            self._note_mentions(0)  # the parts of models that it has, which it has answered for
            while self._unanswered and self._unanswered[0][0] <= message.count:
                self._schedule.cleared.add(self._unanswered.popleft()[1])
        elif isinstance(message, Have):
            self._schedule.have(message.unit, message.records)
        elif isinstance(message, Begin):
            self._begin(message)
        elif isinstance(message, Look):
            self._look = message
            self._stale = True
            self._flow.slack = message.busy_ms / 2000
            if self._guessed:
                self._guessed, self._planned_at = False, -math.inf
        elif isinstance(message, WantClip):
            self._stale |= self._schedule.play(message.unit)
        elif self._wants < MAX_WANTS:
            self._wants, self._stale = self._wants + 1, True
            self._schedule.want(message.name)
        else:
            raise Malformed(f"more than {MAX_WANTS} units were asked for by name")
