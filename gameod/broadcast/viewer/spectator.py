"""A spectator of a live broadcast, as a `Node`."""

import math
from collections import deque
from collections.abc import Callable, MutableMapping, Sequence
from random import Random
from typing import Any

from gameod.broadcast.delivery.fec import sign_on_group
from gameod.broadcast.delivery.packet_history import BEHIND_SECONDS, PacketHistory
from gameod.broadcast.delivery.sharer import Sharer
from gameod.broadcast.delivery.subscriber import Subscriber
from gameod.broadcast.format.chunks import Mark
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import CHUNK_SECONDS, CHUNK_TICKS, FrameState
from gameod.broadcast.format.packets import Lock, PacketKind, Programme, SignedPacket
from gameod.broadcast.format.subscription_protocol import Meet, Role, read_control
from gameod.broadcast.viewer.content_download import ArenaDownload
from gameod.broadcast.viewer.playback import Playback
from gameod.broadcast.viewer.playhead import Playhead
from gameod.broadcast.viewer.viewing import Viewing
from gameod.catalog import installed_game
from gameod.client.cues import MAX_CUES, STALE_TICKS
from gameod.client.picture import Picture, Status
from gameod.content.delivery.library import Library
from gameod.game import AnyGame, Nearby, Outcome
from gameod.net.address import Address
from gameod.net.endpoint import EndpointNode, TlsConnection
from gameod.net.message import Malformed
from gameod.net.node import Datagram, Place
from gameod.net.text import printable
from gameod.net.timing import GameClock
from gameod.net.token_bucket import TokenBucket
from gameod.net.udp_addresses import is_group
from gameod.protocol.handshake import new_endpoint
from gameod.protocol.relay_viewer import RelayWelcome
from gameod.versions import check_version

TICK_SECONDS = 0.1
GIVE_UP_SECONDS = 60.0
FULL_SECONDS = 2.0
"""How long a newcomer that is refused keeps trying, in case another relay takes it."""
MAX_NEWS = 4096
_NUDGE = 1e-6
"""Keeps a chunk's start, turned into seconds and back, from rounding into the chunk before."""
REWIND_CHUNKS, REWIND_BYTES = 3000, 64_000_000
"""What is kept for replays and for a viewer who goes back: ten minutes, if they fit."""
KEYFRAME_EVERY = 25
"""Relays send a keyframe only to who needs one, so a spectator makes its own."""


class Spectator(Viewing, EndpointNode):
    """`upload` is the bytes a second that it may share with others; `peers` lets them feed it.

    Either tells other spectators its IP address, so by default only one who shares has peers.
    `address` is a relay's, or a multicast group's with the broadcast's key as its fingerprint.
    `nearby` and `picture` are always live; only `playhead` follows a viewer who has gone back.
    """

    def __init__(
        self,
        address: Address,
        now: float,
        *,
        random: Random,
        password: str = "",
        upload: float = 0,
        peers: bool | None = None,
        multicast: bool = True,
        games: Callable[[str], AnyGame] = installed_game,
        known: MutableMapping[str, str] | None = None,
        content: Library | None = None,
    ) -> None:
        if is_group(address.host):
            sign_on_group((address.host, address.port))
            if not address.fingerprint:
                raise ValueError("to watch by multicast alone, use the invite that the relay logs")
        if peers is None:
            peers = upload > 0
        Viewing.__init__(self, content)
        EndpointNode.__init__(self, endpoint := new_endpoint(self._run, None, random, now))
        endpoint.on_stray_datagram = self._take
        self._address, self._password, self._games, self._peers = address, password, games, peers
        budget = TokenBucket(upload, upload, now) if upload else None
        self._sharer = Sharer(endpoint, random, upload, budget) if budget else None
        self._download = ArenaDownload(content, self._send, random, budget) if content else None
        own_id = self._sharer.publisher.id if self._sharer else -1
        known = {} if known is None else known
        self._subscriber = Subscriber(
            endpoint, address, known, random, self, id=own_id, multicast=multicast, peers=peers
        )
        self._lock, self._clock = Lock("", b""), GameClock(now)
        self._playback: Playback | None = None
        self._frame_store = FrameStore()
        self._state = FrameState()
        """After the last chunk that has come."""
        self._coming: deque[Mark] = deque()
        """The outcomes that have come, but that the picture has yet to reach."""
        self._cues: deque[Mark] = deque(maxlen=MAX_CUES)
        self._playhead: Playhead | None = None
        self._news: deque[Outcome] = deque(maxlen=MAX_NEWS)
        self._marks: deque[Mark] = deque(maxlen=MAX_NEWS)
        self._position: float | None = None
        self._live = 0.0
        """The place on the timeline of the live picture."""
        self._began = self._ticked = self._heard_at = now
        self._datagram_bytes = 0
        self.seconds_to_picture: float | None = None

    @property
    def nearby(self) -> Nearby[Any, Any] | None:
        return self._playback.nearby if self._playback else None

    @property
    def span(self) -> tuple[float, float]:
        return min(self._frame_store.oldest * CHUNK_SECONDS, self._live), self._live

    @property
    def marks(self) -> Sequence[Mark]:
        return self._marks

    @property
    def behind(self) -> float:
        """The seconds by which the viewer has gone back from the live picture."""
        return self._live - self.seconds

    @property
    def transport(self) -> str:
        return self._subscriber.transport(self._endpoint.now)

    @property
    def fed_by_peer(self) -> bool:
        return self._subscriber.peer_source.delivers(self._endpoint.now)

    @property
    def feeding(self) -> int:
        return self._sharer.publisher.spectators if self._sharer else 0

    @property
    def delay(self) -> float:
        """The seconds by which the picture follows the match."""
        programme = self._subscriber.programme
        return BEHIND_SECONDS + (programme.delay if programme else 0)

    @property
    def holdup(self) -> str:
        """Why a relay that has answered gives no picture yet."""
        if not (programme := self._subscriber.programme):
            return "The relay has yet to reach its match"
        return f"The broadcast runs {programme.delay:g} s late, and has yet to begin"

    @property
    def bytes_received(self) -> int:
        upstream = self._subscriber.upstream
        return self._datagram_bytes + (upstream.bytes_received if upstream else 0)

    def picture(self) -> Picture:
        return self._playback.picture() if self._playback else Picture(0, {})

    def news(self) -> list[Outcome]:
        news = list(self._news)
        self._news.clear()
        return news

    def cues(self) -> list[Outcome]:
        """What the game's step has cued since the last call, up to the live picture."""
        cues = []
        while self._cues and self._position is not None and self._cues[0].at <= self._position:
            at, cue = self._cues.popleft()
            if (self._position - at) * CHUNK_TICKS < STALE_TICKS:
                cues.append(cue)
        return cues

    def playhead(self) -> Playhead | None:
        position = self.seconds / CHUNK_SECONDS + _NUDGE
        if self._playhead and (self._playhead.holds(position) or not self._playhead.nearby):
            self._playhead.seek(position)
        return self._playhead

    def seek(self, seconds: float) -> None:
        """Whoever reaches the live picture goes on at its speed."""
        if seconds < self._live:
            seconds = max(
                seconds, self._frame_store.playable_from(seconds / CHUNK_SECONDS) * CHUNK_SECONDS
            )
        self.seconds = min(seconds, self._live)
        if not self.behind and self.speed > 1:
            self.speed = 1

    def say(self, name: str, text: str) -> None:
        """A line for the spectators' chat. Raises ValueError with a line for the user."""
        self._subscriber.say(name, text, self._endpoint.now)

    def leave(self) -> None:
        if self.status is not Status.CLOSED:
            self._subscriber.close(self._endpoint.now)
            self.status = Status.CLOSED

    # As a subscriber's listener

    @property
    def needs_content(self) -> bool:
        return self._download is not None and self._download.needs_content

    def broadcast_began(
        self, programme: Programme, raw: bytes, history: PacketHistory, now: float
    ) -> None:
        self._news += (mark.outcome for mark in self._coming)  # of the last broadcast
        self._coming.clear()
        self._cues.clear()
        self.title = printable(programme.title)
        self._position = None
        self.status = Status.WAITING
        try:
            self._lock = self._subscriber.lock = Lock.of(programme, self._password)
            game = self._games(programme.game)
            check_version(game, programme.game, programme.version, "the broadcast")
            self.game = game
            self._playback = Playback(game)
            self._frame_store = FrameStore(KEYFRAME_EVERY)
            self._playhead = Playhead(game, self._frame_store)
            self.seconds = 0
            self._live = 0
            self.paused = False
            self.speed = 1
            self._marks.clear()
        except ValueError as error:
            self.problem = printable(f"cannot watch {self._address}: {error}")
        if self._sharer:
            self._sharer.publisher.history = history
        if self._download:
            self._download.begin(
                programme, self._lock, has_relay=self._subscriber.upstream is not None
            )

    def welcomed(self, connection: TlsConnection, welcome: RelayWelcome, now: float) -> bool:
        self._heard_at = now
        if not welcome.programme and not self._playback:
            self.status = Status.WAITING
        if not (self._download and welcome.content and self.needs_content and not self.problem):
            return False
        if not self._subscriber.is_following(welcome):
            return False
        self._download.attach(self._endpoint, connection, self._peers and welcome.sharers, now)
        return True

    def packet(self, packet: SignedPacket, now: float) -> None:
        self._heard_at = now
        if self._sharer:
            self._sharer.publish(packet, now)

    def skipped(self, keyframe: list[SignedPacket], now: float) -> None:
        if self._playback:
            number, data = keyframe[0].chunk, self._open(keyframe)
            self._state = FrameState.from_keyframe(data)
            self._frame_store.keyframes[number] = data
            self._playback.start(number, self._state)

    def met(self, meet: Meet, place: Place, now: float) -> None:
        if meet.role is Role.CHILD and self._sharer:
            self._sharer.expect(place, meet.token)
        elif meet.role is Role.CONTENT_PEER and self._download:
            self._download.peer_exchange.meet(place, meet.token, now)

    # Running

    def _open(self, packets: list[SignedPacket]) -> bytes:
        data = b"".join(packet.data for packet in packets)
        return self._lock.open(packets[0].kind, packets[0].chunk, data)

    def _send(self, data: bytes, place: Place) -> None:
        self._endpoint.act(Datagram(data, place))

    def _take(self, data: bytes, source: Place, now: float) -> None:
        if self.status is Status.CLOSED or not data:
            return
        self._datagram_bytes += len(data)
        try:
            if data[0] == PacketKind.PEER_CONTENT and self._download:
                self._download.peer_exchange.take(data, source, now)
            elif data[0] == PacketKind.CONTROL and self._sharer and (message := read_control(data)):
                self._sharer.hear(message, source, now)
            self._subscriber.take(data, source, now)
        except Malformed as error:
            self._fail(error)

    def _run(self, now: float) -> float:
        if self.status is not Status.CLOSED and not self.problem:
            try:
                self._follow(now)
            except Malformed as error:
                self._fail(error)
            self.problem = self.problem or self._reason_to_give_up(now)
        if self.problem:
            self.leave()
        self._ticked = now
        return now + TICK_SECONDS

    def _fail(self, error: Malformed) -> None:
        self.problem = printable(f"the broadcast from {self._address} cannot be shown: {error}")

    def _follow(self, now: float) -> None:
        subscriber, download = self._subscriber, self._download
        if self._sharer:
            parent = subscriber.peer_source.lease
            above = parent.answer.above if parent and parent.answer else []
            has_content = download is not None and download.can_share
            subscriber.offer = self._sharer.offer(above, has_content, now)
        if download:
            download.tick(now)
            subscriber.seeks_content = download.peer_exchange.needs_peers
        subscriber.tick(now)
        if self._playback and self._playback.first is not None:
            for packets in subscriber.history.read():
                self._load(self._playback, packets)
            self._show(self._playback, self._playback.first, now)
            if self.nearby and self.seconds_to_picture is None:
                self.seconds_to_picture = round(now - self._began, 3)

    def _load(self, playback: Playback, packets: list[SignedPacket]) -> None:
        chunk = self._frame_store.add(packets[0].chunk, self._open(packets), self._state)
        if chunk.number in self._frame_store.keyframes:
            self._frame_store.limit(chunk.number - REWIND_CHUNKS, REWIND_BYTES)
        playback.add(chunk)
        self._coming += chunk.marks
        self._cues += chunk.game_cues

    def _show(self, playback: Playback, first: int, now: float) -> None:
        """Until the time comes for the first chunk, it is shown as a still."""
        target = self._subscriber.history.edge(now) * CHUNK_SECONDS - BEHIND_SECONDS
        if target < first * CHUNK_SECONDS and self._position is None:
            self._play(playback, first, 0)
            return
        self._clock.follow(target, now)
        seconds = 0 if self._position is None else now - self._ticked
        self._position = max(self._clock.time(now) / CHUNK_SECONDS, self._position or first)
        self._play(playback, self._position, seconds)

    def _play(self, playback: Playback, position: float, seconds: float) -> None:
        decoded = playback.advance(position)
        self._due, self._frozen = self._due + seconds, self._frozen + (0 if decoded else seconds)
        if playback.nearby:
            on_air = Status.PLAYING if playback.live else Status.WAITING
            self.status = on_air if decoded or not self._due else Status.MOVING
        stays = not (self.behind or self.paused or self.speed < 1)
        before, self._live = self._live, position * CHUNK_SECONDS
        step = 0 if self.paused else (self._live - before) * self.speed
        self.seek(self._live if stays else self.seconds + step)
        while self._coming and self._coming[0].at <= position:
            outcome = self._coming.popleft().outcome
            self._news.append(outcome)
            self._marks.append(Mark(self._live, outcome))

    def _reason_to_give_up(self, now: float) -> str | None:
        upstream, subscriber = self._subscriber.upstream, self._subscriber
        if upstream and upstream.refusal and not upstream.answered:
            return upstream.refusal.reason
        if subscriber.relay_source.refused and not self.nearby and now - self._began > FULL_SECONDS:
            return f"cannot watch {self._address}: {subscriber.relay_source.refused}"
        if (
            now - max(self._heard_at, upstream.echoed_at if upstream else -math.inf)
            > GIVE_UP_SECONDS
        ):
            return f"nothing has come from {self._address} for {GIVE_UP_SECONDS:g} s"
        return None
