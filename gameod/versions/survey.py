"""Finds the functions and constants that a game's rules can reach.

It starts from the hooks of `Game`, and follows the names in their bytecode through the author's
own modules and classes. What only a sketch or a bot uses is never reached. No text that it makes
holds a module's name or a file's place.
"""

import dataclasses
import enum
import functools
import importlib
import numbers
import re
import sys
import typing
from collections import deque
from collections.abc import Mapping, Set
from contextlib import suppress
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any

import attrs

from gameod import classes
from gameod.game import Game
from gameod.space.fixed import Fixed
from gameod.versions.code import instructions, name_of

NOT_RULES = {
    "painter",
    "content",
    "data_files",
    "title",
    "version",
    "metre",
    "bot_names",
    "think",
    "think_ticks",
    "think_without_body",
    "earlier_versions",
}
"""Of a game's attributes: copies that differ only in these still agree on every match."""
_LIBRARIES = {"gameod", "attr", "attrs", "msgspec", "numpy", "pygame", *sys.stdlib_module_names}
_GLOBAL_OPCODES = "LOAD_GLOBAL", "LOAD_NAME"
_MEMBER_OPCODES = "LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"
_OPAQUE = "object"
"""Stands for a class, a module or a library's object, whose kind may differ between Pythons."""
_NESTED_OBJECTS = 2
_FLOAT_DIGITS = 10
"""Machines differ in the last digits of what `math` gives."""


def layout(hint: Any, within: tuple[type, ...] = ()) -> str:
    """The names and types of the fields that are sent of a type, or of a tuple of types."""
    if isinstance(hint, tuple):
        return f"({','.join(layout(part, within) for part in hint)})"
    hint = hint and classes.plain(hint)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(hint, enum.EnumType):
        members: Mapping[str, enum.Enum] = hint.__members__
        values = {name: member.value for name, member in members.items()}
        return ascii({name: v if type(v) in (int, str) else None for name, v in values.items()})
    if hint in within:
        return f"outer{within.index(hint)}"
    if classes.is_record(hint):
        fields = classes.field_types(hint).items()
        return f"{{{','.join(f'{name}:{layout(t, (*within, hint))}' for name, t in fields)}}}"
    if origin is typing.Annotated:
        return layout(arguments[0]) + repr(classes.limits_of(hint))
    if origin is typing.Literal:
        return ascii(sorted(map(str, arguments)))
    if classes.is_union(hint):
        return "union" + layout(tuple(classes.alternatives(hint)), within)
    if origin:
        return str(origin.__name__) + layout(arguments, within)
    return hint.__name__ if isinstance(hint, type) else repr(hint)


def _state(value: Any) -> object:
    if classes.is_record(type(value)):
        return list(classes.values_of(value).values())
    return object.__getstate__(value)


class Survey:
    def __init__(self, game: type) -> None:
        self.functions: list[FunctionType] = []
        self.values: set[str] = set()
        """Each constant's name and value."""
        self._game = game
        self._package = game.__module__.partition(".")[0]
        file = getattr(sys.modules.get(game.__module__), "__file__", None)
        self._root = PurePath(file).parts[:2] if file else None
        self._holders: list[type | ModuleType] = list(filter(self._is_own, game.__mro__))
        """The classes and modules of which a member may be used."""
        bases = [base for base in game.__mro__ if not self._is_own(base)]
        hooks = {name for base in bases for name in vars(base)} | set(Game.__annotations__)
        self._members = {name for name in hooks - NOT_RULES if not name.startswith("_")}
        """Every name that follows a dot in the code so far."""
        self._any_member = False
        """Whether the code makes up names for `getattr`."""
        self._taken: set[tuple[int, str]] = set()
        self._unread: deque[FunctionType] = deque()
        self._seen: set[FunctionType] = set()
        self._open: list[object] = []
        self._depth = 0
        self._deep_objects: dict[int, object] = {}
        self._unnoted: deque[object] = deque()

    def run(self) -> None:
        self._take_members()
        while self._unread or self._unnoted:
            while self._unread:
                self._read(self._unread.popleft())
            while self._unnoted:
                self._note("", self._unnoted.popleft())
            self._take_members()

    def text(self, value: Any) -> str:
        """Describes a value, and notes the code that it leads to."""
        if type(value) in (int, bool):  # most of any large table
            return repr(value)
        if any(value is outer for outer in self._open):
            return "..."
        self._open.append(value)
        described = self._code(value) or self._data(value)
        self._open.pop()
        return described

    def _is_own(self, thing: type | ModuleType | str) -> bool:
        """By name and not by folder: in a built program, all modules lie side by side."""
        if isinstance(thing, type):
            thing = thing.__module__
        name = thing if isinstance(thing, str) else thing.__name__
        package = name.partition(".")[0]
        if package == "gameod":
            return name.startswith("gameod.games.")
        if package in (self._package, "__main__"):
            return True
        if package in _LIBRARIES:
            return False
        top = sys.modules.get(package)
        return not (hasattr(top, "__path__") and hasattr(top, "__version__"))

    def _take_members(self) -> None:
        for holder in self._holders:  # which grows meanwhile
            for name, member in list(vars(holder).items()):
                if self._is_used(holder, name, member):
                    self._take(holder, name, member)

    def _take(self, owner: object, name: str, value: object) -> None:
        if (id(owner), name) not in self._taken:
            self._taken.add((id(owner), name))
            self._note(name, value)

    def _is_used(self, holder: type | ModuleType, name: str, member: object) -> bool:
        if name.startswith("__"):  # an operator or the like, unless Python or attrs wrote it
            return (
                isinstance(holder, type)
                and isinstance(member, FunctionType)
                and member.__name__ != "__annotate__"
                and not member.__code__.co_filename.startswith("<")
                and self._is_own(member.__globals__.get("__name__", ""))
            )
        if name in self._members:
            return True
        exempt = name.startswith("_") and not isinstance(member, FunctionType)
        return self._any_member and isinstance(holder, type) and not (exempt or name in NOT_RULES)

    def _read(self, function: FunctionType) -> None:
        self.functions.append(function)
        code, scope = function.__code__, function.__globals__
        for instruction in instructions(code):
            opcode, name = instruction.opname, instruction.argval
            if opcode in _MEMBER_OPCODES:
                self._members.add(name)
            elif opcode == "IMPORT_NAME":
                self._import(name, scope.get("__package__") or "")
            elif opcode in _GLOBAL_OPCODES and name == "getattr":
                self._any_member = True
            elif opcode in _GLOBAL_OPCODES and name in scope and not name.startswith("__"):
                self._take(scope, name, scope[name])
        if function.__defaults__ or function.__kwdefaults__:
            self._note(name_of(function), (function.__defaults__, function.__kwdefaults__))

    def _import(self, name: str, package: str) -> None:
        """A module that a function imports for itself, absolutely or from its own package."""
        for candidate in filter(None, (f"{package}.{name}".strip("."), name)):
            if self._is_own(candidate):
                with suppress(ImportError):
                    self.text(importlib.import_module(candidate))
                    return

    def _note(self, name: str, value: object) -> None:
        text = self.text(value)
        if text != _OPAQUE and not isinstance(value, FunctionType):  # their use shows in the code
            self.values.add(f"{name}={text}")

    def _code(self, value: Any) -> str | None:
        if isinstance(value, ModuleType):
            self._hold(value)
            return _OPAQUE
        if isinstance(value, type):
            for base in value.__mro__:
                self._hold(base)
            return _OPAQUE
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, MethodType):
            return self.text((value.__func__, value.__self__))
        if isinstance(value, property):
            return self.text((value.fget, value.fset))
        if isinstance(value, functools.cached_property):
            return self.text(value.func)
        if isinstance(value, functools.partial):
            return self.text((value.func, value.args, value.keywords))
        if isinstance(value, attrs.Factory):  # type: ignore[arg-type]
            return self.text(value.factory)
        if isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_info"):
            return self.text(value.__wrapped__)
        return None

    def _function(self, function: FunctionType) -> str:
        if wrapped := getattr(function, "__wrapped__", None):
            self.text(wrapped)
        if not self._is_own(function.__globals__.get("__name__", "")):
            return _OPAQUE
        if function not in self._seen:
            self._seen.add(function)
            self._unread.append(function)
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            for name, cell in cells:
                with suppress(ValueError):  # an empty cell
                    self._note(f"{name_of(function)}.{name}", cell.cell_contents)
        return name_of(function)

    def _hold(self, holder: type | ModuleType) -> None:
        if holder in self._holders or not self._is_own(holder):
            return
        self._holders.append(holder)
        if isinstance(holder, enum.EnumType):
            members: Mapping[str, enum.Enum] = holder.__members__
            self._taken.update((id(holder), name) for name in members)  # Pythons store them unalike
            self._note(holder.__name__, {name: member.value for name, member in members.items()})
        elif classes.is_record(holder):
            self._hold_fields(holder)

    def _hold_fields(self, kind: Any) -> None:
        with suppress(TypeError):  # a class that is never sent may name one that was not imported
            for hint in classes.field_types(kind).values():
                self._hold_types(hint)
        made: dict[str, object]
        if attrs.has(kind):
            made = {f.name: (f.default, f.converter, f.validator) for f in attrs.fields(kind)}
        elif dataclasses.is_dataclass(kind):
            made = {f.name: (f.default, f.default_factory) for f in dataclasses.fields(kind)}
        else:
            made = kind._field_defaults
        for name, ways in made.items():
            self._note(f"{kind.__name__}.{name}", ways)

    def _hold_types(self, hint: object) -> None:
        hint = classes.plain(hint)
        if isinstance(hint, type):
            self.text(hint)
        for argument in typing.get_args(hint):
            self._hold_types(argument)

    def _data(self, value: Any) -> str:
        kind = type(value)
        self.text(kind)
        if isinstance(value, enum.Enum):
            return f"{value.name}:{self.text(value.value)}"
        if isinstance(value, float):
            return f"{value:.{_FLOAT_DIGITS}g}"
        if isinstance(value, str) and self._is_path(value):
            return "path"
        if hasattr(kind, "tolist"):  # of numpy or array
            return self.text(value.tolist())
        if value is None or isinstance(value, numbers.Number | Fixed | str | bytes | range):
            return ascii(value)
        if isinstance(value, re.Pattern):
            return ascii(value.pattern)
        if isinstance(value, Mapping):
            return f"{{{','.join(sorted(self.text(pair) for pair in value.items()))}}}"
        if isinstance(value, Set):
            return f"{{{','.join(sorted(map(self.text, value)))}}}"
        if isinstance(value, list | tuple | deque | bytearray) or classes.pygame_numbers(kind):
            return f"[{','.join(map(self.text, value))}]"
        if self._is_own(kind):
            return self._instance(value)
        if attrs.has(kind) and kind.__module__.startswith("gameod."):
            return self.text(_state(value))
        return _OPAQUE

    def _instance(self, value: object) -> str:
        """Objects may refer to each other without end, so one that lies deep is noted apart."""
        if self._depth == _NESTED_OBJECTS:
            if id(value) not in self._deep_objects:
                self._deep_objects[id(value)] = value
                self._unnoted.append(value)
            return _OPAQUE
        self._depth += 1
        described = self.text(_state(value))
        self._depth -= 1
        return described

    def _is_path(self, text: str) -> bool:
        """Whether it was made from the place of the game's file, which is no difference."""
        return PurePath(text).parts[:2] == self._root
