"""Raw deflate with a preset dictionary: bytes that both ends already have."""

import zlib

from gameod.net.message import Malformed

MAX_INFLATED = 16 << 20
_RAW = -15
"""zlib's `wbits` for a stream without a header or a checksum."""


def deflate(dictionary: bytes, data: bytes, level: int = 6) -> bytes:
    """One zero byte stands in for an empty dictionary."""
    compressor = zlib.compressobj(level, wbits=_RAW, zdict=dictionary or b"\0")
    return compressor.compress(data) + compressor.flush()


def inflate(dictionary: bytes, data: bytes, limit: int = MAX_INFLATED) -> tuple[bytes, bytes]:
    """The reverse of `deflate`, and whatever follows it in `data`. Raises Malformed."""
    decompressor = zlib.decompressobj(_RAW, zdict=dictionary or b"\0")
    try:
        plain = decompressor.decompress(data, limit)
    except zlib.error as error:
        raise Malformed(f"the state cannot be inflated ({error})") from error
    if not decompressor.eof:
        raise Malformed(f"the state is cut short, or has more than {limit >> 20} MiB")
    return plain, decompressor.unused_data
