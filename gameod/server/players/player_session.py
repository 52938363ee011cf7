"""A player's link to this mirror."""

import hashlib
from collections.abc import Iterable
from random import Random
from typing import Any

from gameod.net.handshake import Farewell
from gameod.net.link.link import Link
from gameod.net.message import Malformed
from gameod.net.player_key import key_fingerprint
from gameod.net.text import chat_bucket, checked_chat
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.game_time import SharedTime
from gameod.protocol.inputs.commands import MAX_QUEUED
from gameod.protocol.introductions import CONTENT_PEERS, introductions
from gameod.protocol.mirror_player import (
    Acted,
    Actions,
    Commands,
    ContentPeer,
    FromPlayer,
    MirrorList,
    PlayerHello,
    SetReady,
    Speak,
    WantWorlds,
    read_from_player,
)
from gameod.server.players.action_queue import ActionQueue
from gameod.server.players.interest_management import Interest
from gameod.server.players.live_updates import UpdateSender
from gameod.server.players.player_input import PlayerInput
from gameod.server.room_context import RoomContext
from gameod.server.simulation.settled_timeline import SettledTimeline

RELOAD_SECONDS = 8.0
"""How long a closed page keeps its seat: time for a slow phone to start Pyodide again."""
SILENT_SECONDS = 15.0
CLOSED_SECONDS = 3.0
"""How long a silent player keeps the seat: with its TLS stream open, and with it closed."""
CONTESTED_SECONDS = 1.0
"""And how long once another client of theirs asks for it: more than a slow frame takes."""
MESSAGE_RATE, COMMAND_RATE, BURST_SECONDS = 100, 1500, 10
"""A second. `Client` stays below both, however often a game calls it."""
MESSAGE_UNIT = 8192
"""A message counts once more for each so many of its bytes."""


def seat_token(hello: PlayerHello) -> bytes:
    """What mirrors know a seat by. A bot's differs in length, so no client can claim one."""
    return hashlib.sha256(hello.key + hello.token).digest()[:12]


class PlayerSession:
    """Checks what arrives and puts it in `input`. The dispatcher does the sending."""

    def __init__(
        self,
        context: RoomContext,
        hello: PlayerHello,
        host: str,
        link: Link,
        player_input: PlayerInput,
    ) -> None:
        self.hello, self.host, self.link = hello, host, link
        self.token = seat_token(hello)
        self.key = key_fingerprint(hello.key)
        self.time = SharedTime(link)
        self.input = player_input
        self._add_commands = context.guarded(player_input.add_commands)
        self.heard = hello.heard
        """The match and the tick up to which the player has the news, or has been sent it."""
        self.gone = False
        self.introduced = not hello.shares
        self.mirror_list: MirrorList | None = None
        """The last that was sent."""
        self._chat_rate = chat_bucket(link.began, slack=2)
        self._messages = TokenBucket(MESSAGE_RATE, MESSAGE_RATE * BURST_SECONDS, link.began)
        self._commands = TokenBucket(COMMAND_RATE, COMMAND_RATE * BURST_SECONDS, link.began)
        self.last_update = 0
        """The number of the last update before a `reset`. On one link, numbers only rise."""
        self.updates: UpdateSender | None = None
        """Set once the whole state has been sent."""
        self.reset()
        link.listener = self

    def reset(self) -> None:
        """Forget what was sent of a match: this mirror has lost its copy."""
        self.seated_as: int | None = None
        self.first_asked: int | None = None
        """The tick at which the home began to ask for a seat that it does not have yet."""
        self._doubt = 0, 0.0
        if self.updates:
            self.last_update = max(self.last_update, self.updates.last_number)
        self.updates = None
        self.interest: Interest | None = None
        self.wants_worlds: WantWorlds | None = None
        self.worlds_until = 0
        """The tick from which its client steps a `Simulation`'s settled world itself."""
        self.actions: ActionQueue | None = None
        """Set by the home while it has the player's seat, if the game has actions."""
        self.sent_profile = b""
        self._acted: tuple[ActionQueue, int] | None = None
        """The queue and the number of the last `Acted`."""

    def confirm_actions(self, timeline: SettledTimeline) -> None:
        """Tell the player which actions are settled, before the changes that show them."""
        queue, seat = self.actions, timeline.seats.get(self.input.player or 0)
        if queue and seat and self._acted != (queue, seat.acted):
            first = self._acted is None or self._acted[0] is not queue
            self._acted = queue, seat.acted
            self.link.send_message(Acted(seat.joined, seat.acted, timeline.tick, first))

    def expired(self, now: float) -> bool:
        limit = SILENT_SECONDS if self.link.stream_lost_at is None else CLOSED_SECONDS
        if self.link.page_closed:
            limit = RELOAD_SECONDS
        return self.gone or now - self.link.acked_at > limit

    def answers(self, doubted: int, now: float) -> bool | None:
        """Whether the client is there, since its seat was doubted at that tick. None: not known."""
        link = self.link
        if self._doubt[0] != doubted:
            self._doubt = doubted, now
            link.wake(now)  # later, its waking would look like an answer
        if link.acked_at > self._doubt[1] + link.timing.rtt:
            return True
        overdue = link.stream_lost_at is not None or now - link.acked_at > CONTESTED_SECONDS
        return False if overdue and link.silent(now) else None

    def payload(self, data: bytes, now: float) -> None:
        raise Malformed("a player sends no payloads")

    def message(self, data: bytes, now: float) -> None:
        if not self._messages.take(1 + len(data) // MESSAGE_UNIT, now):
            raise Malformed(f"over {MESSAGE_RATE} messages a second")
        message: FromPlayer = read_from_player(data)
        if isinstance(message, Commands):
            if not self._commands.take(min(len(message.commands), MAX_QUEUED), now):
                raise Malformed(f"over {COMMAND_RATE} commands a second")
            self._add_commands(message)
        elif isinstance(message, Actions):
            if self.actions:
                self.actions.receive(message)
        elif isinstance(message, WantWorlds):
            self.wants_worlds = message
        elif isinstance(message, SetReady):
            self.input.ready = message.ready
        elif self._chat_rate.take(1, now):
            try:
                self.input.chat.append(Speak(checked_chat(message.text), message.team))
            except ValueError as error:
                raise Malformed(str(error)) from error

    def receipt(self, label: Any, delivered: bool) -> None:
        sender, update, players = label
        sender.receipt(update, players, delivered)

    def ended(self, farewell: Farewell, now: float) -> None:
        self.gone = True


def introduce(newcomer: PlayerSession, sessions: Iterable[PlayerSession], random: Random) -> None:
    """Tell a player who shares content of a few others who do, and them of the player."""
    able = [session for session in sessions if session.hello.shares and session.introduced]
    newcomer.introduced = True
    peers = random.sample(able, min(CONTENT_PEERS, len(able)))
    for told, other, token in introductions(newcomer, peers, random):
        if isinstance(told.link.path, tuple) and isinstance(other.link.path, tuple):
            told.link.send_message(ContentPeer(other.link.path, token))
