"""Finds the parts of pygame that a game uses and a browser lacks, by reading its source."""

import ast
import contextlib
import warnings
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from gameod.game import AnyGame
from gameod.web.game_files import game_files, reachable_nodes

STAND_IN = "gameod.browser.standins.pygame"
"""It is only looked at here, which needs no browser."""
VIEW_MODULES = "gameod.sketch", "gameod.painter"
MISSING_METHODS = {
    *("get_at_mapped", "get_blendmode", "get_buffer", "get_locked", "get_locks", "get_losses"),
    *("get_masks", "get_palette", "get_palette_at", "get_pitch", "get_shifts", "get_view"),
    *("mustlock", "premul_alpha", "set_masks", "set_palette", "set_palette_at", "set_shifts"),
    *("unmap_rgb", "cmy", "correct_gamma", "i1i2i3", "set_length", "set_script"),
    *("slerp", "rotate_ip_rad", "get_length", "get_num_channels", "get_raw"),
}
"""Of pygame's classes. Source does not tell a value's type, so these are known by name alone."""


def warn_of_missing_pygame(game: AnyGame) -> None:
    """Only a warning, since the game is as good as ever in a window."""
    try:
        files = game_files(game)
    except (LookupError, OSError, ValueError):
        return  # it has no source to read
    if files.libraries.isdisjoint(VIEW_MODULES):
        return  # it has a pygame loop of its own, or no picture
    paths = [path for path in files.files.values() if path.suffix == ".py"]
    trees = {path: ast.parse(path.read_bytes()) for path in paths}
    own = {name for tree in trees.values() for name in _defined(tree)}
    for path, tree in trees.items():
        for name, line in _first_uses(tree, MISSING_METHODS - own).items():
            _warn(name, path, line)


def _warn(name: str, path: Path, line: int) -> None:
    text = f"{name} is not in the part of pygame that a browser has, so it fails there"
    warnings.warn_explicit(text, UserWarning, str(path), line)


def _defined(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            yield node.name


def _first_uses(tree: ast.AST, methods: set[str]) -> dict[str, int]:
    nodes = list(reachable_nodes(tree))
    aliases: dict[str, str] = {}
    uses: list[tuple[int, str | None]] = []
    for node in nodes:
        for alias, name in _imports(node):
            aliases[alias] = name
            uses.append((getattr(node, "lineno", 0), _missing(name)))
    for node in nodes:
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            if first in aliases:
                uses.append((node.lineno, _missing(f"{aliases[first]}.{rest}")))
            elif node.attr in methods:
                uses.append((node.lineno, f"the method {node.attr}"))
    return {name: line for line, name in sorted(uses, key=lambda use: -use[0]) if name}


def _imports(node: ast.AST) -> list[tuple[str, str]]:
    """Each name that a statement binds to a part of pygame, with the name of that part."""
    pairs = []
    if isinstance(node, ast.Import):
        pairs = [(each.asname or each.name, each.name) for each in node.names]
        pairs += [("pygame", "pygame") for alias, _ in list(pairs) if alias.startswith("pygame.")]
    elif isinstance(node, ast.ImportFrom) and not node.level:
        pairs = [(each.asname or each.name, f"{node.module}.{each.name}") for each in node.names]
    return [(alias, name) for alias, name in pairs if name.partition(".")[0] == "pygame"]


def _missing(name: str) -> str | None:
    """The beginning of a dotted name, up to the first part that the stand-in lacks."""
    found: object = import_module(STAND_IN)
    parts = name.removesuffix(".*").split(".")
    for count, part in enumerate(parts[1:], 2):
        if not part.isidentifier():
            return None
        if isinstance(found, ModuleType) and not hasattr(found, part):
            with contextlib.suppress(ImportError):
                import_module(f"{found.__name__}.{part}")
        if not hasattr(found, part):
            return ".".join(parts[:count])
        found = getattr(found, part)
    return None
