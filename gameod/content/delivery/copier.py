"""A relay's end of the content channel: it fetches the whole pack, to serve it in turn."""

from collections.abc import Callable

from gameod.content.codecs.unit import digest
from gameod.content.delivery.messages import (
    MAX_SUPPLY,
    Begin,
    Demand,
    Finished,
    Got,
    Record,
    read_supply,
)
from gameod.content.pack.file import MAX_PACK_BYTES, Pack, parse_pack
from gameod.net.framing import Frames, frame
from gameod.net.message import Malformed, encode


def checked_pack(data: bytes, scene: bytes) -> Pack:
    """The scene's hash vouches for every unit that it uses. Raises Malformed."""
    pack = parse_pack(data)
    if digest(encode(pack.scene)) != scene:
        raise Malformed("the pack is not the one that the broadcast names")
    return pack


class Copier:
    """Without a `scene` to check it by, it takes any sound pack."""

    def __init__(
        self, scene: bytes | None, write: Callable[[bytes], None], done: Callable[[Pack], None]
    ) -> None:
        self._scene, self._write, self._done = scene, write, done
        self._frames = Frames(MAX_SUPPLY)
        self._file = bytearray()
        self._read = 0
        self._say(Begin(copy=True))

    def received(self, data: bytes, now: float) -> None:
        """Raises Malformed."""
        self._frames.feed(data)
        self._read += len(data)
        self._say(Got(self._read))
        while (raw := self._frames.take()) is not None:
            message = read_supply(raw)
            if isinstance(message, Record):
                self._file += message.data
            elif isinstance(message, Finished):
                file, self._file = bytes(self._file), bytearray()
                self._done(checked_pack(file, self._scene) if self._scene else parse_pack(file))
        if len(self._file) > MAX_PACK_BYTES:
            raise Malformed(f"a pack has more than {MAX_PACK_BYTES:,} bytes")

    def _say(self, message: Demand) -> None:
        self._write(frame(encode(message)))
