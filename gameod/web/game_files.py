"""Finds the files that make up a game, which are all that a browser is sent of its folder.

They are the game's own modules, as far as its imports lead; the art that those name; and what
`Game.data_files` declares.
"""

import ast
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from types import ModuleType

from attrs import Factory, define

import gameod
from gameod.game import AnyGame, Game

ART_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp"),
    *(".wav", ".ogg", ".mp3", ".ttf", ".otf"),
}
SHIPPED_GAMES = "gameod.games"
MAX_NAME = 255
"""Characters of a text that may name a file or a folder."""
_FRAMEWORK_ROOT = Path(gameod.__file__).resolve().parents[1]
_NEVER_TRUE = "__name__ == '__main__'", "TYPE_CHECKING", "typing.TYPE_CHECKING"
"""Conditions under which nothing is imported in a browser."""


@define
class GameFiles:
    reference: str
    """`module:attribute`, or `file.py:attribute` for a file outside any package."""
    files: dict[str, Path] = Factory(dict)
    """By their paths below the folder from which they are imported."""
    libraries: set[str] = Factory(set)
    """The other modules that they import."""


def game_files(game: AnyGame) -> GameFiles:
    """Raises ValueError with a line for the user."""
    home, attribute = _home(game)
    source = home.__name__ if home.__package__ else _file(home).name
    found = GameFiles(f"{source}:{attribute}")
    kinds = [kind for kind in type(game).__mro__ if issubclass(kind, Game) and _is_a_game(kind)]
    modules = [home, *(sys.modules[kind.__module__] for kind in kinds)]
    search = _Search(found, modules)
    for module in modules:
        if module.__package__:
            search.follow(module.__name__)
        else:
            search.add_module(_file(module), _root(module))
    if game.painter and ":" in game.painter:
        search.follow(game.painter.partition(":")[0])
    for kind in kinds:
        for pattern in vars(kind).get("data_files", ()):
            search.add_declared(pattern, sys.modules[kind.__module__])
    return found


def _is_a_game(kind: type) -> bool:
    return kind.__module__.partition(".")[0] != "gameod" or _is_shipped(kind.__module__)


def _is_shipped(module: str) -> bool:
    return is_within(module, SHIPPED_GAMES)


def is_within(module: str, *packages: str) -> bool:
    """Whether it is one of them, or lies below one."""
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def _home(game: AnyGame) -> tuple[ModuleType, str]:
    """Where a browser can get the game: a module holds this very object, or else its class."""
    for module in list(sys.modules.values()) if vars(game) else ():
        for name, value in list(getattr(module, "__dict__", {}).items()):
            if value is game:
                return module, name
    return sys.modules[type(game).__module__], type(game).__name__


def _file(module: ModuleType) -> Path:
    file = getattr(module, "__file__", None) or ""
    if not file.endswith(".py"):
        raise ValueError(f"the game's module {module.__name__} has no source file")
    return Path(file).resolve()


def _root(module: ModuleType) -> Path:
    """The folder from which it is imported."""
    depth = len(module.__package__.split(".")) if module.__package__ else 0
    return _file(module).parents[depth]


class _Search:
    def __init__(self, found: GameFiles, modules: list[ModuleType]) -> None:
        self._found = found
        own = [module for module in modules if not _is_shipped(module.__name__)]
        self._roots = list(dict.fromkeys(map(_root, own)))
        self._packages = {module.__name__.partition(".")[0] for module in own}

    def follow(self, name: str) -> None:
        """Add a module and the packages above it, if they are the game's own."""
        root = self._root_of(name)
        if root is None:
            self._found.libraries.add(name)
            return
        parts = name.split(".")
        first = 2 if _is_shipped(name) else 1  # the package `gameod` is not the game's
        for length in range(first, len(parts) + 1):
            stem = root.joinpath(*parts[:length])
            for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                if file.is_file():
                    self.add_module(file, root)
                    break

    def _root_of(self, name: str) -> Path | None:
        top = name.partition(".")[0]
        if top == "gameod":
            return _FRAMEWORK_ROOT if _is_shipped(name) else None
        for root in self._roots:
            among_libraries = root.name in ("site-packages", "dist-packages")
            exists = (root / f"{top}.py").is_file() or (root / top).is_dir()
            if exists and (top in self._packages or not among_libraries):
                return None if top in sys.stdlib_module_names else root
        return None

    def add_module(self, file: Path, root: Path) -> None:
        path = file.relative_to(root)
        if path.as_posix() in self._found.files:
            return
        self._found.files[path.as_posix()] = file
        try:
            nodes = list(reachable_nodes(ast.parse(file.read_bytes(), file)))
        except SyntaxError as error:
            raise ValueError(f"cannot read {file}: {error}") from error
        for node in nodes:
            for name in _imported(node, package=".".join(path.parent.parts)):
                self.follow(name)
        constants = (node.value for node in nodes if isinstance(node, ast.Constant))
        texts = {text for text in constants if isinstance(text, str) and _could_be_a_path(text)}
        self._add_named_art(texts, file.parent, root)

    def _add_named_art(self, texts: set[str], folder: Path, root: Path) -> None:
        """Its name may be joined to that of a folder, as in `HERE / "art" / "ship.png"`."""
        names = [text for text in texts if PurePosixPath(text).suffix.lower() in ART_SUFFIXES]
        if not names:
            return
        folders = [base / text for base in {folder, root} for text in ("", *texts)]
        for place in filter(Path.is_dir, folders):
            for name in names:
                self._add_data(place / name, root)

    def add_declared(self, pattern: str, module: ModuleType) -> None:
        folder, root = _file(module).parent, _root(module)
        if not _could_be_a_path(pattern) or ".." in PurePosixPath(pattern).parts:
            raise ValueError(f"`data_files` must lie below {folder}, and {pattern!r} does not")
        matches = [path for path in folder.glob(pattern) if not _is_hidden(path, folder)]
        if not any(path.is_file() for path in matches):
            raise ValueError(f"`data_files` has {pattern!r}, which matches nothing in {folder}")
        for path in matches:
            self._add_data(path, root)

    def _add_data(self, path: Path, root: Path) -> None:
        """A link that leads out of the game's folder is not followed."""
        if path.is_file() and (file := path.resolve()).is_relative_to(root):
            self._found.files[file.relative_to(root).as_posix()] = file


def _could_be_a_path(text: str) -> bool:
    is_relative = not Path(text).anchor
    return 0 < len(text.encode(errors="replace")) <= MAX_NAME and text.isprintable() and is_relative


def _is_hidden(path: Path, folder: Path) -> bool:
    return any(part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts)


def reachable_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All but what is run only as a script, or is only for a type checker."""
    yield node
    is_skipped = isinstance(node, ast.If) and ast.unparse(node.test) in _NEVER_TRUE
    children = node.orelse if is_skipped else ast.iter_child_nodes(node)  # type: ignore[attr-defined]
    for child in children:
        yield from reachable_nodes(child)


def _imported(node: ast.AST, package: str) -> list[str]:
    """What follows `from ... import` may be a module too."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    try:
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    except ImportError:  # it would fail where it runs, too
        return []
    return [module, *(f"{module}.{alias.name}" for alias in node.names if alias.name != "*")]
