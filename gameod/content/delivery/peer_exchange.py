"""Clients that a relay or a mirror has introduced give each other records, by UDP.

A record is fetched a piece at a time, each by its own request, so the fetcher sets the pace. A
request must carry the token of the introduction, and is answered only at the address that the
introducer saw. A peer whose record fails its hash is asked no more.
"""

from collections import deque
from collections.abc import Callable
from random import Random
from typing import Annotated

from attrs import Factory, define
from msgspec import Meta

from gameod.content.codecs.unit import MAX_RECORD
from gameod.content.delivery.library import Holding, Library
from gameod.content.pack.scene import Hash
from gameod.net.message import Malformed, Message, decoder, encode
from gameod.net.node import Place
from gameod.net.token_bucket import TokenBucket

PEER_PREFIX = b"\6"
PIECE = 1100
MAX_PIECES = -(-MAX_RECORD // PIECE)
WINDOW = 6
"""Records that are being fetched at once."""
RETRY_SECONDS = 0.4
STALL_SECONDS = 2.0
MAX_SECONDS = 20.0
"""With no progress for so long, or after so long in all, the server sends the rest."""
MAX_PEERS = 32
PEER_SECONDS = 60.0


class _Need(Message, frozen=True, tag=0):
    """Asks a peer for one piece of a record."""

    token: bytes
    number: int
    unit: Hash
    index: Annotated[int, Meta(ge=0)]
    piece: Annotated[int, Meta(ge=0, lt=MAX_PIECES)]


class _RecordPiece(Message, frozen=True, tag=1):
    number: int
    piece: Annotated[int, Meta(ge=0, lt=MAX_PIECES)]
    pieces: Annotated[int, Meta(ge=0, le=MAX_PIECES)]
    """0 if it lacks the record."""
    data: Annotated[bytes, Meta(max_length=PIECE)]


_read = decoder(_Need | _RecordPiece)


@define
class _Peer:
    """A client that this one has been introduced to."""

    token: bytes
    expires: float
    lacks: set[bytes] = Factory(set)
    misses: int = 0
    """Requests that went unanswered since its last answer."""


@define
class _Fetch:
    """A record that is on its way from a peer."""

    unit: Holding
    index: int
    place: Place
    asked_at: float = 0
    total: int = 1
    pieces: dict[int, bytes] = Factory(dict)


class PeerExchange:
    """Without a `budget` it only fetches."""

    def __init__(
        self,
        library: Library,
        send: Callable[[bytes, Place], None],
        random: Random,
        budget: TokenBucket | None,
    ) -> None:
        self._library, self._send, self._random, self._budget = library, send, random, budget
        self._peers: dict[Place, _Peer] = {}
        self._fetches: dict[int, _Fetch] = {}
        self._turns: deque[Holding] = deque()
        self.fetching = False
        self._began = self._ticked_at = self._progress_at = self._start_at = 0.0

    @property
    def needs_peers(self) -> bool:
        return self.fetching and not self._peers

    def begin(self, now: float) -> None:
        """The server has been told to send base records only."""
        self.fetching = True
        self._began = self._ticked_at = now
        self._progress_at = now + 1

    def meet(self, place: Place, token: bytes, now: float) -> None:
        self._peers.pop(place, None)
        self._peers[place] = _Peer(token, now + PEER_SECONDS)
        if len(self._peers) > MAX_PEERS:
            del self._peers[next(iter(self._peers))]
        if not self.fetching:  # opens this end's NAT before the fetcher's first request comes
            self._send(PEER_PREFIX, place)
        self._start_at = now + 0.1

    def take(self, data: bytes, source: Place, now: float) -> None:
        try:
            message = _read(data[1:])
        except Malformed:
            return
        peer = self._peers.get(source)
        if isinstance(message, _RecordPiece):
            if peer and (fetch := self._fetches.get(message.number)) and fetch.place == source:
                self._take_piece(message, fetch, peer, now)
        elif peer and message.token == peer.token and now < peer.expires:
            self._serve(message, source, now)

    def tick(self, now: float) -> None:
        if not self.fetching:
            return
        if now - self._ticked_at > RETRY_SECONDS:
            # This process was busy, as while it opens its window. That is no fault of the peers.
            self._progress_at += now - self._ticked_at
        self._ticked_at = now
        if now - self._progress_at > STALL_SECONDS or now - self._began > MAX_SECONDS:
            self.fetching, self._fetches = False, {}
            self._library.resume()
            return
        for number, fetch in list(self._fetches.items()):
            if now - fetch.asked_at > RETRY_SECONDS:
                del self._fetches[number]
                if peer := self._peers.get(fetch.place):
                    peer.misses += 1
        if self._peers and now >= self._start_at:
            self._fill(now)

    def _fill(self, now: float) -> None:
        busy = {fetch.unit.name for fetch in self._fetches.values()}
        if not self._turns:
            self._turns.extend(self._library.unfinished())
        while self._turns and len(self._fetches) < WINDOW:
            unit = self._turns.popleft()
            able = [item for item in self._peers.items() if unit.name not in item[1].lacks]
            if able and not unit.complete and unit.name not in busy:
                fewest = min(peer.misses for _, peer in able)
                place = self._random.choice([p for p, peer in able if peer.misses == fewest])
                number = self._random.getrandbits(32)
                self._fetches[number] = _Fetch(unit, unit.count, place)
                self._request(number, range(1), now)

    def _request(self, number: int, pieces: range, now: float) -> None:
        fetch = self._fetches[number]
        fetch.asked_at, token = now, self._peers[fetch.place].token
        for piece in pieces:
            need = _Need(token, number, fetch.unit.name, fetch.index, piece)
            self._send(PEER_PREFIX + encode(need), fetch.place)

    def _take_piece(self, message: _RecordPiece, fetch: _Fetch, peer: _Peer, now: float) -> None:
        peer.misses = 0
        if not message.pieces:
            peer.lacks.add(fetch.unit.name)
        else:
            if not fetch.pieces:
                fetch.total = message.pieces
                self._request(message.number, range(1, fetch.total), now)
            fetch.pieces[message.piece] = message.data
            if len(fetch.pieces) < fetch.total:
                return
            record = b"".join(data for _, data in sorted(fetch.pieces.items()))
            if self._library.offer(record, now):
                self._progress_at = now
            elif fetch.unit.count == fetch.index:
                del self._peers[fetch.place]
        del self._fetches[message.number]
        self._fill(now)

    def _serve(self, need: _Need, place: Place, now: float) -> None:
        if self._budget and self._budget.allows(now):
            unit = self._library.held(need.unit)
            record = unit.record(need.index) if need.index < unit.count else b""
            data = record[need.piece * PIECE :][:PIECE]
            piece = PEER_PREFIX + encode(
                _RecordPiece(need.number, need.piece, -(-len(record) // PIECE), data)
            )
            self._budget.spend(len(piece))
            self._send(piece, place)
