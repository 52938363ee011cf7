"""Generates the code that packs, unpacks and copies the values of an annotated type.

A world is copied and encoded every tick, so each class gets functions of its own, in which no
annotation is looked at. Only the names of fields enter the source; all else is bound to a name.
"""

import enum
import itertools
import math
import sys
import types
import typing
from collections import Counter, deque
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, NoReturn

import msgspec

from gameod import classes
from gameod.classes import Between
from gameod.game import Player
from gameod.net.message import Message
from gameod.protocol.codec.fields import MAX_DEPTH, MAX_INPUT_FLOAT, MIN_INPUT_FLOAT
from gameod.protocol.codec.rosters import RosterEncoder
from gameod.space.dice import Dice
from gameod.space.fixed import Fixed, parts
from gameod.space.vector import as_fixed

_ALLOWED = (
    "use int, float, bool, str, bytes, an enum, a Literal, a dataclass, an attrs class, a "
    "NamedTuple, or a union, list, tuple, dict, set or deque of those"
)
_INT32 = Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31 - 1)]
_VALUE = "$"
"""In a form's expressions, this stands for the value."""


class Form(NamedTuple):
    """How a type travels. The defaults are for a value that msgspec takes as it is."""

    shape: Any
    """The type as which msgspec reads and checks it."""
    pack: str = _VALUE
    unpack: str = _VALUE
    copy: str = _VALUE
    hashable: bool = True
    """Whether it can be a key: it never changes, and equal values have equal hashes."""
    immutable: bool = True
    """Whether a copy of what holds it may share it."""


class Functions(NamedTuple):
    """The generated code for one type."""

    shape: Any
    pack: Callable[[Any], Any]
    unpack: Callable[[Any], Any]
    copy: Callable[[Any], Any]
    recursive: bool
    """If so, `shape` checks only the outermost level, and `unpack` the rest."""
    immutable: bool


class _SentDice(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """In a recording of format 1 it has only a number, or a bare seed stands in its place."""

    throws: int
    key: Annotated[bytes, msgspec.Meta(max_length=64)] = b""
    public: bool = False


class _SentPlayer(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """In earlier recordings it ends after `ready`."""

    name: str
    colour: int
    skill: int
    ready: bool
    id: str = ""
    away: bool = False


def _read_player(sent: _SentPlayer) -> Player:
    return Player(*msgspec.structs.astuple(sent))


def _whole_dice(dice: Dice) -> _SentDice:
    return _SentDice(dice._throws, dice._key, dice.public)


def _public_dice(dice: Dice) -> _SentDice | int:
    return _whole_dice(dice) if dice.public else 0


def _read_dice(sent: _SentDice | int) -> Dice:
    if isinstance(sent, int) or not sent.key:
        return Dice(b"stand-in")
    return Dice(sent.key, public=sent.public, throws=sent.throws)


def _input_float(number: float) -> float:
    return float(number) if abs(number) >= MIN_INPUT_FLOAT else 0.0


def _refuse(reason: str) -> NoReturn:
    raise ValueError(reason)


def _convert(value: Any, shape: Any) -> Any:
    return msgspec.convert(value, shape, builtin_types=(bytes, bytearray))


def _on(expression: str, value: str) -> str:
    return expression.replace(_VALUE, value)


def _tuple(expressions: typing.Iterable[str]) -> str:
    return f"({''.join(f'{expression}, ' for expression in expressions)})"


def compile_type(hint: Any, name: str, *, public: bool, from_player: bool) -> Functions:
    """Raises TypeError, with the name of the field, for a type that cannot be sent."""
    compiler = _Compiler(hint, public, from_player)
    form = compiler.form(hint, name)
    pack, unpack, copy = (compiler.function(e) for e in (form.pack, form.unpack, form.copy))
    return Functions(form.shape, pack, unpack, copy, bool(compiler.recursive), form.immutable)


class _Compiler:
    def __init__(self, root: Any, public: bool, from_player: bool) -> None:
        self.recursive: set[type] = set()
        """The classes that can hold their own kind."""
        self._root, self._public, self._from_player = root, public, from_player
        self._scope: dict[str, Any] = {"refuse": _refuse, "convert": _convert}
        self._numbers = itertools.count()
        self._records: dict[type, Form] = {}
        self._unfinished: dict[type, str] = {}
        """The classes that enclose the field in hand, with the stem of their functions' names."""

    def function(self, expression: str) -> Callable[[Any], Any]:
        name = self._name()
        self._run(f"def {name}(value, depth=0): return {_on(expression, 'value')}")
        function: Callable[[Any], Any] = self._scope[name]
        return function

    def _run(self, source: str) -> None:
        exec(compile(source, "<gameod codec>", "exec"), self._scope)

    def _name(self) -> str:
        return f"n{next(self._numbers)}"

    def _bind(self, value: object) -> str:
        name = self._name()
        self._scope[name] = value
        return name

    def _call(self, function: object) -> str:
        return f"{self._bind(function)}($)"

    def form(self, hint: Any, where: str) -> Form:
        hint = classes.plain(hint)
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if hint in (int, bool, str, bytes, types.NoneType) or isinstance(hint, type(Message)):
            return Form(hint)
        if hint is float:
            most = MAX_INPUT_FLOAT if self._from_player else sys.float_info.max
            return self._float(Between(-most, most))
        if origin is Annotated:
            return self._limited(classes.plain(arguments[0]), classes.limits_of(hint), where)
        if hint is bytearray:
            return Form(bytearray, copy="bytearray($)", hashable=False, immutable=False)
        if hint is Fixed:
            return Form(int, self._call(parts), self._call(Fixed.of_parts), self._call(as_fixed))
        if hint is Dice:
            return self._dice()
        if isinstance(hint, enum.EnumType):
            return self._enum(hint, where)
        if origin is Literal:
            return self._literal(hint)
        return self._compound(hint, where)

    def _compound(self, hint: Any, where: str) -> Form:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if classes.is_record(hint):
            return self._record(hint)
        if classes.is_union(hint):
            return self._union(classes.alternatives(hint), where)
        if classes.pygame_numbers(hint):
            return self._pygame(hint)
        if origin and arguments and (form := self._container(origin, arguments, where)):
            return form
        raise TypeError(f"{where} is {_describe(hint)}, which cannot be sent: {_advice(hint)}")

    def _container(self, kind: Any, arguments: tuple[Any, ...], where: str) -> Form | None:
        if kind is list or (kind is tuple and arguments[1:] == (...,)):
            return self._sequence(kind, self.form(arguments[0], where))
        if kind is tuple:
            return self._row([self.form(argument, where) for argument in arguments])
        if kind is deque:
            return self._deque(self._sequence(list, self.form(arguments[0], where)))
        if kind in (set, frozenset):
            return self._set(kind, self._key(arguments[0], where))
        if kind is dict and arguments == (int, Player):
            roster = self._dict(Form(int), self.form(Player, where))
            return roster._replace(pack=self._call(RosterEncoder(self.function(roster.pack))))
        if kind is dict and len(arguments) == 2:
            return self._dict(self._key(arguments[0], where), self.form(arguments[1], where))
        if kind is Counter:
            counts = self._dict(self._key(arguments[0], where), Form(int))
            wrap = self._call(Counter)
            return counts._replace(unpack=_on(wrap, counts.unpack), copy=_on(wrap, counts.copy))
        return None

    def _dice(self) -> Form:
        pack = self._call(_public_dice if self._public else _whole_dice)
        unpack = self._call(_read_dice)
        copy = _on(unpack, pack)
        return Form(_SentDice | int, pack, unpack, copy, hashable=False, immutable=False)

    def _float(self, limits: Between) -> Form:
        """The limits keep out NaN too.

        In state, an int in a float field stays an int. If it came back as a float, a restored
        mirror would print it, index with it and sign its zeros as the others do not.
        """
        shape: Any = Annotated[float, msgspec.Meta(ge=limits.low, le=limits.high)]
        if self._from_player:
            return Form(shape, unpack=self._call(_input_float), copy=self._call(_input_float))
        low = math.ceil(limits.low) if limits.low > -(2**63) else None
        high = math.floor(limits.high) if limits.high < 2**63 else None
        whole = msgspec.Meta(ge=low, le=high)
        return Form(shape | Annotated[int, whole])

    def _limited(self, hint: Any, limits: range | Between | None, where: str) -> Form:
        """Limits are checked as the value is read, and so cost the game's own code nothing."""
        if isinstance(limits, range):
            if hint is int and limits.step == 1:
                limits = Between(limits.start, limits.stop - 1)
            else:
                limits = None
        if limits is None or not -(2**63) <= limits.low <= limits.high < 2**63:
            raise TypeError(
                f"{where} has a range, which must be of 64-bit ints, in steps of 1; "
                "for a float, use Between(low, high)"
            )
        if hint is float:
            return self._float(limits)
        if hint is not int or limits.low % 1 or limits.high % 1:
            raise TypeError(f"{where} has a Between, which is for a float, or whole for an int")
        return Form(Annotated[int, msgspec.Meta(ge=int(limits.low), le=int(limits.high))])

    def _enum(self, kind: Any, where: str) -> Form:
        """By value if those are all ints or all text, and otherwise by name."""
        members = dict(kind.__members__)
        if not members:
            raise TypeError(f"{where} is {kind.__name__}, which has no members")
        if {type(member.value) for member in members.values()} in ({int}, {str}):
            name = self._bind(kind)
            return Form(kind, copy=f"($ if type($) is {name} else {name}($))")
        names = {member: member.name for member in members.values()}
        shape = Literal[tuple(members)]  # type: ignore[valid-type]
        return Form(shape, f"{self._bind(names)}[$]", f"{self._bind(members)}[$]")

    def _literal(self, hint: Any) -> Form:
        """By value if those are ints and text, and otherwise by number."""
        if set(classes.classes_of(hint)) <= {int, str, types.NoneType}:
            return Form(hint)
        values = sorted(typing.get_args(hint), key=repr)
        numbers = {(type(value), value): number for number, value in enumerate(values)}
        shape = Annotated[int, msgspec.Meta(ge=0, lt=len(values))]
        return Form(shape, f"{self._bind(numbers)}[type($), $]", f"{self._bind(values)}[$]")

    def _pygame(self, kind: Any) -> Form:
        most = MAX_INPUT_FLOAT if self._from_player else sys.float_info.max
        real = Annotated[float, msgspec.Meta(ge=-most, le=most)]
        numbers = tuple(real if n is float else _INT32 for n in classes.pygame_numbers(kind))
        make = self._call(kind)
        shape = types.GenericAlias(tuple, numbers)
        return Form(shape, _on("tuple($)", make), make, make, hashable=False, immutable=False)

    def _each(self, kind: type, expression: str) -> str:
        if expression == _VALUE:
            return f"{kind.__name__}($)"
        item = self._name()
        items = f"[{_on(expression, item)} for {item} in $]"
        return items if kind is list else f"{kind.__name__}({items})"

    def _sequence(self, kind: type, item: Form) -> Form:
        return Form(
            types.GenericAlias(list, item.shape),
            pack=self._each(list, item.pack),
            unpack=self._each(kind, item.unpack),
            copy=self._each(kind, item.copy),
            hashable=kind in (tuple, frozenset) and item.hashable,
            immutable=kind in (tuple, frozenset) and item.immutable,
        )

    def _deque(self, items: Form) -> Form:
        make, length = self._bind(deque), Annotated[int, msgspec.Meta(ge=0)] | None
        return items._replace(
            shape=types.GenericAlias(tuple, (items.shape, length)),
            pack=f"({items.pack}, $.maxlen)",
            unpack=f"{make}({_on(items.unpack, '$[0]')}, $[1])",
            copy=f"{make}({items.copy}, $.maxlen)",
        )

    def _key(self, hint: Any, where: str) -> Form:
        form = self.form(hint, where)
        if not form.hashable:
            raise TypeError(
                f"{where} has {_describe(hint)} as a key or in a set, where only what never "
                "changes can be: a number, text, an enum, or a tuple or frozen class of those"
            )
        return form

    def _set(self, kind: type, item: Form) -> Form:
        """Sorted, so that equal sets have equal bytes."""
        items = self._sequence(kind, item)
        order = "None" if item.shape in (int, str) else self._bind(msgspec.msgpack.encode)
        return items._replace(pack=f"sorted({items.pack}, key={order})")

    def _dict(self, key: Form, value: Form) -> Form:
        """A map if its keys are ints or text, and otherwise an array of pairs. Both keep order."""
        k, v = self._name(), self._name()

        def mapped(keys: str, values: str, pairs: str = "$.items()") -> str:
            if keys == values == _VALUE:
                return "dict($)"
            return f"{{{_on(keys, k)}: {_on(values, v)} for {k}, {v} in {pairs}}}"

        if key in (Form(int), Form(str)):
            shape = types.GenericAlias(dict, (key.shape, value.shape))
            pack, unpack = mapped(key.pack, value.pack), mapped(key.unpack, value.unpack)
        else:
            shape = types.GenericAlias(list, types.GenericAlias(tuple, (key.shape, value.shape)))
            pack = f"[({_on(key.pack, k)}, {_on(value.pack, v)}) for {k}, {v} in $.items()]"
            unpack = mapped(key.unpack, value.unpack, pairs=_VALUE)
        copy = mapped(_VALUE if key.immutable else key.copy, value.copy)
        return Form(shape, pack, unpack, copy, hashable=False, immutable=False)

    def _row(self, forms: list[Form]) -> Form:
        def each(expressions: list[str], unchanged: str) -> str:
            if set(expressions) == {_VALUE}:
                return unchanged
            row = _tuple(_on(e, f"$[{index}]") for index, e in enumerate(expressions))
            return f"({row} if len($) == {len(forms)} else refuse('a tuple has the wrong length'))"

        return Form(
            types.GenericAlias(tuple, tuple(form.shape for form in forms)),
            pack=each([form.pack for form in forms], _VALUE),
            unpack=each([form.unpack for form in forms], _VALUE),
            copy=each([form.copy for form in forms], "tuple($)"),
            hashable=all(form.hashable for form in forms),
            immutable=all(form.immutable for form in forms),
        )

    def _union(self, members: list[Any], where: str) -> Form:
        """None travels as itself. Of several other types, each goes as [its number, the value]."""
        others = [member for member in members if member is not types.NoneType]
        form = self.form(others[0], where) if len(others) == 1 else self._tagged(others, where)
        if len(others) == len(members):
            return form

        def optional(expression: str) -> str:
            return _VALUE if expression == _VALUE else f"(None if $ is None else {expression})"

        return form._replace(
            shape=form.shape | None,
            pack=optional(form.pack),
            unpack=optional(form.unpack),
            copy=optional(form.copy),
        )

    def _tagged(self, members: list[Any], where: str) -> Form:
        forms = [self.form(member, where) for member in members]
        packers: dict[type, Any] = {}
        unpackers: dict[type, Any] = {}
        copiers: dict[type, Any] = {}
        for number, (member, form) in enumerate(zip(members, forms, strict=True)):
            options: dict[str, Any] = {"array_like": True, "forbid_unknown_fields": True}
            shape = msgspec.defstruct("Member", [("value", form.shape)], tag=number, **options)
            unpackers[shape] = self.function(_on(form.unpack, "$.value"))
            for kind in classes.classes_of(member):
                if kind in packers:
                    raise TypeError(
                        f"{where} is a union with two kinds of {kind.__name__}, which cannot be "
                        "told apart: give each a class of its own"
                    )
                packers[kind] = self.function(f"({number}, {form.pack})")
                copiers[kind] = self.function(form.copy)
        if float in packers and int not in packers:
            packers[int], copiers[int] = packers[float], copiers[float]
        pack, unpack, copy = (
            f"{self._bind(functions)}[type($)]($, depth)"
            for functions in (packers, unpackers, copiers)
        )
        return Form(
            typing.Union[tuple(unpackers)],  # noqa: UP007
            pack,
            unpack,
            copy,
            hashable=all(form.hashable for form in forms),
            immutable=all(form.immutable for form in forms),
        )

    def _record(self, cls: type) -> Form:
        """An array of the fields that its constructor takes."""
        if cls in self._records:
            return self._records[cls]
        if cls in self._unfinished:
            self.recursive.add(cls)
            stem = self._unfinished[cls]
            pack, unpack, copy = (f"{stem}_{job}($, depth)" for job in ("pack", "unpack", "copy"))
            unpack = _on(unpack, f"convert($, {stem}_shape)")
            return Form(list[Any], pack, unpack, copy, _is_key(cls), immutable=False)
        classes.check_constructor(cls)
        stem = self._unfinished[cls] = self._name()
        hints = classes.field_types(cls)
        forms = [self.form(hint, f"{cls.__name__}.{name}") for name, hint in hints.items()]
        del self._unfinished[cls]
        row = self._row(forms)
        self._scope[f"{stem}_shape"] = row.shape
        self._define(cls, stem, forms)
        pack, unpack, copy = (f"{stem}_{job}($, depth)" for job in ("pack", "unpack", "copy"))
        has_caches = len(classes.all_fields(cls)) > len(forms)
        immutable = row.immutable and classes.is_frozen(cls) and not has_caches
        if immutable and not self._from_player:
            copy = f"($ if type($) is {self._bind(cls)} else {copy})"
        hashable = row.hashable and _is_key(cls)
        if cls is Player:
            row, unpack = Form(_SentPlayer), self._call(_read_player)
        self._records[cls] = Form(row.shape, pack, unpack, copy, hashable, immutable)
        return self._records[cls]

    def _define(self, cls: type, stem: str, forms: list[Form]) -> None:
        fields, kind = classes.sent_fields(cls), self._bind(cls)
        packed, unpacked, copied = [], [], []
        for index, (field, form) in enumerate(zip(fields, forms, strict=True)):
            packed.append(_on(form.pack, f"value.{field.name}"))
            unpacked.append(_on(form.unpack, f"value[{index}]"))
            copied.append(_on(form.copy, f"value.{field.name}"))

        def construct(values: list[str]) -> str:
            pairs = list(zip(fields, values, strict=True))
            arguments = [value for field, value in pairs if not field.keyword_only]
            arguments += [f"{f.argument}={value}" for f, value in pairs if f.keyword_only]
            return f"{kind}({', '.join(arguments)})"

        deeper = []
        if cls in self.recursive:
            deeper = [f"if depth >= {MAX_DEPTH}: refuse('it is nested too deep')", "depth += 1"]
        # An instance of a subclass would lose its own fields and methods on the way.
        exact = [f"if type(value) is not {kind}: refuse('a value has the wrong class')"]
        if cls is self._root and cls not in self.recursive:
            exact = []
        bodies = {
            "pack": [*deeper, *exact, f"return {_tuple(packed)}"],
            "unpack": [*deeper, f"return {construct(unpacked)}"],
            "copy": [*deeper, *exact, f"return {construct(copied)}"],
        }
        for job, lines in bodies.items():
            self._run("\n    ".join([f"def {stem}_{job}(value, depth):", *lines]))


def _is_key(cls: type) -> bool:
    return classes.is_frozen(cls) and classes.hashes_by_value(cls)


def _describe(hint: Any) -> str:
    return hint.__name__ if isinstance(hint, type) else str(hint)


def _advice(hint: Any) -> str:
    kind = typing.get_origin(hint) or hint
    module = getattr(kind, "__module__", "").partition(".")[0]
    if kind in (list, tuple, dict, set, frozenset, deque, Counter):
        return "say what it holds, as in list[int] or dict[str, float]"
    if module == "pygame":
        return "keep images, sounds and sprites in the sketch, and their names in the state"
    if module == "random":
        return "use gameod.space.Dice"
    if classes.is_record(kind):
        return "use a class without type parameters"
    if isinstance(hint, type) and module not in (*sys.stdlib_module_names, "numpy", "gameod"):
        return "put @dataclass on that class, and annotate its fields"
    return _ALLOWED
