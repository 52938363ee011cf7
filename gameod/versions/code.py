"""Describes a function in ways that comments, formatting and the file's place do not change."""

import ast
import dis
import functools
import linecache
import re
from collections import defaultdict
from types import CodeType, FunctionType
from typing import Any

_IDLE_FIELDS = {"annotation", "returns", "type_params", "type_comment", "kind", "ctx"}
"""Of syntax nodes: they change nothing that a function does."""
_LAYOUT_OPCODES = ("NOP", "NOT_TAKEN", "EXTENDED_ARG", "JUMP", "POP_JUMP", "POP_TOP", "RETURN")
"""Which of these the compiler emits depends on where the lines break."""


def name_of(function: FunctionType) -> str:
    """Its qualified name, less the comprehensions, which later Pythons leave out."""
    return re.sub(r"<(list|set|dict)comp>\.", "", function.__code__.co_qualname)


def instructions(code: CodeType) -> list[dis.Instruction]:
    """With those of the functions and comprehensions within it."""
    found = []
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, CodeType):
            found += instructions(instruction.argval)
        else:
            found.append(instruction)
    return found


def operands(function: FunctionType) -> str:
    """The names, constants and operators that it uses. Only one Python gives the same twice.

    They are a set, since the compiler repeats and orders blocks according to their lines.
    """
    used = set()
    for instruction in instructions(function.__code__):
        name, value = instruction.opname, instruction.argval
        if name.endswith("_CONST") or name == "LOAD_SMALL_INT":
            if value is not None:
                used.add(_constant(value))
        elif "_FAST" in name or name.startswith(_LAYOUT_OPCODES):
            continue
        elif instruction.opcode in dis.hasname or name.endswith("_OP"):
            used.add(f"{name} {value}")
    return f"{name_of(function)} {sorted(used)}"


def _constant(value: object) -> str:
    if isinstance(value, frozenset):
        return str(sorted(map(_constant, value)))
    return ascii(value)


def syntax(function: FunctionType) -> list[str]:
    """Its syntax tree as text, the same on every Python; nothing if there is no source.

    Lambdas that begin on one line cannot be told apart, so each gives them all.
    """
    file, code = function.__globals__.get("__file__") or "", function.__code__
    if not file.endswith(".py"):
        return []
    linecache.checkcache(file)
    definitions = _definitions("".join(linecache.getlines(file, function.__globals__)))
    nodes = definitions.get((code.co_firstlineno, code.co_name), [])
    return [f"{name_of(function)} {_dump(node)}" for node in nodes]


@functools.lru_cache(maxsize=16)
def _definitions(source: str) -> dict[tuple[int, str], list[ast.AST]]:
    """By first line and name, as code objects give those."""
    found: dict[tuple[int, str], list[ast.AST]] = defaultdict(list)
    try:
        tree = ast.parse(source)
    except SyntaxError:  # the file has been edited since it was imported
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found[node.lineno, "<lambda>"].append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            found[first.lineno, node.name].append(node)
    return found


def _dump(node: Any) -> str:
    """Unlike `ast.dump` it leaves out empty fields, of which each Python adds more."""
    if isinstance(node, list):
        return f"[{','.join(_dump(item) for item in node if not _is_idle(item))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # some Pythons put empty texts between its fields
        return "f" + _dump([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.AnnAssign) and node.value:
        return _dump(ast.Assign(targets=[node.target], value=node.value))
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = (
        f"{name}={_dump(value)}"
        for name, value in sorted(ast.iter_fields(node))
        if name not in _IDLE_FIELDS and value is not None and value != []
    )
    return f"{type(node).__name__}({','.join(fields)})"


def _is_idle(node: object) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass)
