"""The parts of a room's record and of a profile's, and how today's classes are made from them.

docs/formats.rst describes these. The game's things are as `Codec` wrote them, beside a schema.
"""

import functools
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
from attrs import define

from gameod.game import AnyGame, Player
from gameod.net.message import Malformed
from gameod.protocol.codec.by_name import Converter
from gameod.protocol.codec.game_codec import StateCodec
from gameod.protocol.codec.schema import Schema, read_by_name, schema_of
from gameod.protocol.codec.upgrades import upgraded
from gameod.server.simulation.admin_state import AdminState, Occupant
from gameod.server.simulation.scoreboard import Scoreboard
from gameod.server.store.tasks import Unreadable

T = TypeVar("T")
FORMAT = 1
MAX_UPGRADES = 1000
"""Versions that a save may be behind. Each is a pass over all of it."""
_KEPT_TYPES = 32
_schema_of = functools.lru_cache(_KEPT_TYPES)(schema_of)

LAYOUT, PROFILE_LAYOUT = "layout", "profile layout"
HEAD, MATCH, PEOPLE, WORLD, BODIES = "head", "match", "people", "world", "bodies"
CLOSED = "closed"
"""A room's record has this part if no match goes on with it."""
ITEMS, PROFILE = "items/", "profile/"
"""The beginnings of names, which end in a bucket's number and in a player's id."""
DATA, HOLDER = "data", "holder"
"""With `PROFILE_LAYOUT`, the parts of a profile's own record."""


class _Format(msgspec.Struct):
    format: int


class Layout(_Format):
    """What it takes to read a record's other parts. It is JSON."""

    version: int
    """The game's `save_version`."""
    schemas: dict[str, Schema]


class Head(msgspec.Struct):
    """Whose a room is, and who ran it."""

    lock: bytes
    picked: tuple[str, ...]
    """Each `RULE=VALUE` that its opener picked."""
    mirrors: tuple[str, ...]
    time: int
    """Milliseconds since 1970."""
    persistent: bool


class Holder(msgspec.Struct):
    """The room to which a profile was granted. That room's record tells the rest."""

    room: str
    room_lease: int
    lease: int
    until: int


class SavedHolding(msgspec.Struct):
    """A `Holding`, in a room's record."""

    lease: int
    until: int
    data: bytes
    left: bool


@define
class SavedMatch:
    """What the framework keeps of a match, beside its people. It is read by name too."""

    next_player: int
    admin_state: AdminState
    scoreboard: Scoreboard
    rules: bytes
    """Those with which the room was opened."""


@define
class SavedPerson:
    number: int
    player: Player
    occupant: Occupant
    seated: bool
    since: int = 0
    reserved: bool = False
    """As in an `Absence`, for one who is not seated."""


@functools.lru_cache(_KEPT_TYPES)
def codec_of(hint: Any) -> StateCodec[Any]:
    return StateCodec(hint, getattr(hint, "__name__", "value"), public=False)


def room_types(game: AnyGame) -> dict[str, Any]:
    """By the names of their schemas."""
    own = {"world": game.world_type, "body": game.body_type, "item": game.item_type or int}
    return own | {"rules": game.rules_type, "match": SavedMatch, "person": SavedPerson}


def profile_types(game: AnyGame) -> dict[str, Any]:
    return {"profile": game.profile_type} if game.profile_type else {}


def layout_of(game: AnyGame, types: Mapping[str, Any]) -> bytes:
    schemas = {name: _schema_of(hint) for name, hint in types.items()}
    return msgspec.json.encode(Layout(FORMAT, game.save_version, schemas))


def read_layout(parts: Mapping[str, bytes], part: str, name: str) -> Layout:
    """`name` is the save's, for people. Raises Unreadable."""
    try:
        if (found := msgspec.json.decode(parts[part], type=_Format).format) != FORMAT:
            raise Unreadable(f"{name} has format {found}, and this gameod reads {FORMAT}: upgrade")
        return msgspec.json.decode(parts[part], type=Layout)
    except (KeyError, msgspec.DecodeError) as error:
        raise Unreadable(f"{name} is damaged: its {part} cannot be read") from error


def read_part(parts: Mapping[str, bytes], part: str, kind: type[T], name: str) -> T:
    try:
        return msgspec.msgpack.decode(parts[part], type=kind)
    except (KeyError, msgspec.DecodeError) as error:
        raise Unreadable(f"{name} is damaged: its {part} cannot be read") from error


class OtherClasses(Unreadable):
    """The save is whole, but does not fit the game's classes as they are now."""


class Reader:
    """Makes today's classes from what was saved with one layout. Raises Unreadable."""

    def __init__(self, game: AnyGame, types: Mapping[str, Any], layout: Layout, name: str) -> None:
        if layout.version > game.save_version:
            raise Unreadable(
                f"{name} is of a later version of the game: it has save_version {layout.version}, "
                f"and this one has {game.save_version}"
            )
        if game.save_version - layout.version > MAX_UPGRADES:
            raise Unreadable(
                f"{name} has save_version {layout.version}, more than {MAX_UPGRADES:,} behind "
                f"this game's {game.save_version}: raise it by one at a time"
            )
        self._game, self._types, self._layout, self._name = game, types, layout, name
        self.replacements: dict[type, Any] = {}
        """Every value of one of these classes becomes the one given here."""
        self._unchanged = {
            kind
            for kind, hint in types.items()
            if layout.version == game.save_version and layout.schemas.get(kind) == _schema_of(hint)
        }

    def value(self, kind: str, data: bytes) -> Any:
        return codec_of(self._types[kind]).decode(self.encoded(kind, data))

    def encoded(self, kind: str, data: bytes, *fresh: Any) -> bytes:
        """As today's codec has it. A new field takes its value from `fresh`, or its default."""
        try:
            return self._converted(kind, data, fresh)
        except Exception as error:  # whatever the game's `upgrade` or a validator raises
            problem = error if isinstance(error, ValueError) else repr(error)
            raise OtherClasses(
                f"{self._name} does not fit the game's classes: {problem}. "
                "Raise the game's save_version, and convert it in upgrade()"
            ) from error

    def _converted(self, kind: str, data: bytes, fresh: tuple[Any, ...]) -> bytes:
        codec = codec_of(self._types[kind])
        if kind in self._unchanged and not self.replacements:
            try:
                codec.decode(data)
            except Malformed:
                pass  # a limit is narrower now, and the converter says which
            else:
                return data
        named = read_by_name(self._layout.schemas[kind], data)
        if kind not in ("match", "person"):
            for version in range(self._layout.version, self._game.save_version):
                named = self._upgraded(named, version)
        converter = Converter(replacements=self.replacements)
        return codec.encode(converter.convert(named, self._types[kind], kind, *fresh))

    def _upgraded(self, named: Any, version: int) -> Any:
        return upgraded(named, lambda name, fields: self._game.upgrade(name, fields, version))
