"""Turns a game's classes into bytes and back, as MessagePack arrays, and copies them."""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar, get_args

from gameod.classes import is_union
from gameod.game import AnyGame
from gameod.net.caches import transient_cache
from gameod.net.message import Malformed, decoder, encode
from gameod.protocol.codec.defaults import with_defaults
from gameod.protocol.codec.fields import holds, misfit
from gameod.protocol.codec.forms import Functions, compile_type
from gameod.space.dice import Dice

T = TypeVar("T")
_read_any = decoder(Any)
_MISFITS = Malformed, TypeError, ValueError, OverflowError, AttributeError, KeyError
"""What packing raises when a value is not of its annotated type."""
KEPT_BODIES = 4096
"""Decoded ones. An event is read as it arrives, for each range that is pruned, and to settle it."""
CACHED_CLASSES = 256
"""Bounded, since each reload of a game makes its classes anew."""
_compile_class: Callable[..., Functions] = functools.lru_cache(CACHED_CLASSES)(compile_type)
"""All rooms and links of a process share one copy of a class's generated code, or a union's.

Compiling also makes classes, which the caches of `typing` and msgspec keep long after their use.
"""


def _is_of_classes(hint: Any) -> bool:
    members = get_args(hint) if is_union(hint) else [hint]
    return all(isinstance(member, type) for member in members)


class WrongType(TypeError):
    """A field of a game's state holds what its annotation does not allow."""


class Codec(Generic[T]):
    """The encoding of a class, or of a union of classes, derived from its annotations.

    A `public` one leaves out what only mirrors may know. Either reads what the other wrote.
    Raises TypeError, with the name of the field, for a type that cannot be sent.
    """

    _from_player = False

    def __init__(self, cls: type[T], public: bool = False, name: str = "") -> None:
        self._cls = cls
        self._name = name or getattr(cls, "__name__", "value")
        compiler = _compile_class if _is_of_classes(cls) else compile_type
        shape, self._pack, self._unpack, self._copy, self._recursive, self.immutable = compiler(
            cls, self._name, public=public, from_player=self._from_player
        )
        self._decode = decoder(shape)

    def encode(self, value: T) -> bytes:
        try:
            return encode(self._pack(value))
        except _MISFITS as error:
            raise self._wrong_type(value, error) from None

    def decode(self, data: bytes) -> T:
        packed = self._decode(data)
        try:
            value: T = self._unpack(packed)
        except Exception as error:  # whatever one of the class's validators raises
            raise Malformed(str(error)) from error
        return value

    def copy(self, value: T) -> T:
        """As `decode(encode(value))`, but quicker. It does not check numbers and text."""
        try:
            copy: T = self._copy(value)
        except _MISFITS as error:
            raise self._wrong_type(value, error) from None
        return copy

    def _wrong_type(self, value: T, error: Exception) -> WrongType:
        problem = misfit(self._name, value, self._cls)
        return WrongType(problem or f"{self._name}: {error}")


class StateCodec(Codec[T]):
    """Refuses to write what no reader would take, so that the fault shows where it was made."""

    def __init__(self, cls: type[T], name: str, public: bool) -> None:
        super().__init__(cls, public, name)
        self._checked = b""
        self._check = self.decode if self._recursive else self._decode  # which is much quicker

    def encode(self, value: T) -> bytes:
        data = super().encode(value)
        if data != self._checked:
            try:
                self._check(data)
            except Malformed as error:
                raise self._wrong_type(value, error) from None
            self._checked = data
        return data


class RecordedCodec(StateCodec[T]):
    """Also reads what was recorded before the classes gained fields that have defaults."""

    def decode(self, data: bytes) -> T:
        try:
            return super().decode(data)
        except Malformed:
            packed = _read_any(data)
        try:
            completed = encode(with_defaults(packed, self._cls))
        except RecursionError as error:
            raise Malformed(str(error)) from error
        return super().decode(completed)


class InputCodec(StateCodec[T]):
    """For what a player sends. Its floats are neither so large nor so small as to overflow."""

    _from_player = True

    def __init__(self, cls: type[T], name: str) -> None:
        super().__init__(cls, name, public=False)


class GameCodecs:
    """The codec of each of a game's classes."""

    def __init__(self, game: AnyGame, public: bool = False, *, recorded: bool = False) -> None:
        self.game = game
        state = RecordedCodec if recorded else StateCodec
        self.rules: Codec[Any] = Codec(game.rules_type)
        self.world: Codec[Any] = state(game.world_type, "world", public)
        self.body: Codec[Any] = state(game.body_type, "body", public)
        self.command: Codec[Any] = InputCodec(game.command_type, "command")
        self.item: Codec[Any] = state(game.item_type or int, "item", public)
        self._secret_bodies = holds(game.body_type, Dice)

    @functools.cached_property
    def public(self) -> "GameCodecs":
        """For all that goes to players, spectators and recordings."""
        return GameCodecs(self.game, public=True)

    @functools.cached_property
    def read_body(self) -> Callable[[bytes], Any]:
        """As `body.decode`, but bodies that cannot be changed are shared by all who read them."""
        decode = self.body.decode
        return transient_cache(KEPT_BODIES)(decode) if self.body.immutable else decode

    def public_body(self, state: bytes) -> bytes:
        """The body of an event, as those who are not mirrors may have it."""
        return self.public.body.encode(self.body.decode(state)) if self._secret_bodies else state
