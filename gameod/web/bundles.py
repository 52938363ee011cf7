"""Files as a browser downloads them: one line of JSON with names and sizes, then their bytes.

The whole is gzipped, which compresses better than a zip does, and which a browser can undo itself.
browser/page/session/downloads.js reads it.
"""

import gzip
import json
from collections.abc import Mapping

Files = Mapping[str, bytes]
"""By their paths, with `/` between folders."""


def bundle(files: Files, level: int = 6) -> bytes:
    """The same files always give the same bytes, so that browsers keep their copies."""
    names = sorted(files)
    index = json.dumps([[name, len(files[name])] for name in names]).encode()
    plain = b"".join([index, b"\n", *(files[name] for name in names)])
    return gzip.compress(plain, level, mtime=0)
