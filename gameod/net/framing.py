"""Messages on a byte stream: each is four bytes of length, big-endian, and then that many bytes."""

import struct

from gameod.net.message import Malformed

_SIZE = struct.Struct(">I")


def frame(message: bytes) -> bytes:
    return _SIZE.pack(len(message)) + message


class Frames:
    """Finds the same messages however the stream was split, holding at most `limit` bytes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def take(self) -> bytes | None:
        """The next whole message. One that would be too long is refused by its first bytes."""
        buffer = self._buffer
        if len(buffer) < 4:
            return None
        (size,) = _SIZE.unpack_from(buffer)
        if size > self._limit:
            raise Malformed(f"a message of {size} bytes is over the limit of {self._limit}")
        if len(buffer) < 4 + size:
            return None
        message = bytes(buffer[4 : 4 + size])
        del buffer[: 4 + size]
        return message

    def take_all(self) -> list[bytes]:
        return list(iter(self.take, None))
