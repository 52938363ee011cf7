"""Turns a game's `attrs` classes into bytes and back, as MessagePack arrays."""

import enum
import functools
import types
import typing
from collections.abc import Callable
from operator import attrgetter
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import attrs
import msgspec

from gameod.game import AnyGame
from gameod.net.message import Malformed, Message, decoder, encode
from gameod.protocol.fields import field_types, holds, misfit
from gameod.space.dice import Dice
from gameod.space.fixed import Fixed, parts

T = TypeVar("T")


class WrongType(TypeError):
    """A field of a game's state holds what its annotation does not allow."""


class _Form(NamedTuple):
    """How a type travels: as `shape`, to which `pack` converts and from which `unpack` does."""

    shape: Any
    pack: Callable[[Any], Any]
    unpack: Callable[[Any], Any]


def _same(value: Any) -> Any:
    return value


def _form(hint: Any, where: str, public: bool) -> _Form:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in (int, bool, str, bytes) or isinstance(hint, enum.EnumType | type(Message)):
        return _Form(hint, _same, _same)
    if origin is Annotated:
        return _annotated_form(arguments[0], arguments[-1], where, public)
    if hint is Fixed:
        return _Form(int, parts, Fixed.of_parts)
    if hint is Dice:
        return _Form(_SentDice | int, _public_dice if public else _whole_dice, _read_dice)
    if isinstance(hint, type) and attrs.has(hint):
        return _class_form(hint, public)
    if origin in (types.UnionType, typing.Union) and arguments[1:] == (types.NoneType,):
        shape, pack, unpack = _form(arguments[0], where, public)
        return _Form(
            shape | None,
            lambda value: None if value is None else pack(value),
            lambda value: None if value is None else unpack(value),
        )
    if origin is list or (origin is tuple and arguments[1:] == (...,)):
        return _sequence_form(_form(arguments[0], where, public), origin)
    if origin is tuple:
        return _row_form([_form(argument, where, public) for argument in arguments])
    if origin is dict and arguments[0] in (int, str):
        return _dict_form(arguments[0], _form(arguments[1], where, public))
    raise TypeError(
        f"{where} is {hint}, which mirrors cannot be sure to agree on: use int, bool, str, bytes, "
        "gameod.space.Fixed, an enum, an attrs class, or an optional, list, tuple or dict of those"
    )


class _SentDice(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """In a recording of format 1 it has only a number, or a bare seed stands in its place."""

    throws: int
    key: Annotated[bytes, msgspec.Meta(max_length=64)] = b""
    public: bool = False


def _whole_dice(dice: Dice) -> _SentDice:
    return _SentDice(dice._throws, dice._key, dice.public)


def _public_dice(dice: Dice) -> _SentDice | int:
    return _whole_dice(dice) if dice.public else 0


def _read_dice(sent: _SentDice | int) -> Dice:
    if isinstance(sent, int) or not sent.key:
        return Dice(b"stand-in")
    return Dice(sent.key, public=sent.public, throws=sent.throws)


def _annotated_form(hint: Any, note: object, where: str, public: bool) -> _Form:
    """A range is checked as the value is read, and so costs the game's own code nothing."""
    if not isinstance(note, range):
        return _form(hint, where, public)
    if hint is not int or note.step != 1 or not -(2**63) <= note.start < note.stop <= 2**63:
        raise TypeError(f"{where} has a range, which must be of 64-bit ints, in steps of 1")
    return _Form(Annotated[int, msgspec.Meta(ge=note.start, le=note.stop - 1)], _same, _same)


def _sequence_form(element: _Form, kind: Any) -> _Form:
    """A large world is mostly long sequences, so these do as little as they can in Python."""
    shape = types.GenericAlias(list, element.shape)
    if element.pack is _same:
        return _Form(shape, list, kind)
    return _Form(
        shape,
        lambda values: list(map(element.pack, values)),
        lambda values: kind(map(element.unpack, values)),
    )


def _dict_form(key_type: type, element: _Form) -> _Form:
    shape = types.GenericAlias(dict, (key_type, element.shape))
    if element.pack is _same:
        return _Form(shape, dict, dict)
    return _Form(
        shape,
        lambda values: {key: element.pack(value) for key, value in values.items()},
        lambda values: {key: element.unpack(value) for key, value in values.items()},
    )


def _row_form(forms: list[_Form]) -> _Form:
    shape = types.GenericAlias(tuple, tuple(form.shape for form in forms))
    if all(form.pack is _same for form in forms):
        return _Form(shape, _same, _same)
    return _Form(
        shape,
        lambda row: tuple(form.pack(value) for form, value in zip(forms, row, strict=True)),
        lambda row: tuple(form.unpack(value) for form, value in zip(forms, row, strict=True)),
    )


def _class_form(cls: Any, public: bool) -> _Form:
    hints = field_types(cls)
    names = list(hints)
    forms = [_form(hint, f"{cls.__name__}.{name}", public) for name, hint in hints.items()]
    shape, pack, unpack = _row_form(forms)
    # attrgetter is several times quicker, but gives a tuple only for two names or more.
    values = attrgetter(*names) if len(names) > 1 else lambda obj: [getattr(obj, n) for n in names]
    if pack is _same:
        return _Form(shape, values, lambda row: cls(*row))
    return _Form(shape, lambda obj: pack(values(obj)), lambda row: cls(*unpack(row)))


class Codec(Generic[T]):
    """The encoding of an `attrs` class, derived from its annotations.

    A `public` one leaves out what only mirrors may know. Either reads what the other wrote.
    """

    def __init__(self, cls: type[T], public: bool = False) -> None:
        shape, self._pack, self._unpack = _form(cls, cls.__name__, public)
        self._decode = decoder(shape)

    def encode(self, value: T) -> bytes:
        return encode(self._pack(value))

    def decode(self, data: bytes) -> T:
        try:
            value: T = self._unpack(self._decode(data))
        except ValueError as error:  # from one of the class's validators
            raise Malformed(str(error)) from error
        return value


class StateCodec(Codec[T]):
    """Refuses to write what no reader would take, so that the fault shows where it was made."""

    def __init__(self, cls: type[T], name: str, public: bool) -> None:
        super().__init__(cls, public)
        self._cls, self._name = cls, name
        self._checked = b""

    def encode(self, value: T) -> bytes:
        try:
            data = encode(self._pack(value))
            if data != self._checked:
                self._decode(data)  # types alone, which msgspec checks quickly
                self._checked = data
        except (Malformed, TypeError, ValueError, OverflowError, AttributeError) as error:
            problem = misfit(self._name, value, self._cls) or f"{self._name}: {error}"
            raise WrongType(problem) from None
        return data


class GameCodecs:
    """The codec of each of a game's classes."""

    def __init__(self, game: AnyGame, public: bool = False) -> None:
        self._game = game
        self.rules: Codec[Any] = Codec(game.rules_type)
        self.world: Codec[Any] = StateCodec(game.world_type, "world", public)
        self.body: Codec[Any] = StateCodec(game.body_type, "body", public)
        self.command: Codec[Any] = Codec(game.command_type)
        self.item: Codec[Any] = StateCodec(game.item_type or int, "item", public)
        self._secret_bodies = holds(game.body_type, Dice)

    @functools.cached_property
    def public(self) -> "GameCodecs":
        """For all that goes to players, spectators and recordings."""
        return GameCodecs(self._game, public=True)

    def public_body(self, state: bytes) -> bytes:
        """The body of an event, as those who are not mirrors may have it."""
        return self.public.body.encode(self.body.decode(state)) if self._secret_bodies else state
