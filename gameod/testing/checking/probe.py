"""Runs a game's code as another machine might, and notes the lines that allow a difference.

While a probe is in place, the game's functions run a copy of their code in which arithmetic, calls
and loops pass through the probe. So it can give a set any order, as another hash seed or another
order of insertion would, and can see a float that never reaches a field.
"""

import ast
import builtins
import gc
import inspect
import linecache
import math
import operator
import random
import sys
import sysconfig
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial, reduce
from types import CodeType, FunctionType, ModuleType
from typing import Any

from gameod import space
from gameod.testing.checking.states import place

NAME = "__gameod_probe__"
_OPERATORS = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "Pow": "pow"}
_EXACT = {
    *("sqrt", "fabs", "fmod", "copysign", "fsum", "ldexp", "radians", "degrees", "prod"),
    *("remainder", "nextafter", "ulp", "absolute", "clip", "minimum", "maximum"),
}
_EXACT_IN_PYGAME = {"Vector2", "Vector3", "copy", "update", "elementwise", "clamp"}
"""The rest of `pygame.math` calls the maths library, or has products that a compiler may fuse."""
_MAX_EXACT_EXPONENT = 64
_SUMS = "Use math.fsum."
_POWERS = "Write x * x, or use math.sqrt or gameod.space.power."
_FUNCTIONS = "Make it from + - * /, math.sqrt and the functions of gameod.space."
_VECTORS = "Keep to + - * / on vectors, and use hypot(*v), sin, cos and atan2 of gameod.space."
_LOOPERS = {
    *("list", "tuple", "iter", "min", "max", "sorted", "enumerate", "zip", "map", "filter"),
    *("dict", "deque", "reduce", "join", "extend", "fromkeys", "nsmallest", "nlargest", "Counter"),
}
_CLOCKS_AND_CHANCE = {"time", "uuid", "secrets"}
_OTHER_CLOCKS_AND_CHANCE = {"datetime.now", "date.today", "urandom", "getpid", "get_ticks"}


def own_modules(game: object) -> list[ModuleType]:
    """The game's modules and those that they use, short of libraries and the framework."""
    homes = [kind.__module__ for kind in type(game).__mro__]
    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    packages = {home.partition(".")[0] for home in homes}
    found: dict[str, ModuleType] = {}
    while homes:
        module = sys.modules.get(name := homes.pop())
        package, file = name.partition(".")[0], getattr(module, "__file__", None) or ""
        own = package in packages or not file.startswith(libraries)
        if package in ("gameod", *sys.stdlib_module_names) and name != "__main__":
            own = name.startswith("gameod.games.")
        if module and own and file.endswith(".py") and name not in found:
            found[name] = module
            for value in vars(module).values():
                used = value.__name__ if inspect.ismodule(value) else None
                homes.append(used or str(getattr(value, "__module__", "")))
    return list(found.values())


class _Rewriter(ast.NodeTransformer):
    """Rewrites a game's source so that its loops, calls and arithmetic pass through the probe."""

    def __init__(self, file: str) -> None:
        self._file = file

    def _through(self, method: str, node: ast.expr, *arguments: ast.expr) -> ast.expr:
        hook = ast.Attribute(ast.Name(NAME, ast.Load()), method, ast.Load())
        site = ast.Constant((self._file, node.lineno))  # type: ignore[arg-type]
        return ast.copy_location(ast.Call(hook, [site, *arguments], []), node)

    def _looped(self, node: ast.expr) -> ast.expr:
        return self._through("ordered", node, node)

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.BinOp() if name := _OPERATORS.get(type(node.op).__name__):
                return self._through("compute", node, ast.Constant(name), node.left, node.right)
            case ast.AugAssign(op=ast.Pow()):
                base = ast.parse(ast.unparse(node.target), mode="eval").body
                power = self._through("compute", node.value, ast.Constant("pow"), base, node.value)
                return ast.copy_location(ast.Assign([node.target], power), node)
            case ast.AugAssign() if name := _OPERATORS.get(type(node.op).__name__):
                node.value = self._through("operand", node.value, ast.Constant(name), node.value)
            case ast.Call():
                node.func = self._through("callee", node, node.func)
            case ast.For() | ast.comprehension():
                node.iter = self._looped(node.iter)
            case ast.Starred(ctx=ast.Load()) | ast.YieldFrom():
                node.value = self._looped(node.value)
            case ast.Assign(targets=[ast.Tuple() | ast.List()]):
                node.value = self._looped(node.value)
        return node


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _key(code: CodeType) -> object:
    return code.co_filename, code.co_qualname, code.co_firstlineno, code.co_freevars


Site = tuple[str, int]


def quoted(site: Site) -> str:
    return f"{place(*site)}\n    {linecache.getline(*site).strip()}"


class DeterminismProbe:
    def __init__(self, modules: list[ModuleType]) -> None:
        copies: dict[object, CodeType | None] = {}
        for file in (str(module.__file__) for module in modules):
            tree = _Rewriter(file).visit(ast.parse("".join(linecache.getlines(file))))
            assert isinstance(tree, ast.Module)
            for code in _codes(compile(ast.fix_missing_locations(tree), file, "exec")):
                # Two lambdas on one line cannot be told apart, so both stay as they are.
                copies[_key(code)] = None if _key(code) in copies else code
        gc.unfreeze()  # or the functions that were made before a `freeze` would go unseen
        self._swaps = [
            (function, function.__code__, copy)
            for function in gc.get_objects()
            if type(function) is FunctionType and (copy := copies.get(_key(function.__code__)))
        ]
        self._backwards: Container[Site] = ()
        self.arbitrary: dict[Site, str] = {}
        """Where the game met an order or a number that Python may choose, and what it was."""
        self.floats: dict[float, Site] = {}
        """Where each float was first made."""
        self.offence: str | None = None
        """The first thing done that is not the same on every machine."""

    @contextmanager
    def in_place(self, backwards: Container[Site] = ()) -> Iterator[None]:
        """Sets run in order of their items' text, or at the sites `backwards` against it."""
        self._backwards, self.arbitrary, self.floats, self.offence = backwards, {}, {}, None
        setattr(builtins, NAME, self)
        for function, _, copy in self._swaps:
            function.__code__ = copy
        try:
            yield
        finally:  # the name stays, for any closure that was made meanwhile
            for function, original, _ in self._swaps:
                function.__code__ = original

    def _offend(self, site: Site, what: str, advice: str = "") -> None:
        self.offence = self.offence or f"{what}, at {quoted(site)}\n{advice}".strip()

    def ordered(self, site: Site, items: Any) -> Any:
        if not isinstance(items, set | frozenset) or len(items) < 2:
            return items
        self.arbitrary[site] = "the order of a set"
        return sorted(items, key=repr, reverse=site in self._backwards)

    def compute(self, site: Site, name: str, left: Any, right: Any) -> Any:
        result = getattr(operator, name)(left, right)
        if isinstance(result, float):
            self.floats.setdefault(result, site)
            if name == "pow" and not _is_exact_power(left, right, result):
                self._offend(site, "a float power differs between machines", _POWERS)
        return result

    def operand(self, site: Site, name: str, value: Any) -> Any:
        """Of `+=` and its like."""
        if isinstance(value, float):
            self.floats.setdefault(value, site)
        return self.ordered(site, value) if name == "add" else value

    def callee(self, site: Site, function: Any) -> Any:
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        module = getattr(function, "__module__", None) or type(owner).__module__
        if owner is vars(random)["_inst"]:
            self._offend(site, f"random.{name} differs between mirrors: keep Dice in the world")
        elif module in _CLOCKS_AND_CHANCE or (
            module.partition(".")[0] in ("builtins", "posix", "nt", "pygame")
            and getattr(function, "__qualname__", "") in _OTHER_CLOCKS_AND_CHANCE
        ):
            self._offend(site, f"{name} differs between mirrors: use step.tick, or Dice")
        elif function is sum:
            return lambda items, start=0: self._summed(site, [start, *self.ordered(site, items)])
        elif function is hash or function is id:
            return lambda value: self._number(site, function, value)
        elif name == "pop" and isinstance(owner, set) and len(owner) > 1:
            return partial(self._popped, site, owner)
        elif function is pow:
            return partial(self._power, site)
        elif module == "pygame.math" and name not in _EXACT_IN_PYGAME:
            self._offend(site, f"pygame's {name} differs between machines", _VECTORS)
        elif module == "math" or module.startswith("numpy"):
            return self._watched(site, function, name)
        elif module in ("itertools", "gameod.game.step") or (
            name in _LOOPERS and module.partition(".")[0] in sys.stdlib_module_names
        ):
            return lambda *some, **named: function(*(self._given(site, s) for s in some), **named)
        return function

    def _power(self, site: Site, base: Any, exp: Any, mod: Any = None) -> Any:
        return self.compute(site, "pow", base, exp) if mod is None else pow(base, exp, mod)

    def _popped(self, site: Site, items: set[Any]) -> Any:
        items.remove(first := self.ordered(site, items)[0])
        return first

    def _given(self, site: Site, argument: Any) -> Any:
        if inspect.isbuiltin(argument) and argument.__module__ == "math":
            return self._watched(site, argument, argument.__name__)
        return self.ordered(site, argument)

    def _summed(self, site: Site, items: list[Any]) -> Any:
        """From Python 3.12, `sum` makes up for the rounding of each addition."""
        total = reduce(operator.add, items)
        if isinstance(total, float) and math.isfinite(total):
            self.floats.setdefault(total, site)
            if total != math.fsum(items):
                self._offend(site, "sum() of floats differs between versions of Python", _SUMS)
        return total

    def _number(self, site: Site, function: Callable[[Any], int], value: Any) -> int:
        if function is hash and not set(repr(value)) - set("0123456789-(), "):
            return hash(value)
        self.arbitrary[site] = f"{function.__name__}(), which differs between processes"
        return ~function(value) if site in self._backwards else function(value)

    def _watched(self, site: Site, function: Any, name: str) -> Callable[..., Any]:
        def watched(*some: Any, **named: Any) -> Any:
            result = function(*some, **named)
            if isinstance(result, float):
                self.floats.setdefault(result, site)
                if name not in _EXACT and not result.is_integer():
                    own = "power" if name == "pow" else name
                    advice = f"Use gameod.space.{own}." if own in space.__all__ else _FUNCTIONS
                    self._offend(site, f"the float from {name} differs between machines", advice)
            return result

        return watched


def _is_exact_power(base: Any, exponent: Any, result: float) -> bool:
    """Whether nothing was rounded, so that every maths library gives this."""
    if not math.isfinite(result) or abs(exponent) > _MAX_EXACT_EXPONENT:
        return False
    if exponent == 0.5:
        return bool(Fraction(result) ** 2 == base)
    return bool(exponent % 1 == 0 and Fraction(base) ** int(exponent) == result)
