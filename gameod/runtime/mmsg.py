"""Linux's `sendmmsg` and `recvmmsg`, which move many datagrams in one system call.

Python's `socket` lacks them. Besides the calls, they save parsing and printing an address for
each datagram, and the exception that ends each run of reads.
"""

import ctypes
import functools
import itertools
import socket
import struct
import sys
import threading
from array import array
from collections.abc import Sequence

from gameod.net.caches import transient_cache
from gameod.net.node import Place

AVAILABLE = sys.platform == "linux"
BATCH = 64
"""Datagrams in a call. More save nothing, and their buffers would not stay in the CPU's cache."""
READ_BYTES = 2048
"""More than any datagram of ours. The rest of a longer one is cut off."""
KNOWN_ADDRESSES = 1 << 15
"""So many stay converted, each way: more than the spectators that one core can serve."""

_SOCKADDR = {
    socket.AF_INET: struct.Struct("=H2s4s8x"),
    socket.AF_INET6: struct.Struct("=H2s4x16s4x"),
}
"""`sockaddr_in` and `sockaddr_in6`: the family, the port in network order, and the host."""
_VECTOR_BYTES = 2 * array("L").itemsize
"""`struct iovec` is a pointer and a size, and on Linux each is an unsigned long."""


class _Header(ctypes.Structure):
    """`struct msghdr`."""

    _fields_ = (
        ("name", ctypes.c_void_p),
        ("name_length", ctypes.c_uint32),
        ("vectors", ctypes.c_void_p),
        ("vector_count", ctypes.c_size_t),
        ("control", ctypes.c_void_p),
        ("control_length", ctypes.c_size_t),
        ("flags", ctypes.c_int),
    )


class _Entry(ctypes.Structure):
    """`struct mmsghdr`."""

    _fields_ = (("header", _Header), ("length", ctypes.c_uint))


class _Entries:
    """What a call works on: `BATCH` entries, each with its own address and its own `iovec`."""

    def __init__(self, family: socket.AddressFamily) -> None:
        name_size = _SOCKADDR[family].size
        self.names = ctypes.create_string_buffer(BATCH * name_size)
        self.name_slices = [slice(n * name_size, (n + 1) * name_size) for n in range(BATCH)]
        self._vectors = array("L", [0, 0] * BATCH)
        self.entries = (_Entry * BATCH)()
        for number, entry in enumerate(self.entries):
            entry.header.name = ctypes.addressof(self.names) + number * name_size
            entry.header.name_length = name_size
            entry.header.vectors = self._vectors.buffer_info()[0] + number * _VECTOR_BYTES
            entry.header.vector_count = 1
        words = memoryview(self.entries).cast("B").cast("I")
        first = _Entry.length.offset // words.itemsize
        self.lengths = words[first :: ctypes.sizeof(_Entry) // words.itemsize]
        """Of each entry, the bytes that the last call moved."""

    def point_at(self, start: int, sizes: list[int]) -> None:
        """Give the first entries buffers that follow each other in memory."""
        end = 2 * len(sizes)
        self._vectors[0:end:2] = array("L", itertools.accumulate(sizes[:-1], initial=start))
        self._vectors[1:end:2] = array("L", sizes)


class _Buffers(threading.local):
    """All of a thread's sockets of one family share these."""

    def __init__(self, family: socket.AddressFamily) -> None:
        self.outgoing = _Entries(family)
        self.incoming = _Entries(family)
        self.received = ctypes.create_string_buffer(BATCH * READ_BYTES)
        self.incoming.point_at(ctypes.addressof(self.received), [READ_BYTES] * BATCH)


class BatchedCalls:
    """The two calls, for the non-blocking sockets of one family. Get it from `batched_calls`."""

    def __init__(self, family: socket.AddressFamily) -> None:
        libc = ctypes.CDLL(None)
        self._sendmmsg = libc.sendmmsg
        self._recvmmsg = libc.recvmmsg
        self._family = family
        self._buffers = _Buffers(family)
        self._name_of = transient_cache(KNOWN_ADDRESSES)(self._pack_address)
        self._place_of = transient_cache(KNOWN_ADDRESSES)(self._unpack_address)

    def send(self, descriptor: int, datagrams: Sequence[tuple[bytes, Place]]) -> int:
        """Send up to `BATCH`, as far as the first that fails. Returns how many went."""
        outgoing = self._buffers.outgoing
        contents = [data for data, _ in datagrams]
        joined = b"".join(contents)
        name_of = self._name_of
        outgoing.names.raw = b"".join([name_of(place) for _, place in datagrams])
        outgoing.point_at(_address_of(joined), list(map(len, contents)))
        count: int = self._sendmmsg(descriptor, outgoing.entries, len(datagrams), 0)
        return max(count, 0)

    def receive(self, descriptor: int) -> list[tuple[bytes, Place]]:
        """Up to `BATCH` datagrams that wait, each with its source."""
        buffers = self._buffers
        incoming = buffers.incoming
        count = self._recvmmsg(descriptor, incoming.entries, BATCH, 0, None)
        if count <= 0:
            return []
        received, names, place_of = buffers.received, incoming.names.raw, self._place_of
        starts = range(0, count * READ_BYTES, READ_BYTES)
        return [
            (received[start : start + length], place_of(names[name]))  # type: ignore[misc]
            for start, length, name in zip(starts, incoming.lengths, incoming.name_slices)  # noqa: B905
        ]

    def _pack_address(self, place: Place) -> bytes:
        """What is no plain address becomes zeros, to which the system refuses to send."""
        layout = _SOCKADDR[self._family]
        try:
            host = socket.inet_pton(self._family, place[0])
        except OSError:
            return bytes(layout.size)
        return layout.pack(self._family, place[1].to_bytes(2), host)

    def _unpack_address(self, name: bytes) -> Place:
        _, port, host = _SOCKADDR[self._family].unpack(name)
        return socket.inet_ntop(self._family, host), int.from_bytes(port)


def _address_of(data: bytes) -> int:
    return ctypes.cast(data, ctypes.c_void_p).value or 0  # type: ignore[arg-type]


batched_calls = functools.cache(BatchedCalls)
