"""A game's world as its difference from the last one sent: deflate, with that as dictionary."""

import zlib

from gameod.wire.codec import Malformed
from gameod.wire.play import MAX_FROM_MIRROR

_BARE = -15


def patch(before: bytes, after: bytes) -> bytes:
    deflate = zlib.compressobj(6, wbits=_BARE, zdict=before or b"\0")
    return deflate.compress(after) + deflate.flush()


def patched(before: bytes, data: bytes) -> tuple[bytes, bytes]:
    """The reverse of `patch`, and whatever follows it in `data`. Raises Malformed."""
    inflate = zlib.decompressobj(_BARE, zdict=before or b"\0")
    try:
        after = inflate.decompress(data, MAX_FROM_MIRROR)
    except zlib.error as error:
        raise Malformed(f"a difference cannot be inflated ({error})") from error
    if not inflate.eof:
        raise Malformed(f"a difference is cut short, or has more than {MAX_FROM_MIRROR >> 20} MiB")
    return after, inflate.unused_data
