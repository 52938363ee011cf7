"""A player's content: from whichever mirror is its home and, if it shares, from other players."""

import functools
from random import Random

from gameod.client.mirror_session import MirrorSession
from gameod.content.delivery.library import Library
from gameod.content.delivery.peer_exchange import PEER_PREFIX, PeerExchange
from gameod.net.endpoint import Endpoint
from gameod.net.node import Datagram, Place
from gameod.net.token_bucket import TokenBucket
from gameod.net.udp_addresses import reachable


class ContentDownload:
    def __init__(self, endpoint: Endpoint, library: Library, upload: float, random: Random) -> None:
        self._endpoint, self._library, self.shares = endpoint, library, upload > 0
        self.eager = library.empty and not self.shares
        self._peer_exchange = PeerExchange(
            library, self._send, random, TokenBucket(upload, upload, endpoint.now)
        )
        endpoint.on_stray_datagram = self._take

    def open(self, home: MirrorSession, now: float) -> None:
        write = (
            functools.partial(self._endpoint.write_content, home.connection)
            if home.has_content
            else None
        )
        self._peer_exchange.fetching = False
        if from_peers := self.shares and home.has_content and home.has_sharers:
            self._peer_exchange.begin(now)
        self._library.attach(write, self.eager, from_peers)
        home.connection.on_content, self.eager = self._library.received, False

    def cut_off(self, home: MirrorSession) -> bool:
        """As after a change of address, which ends the TLS stream but not the link."""
        lives_on = home.link.stream_lost_at is None and not self._endpoint.is_open(home.connection)
        return home.has_content and lives_on

    def tick(self, home: MirrorSession, now: float) -> None:
        while home.content_peers:
            peer = home.content_peers.popleft()
            if self.shares and (place := reachable(peer.place, home.connection.security.host)):
                self._peer_exchange.meet(place, peer.token, now)
        self._peer_exchange.tick(now)
        self._library.flush(now)

    def _take(self, data: bytes, source: Place, now: float) -> None:
        if data.startswith(PEER_PREFIX):
            self._peer_exchange.take(data, source, now)

    def _send(self, data: bytes, place: Place) -> None:
        self._endpoint.act(Datagram(data, place))
