"""A game's state with its fields named, which a copy of the game with other classes can read.

`by_name` gives plain values that MessagePack can hold:

    None, bool, int, float, str, bytes   as they are
    list, tuple, set, pygame's vectors   [item, ...]
    deque                                {"deque": [item, ...], "maxlen": n}
    dict                                 {"pairs": [[key, value], ...]}
    class with fields                    {"class": name, "fields": {name: value, ...}}
    enum                                 {"enum": name, "member": name}
    Fixed                                {"fixed": 65,536ths}
    Dice                                 {"dice": its encoding, secret included}
"""

import enum
import inspect
import typing
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from gameod import classes
from gameod.net.message import encode
from gameod.protocol.codec.fields import misfit
from gameod.protocol.codec.game_codec import Codec
from gameod.space.dice import Dice
from gameod.space.fixed import Fixed, parts

_DICE: Codec[Dice] = Codec(Dice)
_SEQUENCES = list, tuple, set, frozenset, deque
_NUMBERS = int, float, Fixed
_NOTHING: Any = object()


class Unconvertible(ValueError):
    """A value does not fit its field's new annotation. The message names the field."""


def by_name(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, enum.Enum):
        return {"enum": kind.__name__, "member": value.name}
    if isinstance(value, Fixed):
        return {"fixed": parts(value)}
    if isinstance(value, Dice):
        return {"dice": _DICE.encode(value)}
    if classes.is_record(kind):
        fields = {name: by_name(part) for name, part in classes.values_of(value).items()}
        return {"class": kind.__name__, "fields": fields}
    if isinstance(value, dict):
        return {"pairs": [[by_name(key), by_name(part)] for key, part in value.items()]}
    if isinstance(value, deque):
        return {"deque": [by_name(item) for item in value], "maxlen": value.maxlen}
    if isinstance(value, set | frozenset):
        return sorted((by_name(item) for item in value), key=encode)
    if isinstance(value, list | tuple) or classes.pygame_numbers(kind):
        return [by_name(item) for item in value]
    return bytes(value) if isinstance(value, bytearray) else value


class Converter:
    """Reads what `by_name` gave as a value of today's classes. Dropped fields are left out.

    A `forgiving` one also leaves out each item and resets each field that does not fit, and adds
    the reason to `losses`. Every value of a class in `replacements` becomes the one given there.
    """

    def __init__(
        self, forgiving: bool = False, replacements: Mapping[type, Any] | None = None
    ) -> None:
        self._forgiving = forgiving
        self._replacements = replacements or {}
        self.losses: dict[str, None] = {}
        """Each reason once, in order."""

    def convert(self, named: Any, hint: Any, where: str, fresh: Any = _NOTHING) -> Any:
        """A new field takes its value from `fresh`, or else its default. Raises Unconvertible."""
        members = classes.alternatives(hint)
        members.sort(key=lambda member: not _was(named, member))
        if sum(map(classes.is_record, members)) > 1:  # only its name says which class it is now
            members = [each for each in members if _was(named, each) or not classes.is_record(each)]
        problem = Unconvertible(f"{where} has another type now")
        for member in members:
            try:
                value = self._as(named, member, where, fresh)
            except Unconvertible as error:
                problem = error
            else:
                if value is not _NOTHING:
                    return value
        raise problem

    def _as(self, named: Any, hint: Any, where: str, fresh: Any) -> Any:
        """`hint` is no union. Gives `_NOTHING` if it is another kind of type altogether."""
        origin, tagged = typing.get_origin(hint), named if isinstance(named, dict) else {}
        if classes.is_record(hint) and "fields" in tagged:
            if hint in self._replacements:
                return self._replacements[hint]
            return self._record(tagged["fields"], hint, where, fresh)
        if origin in (dict, Counter) and "pairs" in tagged:
            return self._dict(tagged["pairs"], hint, where, fresh)
        if origin in _SEQUENCES and isinstance(items := tagged.get("deque", named), list):
            return self._sequence(items, hint, where, tagged.get("maxlen"))
        value = _leaf(named, hint)
        if value is not _NOTHING and (problem := misfit(where, value, hint)):
            raise Unconvertible(problem)
        return value

    def _record(self, old: Mapping[str, Any], cls: type, where: str, fresh: Any) -> Any:
        fresh_values = classes.values_of(fresh) if type(fresh) is cls else {}
        parameters = inspect.signature(cls).parameters
        hints = classes.field_types(cls)
        values = {}
        for field in classes.sent_fields(cls):
            name, path = field.name, f"{where}.{field.name}"
            value = fresh_values.get(name, _NOTHING)
            if name in old:
                try:
                    value = self.convert(old[name], hints[name], path, value)
                except Unconvertible as error:
                    self._forgive(error)
            required = parameters[field.argument].default is inspect.Parameter.empty
            if value is _NOTHING and required:
                value = self._blank(hints[name], path)
                if name not in old:
                    self.losses[f"{path} is new and has no default, so it is {value!r}"] = None
            if value is not _NOTHING:
                values[name] = value
        try:
            return classes.build(cls, values)
        except Exception as error:  # whatever one of the class's validators raises
            raise Unconvertible(f"{where}: {error}") from error

    def _dict(self, pairs: list[Any], hint: Any, where: str, fresh: Any) -> Any:
        key_hint, value_hint = (*typing.get_args(hint), int)[:2]
        fresh_values = fresh if isinstance(fresh, dict) else {}
        converted = typing.get_origin(hint)()
        for old_key, old_value in pairs:
            try:
                key = self.convert(old_key, key_hint, f"a key of {where}")
                fresh_value = fresh_values.get(key, _NOTHING)
                converted[key] = self.convert(old_value, value_hint, f"{where}[]", fresh_value)
            except Unconvertible as error:
                self._forgive(error)
        return converted

    def _sequence(self, items: list[Any], hint: Any, where: str, maxlen: int | None) -> Any:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin is tuple and ... not in arguments:
            if len(items) != len(arguments):
                raise Unconvertible(f"{where} has another length now")
            pairs = zip(items, arguments, strict=True)
            return tuple(self.convert(item, own, f"{where}[]") for item, own in pairs)
        converted = self._items(items, arguments[0], f"{where}[]")
        return deque(converted, maxlen) if origin is deque else origin(converted)

    def _items(self, items: list[Any], hint: Any, where: str) -> Iterator[Any]:
        for item in items:
            try:
                yield self.convert(item, hint, where)
            except Unconvertible as error:
                self._forgive(error)

    def _blank(self, hint: Any, where: str) -> Any:
        """None, zero or empty, for a new field that has no default."""
        kinds = [kind for each in classes.alternatives(hint) for kind in classes.classes_of(each)]
        if self._forgiving and type(None) in kinds:
            return None
        if self._forgiving and classes.is_record(kinds[0]):
            return self._record({}, kinds[0], where, _NOTHING)
        if self._forgiving and kinds[0] in (*_NUMBERS, *_SEQUENCES, bool, str, bytes, dict):
            value: Any = Fixed(0) if kinds[0] is Fixed else kinds[0]()
            if not misfit(where, value, hint):
                return value
        raise Unconvertible(f"{where} is new, and has no default")

    def _forgive(self, error: Unconvertible) -> None:
        if not self._forgiving:
            raise error
        self.losses[str(error)] = None


def _was(named: Any, hint: Any) -> bool:
    """Whether the value had this very type."""
    name = type(named).__name__
    if isinstance(named, dict):
        name = "Fixed" if "fixed" in named else named.get("class") or named.get("enum") or name
    return any(kind.__name__ == name for kind in classes.classes_of(hint))


def _leaf(named: Any, hint: Any) -> Any:
    """A value that has no parts, or `_NOTHING`."""
    if typing.get_origin(hint) is Annotated:
        hint = classes.plain(typing.get_args(hint)[0])
    if typing.get_origin(hint) is Literal:
        return next((each for each in typing.get_args(hint) if by_name(each) == named), _NOTHING)
    match named:
        case {"member": name} if isinstance(hint, enum.EnumType):
            return hint.__members__.get(name, _NOTHING)
        case {"dice": data} if hint is Dice:
            return _DICE.decode(data)
        case {"fixed": count} if hint in _NUMBERS:
            return _number(Fixed.of_parts(count), hint)
        case int() | float() if hint in _NUMBERS and not isinstance(named, bool):
            return _number(named, hint)
        case list() if len(named) == len(classes.pygame_numbers(hint)) > 0:
            return hint(named) if all(type(each) in _NUMBERS for each in named) else _NOTHING
        case bytes() if hint is bytearray:
            return bytearray(named)
        case int() | str() if isinstance(hint, enum.EnumType):
            members: list[enum.Enum] = list(hint)
            return next((each for each in members if each.value == named), _NOTHING)
    return named if type(named) is hint else _NOTHING


def _number(number: Any, kind: type) -> Any:
    """An int in a float field stays an int, as it does on the wire."""
    if type(number) is kind or (kind is float and isinstance(number, int)):
        return number
    return round(number) if kind is int else kind(number)
