"""The files of a game that its author is editing: which they are, and where in them it failed."""

import contextlib
import functools
import importlib
import importlib.util
import linecache
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import msgspec

import gameod
from gameod.catalog import find_game

MAX_LINES = 5
"""Of an error's traceback, the innermost: as many as the window has room for."""
_FRAMEWORK = Path(gameod.__file__).resolve().parent

Stamps = dict[Path, tuple[int, int]]


class SourceLine(msgspec.Struct, frozen=True):
    file: str
    number: int
    text: str


class GameError(msgspec.Struct, frozen=True):
    message: str
    lines: tuple[SourceLine, ...] = ()
    """The author's own lines that led to it, innermost last."""


def folder_of(game: str) -> Path:
    """The folder of a game's package, or else that of its file. Raises ValueError."""
    name = type(find_game(game)).__module__
    if name.startswith("gameod.games."):
        top = sys.modules[".".join(name.split(".")[:3])]
    else:
        top = sys.modules[name.partition(".")[0]]
    file = _file_of(top) or _file_of(sys.modules[name])
    if not file:
        raise ValueError(f"the game {game} has no source file to watch")
    return file.parent


class GameSources:
    """The Python files in a folder, and those below it that have been imported."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._imported: set[Path] = set()
        self._module_count = 0

    def stamps(self) -> Stamps:
        """What changes when a file is saved."""
        if len(sys.modules) != self._module_count:
            self._module_count = len(sys.modules)
            self._imported.update(file for _, file in self._modules())
        stamps = {}
        for path in {*self.folder.glob("[!.]*.py"), *self._imported}:
            with contextlib.suppress(OSError):  # an editor may be replacing it
                status = path.stat()
                stamps[path] = status.st_mtime_ns, status.st_size
        return stamps

    def forget_modules(self) -> None:
        """Make the next import read the files again."""
        for name, file in list(self._modules()):
            self._imported.add(file)
            if name == "__main__":  # it is running, but must no longer be taken for the game
                del sys.modules[name].__file__
            else:
                del sys.modules[name]
        importlib.invalidate_caches()
        linecache.checkcache()

    def describe(self, error: BaseException) -> GameError:
        """The first of the error and its causes that has lines of the author's."""
        cause: BaseException | None = error
        while cause:
            if lines := self._lines(cause):
                return GameError(_message(cause), tuple(lines[-MAX_LINES:]))
            cause = cause.__cause__
        return GameError(_message(error))

    def _lines(self, error: BaseException) -> list[SourceLine]:
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno) for frame in frames]
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno))
        lines = []
        for file, number in places:
            if number and self._owns(path := Path(file).resolve()):
                text = linecache.getline(file, number).strip()
                lines.append(SourceLine(str(path.relative_to(self.folder)), number, text))
        return lines

    def _modules(self) -> Iterator[tuple[str, Path]]:
        for name, module in list(sys.modules.items()):
            if (file := _file_of(module)) and self._owns(file):
                yield name, file

    def _owns(self, file: Path) -> bool:
        """A virtual environment or gameod's own source may lie in the folder too."""
        if file.suffix != ".py" or not file.is_relative_to(self.folder):
            return False
        others = _FRAMEWORK, Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()
        within = [other for other in others if other.is_relative_to(self.folder)]
        installed = "site-packages" in file.relative_to(self.folder).parts
        return not installed and not any(file.is_relative_to(other) for other in within)


def discard_bytecode(file: Path) -> None:
    """Python would take it for that of a file of the same size, saved within the same second."""
    with contextlib.suppress(OSError):
        Path(importlib.util.cache_from_source(str(file))).unlink()


def _file_of(module: ModuleType) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return _resolved(file) if isinstance(file, str) else None


@functools.cache
def _resolved(file: str) -> Path:
    return Path(file).resolve()


def _message(error: BaseException) -> str:
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
