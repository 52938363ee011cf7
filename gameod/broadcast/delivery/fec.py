"""Multicast: signed packets are run together, cut into shards, and guarded by parity.

    +------+--------+-------+-------+---+------+
    | kind | stream | block | index | k | data |      k is 0 in a data shard
    | 1    | 2      | 2     | 1     | 1 |      |
    +------+--------+-------+-------+---+------+

A block's data is a run of packets, each after two bytes of length, and then zeros. On the game
group a block lasts two seconds and has about forty data shards, which leave as soon as they are
full. Its parity goes out among the next block's data, so a burst of loss is shared by two blocks.
"""

import heapq
import ipaddress
import itertools
import math
import struct
from collections.abc import Callable, Iterator

from gameod.broadcast.delivery import reed_solomon
from gameod.broadcast.format.frames import KEYFRAME_CHUNKS
from gameod.broadcast.format.packets import PacketKind, SignedPacket
from gameod.net.node import Place
from gameod.net.udp_addresses import is_group

_HEADER = struct.Struct(">B2sHBB")
_SIGN_ON = 0x8000
"""The top bit of a block's number."""
DATA_SHARDS, SIGN_ON_SHARDS = 40, 12
"""Shards are sized to give a block about so many: on the game group, and on the sign-on group."""
SHARD_SIZES = 32, 1150
PARITY = 0.65
"""Parity shards for each data shard."""
MAX_PARITY = 3.0
PARITY_SECONDS = 1.0
MAX_BLOCKS = 16


def sign_on_group(game_group: Place) -> Place:
    """The next address. Raises ValueError unless both are multicast groups."""
    host, port = game_group
    try:
        if is_group(host) and is_group(following := str(ipaddress.ip_address(host) + 1)):
            return following, port
    except ValueError:
        pass
    raise ValueError(f"{host} is not a multicast group, such as 239.255.74.60 or ff15::7460")


class _BlockEncoder:
    """Makes one group's datagrams."""

    def __init__(self, stream: bytes, flag: int, ratio: float, least: int) -> None:
        self._stream, self._flag, self._ratio, self._least = stream, flag, ratio, least
        self.size = 100
        self._number = 0
        self._data: list[bytes] = []
        self._rest = b""

    @property
    def length(self) -> int:
        return len(self._data) * self.size + len(self._rest)

    def fits(self, packet: bytes) -> bool:
        k = math.ceil((self.length + 2 + len(packet)) / self.size)
        return k + self._parity_count(k) < reed_solomon.MAX_SHARDS

    def add(self, packet: bytes) -> list[bytes]:
        self._rest += len(packet).to_bytes(2) + packet
        return self._full_shards()

    def close(self) -> tuple[list[bytes], list[bytes]]:
        """The last data shard, and the parity."""
        self._rest += bytes(-len(self._rest) % self.size)
        last, k = self._full_shards(), len(self._data)
        checks = reed_solomon.parity(self._data, self._parity_count(k)) if k else []
        shards = [self._shard(index, k, check) for index, check in enumerate(checks)]
        self._number, self._data = (self._number + 1) % _SIGN_ON, []
        return last, shards

    def _parity_count(self, k: int) -> int:
        return round(self._ratio * max(k, self._least))

    def _full_shards(self) -> list[bytes]:
        shards = []
        while len(self._rest) >= self.size:
            data, self._rest = self._rest[: self.size], self._rest[self.size :]
            shards.append(self._shard(len(self._data), 0, data))
            self._data.append(data)
        return shards

    def _shard(self, index: int, k: int, data: bytes) -> bytes:
        return (
            _HEADER.pack(PacketKind.SHARD, self._stream, self._flag | self._number, index, k) + data
        )


def _shard_size(length: float, shards: int) -> int:
    return max(SHARD_SIZES[0], min(math.ceil(length / shards), SHARD_SIZES[1]))


class FecSender:
    """Sends a broadcast to the game group, and its programme and keyframes to the sign-on group."""

    def __init__(
        self,
        programme: bytes,
        group: Place,
        send: Callable[[bytes, Place], None],
        ratio: float = PARITY,
    ) -> None:
        self._programme, self._send = programme, send
        self._groups = group, sign_on_group(group)
        self._game = _BlockEncoder(programme[1:3], 0, ratio, least=DATA_SHARDS * 3 // 4)
        self._sign_on = _BlockEncoder(programme[1:3], _SIGN_ON, 1, least=SIGN_ON_SHARDS)
        self._waiting: list[tuple[float, int, bytes, Place]] = []
        self._turns = itertools.count()
        """Parity that overtook a block's last data would make every spectator restore that."""
        self._usual = 0.0

    def chunk(self, packets: list[SignedPacket], now: float) -> None:
        """Chunks must come in order."""
        for packet in packets:
            if not self._game.fits(packet.raw):
                self._end_block(now)
            self._spread(self._game.add(packet.raw), self._groups[0], now, 0)
        if (packets[0].chunk + 1) % KEYFRAME_CHUNKS == 0:
            self._end_block(now)
        self.tick(now)

    def keyframe(self, packets: list[SignedPacket], now: float) -> None:
        blocks, raws = self._sign_on, [self._programme, *(packet.raw for packet in packets)]
        shards: list[bytes] = []
        blocks.size = _shard_size(sum(map(len, raws)), SIGN_ON_SHARDS)
        for raw in raws:
            if not blocks.fits(raw):
                shards += (shard for some in blocks.close() for shard in some)
            shards += blocks.add(raw)
        shards += (shard for some in blocks.close() for shard in some)
        self._spread(shards, self._groups[1], now, PARITY_SECONDS)

    def tick(self, now: float) -> None:
        while self._waiting and self._waiting[0][0] <= now:
            self._send(*heapq.heappop(self._waiting)[2:])

    def _end_block(self, now: float) -> None:
        self._usual += (self._game.length - self._usual) * (0.5 if self._usual else 1)
        last, checks = self._game.close()
        self._game.size = _shard_size(self._usual, DATA_SHARDS)
        self._spread(last, self._groups[0], now, 0)
        self._spread(checks, self._groups[0], now, PARITY_SECONDS)

    def _spread(self, shards: list[bytes], group: Place, now: float, seconds: float) -> None:
        for number, shard in enumerate(shards):
            due = now + seconds * number / len(shards)
            heapq.heappush(self._waiting, (due, next(self._turns), shard, group))


class _BlockDecoder:
    """One block at a receiver: the shards that have come, and the packets in them."""

    def __init__(self, size: int) -> None:
        self.size, self.k = size, 0
        self.data: dict[int, bytes] = {}
        self.checks: dict[int, bytes] = {}
        self._next, self._unread = 0, b""

    def add(self, index: int, k: int, data: bytes) -> int:
        """Returns how many data shards parity has now restored."""
        if not k:
            self.data.setdefault(index, data)
        elif self.k in (0, k) and index + k < reed_solomon.MAX_SHARDS:
            self.k = k
            self.checks.setdefault(index, data)
        if self.k and self._next < self.k:
            known = {index: shard for index, shard in self.data.items() if index < self.k}
            if len(known) < self.k <= len(known) + len(self.checks):
                self.data = dict(enumerate(reed_solomon.restore(self.k, known, self.checks)))
                return self.k - len(known)
        return 0

    def packets(self) -> Iterator[bytes]:
        while self._next in self.data:
            self._unread += self.data[self._next]
            self._next += 1
        while 2 < (end := 2 + int.from_bytes(self._unread[:2])) <= len(self._unread):
            packet, self._unread = self._unread[2:end], self._unread[end:]
            yield packet


class FecReceiver:
    """Finds packets in shards. Shards are not signed, so what it finds has yet to be checked."""

    def __init__(self, stream: bytes) -> None:
        self._stream = stream
        self._blocks: dict[tuple[Place, int, int], _BlockDecoder] = {}
        self.heard_at = -math.inf
        """On the game group."""
        self.recovered = 0

    def take(self, shard: bytes, source: Place, now: float) -> list[bytes]:
        size = len(shard) - _HEADER.size
        if not SHARD_SIZES[0] <= size <= SHARD_SIZES[1]:
            return []
        _, stream, number, index, k = _HEADER.unpack_from(shard)
        if stream != self._stream:
            return []
        if not number & _SIGN_ON:
            self.heard_at = now
        block = self._blocks.pop((source, number, size), None) or _BlockDecoder(size)
        self._blocks[source, number, size] = block
        if len(self._blocks) > MAX_BLOCKS:
            del self._blocks[next(iter(self._blocks))]
        restored = block.add(index, k, shard[_HEADER.size :])
        self.recovered += 0 if number & _SIGN_ON else restored
        return list(block.packets())
