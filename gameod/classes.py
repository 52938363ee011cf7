"""Reads the annotations of a game's classes: `attrs` classes, dataclasses and named tuples."""

import abc
import dataclasses
import functools
import inspect
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import attrs

_CACHED_CLASSES = 1024
"""Bounded, since each reload of a game makes its classes anew."""


@attrs.frozen
class Between:
    """The least and the greatest value of a field: `Annotated[float, Between(-1, 1)]`."""

    low: float
    high: float

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


class FileRule(abc.ABC):
    """The base of a rule's class whose values are too large to type, such as maps.

    `--set map=NAME` picks a preset, and `--set map=FILE.toml` reads a file. The value travels in
    the rules, so players need no file. Give the class a `name` and its other fields as usual.
    """

    __slots__ = ()
    name: str
    file_version: ClassVar[int] = 1
    """The `version` that a file may state."""

    @classmethod
    @abc.abstractmethod
    def presets(cls) -> Sequence[Self]:
        """The values that can be picked by name."""

    @classmethod
    @abc.abstractmethod
    def from_table(cls, name: str, table: Mapping[str, Any]) -> Self:
        """The value in a file of this name. Raise ValueError with a line for its author."""


class Field(NamedTuple):
    """One field of a game's class, whichever kind of class that is."""

    name: str
    argument: str
    """Its name in the constructor, which for a private `attrs` field has no underscore."""
    keyword_only: bool
    sent: bool
    """False for a cache, which the constructor does not take."""


def is_record(kind: Any) -> bool:
    """Whether this is a class whose fields gameod can list."""
    if not isinstance(kind, type):
        return False
    return attrs.has(kind) or dataclasses.is_dataclass(kind) or _is_named_tuple(kind)


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields")


def is_frozen(cls: Any) -> bool:
    if attrs.has(cls):
        return bool(cls.__setattr__ is Between.__setattr__)  # all frozen classes share one
    return _is_named_tuple(cls) or bool(cls.__dataclass_params__.frozen)


def hashes_by_value(cls: Any) -> bool:
    return cls.__hash__ is not None and cls.__hash__ is not object.__hash__


@functools.lru_cache(_CACHED_CLASSES)
def all_fields(cls: Any) -> tuple[Field, ...]:
    if attrs.has(cls):
        return tuple(Field(f.name, f.alias, f.kw_only, f.init) for f in attrs.fields(cls))
    if dataclasses.is_dataclass(cls):
        fields = dataclasses.fields(cls)
        return tuple(Field(f.name, f.name, f.kw_only is True, f.init) for f in fields)
    return tuple(Field(name, name, keyword_only=False, sent=True) for name in cls._fields)


def sent_fields(cls: Any) -> list[Field]:
    return [field for field in all_fields(cls) if field.sent]


def values_of(record: Any) -> dict[str, Any]:
    """The value of each field that is sent."""
    return {field.name: getattr(record, field.name) for field in sent_fields(type(record))}


def build(cls: Any, values: dict[str, Any]) -> Any:
    """An instance with these values, by the names of its fields."""
    arguments = {field.name: field.argument for field in sent_fields(cls)}
    return cls(**{arguments[name]: value for name, value in values.items()})


def check_constructor(cls: Any) -> None:
    """Raises TypeError unless an instance can be made again from its fields."""
    fields = sent_fields(cls)
    positional = [field.argument for field in fields if not field.keyword_only]
    signature = inspect.signature(cls)
    try:
        signature.bind(*positional, **{f.argument: None for f in fields if f.keyword_only})
    except TypeError as error:
        raise TypeError(
            f"{cls.__name__} cannot be made again from its fields ({error}): leave its __init__ "
            "to the decorator, and give each InitVar a default"
        ) from None


def field_types(cls: Any) -> dict[str, Any]:
    """The annotation of each field that is sent. Raises TypeError if one cannot be read."""
    return {field.name: _annotation(cls, field.name) for field in sent_fields(cls)}


@functools.lru_cache(8 * _CACHED_CLASSES)
def _annotation(cls: type, name: str) -> Any:
    """One at a time, as a cache's annotation may name what only a type checker imports."""
    for owner in cls.__mro__:
        annotations = inspect.get_annotations(owner)
        if name not in annotations:
            continue
        members = {"__annotations__": {name: annotations[name]}, "__module__": owner.__module__}
        inner = {key: value for key, value in vars(owner).items() if isinstance(value, type)}
        scope = {owner.__name__: owner, **inner}
        try:
            hints = typing.get_type_hints(type("One", (), members), None, scope, True)
        except (NameError, AttributeError) as error:
            raise TypeError(
                f"the annotation of {cls.__name__}.{name} cannot be read ({error}): define or "
                "import that at the top level of the module"
            ) from None
        return hints[name]
    raise TypeError(f"{cls.__name__}.{name} needs an annotation")


def plain(hint: Any) -> Any:
    """The type that a `NewType`, an alias, `Final` or an `Annotated` without limits stands for."""
    if isinstance(hint, typing.NewType):
        return plain(hint.__supertype__)
    if type(hint).__name__ == "TypeAliasType":  # from Python 3.12
        return plain(hint.__value__)
    origin = typing.get_origin(hint)
    if origin is typing.Final or (origin is Annotated and limits_of(hint) is None):
        return plain(typing.get_args(hint)[0])
    return types.NoneType if hint is None else hint


def limits_of(hint: Any) -> range | Between | None:
    notes = getattr(hint, "__metadata__", ())
    return next((note for note in notes if isinstance(note, range | Between)), None)


def is_union(hint: Any) -> bool:
    return typing.get_origin(hint) in (types.UnionType, typing.Union)


def alternatives(hint: Any) -> list[Any]:
    """The members of a union, or else the type alone.

    They are in order of name with None last, since Python takes `A | B` for `B | A` and may
    keep either.
    """
    hint = plain(hint)
    if not is_union(hint):
        return [hint]
    members = [member for part in typing.get_args(hint) for member in alternatives(part)]
    literals = [member for member in members if typing.get_origin(member) is Literal]
    others = [member for member in dict.fromkeys(members) if member not in literals]
    if literals:
        values = tuple(value for literal in literals for value in typing.get_args(literal))
        others.append(Literal[values])
    others.sort(key=lambda member: sorted(kind.__name__ for kind in classes_of(member)))
    return sorted(others, key=lambda member: member is types.NoneType)


def classes_of(hint: Any) -> list[type]:
    """The classes that a value of this type, which is no union, is meant to have."""
    origin = typing.get_origin(hint)
    if origin is Annotated:
        return classes_of(plain(typing.get_args(hint)[0]))
    if origin is Literal:
        return list(dict.fromkeys(map(type, typing.get_args(hint))))
    kind = origin or hint
    return [kind] if isinstance(kind, type) else []


def types_within(hint: Any) -> Iterator[Any]:
    """The type, and each type that a value of it can hold at any depth, once."""
    seen, waiting = [], [hint]
    while waiting:
        hint = plain(waiting.pop())
        if hint in seen:
            continue
        seen.append(hint)
        yield hint
        if is_record(hint):
            waiting += field_types(hint).values()
        elif typing.get_origin(hint) is not Literal:
            waiting += typing.get_args(hint)


def pygame_numbers(kind: Any) -> tuple[type, ...]:
    """What one of pygame's vectors or rectangles is made of, or nothing. It imports no pygame."""
    if not isinstance(kind, type) or kind.__module__.partition(".")[0] != "pygame":
        return ()
    numbers = {"Vector2": (float,) * 2, "Vector3": (float,) * 3, "Rect": (int,) * 4}
    return numbers.get(kind.__name__, ())
