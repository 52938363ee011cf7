"""The arena of a broadcast that has a password: its pack's file, encrypted, as another pack.

Relays and peers copy and serve that one like any other, and need no password.
"""

import math
from collections.abc import Iterable, Mapping

from gameod.broadcast.format.packets import Lock
from gameod.content.codecs.unit import MAX_BODY, Kind, Unit, seal
from gameod.content.delivery.copier import checked_pack
from gameod.content.pack.file import Pack, pack_pieces
from gameod.content.pack.scene import MAX_PRELOAD, PackScene, Setting
from gameod.net.message import Malformed

_NONCE_KIND = 0x80
"""No packet and no entry of a recording has this kind."""
MIN_PIECE_BYTES = 64_000
"""Each piece is a unit, and peers fetch several units at once."""


def seal_pack(pack: Pack, lock: Lock) -> Pack:
    """Its units are preloaded, and named "0", "1" and so on."""
    file = b"".join(pack_pieces(pack))
    size = max(math.ceil(len(file) / MAX_PRELOAD), MIN_PIECE_BYTES)
    units: list[Unit] = []
    for index, piece in enumerate(_split(file, size)):
        units.append(seal(Kind.FILE, _split(lock.close(_NONCE_KIND, index, piece), MAX_BODY)))
    preload = {str(index): unit.name for index, unit in enumerate(units)}
    return Pack(PackScene(Setting(preload=preload)), {unit.name: unit for unit in units})


def open_pack(pieces: Mapping[str, Iterable[bytes]], lock: Lock, scene: bytes) -> Pack:
    """From the bodies of each of a sealed pack's units, by name. Raises Malformed."""
    plain = []
    for index in range(len(pieces)):
        if str(index) not in pieces:
            raise Malformed("a piece of the arena is missing")
        plain.append(lock.open(_NONCE_KIND, index, b"".join(pieces[str(index)])))
    return checked_pack(b"".join(plain), scene)


def _split(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
