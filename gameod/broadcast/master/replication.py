"""The two ends of the stream that keeps a standby a copy of its master."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from gameod.broadcast.format.standby_protocol import (
    Beat,
    Echo,
    FrameCut,
    JournalEntry,
    PackCopied,
    PassedLine,
    Resign,
    read_from_standby,
    read_to_standby,
)
from gameod.broadcast.format.subscription_protocol import ChatLine
from gameod.broadcast.format.talk_channel import TalkChannel
from gameod.broadcast.master.election import Voters
from gameod.broadcast.master.master import Master
from gameod.content.pack.file import MAX_PACK_BYTES
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import MAX_FRAME, Farewell
from gameod.net.message import Malformed, Message
from gameod.protocol.master_console import Talk

BEAT_SECONDS = 0.1
LOST_SECONDS = 1.0
"""Two that are in step have lost each other after this, which leaves most of the audience's 4 s."""
MAX_COPY_SECONDS = 600.0
"""How far behind a standby that is not in step may be."""
MAX_BACKLOG = 32 << 20
"""Beyond the snapshot and the packs."""
BULK_BYTES = 256_000
"""A larger entry might take as long to send as a loss takes to notice."""


class ReplicationStream:
    """What the two ends share. Its owner calls `tick`, and then looks at `loss`."""

    def __init__(
        self,
        endpoint: Endpoint,
        connection: TlsConnection,
        master: Master,
        channel: TalkChannel,
    ) -> None:
        self._endpoint, self._connection = endpoint, connection
        self._master, self._channel = master, channel
        self.loss: str | None = None
        """Why it has ended."""
        self.has_resigned = False
        """Whether the other end has."""
        self.is_in_step = False
        self.paired_at = connection.began
        """The other end is known to have been paired still after this time."""
        self.voters = Voters()
        """Those of the last beat that the standby is known to have."""
        endpoint.admit(connection)
        connection.handler = self

    def tick(self, now: float) -> None:
        if self._channel.silent(now):
            self.end("it has gone silent")
        self._channel.flush(now)

    def end(self, reason: str) -> None:
        self._endpoint.disconnect(self._connection)
        self.loss = self.loss or reason

    def resign(self, now: float) -> None:
        self._channel.send(Resign())
        self._channel.flush(now)
        self.end("this one is stopping")

    def secured(self, connection: TlsConnection, now: float) -> None:
        """That has happened already."""

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, Talk):
            raise Malformed("not a master's message")
        for said in self._channel.hear(message, now):
            if isinstance(said, Resign):
                self.has_resigned = True
                self.end("it is stopping")
                return
            self._take(said, now)

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self.end(farewell.reason)

    def _take(self, said: Any, now: float) -> None:
        raise NotImplementedError


class _SentBeat(NamedTuple):
    number: int
    sent_at: float
    entries: int
    """The journal's count then."""
    voters: Voters


class Leader(ReplicationStream):
    """The master's end. `on_followed` is called once the other has given up its own claim."""

    def __init__(
        self,
        endpoint: Endpoint,
        connection: TlsConnection,
        master: Master,
        on_followed: Callable[[float], None],
        now: float,
    ) -> None:
        channel = TalkChannel(endpoint, connection, read_from_standby, MAX_FRAME, now)
        super().__init__(endpoint, connection, master, channel)
        self._on_followed = on_followed
        self.is_followed = False
        self._unanswered: deque[_SentBeat] = deque()
        self._last_beat = _SentBeat(0, -math.inf, 0, Voters())
        self._echo: Echo | None = None
        self._beat_after_bulk = 1
        self._last_beat_in_step = -1
        self._max_backlog = MAX_BACKLOG

    @property
    def electorates(self) -> set[Voters]:
        """Each set of voters that the standby may be going by."""
        return {self.voters, *(beat.voters for beat in self._unanswered)}

    @property
    def _may_take_over(self) -> bool:
        """Whether the last beat that the standby has may be one that said it was in step."""
        return self._echo is not None and self._echo.number <= self._last_beat_in_step

    def tick(self, now: float) -> None:
        waited = now - self._unanswered[0].sent_at if self._unanswered else 0
        if waited > (LOST_SECONDS if self._may_take_over else MAX_COPY_SECONDS):
            self.end("it does not answer")
        elif self._channel.backlog > self._max_backlog:
            self.end("it cannot keep up")
        elif self._echo and not self.loss:
            if self._echo.number >= self._beat_after_bulk and waited < LOST_SECONDS / 2:
                self.is_in_step = True
            has_news = self._master.journal.count != self._last_beat.entries
            if has_news or now - self._last_beat.sent_at >= BEAT_SECONDS:
                self._beat(now)
        super().tick(now)

    def end(self, reason: str) -> None:
        super().end(reason)
        if self.is_followed:
            self._master.journal.send = None

    def _beat(self, now: float) -> None:
        journal, voters = self._master.journal, self._master.mirror_connection.mirrors
        self._last_beat = beat = _SentBeat(self._last_beat.number + 1, now, journal.count, voters)
        self._unanswered.append(beat)
        if self.is_in_step:
            self._last_beat_in_step = beat.number
            journal.hold()
        clock = self._echo.clock if self._echo else None
        self._channel.send(Beat(beat.number, clock, self.is_in_step, sorted(voters)))

    def _send_entry(self, entry: JournalEntry) -> None:
        """The standby is out of step while it gets something large, or the broadcast would wait."""
        size = len(entry.file) if isinstance(entry, PackCopied) else 0
        if isinstance(entry, FrameCut):
            size = len(entry.data) + len(entry.keyframe)
        if size > BULK_BYTES:
            self.is_in_step = False
            self._beat(self._endpoint.now)
            self._beat_after_bulk = self._last_beat.number + 1
            self._max_backlog = max(self._max_backlog, MAX_BACKLOG + size)
        self._channel.send(entry)

    def _take(self, said: Echo | PassedLine, now: float) -> None:
        journal = self._master.journal
        if isinstance(said, PassedLine):
            self._master.hear_chat(said.line, now)
        elif not self.is_followed and said.number == 0:
            self.is_followed, self._echo = True, said
            self._on_followed(now)
            for entry in self._master.snapshot(now):
                self._channel.send(entry)
            self._max_backlog += self._channel.backlog
            journal.send = self._send_entry
        elif self._unanswered and self._unanswered[0].number == said.number:
            beat, self._echo = self._unanswered.popleft(), said
            self.paired_at, self.voters = beat.sent_at, beat.voters
            journal.commit(beat.entries)
            if not self._may_take_over:
                journal.release()
        else:
            raise Malformed("an echo is out of order")


class Follower(ReplicationStream):
    """The standby's end."""

    def __init__(
        self, endpoint: Endpoint, connection: TlsConnection, master: Master, now: float
    ) -> None:
        channel = TalkChannel(endpoint, connection, read_to_standby, MAX_PACK_BYTES, now)
        super().__init__(endpoint, connection, master, channel)
        self._echo(0, now)

    def tick(self, now: float) -> None:
        if self.is_in_step and now - self._channel.heard_at > LOST_SECONDS:
            self.end("it has gone silent")
        super().tick(now)

    def pass_on(self, line: ChatLine) -> None:
        if self._channel.backlog < MAX_FRAME:
            self._channel.send(PassedLine(line))

    def _echo(self, number: int, now: float) -> None:
        self._channel.send(Echo(number, now))
        self._channel.flush(now)

    def _take(self, said: JournalEntry | Beat, now: float) -> None:
        if not isinstance(said, Beat):
            self._follow(said, now)
            return
        self.is_in_step, self.voters = said.is_in_step, Voters(said.voters)
        if said.clock is not None:
            self.paired_at = said.clock
        self._echo(said.number, now)

    def _follow(self, entry: JournalEntry, now: float) -> None:
        try:
            self._master.follow(entry, now)
        except Malformed:
            self.is_in_step = False  # the copy is spoilt
            raise
