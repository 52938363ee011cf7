"""A subscriber's lease at one publisher."""

import math
from collections.abc import Callable

from gameod.broadcast.format.subscription_protocol import (
    ASK_SECONDS,
    TAG_BYTES,
    Answer,
    Ask,
    Bye,
    ChatLine,
    ChatPost,
    Offer,
    Seek,
    tree_proof,
    write_control,
)
from gameod.net.link.link import Path


class Lease:
    def __init__(
        self,
        path: Path,
        nonce: bytes,
        send: Callable[[bytes, Path], None],
        now: float,
        token: bytes = b"",
        secret: str = "",
    ) -> None:
        self.path, self.nonce, self.since = path, nonce, now
        """`since` is when it was taken or, if later, when its feed was last paused."""
        self.cookie = bytes(TAG_BYTES)
        self.answer: Answer | None = None
        self.fresh_at = -math.inf
        """When it last sent a packet that was not overdue."""
        self._send, self._token, self._secret = send, token, secret
        self._asked_at = -math.inf
        self._waiting_since: float | None = None
        self._said: tuple[bool, Offer | None] | None = None

    def unanswered(self, now: float) -> float:
        return 0 if self._waiting_since is None else now - self._waiting_since

    def answered(self, answer: Answer) -> None:
        self.answer, self._waiting_since = answer, None

    def take_cookie(self, cookie: bytes, now: float) -> None:
        if self.cookie != cookie:
            self.cookie, self._asked_at = cookie, min(self._asked_at, now - ASK_SECONDS)

    def ask(
        self,
        now: float,
        retry: float,
        *,
        fed: bool,
        offer: Offer | None,
        seek: int = 0,
        seqs: list[int] | None = None,
        keyframe: tuple[int, list[int]] | None = None,
        recovered: int | None = None,
        standby: int | None = None,
    ) -> bool:
        """Renew when it is time; sooner, but not within `retry`, for a want or a change."""
        self.since = self.since if fed else now
        news = self._said != (fed, offer)
        wants = seqs or keyframe or seek & Seek.CONTENT
        pressing = wants or news or self._waiting_since is not None
        if now - self._asked_at < (retry if pressing else ASK_SECONDS):
            return False
        self._asked_at, self._said = now, (fed, offer)
        self._waiting_since = now if self._waiting_since is None else self._waiting_since
        token = tree_proof(self._secret, self.cookie) if self._secret else self._token
        ask = Ask(
            nonce=self.nonce,
            cookie=self.cookie,
            fed=fed,
            seek=seek,
            offer=offer,
            seqs=seqs or [],
            keyframe=keyframe,
            token=token,
            recovered=recovered,
            standby=standby,
        )
        self._send(write_control(ask), self.path)
        return True

    def say(self, line: ChatLine) -> None:
        self._send(write_control(ChatPost(self.nonce, line)), self.path)

    def end(self) -> None:
        self._send(write_control(Bye(self.nonce)), self.path)
