"""A pack: a scene, and every unit that it needs. As a file:

    "GAMEODPK" | format version (2 bytes) | units (4) | scene's size (4) | scene's hash (16)
    scene       MessagePack
    each unit   its name (16), then for each record: size (2) | record

Numbers are big-endian. A unit's base record says how many records it has.
"""

import io
import os
import re
import struct
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from attrs import frozen

from gameod.atomic_file import replacing
from gameod.content.codecs.unit import HASH_BYTES, Chain, Kind, Unit, digest
from gameod.content.pack.scene import Model, PackScene, read_model, references
from gameod.net.message import Malformed, decoder, encode
from gameod.net.text import printable

MAGIC = b"GAMEODPK"
FORMAT_VERSION = 2
MAX_PACK_BYTES = 2**31
MAX_SCENE_BYTES = 2**24
MAX_UNITS = 250_000
MAX_PACK_RECORDS = 2_000_000

_HEADER = struct.Struct(f">II{HASH_BYTES}s")
_NOT_IN_NAMES = re.compile(r"[\\\x00-\x1f\x7f\ud800-\udfff]")
_read_scene = decoder(PackScene)


@frozen(eq=False)
class Pack:
    """A scene, and every unit that it needs."""

    scene: PackScene
    units: Mapping[bytes, Unit]
    version: int = FORMAT_VERSION
    """The format of its file."""

    def model(self, name: bytes) -> Model:
        """What a unit of the kind MODEL holds. Raises Malformed if it is damaged."""
        body, *more = self.units[name].bodies()
        if more:
            raise Malformed(f"model {name.hex()} has more than one record")
        model: Model = read_model(body)
        return model


def read_pack(path: Path | str) -> Pack:
    """Raises ValueError with one line, which names the file and the cause."""
    try:
        with Path(path).open("rb") as file:
            pack = _read(file, os.fstat(file.fileno()).st_size)
        _check(pack)
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from error
    except Malformed as error:
        raise ValueError(f"{path}: the pack is damaged: {printable(str(error))}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return pack


def write_pack(pack: Pack, path: Path | str) -> None:
    """Writes all or nothing. Raises ValueError, as for a pack that `read_pack` would refuse."""
    scene = encode(pack.scene)
    records = [record for unit in pack.units.values() for record in unit.records]
    size = len(MAGIC) + 2 + _HEADER.size + len(scene) + HASH_BYTES * len(pack.units)
    size += 2 * len(records) + sum(map(len, records))
    try:
        _check_limits(size, len(scene), len(pack.units), len(records))
        _check(Pack(_read_scene(scene), pack.units))
        with replacing(Path(path)) as file:
            file.writelines(pack_pieces(pack))
    except (OSError, Malformed, ValueError) as error:
        raise ValueError(
            f"cannot write {path}: {getattr(error, 'strerror', None) or error}"
        ) from error


def pack_pieces(pack: Pack) -> Iterator[bytes]:
    """The bytes of its file."""
    scene = encode(pack.scene)
    yield MAGIC + pack.version.to_bytes(2)
    yield _HEADER.pack(len(pack.units), len(scene), digest(scene)) + scene
    for unit in pack.units.values():
        yield unit.name
        yield from (len(record).to_bytes(2) + record for record in unit.records)


def parse_pack(data: bytes) -> Pack:
    """The pack whose file this is, as it came from the network. Raises Malformed."""
    try:
        pack = _read(io.BytesIO(data), len(data))
        _check(pack)
    except ValueError as error:
        raise Malformed(str(error)) from error
    return pack


def check_name(name: str) -> None:
    """Raises ValueError unless the name is a path that stays inside the folder where it starts."""
    if len(name) > 255:
        raise ValueError(f"the name {name[:40]!r}... has more than 255 characters")
    if {"", ".", ".."} & set(name.split("/")):
        raise ValueError(f"the name {name!r} must be a relative path, without '.' or '..'")
    if _NOT_IN_NAMES.search(name):
        raise ValueError(f"the name {name!r} must be text, with no backslash or control character")


def _read(file: BinaryIO, size: int) -> Pack:
    def take(count: int) -> bytes:
        if len(data := file.read(count)) < count:
            raise ValueError("the pack is cut short; copy or pack it again")
        return data

    if file.read(len(MAGIC)) != MAGIC:
        raise ValueError("not a gameod pack; make one with `gameod pack`")
    version = int.from_bytes(take(2))
    if version > FORMAT_VERSION:
        raise ValueError(
            f"the pack has format {version}, and this gameod reads up to {FORMAT_VERSION}; "
            "upgrade gameod"
        )
    if not version:
        raise Malformed("it has no format version")
    count, scene_size, scene_hash = _HEADER.unpack(take(_HEADER.size))
    total = 0
    _check_limits(size, scene_size, count, total)
    scene = take(scene_size)
    if digest(scene) != scene_hash:
        raise Malformed("its scene does not match its hash")
    units = {}
    for _ in range(count):
        chain, records = Chain(take(HASH_BYTES)), []
        while chain.expected:
            records.append(take(int.from_bytes(take(2))))
            chain.add(records[-1])
        total += len(records)
        _check_limits(size, scene_size, count, total)
        units[chain.name] = Unit(chain.name, chain.kind, records)
    if file.read(1):
        raise Malformed("it goes on after its last unit")
    return Pack(_read_scene(scene), units, version)


def _check_limits(size: int, scene_size: int, units: int, records: int) -> None:
    for count, limit, what in (
        (size, MAX_PACK_BYTES, "bytes"),
        (scene_size, MAX_SCENE_BYTES, "bytes of scene"),
        (units, MAX_UNITS, "units"),
        (records, MAX_PACK_RECORDS, "records"),
    ):
        if count > limit:
            raise ValueError(f"the pack has {count:,} {what}, and the limit is {limit:,}")


def _check(pack: Pack) -> None:
    """That all which the scene and the models refer to is there, and of the right kind."""

    def need(name: bytes, what: str, *kinds: Kind) -> None:
        if name not in pack.units:
            raise Malformed(f"{what} {name.hex()} is missing")
        if pack.units[name].kind not in kinds:
            raise Malformed(f"{what} {name.hex()} is a {pack.units[name].kind.name.lower()}")

    for label, name in (*pack.scene.names.items(), *pack.scene.setting.preload.items()):
        check_name(label)
        need(name, "the named unit", *Kind)
    for thing in pack.scene.things:
        need(thing.model, "the model", Kind.MODEL)
        if thing.keys and (thing.keys[0].ms or any(a.ms > b.ms for a, b in pairwise(thing.keys))):
            raise Malformed("an object's keyframes do not rise from 0")
    for unit in pack.units.values():
        if unit.kind is Kind.MODEL:
            for name, what, kinds in references(pack.model(unit.name)):
                need(name, what, *kinds)
