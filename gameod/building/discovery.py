"""Finds what a program names only in text, which PyInstaller would miss: games and painters."""

import ast
import functools
import re
from collections.abc import Iterator
from importlib.metadata import EntryPoint, distribution, entry_points
from pathlib import Path
from typing import Any

from attrs import Factory, define

from gameod.catalog import GROUP
from gameod.web.game_files import SHIPPED_GAMES, is_within

_NAMING_CALLS = "launch", "host"
_NAMING_MEMBERS = "painter", "content", "earlier_versions"
_REFERENCE = re.compile(r"([A-Za-z_][\w.]*):[A-Za-z_][\w.]*")
_GAME_FILE = re.compile(r"(\w+)\.py(:\w+)?")


@define
class Named:
    scripts: list[Path]
    modules: set[str] = Factory(set)
    """The author's, and those of the installed games that these name."""
    games: set[EntryPoint] = Factory(set)


def find_named(graph: Any, scripts: list[Path]) -> Named:
    """`graph` is PyInstaller's, to which each module that is found is added."""
    named, installed = Named(scripts), entry_points(group=GROUP)
    unread, read = list(scripts), set(scripts)
    while unread:
        for text in _texts(unread.pop()):
            named.games.update(installed.select(name=text))
            found = _REFERENCE.fullmatch(text) if ".py:" not in text else None
            if found := found or _GAME_FILE.fullmatch(text):
                _import(graph, found[1])
        named.games.update(game for game in installed if graph.find_node(game.module))
        for game in named.games:
            _import(graph, game.module)
        for name, file in _own_modules(graph, named):
            named.modules.add(name)
            if file not in read:
                read.add(file)
                unread.append(file)
    return named


def _texts(file: Path) -> set[str]:
    """Those that name code: any other, such as "deploy.py", must not bring a neighbour along."""
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    games = [game for node in nodes if isinstance(node, ast.Call) for game in _game_given(node)]
    names = {*_NAMING_MEMBERS, *(game.id for game in games if isinstance(game, ast.Name))}
    values = [*games, *(value for node in nodes for value in _assigned(node, names))]
    constants = (
        n.value for value in values for n in ast.walk(value) if isinstance(n, ast.Constant)
    )
    return {constant for constant in constants if isinstance(constant, str)}


def _game_given(call: ast.Call) -> list[ast.expr]:
    if ast.unparse(call.func).rpartition(".")[2] not in _NAMING_CALLS:
        return []
    return [*call.args[:1], *(each.value for each in call.keywords if each.arg == "game")]


def _assigned(node: ast.AST, names: set[str]) -> list[ast.expr]:
    """Its value, if it is an assignment to one of these names."""
    if not isinstance(node, ast.Assign | ast.AnnAssign) or node.value is None:
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    is_wanted = any(isinstance(target, ast.Name) and target.id in names for target in targets)
    return [node.value] if is_wanted else []


def _import(graph: Any, name: str) -> None:
    """What does not exist is reported when the program runs, as it is from source."""
    try:
        graph.import_hook(name)
    except ImportError:
        return


def _own_modules(graph: Any, named: Named) -> Iterator[tuple[str, Path]]:
    """Those that are imported from beside a script, or belong to an installed game."""
    folders = {script.resolve().parent for script in named.scripts}
    packages = {game.module.partition(".")[0] for game in named.games} - {"gameod"}
    for node in graph.iter_graph():
        name, file = node.identifier, Path(node.filename or "")
        if type(node).__name__ not in ("SourceModule", "Package") or file.suffix != ".py":
            continue
        package = name.partition(".")[0]
        depth = name.count(".") + (file.stem == "__init__")
        is_beside = package != "gameod" and _resolved(file.parents[depth]) in folders
        if is_beside or package in packages or is_within(name, SHIPPED_GAMES):
            yield name, file


@functools.cache
def _resolved(folder: Path) -> Path:
    """Thousands of modules are imported from a few folders, and this is slow on Windows."""
    return folder.resolve()


def write_metadata(games: set[EntryPoint], folder: Path) -> Path:
    """gameod's version, and the games of the program as if they were all that is installed."""
    version = distribution("gameod").version
    metadata = folder / f"gameod-{version}.dist-info"
    metadata.mkdir(parents=True, exist_ok=True)
    texts = {
        "METADATA": ["Metadata-Version: 2.1", "Name: gameod", f"Version: {version}"],
        "entry_points.txt": [f"[{GROUP}]", *sorted(f"{g.name} = {g.value}" for g in games)],
    }
    for name, lines in texts.items():
        (metadata / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return metadata
