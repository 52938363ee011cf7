"""Messages on a byte stream: each is four bytes of length, big-endian, and then that many bytes."""

import struct
from typing import NoReturn

from gameod.net.message import Malformed

_SIZE = struct.Struct(">I")
HEADER_BYTES = _SIZE.size
header, _size_at = _SIZE.pack, _SIZE.unpack_from


def frame(message: bytes) -> bytes:
    return header(len(message)) + message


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
        (size,) = _size_at(buffer)
        if size > self._limit:
            self._refuse(size)
        if len(buffer) < 4 + size:
            return None
        message = bytes(buffer[4 : 4 + size])
        del buffer[: 4 + size]
        return message

    def take_all(self) -> list[bytes]:
        """As `take` would give them one by one, but quicker."""
        if (first := self.take()) is None:
            return []
        messages, data, at, limit = [first], bytes(self._buffer), 0, self._limit
        length = len(data)
        while (start := at + 4) <= length:
            (size,) = _size_at(data, at)
            if size > limit:
                self._refuse(size)
            if (end := start + size) > length:
                break
            messages.append(data[start:end])
            at = end
        del self._buffer[:at]
        return messages

    def _refuse(self, size: int) -> NoReturn:
        raise Malformed(f"a message of {size} bytes is over the limit of {self._limit}")
