"""A spectator's content: from a relay and from peers, and decrypted if there is a password."""

import functools
from collections.abc import Callable
from random import Random

from gameod.broadcast.format.packets import Lock, Programme
from gameod.broadcast.format.sealed_pack import open_pack
from gameod.content.delivery.library import Library
from gameod.content.delivery.peer_exchange import PeerExchange
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.node import Place
from gameod.net.token_bucket import TokenBucket

FRAME_SECONDS = 0.05
"""A window answers late while it draws. Unless told so, a relay takes that for a narrow link."""


class ArenaDownload:
    """Fills `content`. A sealed pack is fetched apart, and shows only once all of it has come."""

    def __init__(
        self,
        content: Library,
        send: Callable[[bytes, Place], None],
        random: Random,
        budget: TokenBucket | None,
    ) -> None:
        self._content = self._fetched = content
        self._new_peer_exchange = functools.partial(
            PeerExchange, send=send, random=random, budget=budget
        )
        self.peer_exchange = self._new_peer_exchange(content)
        self._scene = b""
        self._lock: Lock | None = None
        """While a sealed pack is being fetched."""
        self._opened = b""
        """The scene of the sealed pack that `content` holds, if it holds one."""

    @property
    def needs_content(self) -> bool:
        return bool(self._scene) and (self.peer_exchange.fetching or not self._fetched.finished)

    @property
    def can_share(self) -> bool:
        return self._fetched.finished and bool(self._fetched.units)

    def begin(self, programme: Programme, lock: Lock, has_relay: bool) -> None:
        content = self._content
        self._scene, self._lock = programme.scene, None
        if not programme.scene or not has_relay:
            content.fill(None)
            self._opened = b""
            self._fetch_into(content)
        elif not programme.salt:
            content.finished, self._opened = False, b""
            self._fetch_into(content)
        elif programme.scene == self._opened:
            self._fetch_into(Library.of(None))
        else:
            content.finished = False
            content.setting = None
            content.things = {}
            self._lock, self._opened = lock, b""
            self._fetch_into(Library())
            self._fetched.look(0, 0, 0, 360, busy=FRAME_SECONDS)

    def attach(
        self, endpoint: Endpoint, connection: TlsConnection, from_peers: bool, now: float
    ) -> None:
        if from_peers:
            self.peer_exchange.begin(now)
        self._fetched.attach(
            functools.partial(endpoint.write_content, connection), False, from_peers
        )
        connection.on_content = self._fetched.received

    def tick(self, now: float) -> None:
        """Raises Malformed."""
        fetched = self._fetched
        self.peer_exchange.tick(now)
        if fetched.viewer is None:
            fetched.look(0, 0, 0, 360)
        fetched.flush(now)
        if self._lock and fetched.setting:
            units = {name: fetched.units[unit] for name, unit in fetched.setting.preload.items()}
            if all(unit.complete for unit in units.values()):
                self._open({name: unit.bodies for name, unit in units.items()}, self._lock)

    def _open(self, pieces: dict[str, list[bytes]], lock: Lock) -> None:
        self._lock, self._opened = None, self._scene
        self._content.fill(open_pack(pieces, lock, self._scene))
        self._content.bytes_received += self._fetched.bytes_received
        self._content.bytes_from_peers += self._fetched.bytes_from_peers

    def _fetch_into(self, library: Library) -> None:
        if library is not self._fetched:
            self._fetched, self.peer_exchange = library, self._new_peer_exchange(library)
