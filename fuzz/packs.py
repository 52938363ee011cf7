"""Packs, as plain bytes and behind their hashes: read, summarised, served, posed and unpacked."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np

from fuzz.mutation import encode, read
from fuzz.records import Bodies, closed, opened
from gameod.content.animation import Animator, Playing, Posing
from gameod.content.codecs.unit import HASH_BYTES, Kind, digest, seal
from gameod.content.delivery.library import Library
from gameod.content.delivery.pack_server import PackServer
from gameod.content.delivery.sender import Channel
from gameod.content.importers.summary import summarise
from gameod.content.importers.unpacker import unpack
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.file import Pack, pack_pieces, parse_pack
from gameod.content.pack.scene import Part
from gameod.net.message import Malformed
from tests.content.samples import PYRAMID, animated_pack, small_pack, sprite


def _packs():
    yield small_pack()
    yield animated_pack(rings=3, sides=3)
    for size in range(3):
        builder = PackBuilder(arena=100, scope=150)
        builder.name("a/b.txt", builder.file(b"laps"))
        if size:
            builder.name("floor", texture := builder.texture(sprite(8, 8)), preload=True)
            copies = ((1.0, 0.0, 0.0, 2.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0),) * size
            model = builder.model([Part(builder.mesh(PYRAMID), texture, copies=copies)])
            builder.place(model, (9, 5), turn=180, scale=2)
            builder.place(model, path=[(0, (0, 0, 5), 0), (4, (40, 0, 5), 90)])
        yield builder.build()


def seeds():
    for pack in _packs():
        yield b"".join(pack_pieces(pack))
        units = sorted(pack.units.values(), key=lambda unit: unit.kind is Kind.MODEL)
        rows = [[unit.name, unit.kind, [opened(b) for b in unit.bodies()[:2]]] for unit in units]
        yield encode([encode(pack.scene), rows])


def _file(scene, rows):
    """Hashes each unit anew, and puts its new name wherever the old one stood."""
    names, units = {}, {}

    def renamed(data):
        for old, new in names.items():
            data = data.replace(old, new)
        return data

    for old, kind, bodies in rows[:32]:
        unit = seal(kind, [renamed(body) for body in closed(bodies[:16])])
        units[unit.name] = unit
        if len(old) == HASH_BYTES:
            names[old] = unit.name
    magic, _, *rest = pack_pieces(Pack(None, units))
    scene = renamed(scene)
    head = len(units).to_bytes(4) + len(scene).to_bytes(4) + digest(scene)
    return b"".join([magic, head, scene, *rest])


def _serve(pack):
    """A viewer must find no fault in what a server has accepted."""
    library, pack_server, down, up = Library(), PackServer(pack, exhaustive=True), [], []
    hear = pack_server.open(1, Channel(down.append, 0.01), 0)
    library.attach(up.append, begun=False)
    library.look(0, 0, 0)
    for name in list(pack.scene.names)[:4]:
        library.named(name)
    for turn in range(6):
        library.flush(now := turn / 2)
        while up:
            hear(up.pop(0), now)
        pack_server.tick(now, now)
        while down:
            library.received(down.pop(0), now)


def _pose(pack):
    library = Library.of(pack)
    models = (pack.model(unit.name) for unit in pack.units.values() if unit.kind is Kind.MODEL)
    for model in models:
        animator = Animator(library, model, lambda _: None)
        for seconds in range(3 if animator.ready else 0):
            playing = [Playing(name, 0.7 * seconds, 0.4) for name in model.clips]
            poses = animator.poses([Posing(), Posing(playing, {"flex": 1})], seconds)
            assert np.isfinite(poses.joints).all()


def run(data):
    if case := read(data, tuple[bytes, list[tuple[bytes, Kind, Bodies]]]):
        data = _file(*case)
    try:
        pack = parse_pack(data)
    except Malformed:
        return False
    for name in (*pack.scene.names, *pack.scene.setting.preload):
        assert not Path(name).is_absolute() and ".." not in Path(name).parts
    summarise(pack)
    _serve(pack)
    _pose(pack)
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.suppress(Malformed, ValueError, OSError):
            unpack(pack, Path(folder, "out"), 1, lambda _: None)
        assert {path.name for path in Path(folder).iterdir()} <= {"out"}
    return True
