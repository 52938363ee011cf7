"""Reads a recorded value whose classes have since gained fields, at their ends, with defaults."""

import dataclasses
import functools
import typing
from typing import Any

import attrs

from gameod import classes
from gameod.protocol.codec.forms import compile_type


def with_defaults(packed: Any, hint: Any) -> Any:
    """`packed` is a value as MessagePack gives it. What does not fit is left for the decoder."""
    members = [member for member in classes.alternatives(hint) if member is not type(None)]
    if len(members) != 1:
        return packed
    [hint] = members
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is dict and isinstance(packed, dict):
        return {key: with_defaults(value, arguments[1]) for key, value in packed.items()}
    if origin is list and isinstance(packed, list):
        return [with_defaults(item, arguments[0]) for item in packed]
    if not (classes.is_record(hint) and isinstance(packed, list)):
        return packed
    fields = list(classes.field_types(hint).items())
    known = [with_defaults(value, own) for value, (_, own) in zip(packed, fields, strict=False)]
    defaults = _packed_defaults(hint)
    missing = [name for name, _ in fields[len(packed) :]]
    if not defaults.keys() >= set(missing):
        return packed
    return known + packed[len(fields) :] + [defaults[name] for name in missing]


@functools.lru_cache(64)
def _packed_defaults(cls: Any) -> dict[str, Any]:
    hints = classes.field_types(cls)
    return {
        name: compile_type(hints[name], name, public=True, from_player=False).pack(default)
        for name, default in _defaults(cls).items()
        if name in hints
    }


def _defaults(cls: Any) -> dict[str, Any]:
    """Of the fields that have one which depends on no other field."""
    found = {}
    if attrs.has(cls):
        for attribute in attrs.fields(cls):
            default = attribute.default
            if not isinstance(default, attrs.Factory):  # type: ignore[arg-type]
                found[attribute.name] = default
            elif not default.takes_self:
                found[attribute.name] = default.factory()
    elif dataclasses.is_dataclass(cls):
        for field in dataclasses.fields(cls):
            factory = field.default_factory
            found[field.name] = field.default if factory is dataclasses.MISSING else factory()
    else:
        found = cls._field_defaults
    absent = attrs.NOTHING, dataclasses.MISSING
    return {name: value for name, value in found.items() if all(value is not a for a in absent)}
