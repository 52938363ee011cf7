"""The viewer's end of the content channel: what it has been told of, and what it holds."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Iterable
from typing import Protocol

from gameod.content.codecs.files import decode_file
from gameod.content.codecs.unit import Chain, Kind, digest
from gameod.content.delivery.messages import (
    MAX_SUPPLY,
    MAX_WANTS,
    Begin,
    Demand,
    Described,
    Finished,
    Got,
    Have,
    Look,
    Named,
    Opening,
    Record,
    Supply,
    Want,
    WantClip,
    read_supply,
)
from gameod.content.pack.file import Pack
from gameod.content.pack.scene import FARTHEST, Setting, Thing, read_model
from gameod.net.framing import Frames, frame
from gameod.net.message import Malformed, encode

MAX_HELD = 1 << 30
"""Bytes of records that a client keeps in memory."""
MAX_UNITS = 500_000
LOOK_SECONDS, IDLE_LOOK_SECONDS = 0.1, 1.0
IDLE_SECONDS = 3.0
"""Once nothing has come for so long, a new view is unlikely to need anything at once."""


class Store(Protocol):
    """Keeps records from one visit to the next. It need not be trusted: all is checked."""

    @property
    def empty(self) -> bool: ...

    def load(self, name: bytes) -> Iterable[bytes]: ...

    def save(self, name: bytes, index: int, offset: int, record: bytes) -> None:
        """`offset` is the size of the `index` records before this one."""


class Holding(Chain):
    """As much of a unit as has come. `bodies` only grows, and is what its decoder takes."""

    def __init__(self, name: bytes, records: Iterable[bytes] = ()) -> None:
        """Keeps as many of `records` as are sound."""
        super().__init__(name)
        self.bodies: list[bytes] = []
        self._heads: list[bytes] = []
        self.size = 0
        self.hashes: list[bytes] = []
        with contextlib.suppress(Malformed):
            for record in records:
                self.keep(record)

    @property
    def complete(self) -> bool:
        return not self.expected

    def keep(self, record: bytes) -> None:
        key = self.expected
        self.bodies.append(self.add(record))
        self.hashes.append(key)
        self._heads.append(record[: len(record) - len(self.bodies[-1])])
        self.size += len(record)

    def record(self, index: int) -> bytes:
        return self._heads[index] + self.bodies[index]


class Library:
    def __init__(self, store: Store | None = None) -> None:
        self.setting: Setting | None = None
        """None until a server with content has answered."""
        self.things: dict[int, Thing] = {}
        self.units: dict[bytes, Holding] = {}
        self.covered = False
        """Whether every base record that was in sight at the first `look` has come."""
        self.finished = False
        """Whether a relay has said that it has no more to send."""
        self.bytes_received = self.bytes_from_peers = 0
        """Of records. Those from the store do not count."""
        self.arrivals: deque[tuple[float, bytes, int]] = deque(maxlen=256)
        """The time, unit and size of the newest records."""
        self.viewer: Look | None = None
        self._store, self._held = store, 0
        self._scene = b""
        self._names: dict[str, bytes | None] = {}
        self._wanted: dict[str, None] = {}
        self._expecting: dict[bytes, list[Holding]] = {}
        self._taken: set[bytes] = set()
        self._has_no_server = False
        self._lent: Holding | None = None
        self._write: Callable[[bytes], None] | None = None
        self._reset_channel()

    @classmethod
    def of(cls, pack: Pack | None) -> "Library":
        """One that has all of a pack already."""
        library = cls()
        library.fill(pack)
        return library

    def fill(self, pack: Pack | None) -> None:
        """Hold all of this pack in place of any other, and ask no server for anything."""
        self.attach(None, begun=True)
        self.setting = None
        self.things = {}
        self._names = {}
        self._scene = b""
        if pack:
            self.setting, self.things = pack.scene.setting, dict(enumerate(pack.scene.things))
            self._names = {**pack.scene.names, **pack.scene.setting.preload}
            for name, unit in pack.units.items():
                self.units[name] = Holding(name, unit.records)

    def _reset_channel(self) -> None:
        self._frames = Frames(MAX_SUPPLY)
        self._unsent = bytearray()
        self._read = 0
        self._mentioned: dict[bytes, None] = {}
        self._played: set[bytes] = set()
        self._told: Look | None = None
        self._told_at, self._heard_at = -math.inf, math.inf

    # What a game calls

    def look(
        self,
        x: float,
        y: float,
        facing: float,
        fov: float = 90,
        capacity: float = 1,
        busy: float = 0,
    ) -> None:
        """Say where the camera is, in the scene's metres and degrees; as often as you like.

        `capacity` is how much detail can be drawn, from 0 to 1, and `busy` a frame's seconds.
        """
        x, y = (max(-FARTHEST, min(100 * round(metres), FARTHEST)) for metres in (x, y))
        self.viewer = Look(
            int(x),
            int(y),
            5 * round(facing / 5) % 360,
            max(1, min(5 * math.ceil(fov / 5), 360)),
            max(0, min(10 * round(10 * capacity), 100)),
            max(0, min(4 * round(250 * busy), 50)),
        )

    def named(self, name: str) -> Holding | None:
        """The unit of this name, which is then fetched whole; None until it has begun to come.

        Raises KeyError once the server has said that it has no such unit.
        """
        if name in self._names:
            if not (unit := self._names[name]):
                raise KeyError(name)
            return self.units[unit] if self.units[unit].count else None
        if self._has_no_server:
            raise KeyError(name)
        if name not in self._wanted:
            if len(name) > 255 or len(self._wanted) >= MAX_WANTS:
                raise ValueError(f"a client may ask for {MAX_WANTS} names of 255 characters")
            self._say(Want(name))
            self._wanted[name], self.finished = None, False
        return None

    def clip(self, name: bytes) -> Holding:
        """A clip of a model that has come. It is then fetched before any other refinement."""
        unit = self.units.get(name) or self._open(name)
        due = not unit.complete and name in self._mentioned and name not in self._played
        if due and len(self._played) < MAX_WANTS:
            self._played.add(name)
            self._say(WantClip(name))
        return unit

    def file(self, name: str) -> bytes | None:
        """A file of the pack, byte for byte; None until all of it has come."""
        unit = self.named(name)
        if unit and unit.kind is not Kind.FILE:
            raise ValueError(f"{name!r} is a {unit.kind.name.lower()}, not a plain file")
        return decode_file(unit.bodies) if unit and unit.complete else None

    # What the client calls

    @property
    def empty(self) -> bool:
        return not self.units and (self._store is None or self._store.empty)

    def attach(
        self, write: Callable[[bytes], None] | None, begun: bool, bases_only: bool = False
    ) -> None:
        """Go on with a new channel, or None if the server has no content.

        If `begun`, the server was told to start without asking.
        """
        self._write, self._has_no_server = write, write is None
        self.covered, self.finished = self.covered or self._has_no_server, self._has_no_server
        self._reset_channel()
        if not begun:
            self._say(Begin(bases_only))
        for name in self._wanted:
            self._say(Want(name))

    def resume(self) -> None:
        """Have the server send the refinements that peers have not."""
        self.finished = False
        for name in self._mentioned:
            if self.units[name].count > 1:
                self._say(Have(name, self.units[name].count))
        self._say(Begin())

    def unfinished(self) -> list[Holding]:
        """The units whose base has come, but not all the rest."""
        units = (self.units[name] for name in self._mentioned)
        return [unit for unit in units if unit.count and not unit.complete]

    def held(self, name: bytes) -> Holding:
        """For a peer: as much of any unit as is here or in the store."""
        if name in self.units:
            return self.units[name]
        if not self._lent or self._lent.name != name:
            self._lent = Holding(name, self._store.load(name) if self._store else ())
        return self._lent

    def offer(self, record: bytes, now: float) -> bool:
        """Take a record from a peer, if it is the next of some unit."""
        if digest(record) not in self._expecting:
            return False
        try:
            self._take(record, now)
        except Malformed:  # the server will send it too, and be told why not
            return False
        self.bytes_from_peers += len(record)
        return True

    def flush(self, now: float) -> None:
        gap = IDLE_LOOK_SECONDS if now - self._heard_at > IDLE_SECONDS else LOOK_SECONDS
        if self.viewer and self.viewer != self._told and now - self._told_at >= gap:
            self._told, self._told_at = self.viewer, now
            self._say(self.viewer)
        if self._write and self._unsent:
            self._write(bytes(self._unsent))
        self._unsent.clear()

    def received(self, data: bytes, now: float) -> None:
        """Raises Malformed."""
        self._frames.feed(data)
        while (message := self._frames.take()) is not None:
            self._hear(read_supply(message), now)
        self._read, self._heard_at = self._read + len(data), now
        self._say(Got(self._read))
        self.flush(now)

    def _say(self, message: Demand) -> None:
        self._unsent += frame(encode(message))

    def _hear(self, message: Supply, now: float) -> None:
        if isinstance(message, Record):
            self._take(message.data, now)
        elif isinstance(message, Described):
            self._mention(message.thing.model)
            self.things[message.index] = message.thing
        elif isinstance(message, Opening):
            if message.scene != self._scene:
                self._scene = message.scene
                self.things = {}
                self._names = {}
            for name, unit in message.setting.preload.items():
                self._mention(unit)
                self._names[name] = unit
            self.setting = message.setting
        elif isinstance(message, Named):
            if message.name not in self._wanted:
                raise Malformed("an answer to a name that was not asked for")
            if message.unit:
                self._mention(message.unit)
            self._names[message.name] = message.unit
        elif isinstance(message, Finished):
            self.finished = self._names.keys() >= self._wanted.keys()
        else:
            self.covered = True

    def _mention(self, name: bytes, part: bool = False) -> None:
        """Tell the server what of this unit is here already, and of its parts."""
        if name in self._mentioned:
            return
        self._mentioned[name] = None
        unit = self.units.get(name) or self._open(name)
        if unit.count:
            self._say(Have(name, unit.count))
            if not part:
                self._mention_parts(unit)

    def _mention_parts(self, unit: Holding) -> None:
        for name in read_model(unit.bodies[0]).units if unit.kind is Kind.MODEL else ():
            self._mention(name, part=True)

    def _open(self, name: bytes) -> Holding:
        if len(self.units) >= MAX_UNITS:
            raise Malformed(f"the scene has more than {MAX_UNITS:,} units")
        unit = self.units[name] = Holding(name, self._store.load(name) if self._store else ())
        self._taken.update(unit.hashes)
        self._held += unit.size
        self._expect(unit)
        return unit

    def _expect(self, unit: Holding) -> None:
        if unit.expected:
            self._expecting.setdefault(unit.expected, []).append(unit)

    def _take(self, record: bytes, now: float) -> None:
        """One may come twice: units that end alike share records, and clients share a store."""
        key = digest(record)
        if key not in self._expecting and key not in self._taken:
            raise Malformed("a record of content is damaged")
        self._taken.add(key)
        self.bytes_received += len(record)
        for unit in self._expecting.pop(key, ()):
            self._held += len(record)
            if self._held > MAX_HELD:
                raise Malformed(f"the scene takes more than {MAX_HELD >> 20} MiB")
            index, offset = unit.count, unit.size
            unit.keep(record)
            self._expect(unit)
            self._mention_parts(unit)
            self.arrivals.append((now, unit.name, len(record)))
            if self._store:
                self._store.save(unit.name, index, offset, record)
