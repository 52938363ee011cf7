"""A type's names and structure as JSON values, with which its encoding is read without the type.

A save holds a schema beside what `Codec` wrote, so saving costs no more than sending does. This
is a stored format: docs/formats.rst describes it.
"""

import enum
import types
import typing
from collections import Counter, deque
from typing import Annotated, Any, Literal

import msgspec

from gameod import classes
from gameod.net.message import encode
from gameod.protocol.codec.by_name import by_name
from gameod.space.dice import Dice
from gameod.space.fixed import Fixed

Schema = dict[str, Any]
"""`root` is a form, and `classes` has the name and the fields' forms of each class within it."""

PLAIN = "plain"
"""The form of what is MessagePack's own."""


def schema_of(hint: Any) -> Schema:
    describer = _Describer()
    root = describer.form(hint)
    return {"root": root, "classes": describer.classes}


def read_by_name(schema: Schema, data: bytes) -> Any:
    """What `by_name` gives of the value that was encoded. Raises ValueError."""
    try:
        return _named(schema["root"], msgspec.msgpack.decode(data), schema["classes"])
    except (msgspec.DecodeError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"it does not fit its own schema ({error})") from error


class _Describer:
    """Follows the choices of `forms`, case by case."""

    def __init__(self) -> None:
        self.classes: list[dict[str, Any]] = []
        self._numbers: dict[type, int] = {}

    def form(self, hint: Any) -> Any:
        hint = classes.plain(hint)
        if hint is Fixed or hint is Dice:
            return hint.__name__.lower()
        if isinstance(hint, enum.EnumType):
            return _enum(hint)
        if typing.get_origin(hint) is Literal:
            return _literal(hint)
        if classes.is_record(hint):
            return {"class": self._number(hint)}
        if classes.is_union(hint):
            members = [each for each in classes.alternatives(hint) if each is not types.NoneType]
            forms = [self.form(member) for member in members]
            return forms[0] if len(forms) == 1 else {"union": forms}
        if typing.get_origin(hint) in (None, Annotated):
            return PLAIN
        return self._container(typing.get_origin(hint), typing.get_args(hint))

    def _container(self, kind: Any, arguments: tuple[Any, ...]) -> Any:
        if kind is tuple and arguments[1:] != (...,):
            return {"row": [self.form(argument) for argument in arguments]}
        if kind is Counter:
            return {"dict": [self.form(arguments[0]), PLAIN]}
        if kind is dict:
            return {"dict": [self.form(argument) for argument in arguments]}
        return {"deque" if kind is deque else "list": self.form(arguments[0])}

    def _number(self, kind: type) -> int:
        if kind not in self._numbers:
            self._numbers[kind] = len(self.classes)
            fields: list[Any] = []
            self.classes.append({"name": kind.__name__, "fields": fields})
            fields += ([name, self.form(hint)] for name, hint in classes.field_types(kind).items())
        return self._numbers[kind]


def _enum(kind: Any) -> Any:
    members = list(kind.__members__.values())
    by_value = {type(member.value) for member in members} in ({int}, {str})
    sent = {member.value if by_value else member.name: member.name for member in members}
    return {"enum": kind.__name__, "members": [list(pair) for pair in sent.items()]}


def _literal(hint: Any) -> Any:
    if set(classes.classes_of(hint)) <= {int, str, types.NoneType}:
        return PLAIN
    values = sorted(typing.get_args(hint), key=repr)
    return {"literal": [encode(by_name(value)).hex() for value in values]}


def _named(form: Any, packed: Any, known: list[dict[str, Any]]) -> Any:
    if form == PLAIN or packed is None:
        return packed
    match form:
        case "fixed":
            return {"fixed": packed}
        case "dice":
            return {"dice": encode(packed)}
        case {"enum": name, "members": members}:
            return {"enum": name, "member": dict(members)[packed]}
        case {"literal": values}:
            return msgspec.msgpack.decode(bytes.fromhex(values[packed]))
        case {"union": forms}:
            return _named(forms[packed[0]], packed[1], known)
        case {"class": number}:
            pairs = zip(known[number]["fields"], packed, strict=True)
            fields = {name: _named(own, value, known) for (name, own), value in pairs}
            return {"class": known[number]["name"], "fields": fields}
    return _named_container(form, packed, known)


def _named_container(form: Any, packed: Any, known: list[dict[str, Any]]) -> Any:
    match form:
        case {"list": item}:
            return [_named(item, each, known) for each in packed]
        case {"deque": item}:
            return {"deque": [_named(item, each, known) for each in packed[0]], "maxlen": packed[1]}
        case {"row": forms}:
            return [_named(own, each, known) for own, each in zip(forms, packed, strict=True)]
        case {"dict": [key, value]}:
            pairs = packed.items() if isinstance(packed, dict) else packed
            return {"pairs": [[_named(key, k, known), _named(value, v, known)] for k, v in pairs]}
    raise TypeError(f"no such form: {form}")
