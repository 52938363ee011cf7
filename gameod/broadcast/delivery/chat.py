"""The spectators' chat on its way up the tree. It comes down in the signed stream.

A line is sealed under the broadcast's password by its speaker, and opened by the master alone.
Each relay between them sends it again until the next has heard it.
"""

import math
from collections import deque
from collections.abc import Callable
from random import Random

from gameod.broadcast.delivery.lease import Lease
from gameod.broadcast.delivery.publisher import Publisher
from gameod.broadcast.format.layers import Remark
from gameod.broadcast.format.packets import Lock, PacketKind
from gameod.broadcast.format.subscription_protocol import (
    LINE_ID_BYTES,
    ChatLine,
    ChatPost,
    Heard,
    write_control,
)
from gameod.net.link.link import Path
from gameod.net.message import Malformed, decoder, encode
from gameod.net.rate_limits import source
from gameod.net.text import checked_chat, checked_name
from gameod.net.token_bucket import TokenBucket
from gameod.protocol.names import OPERATOR, look_alike

SPECTATOR, HOST, EVERYONE = (1 / 3, 3), (1.0, 8), (2.0, 10)
"""Lines a second, and at once. A host may be a relay, or many spectators behind one NAT."""
STALE_CHUNKS = 150
"""An older line is refused, so one that was overheard cannot be said again later."""
RETRY_SECONDS, GIVE_UP_SECONDS = 0.4, 8.0
MAX_WAITING, MAX_REMEMBERED = 16, 4096
RESERVED = ("director", "commentator", OPERATOR)

_read = decoder(tuple[int, str, str])


def checked_remark(name: str, text: str) -> Remark:
    """Raises ValueError with a line for the user."""
    remark = Remark(checked_name(name), checked_chat(text))
    if any(look_alike(remark.name, reserved) for reserved in RESERVED):
        raise ValueError(f"a spectator may not be called {remark.name}")
    return remark


def seal(remark: Remark, chunk: int, lock: Lock, random: Random) -> ChatLine:
    id, plain = random.randbytes(LINE_ID_BYTES), encode((chunk, remark.name, remark.text))
    return ChatLine(id, lock.close(PacketKind.CONTROL, int.from_bytes(id), plain))


class ChatSender:
    """Lines that the relay above has yet to hear."""

    def __init__(self) -> None:
        self._waiting: dict[bytes, tuple[ChatLine, float, float]] = {}
        """Each with when it was said, and last sent."""

    def add(self, line: ChatLine, now: float) -> None:
        if len(self._waiting) < MAX_WAITING:
            self._waiting[line.id] = line, now, -math.inf

    def heard(self, id: bytes) -> None:
        self._waiting.pop(id, None)

    def tick(self, lease: Lease | None, now: float) -> None:
        for line, said_at, sent_at in list(self._waiting.values()):
            if now - said_at > GIVE_UP_SECONDS:
                del self._waiting[line.id]
            elif lease and now - sent_at >= RETRY_SECONDS:
                self._waiting[line.id] = line, said_at, now
                lease.say(line)


class ChatReceiver:
    """Takes lines at a relay, only from those whose lease proves their address."""

    def __init__(self, publisher: Publisher, pass_on: Callable[[ChatLine, float], None]) -> None:
        self._publisher, self._pass_on = publisher, pass_on
        self._budgets: dict[Path | str, TokenBucket] = {}
        self._passed: deque[bytes] = deque(maxlen=256)

    def hear(self, post: ChatPost, path: Path, host: str, now: float) -> None:
        subscription = self._publisher.subscriptions.get(path)
        if not (subscription and subscription.nonce == post.nonce and self._publisher.chat):
            return
        if post.line.id not in self._passed:
            budgets = [self._budget(source(host), HOST, now)]
            budgets += [] if subscription.relay else [self._budget(path, SPECTATOR, now)]
            if not all(budget.left(now) >= 1 for budget in budgets):
                return
            for budget in budgets:
                budget.spend(1)
            self._passed.append(post.line.id)
            self._pass_on(post.line, now)
        heard = Heard(post.nonce, post.line.id)  # smaller than what it answers
        self._publisher.send(write_control(heard), [path])

    def _budget(self, whose: Path | str, limit: tuple[float, int], now: float) -> TokenBucket:
        budget = self._budgets[whose] = self._budgets.pop(whose, TokenBucket(*limit, now))
        if len(self._budgets) > MAX_REMEMBERED:
            del self._budgets[next(iter(self._budgets))]
        return budget


class ChatQueue:
    """The master's end: opens and checks each line, and holds it for the next chunk."""

    def __init__(self, lock: Lock, now: float) -> None:
        self._lock, self._budget = lock, TokenBucket(*EVERYONE, now)
        self._said: deque[bytes] = deque(maxlen=256)
        """More than can be said before a line is stale."""
        self._waiting: deque[Remark] = deque(maxlen=MAX_WAITING)
        self.first_chunk = 0
        """A line from before it is refused, since another master may have aired it."""

    def hear(self, line: ChatLine, chunk: int, now: float) -> None:
        try:
            plain = self._lock.open(PacketKind.CONTROL, int.from_bytes(line.id), line.data)
            stamp, name, text = _read(plain)
            remark = checked_remark(name, text)
        except (Malformed, ValueError):
            return
        fresh = max(chunk - STALE_CHUNKS, self.first_chunk) <= stamp <= chunk
        if fresh and line.id not in self._said and self._budget.take(1, now):
            self._said.append(line.id)
            self._waiting.append(remark)

    def remarks(self) -> tuple[Remark, ...]:
        """For one chunk."""
        return tuple(self._waiting.popleft() for _ in range(min(len(self._waiting), 2)))
