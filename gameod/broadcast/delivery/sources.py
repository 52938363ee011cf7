"""The three ways by which a broadcast comes, each with its own reasons to be given up."""

import math
from collections import deque
from collections.abc import Callable

from gameod.broadcast.delivery.fec import FecReceiver, sign_on_group
from gameod.broadcast.delivery.lease import Lease
from gameod.broadcast.format.subscription_protocol import ASK_SECONDS, MAX_PEER_DEPTH, Answer, Offer
from gameod.net.link.link import Path
from gameod.net.node import Action, Listen, Place
from gameod.net.text import printable

QUIET_SECONDS = 0.8
"""Of chunks that come five times a second."""
STARVED_SECONDS = 3.0
"""A source that brings nothing for so long is left, before the spectators' 4 s have run out."""
MAX_CANDIDATES = 16
PROBE_SECONDS = 10.0
"""Between tries of the home relay, while another feeds."""
CLOSE_CHUNKS = 3
"""Two relays that differ by no more are equally far on."""
MAX_BACKOFF_SECONDS = 60
"""The longest that peers, or multicast, are left alone after failures."""


class RelaySource:
    """The relay that feeds, or stands by to. When it fails, the next that is known is tried."""

    def __init__(self, lease: Callable[[Path, float], Lease]) -> None:
        self.lease: Lease | None = None
        self.home: Place | None = None
        """The relay that the user named, to go back to unless it has said that it is full."""
        self.home_probe: Lease | None = None
        """A paused lease at home, while another relay feeds."""
        self._probed_at = -math.inf
        self.refused = ""
        """Why the last to answer refused, if it knew of no other."""
        self._new_lease = lease
        self._candidates: deque[Path] = deque(maxlen=MAX_CANDIDATES)
        self._due = 0.0

    def consider(self, paths: list[Path], first: bool) -> None:
        for path in reversed(paths) if first else paths:
            if first and path in self._candidates:
                self._candidates.remove(path)
            if path not in self._candidates and not (self.lease and self.lease.path == path):
                (self._candidates.appendleft if first else self._candidates.append)(path)

    def forget_streams(self, but: int | None) -> None:
        """A lease goes with its stream. It must not stay a candidate, or it is taken for ever."""
        if self.lease and isinstance(self.lease.path, int) and self.lease.path != but:
            self.give_up()
        for path in [p for p in self._candidates if isinstance(p, int) and p != but]:
            self._candidates.remove(path)

    def answered(self, answer: Answer, others: list[Path], loop: bool, now: float) -> None:
        assert self.lease
        self.lease.answered(answer)
        stranded = not answer.admitted and not others and not loop
        self.refused = (printable(answer.why) or "the relay is full") if stranded else ""
        if not answer.admitted and not loop and self.lease.path == self.home:
            self.home = None
        if loop or not answer.admitted:
            self.give_up()
            self._due = now + (0 if others and not loop else 0.5)
        if not loop:
            self.consider(others, first=not answer.admitted)

    def probe_home(self, offer: Offer | None, flowing: bool, now: float) -> None:
        """Or else every pause of the broadcast would move an audience up the tree for good."""
        if self.home_probe and now - self._probed_at > ASK_SECONDS:
            self._end_probe()
        away = self.lease is not None and self.lease.path != self.home
        if self.home and away and flowing and now - self._probed_at > PROBE_SECONDS:
            self.home_probe, self._probed_at = self._new_lease(self.home, now), now
        if self.home_probe:
            self.home_probe.ask(now, 0.5, fed=False, offer=offer)

    def probe_answered(self, answer: Answer, newest_chunk: int, loop: bool) -> None:
        """Go back if home is as far on as whoever feeds now."""
        assert self.home_probe
        if not answer.admitted and not loop:
            self.home = None
        if answer.admitted and not loop and abs(answer.newest_chunk - newest_chunk) <= CLOSE_CHUNKS:
            home_probe, self.home_probe = self.home_probe, None
            self.give_up()
            self.lease = home_probe
            home_probe.answered(answer)
            if home_probe.path in self._candidates:
                self._candidates.remove(home_probe.path)
        self._end_probe()

    def _end_probe(self) -> None:
        if self.home_probe:
            self.home_probe.end()
            self.home_probe = None

    def give_up(self) -> None:
        self._end_probe()
        if lease := self.lease:
            self.lease = None
            lease.end()
            self._candidates.append(lease.path)

    def tick(self, lag: float, patience: float, now: float) -> None:
        """`lag` is how long the broadcast has been stuck, whatever its source."""
        lease = self.lease
        if lease and self._candidates:
            silent = lease.unanswered(now) > patience and now - lease.fresh_at > QUIET_SECONDS
            starved = min(lag, now - max(lease.since, lease.fresh_at)) > STARVED_SECONDS
            if silent or starved or lease.unanswered(now) > 5 * patience:
                self.give_up()
        if not self.lease and self._candidates and now >= self._due:
            self.lease = self._new_lease(self._candidates.popleft(), now)


class PeerSource:
    """Another spectator, who feeds this one for as long as it is reachable, quick and honest."""

    MAX_LAPSES = 12

    def __init__(self) -> None:
        self.lease: Lease | None = None
        self._seek_at, self._wait = 0.0, 2.0
        self._lapses = self._lapsed_at = 0.0

    def delivers(self, now: float) -> bool:
        return self.lease is not None and now - self.lease.fresh_at < QUIET_SECONDS

    def wanted(self, now: float) -> bool:
        return self.lease is None and now >= self._seek_at

    def answered(self, answer: Answer, own_id: int, now: float) -> None:
        assert self.lease
        self.lease.answered(answer)
        if not answer.admitted or own_id in answer.above or len(answer.above) > MAX_PEER_DEPTH:
            self.drop(now)

    def lapse(self, now: float) -> None:
        """The relay had to repair what it left out. One lapse a second is forgiven."""
        self._lapses = max(self._lapses - (now - self._lapsed_at), 0) + 1
        self._lapsed_at = now
        if self._lapses > self.MAX_LAPSES:
            self.drop(now)

    def tick(self, now: float) -> None:
        if self.lease and now - max(self.lease.since, self.lease.fresh_at) > STARVED_SECONDS:
            self.drop(now)

    def drop(self, now: float) -> None:
        """One who keeps failing to reach anybody asks less and less often."""
        if lease := self.lease:
            lease.end()
            self._wait = (
                0 if now - lease.since > 10 else min(2 * self._wait + 1, MAX_BACKOFF_SECONDS)
            )
            self.lease = None
            self._lapses = 0
            self._seek_at = now + self._wait


class MulticastSource:
    """The multicast groups. Joining succeeds even where they are filtered, so go by what comes."""

    def __init__(self, group: Place, stream: bytes, act: Callable[[Action], None]) -> None:
        self.group = group
        self.fec_receiver = FecReceiver(stream)
        self._act = act
        self.fresh_at = -math.inf
        self._signed_on = False
        self._failed_at, self._penalty = -math.inf, 0.0
        act(Listen(group))

    def delivers(self, now: float) -> bool:
        heard = now - self.fec_receiver.heard_at < 1 and now - self.fresh_at < 2 * STARVED_SECONDS
        return heard and now - self._failed_at >= self._penalty

    def fail(self, now: float) -> None:
        """Parity was not enough. If that happens often, stay away for longer each time."""
        again = now - self._failed_at < self._penalty + 30
        self._failed_at = now
        self._penalty = min(2 * self._penalty, MAX_BACKOFF_SECONDS) if again else 2

    def sign_on(self, wanted: bool) -> None:
        if wanted != self._signed_on:
            self._signed_on = wanted
            self._act(Listen(sign_on_group(self.group), wanted))

    def leave(self) -> None:
        self.sign_on(False)
        self._act(Listen(self.group, False))
