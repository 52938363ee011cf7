"""Bytes as their difference from others that both ends have: deflate, with those as dictionary."""

import zlib

from gameod.net.message import Malformed

MAX_INFLATED = 16 << 20
_BARE = -15


def patch(before: bytes, after: bytes, level: int = 6) -> bytes:
    deflate = zlib.compressobj(level, wbits=_BARE, zdict=before or b"\0")
    return deflate.compress(after) + deflate.flush()


def patched(before: bytes, data: bytes, limit: int = MAX_INFLATED) -> tuple[bytes, bytes]:
    """The reverse of `patch`, and whatever follows it in `data`. Raises Malformed."""
    inflate = zlib.decompressobj(_BARE, zdict=before or b"\0")
    try:
        after = inflate.decompress(data, limit)
    except zlib.error as error:
        raise Malformed(f"the state cannot be inflated ({error})") from error
    if not inflate.eof:
        raise Malformed(f"the state is cut short, or has more than {limit >> 20} MiB")
    return after, inflate.unused_data
