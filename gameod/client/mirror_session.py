"""A client's link to one mirror, and what that mirror has told it."""

from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from gameod.client.cues import MAX_CUES
from gameod.client.picture import Chat
from gameod.client.replica import MAX_EARLY_MOVES, Replica, read_news
from gameod.client.settled_world import SettledWorld
from gameod.game import AnyGame, Outcome, Simulation
from gameod.net.delta import apply_delta
from gameod.net.endpoint import TlsConnection
from gameod.net.handshake import Farewell
from gameod.net.link.link import Link
from gameod.net.memo import Memo
from gameod.net.message import Malformed, Message
from gameod.net.text import printable
from gameod.protocol.codec.profiles import profile_codec
from gameod.protocol.codec.shared import KEPT_WORLD_BYTES, shared_codecs
from gameod.protocol.events import Move
from gameod.protocol.game_time import SharedTime
from gameod.protocol.mirror_player import (
    Acted,
    Changes,
    ContentPeer,
    FromMirror,
    MirrorList,
    OwnProfile,
    Seated,
    Stepped,
    Time,
    Update,
    Welcome,
    read_from_mirror,
    read_update,
)
from gameod.protocol.outcomes import read_outcome
from gameod.protocol.trails import TrailReader

MAX_NEWS = 1024
TUNNEL_SECONDS = 1.0
"""A link that has yet to prove itself gets so much longer, as it may be opening its tunnel. The
whole wait must leave time to reach another mirror while a lost one's seats are kept."""

_next_worlds: Memo[tuple[bytes, bytes], bytes] = Memo(
    work_out=lambda step: apply_delta(*step),
    size_of=lambda step, after: sum(map(len, step)) + len(after),
    capacity=KEPT_WORLD_BYTES,
)
"""By the last world and the delta from it."""


class MirrorSession:
    """Listens to one link. A client has two while it moves from one home to the next."""

    def __init__(
        self,
        connection: TlsConnection,
        welcome: Welcome,
        link: Link,
        game: AnyGame,
        on_update: Callable[["MirrorSession", Update, float], None],
    ) -> None:
        assert connection.address
        self.connection, self.address = connection, connection.address
        self.mirror = printable(welcome.mirror)
        self.link, self.game = link, game
        self.codecs = shared_codecs(game)
        self.time = SharedTime(link)
        self.replica: Replica | None = None
        self.simulation = SettledWorld(game, self.codecs) if isinstance(game, Simulation) else None
        self.cues: deque[Outcome] = deque(maxlen=MAX_CUES)
        self.player: int | None = None
        """Set while this mirror is the home."""
        self.acted: Acted | None = None
        self.first_acted: Acted | None = None
        """The newest word of the seat's actions, and the newest that asks for all the rest."""
        self.advice = MirrorList([], leave=False, working=True)
        self.news: deque[tuple[int, Outcome | Chat]] = deque(maxlen=MAX_NEWS)
        self.settled = 0
        self.has_content, self.has_sharers = welcome.content, welcome.sharers
        self.content_peers: deque[ContentPeer] = deque(maxlen=16)
        self.farewell: Farewell | None = None
        self._on_update, self._world = on_update, b""
        self._profiles: dict[int, Any] = {}
        self._early: deque[Move] = deque(maxlen=MAX_EARLY_MOVES)
        self._trails = TrailReader()
        link.listener = self

    def lost(self, now: float) -> bool:
        link = self.link
        opening = not link.proven and link.stream_lost_at is None
        if opening and now - link.began < TUNNEL_SECONDS + 3 * link.silence_limit:
            return self.farewell is not None
        return self.farewell is not None or link.silent(now)

    def send(self, message: Message, now: float) -> None:
        """It wakes a room that is asleep."""
        self.link.wake(now)
        self.link.send_message(message)

    def payload(self, data: bytes, now: float) -> None:
        update: Update = read_update(data)
        moves = self._trails.read(update)
        if self.replica:
            self.replica.take(update, moves)
            self._on_update(self, update, now)
        else:
            self._early.extend(moves)

    def message(self, data: bytes, now: float) -> None:
        message: FromMirror = read_from_mirror(data)
        if isinstance(message, Time):
            self.time.heard = message
        elif isinstance(message, MirrorList):
            self.advice = message
        elif isinstance(message, Seated):
            self.player = message.player
        elif isinstance(message, Acted):
            self.acted = message
            if message.first:
                self.first_acted = message
        elif isinstance(message, ContentPeer):
            self.content_peers.append(message)
        elif isinstance(message, OwnProfile):
            self._profiles = {message.player: profile_codec(self.game).decode(message.profile)}
            if (
                self.replica and not self.simulation
            ):  # which predicts from it and its world together
                self.replica.nearby.profiles = self._profiles
        elif isinstance(message, Stepped):
            self._step(message)
        else:
            self._change(message)

    def _change(self, changes: Changes) -> None:
        if changes.world is not None:
            self._world = _next_worlds[self._world if changes.match is None else b"", changes.world]
            changes = replace(changes, world=self._world)
        replica = self._apply(changes)
        if self.simulation:
            self.simulation.follow_changes(replica, changes.tick)

    def _step(self, stepped: Stepped) -> None:
        if not self.simulation:
            raise Malformed("the game is no Simulation")
        changes, cues = self.simulation.advance(stepped)
        self.simulation.follow_inputs(self._apply(changes), stepped)
        self.cues += cues

    def _apply(self, changes: Changes) -> Replica:
        if self.replica is None or changes.match is not None:
            self.replica, self.player = Replica(self.game, self.codecs, changes, self._early), None
            self.acted = None
        else:
            self.replica.change(changes)
        self.replica.nearby.profiles = self._profiles
        self.settled = changes.tick
        for item in changes.news:
            self.news.append((item.tick, read_news(item)))
        self.cues += map(read_outcome, changes.cues)
        return self.replica

    def receipt(self, label: Any, delivered: bool) -> None:
        """A client labels nothing."""

    def ended(self, farewell: Farewell, now: float) -> None:
        self.farewell = farewell
