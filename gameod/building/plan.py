"""Decides what goes into a game's program."""

import importlib.util
import sys
from pathlib import Path

import msgspec

import gameod
from gameod.catalog import find_game, game_name
from gameod.content.pack.file import write_pack
from gameod.daemons.common.arena import served_pack
from gameod.game import AnyGame
from gameod.runtime.files.user_folder import home
from gameod.runtime.frozen import pack_name
from gameod.web.game_files import GameFiles, game_files, is_within

NEEDLESS = (
    *("doctest", "pydoc", "setuptools", "pkg_resources", "pytest", "tkinter"),
    *("matplotlib", "mypy", "psutil", "psycopg", "scipy", "sphinx", "yaml", "IPython"),
    *("pygame.docs", "pygame.examples", "pygame.tests", "numpy.f2py", "numpy.distutils"),
    *("PIL.AvifImagePlugin", "PIL.ImageCms", "PIL.ImageFont", "PIL.ImageQt", "PIL.ImageTk"),
    *("twisted.trial", "twisted.conch", "brotli", "markdown_it", "pygments", "tzdata"),
    # Later, PyInstaller makes it an alias of a part of setuptools, and fails if it is left out.
    *["distutils"] * (sys.version_info < (3, 12)),
    # These have twins in Python, which are quick enough for a few requests to a router.
    *("aiohttp._http_parser", "aiohttp._http_writer", "aiohttp._websocket.reader_c"),
    *("frozenlist._frozenlist", "multidict._multidict", "propcache._helpers_c", "yarl._quoting_c"),
)
"""Libraries reach these by imports that a game never runs. One that the game imports is kept."""
GPL = "av", "readline"
FOR_3D = "moderngl", "glcontext"
FOR_PYAV = "direct", "commentate", "export"
"""The commands that it makes possible."""
SCRIPT = """\
import sys
from pathlib import Path

from gameod.launch import launch
from gameod.runtime import frozen

frozen.works_among_its_files = {has_art}
launch({game})
"""


class Plan(msgspec.Struct, kw_only=True):
    name: str
    script: str
    folders: list[str]
    """From which modules are imported."""
    projects: list[str]
    """Where the game's own licence may lie."""
    modules: list[str]
    excluded: list[str]
    files: dict[str, str]
    """The source of each, by its place among the program's files."""

    @property
    def files_folder(self) -> str:
        return f"{self.name}-files"

    @property
    def licences_folder(self) -> str:
        return f"{self.name}-licences"


def make_plan(reference: str, content: str, with_av: bool, work: Path) -> Plan:
    """Writes the script and the pack into `work`. Raises ValueError with a line for the user."""
    game, name = find_game(reference), game_name(reference)
    own = game_files(game)
    libraries = set(filter(_exists, own.libraries))
    if not with_av and any(is_within(library, "av") for library in libraries):
        raise ValueError("the game imports PyAV, which holds GPL codecs: give --with-av to take it")
    if with_av and not _exists("av"):
        raise ValueError("--with-av needs PyAV: pip install av")
    files = {place: str(source) for place, source in own.files.items()}
    files |= _pack(game, content, work)
    roots = {source.parents[place.count("/")] for place, source in own.files.items()}
    framework = Path(gameod.__file__).resolve().parents[1]
    script = work / "gameod_program.py"
    script.write_text(_script(own, reference, name), encoding="utf-8")
    modules = [*_own_modules(own), *sorted(libraries)]
    if with_av:
        modules += ["av", *(f"gameod.cli.commands.{command}" for command in FOR_PYAV)]
    return Plan(
        name=name,
        script=str(script),
        folders=[str(folder) for folder in (*roots, framework)],
        projects=[str(_project(root)) for root in roots if not _is_shipped(own, root, framework)],
        modules=modules,
        excluded=_excluded({*libraries, *["av"] * with_av}),
        files=files,
    )


def _is_shipped(own: GameFiles, root: Path, framework: Path) -> bool:
    is_among_libraries = root.name in ("site-packages", "dist-packages")
    return is_among_libraries or (root == framework and own.reference.startswith("gameod."))


def _project(root: Path) -> Path:
    return root.parent if root.name == "src" else root


def _script(own: GameFiles, reference: str, name: str) -> str:
    file, _, attribute = own.reference.rpartition(":")
    if reference == name:
        game = repr(name)
    elif file.endswith(".py"):
        game = f"str(Path(sys._MEIPASS, {file!r})) + {f':{attribute}'!r}"
    else:
        game = repr(own.reference)
    return SCRIPT.format(game=game, has_art=not all(place.endswith(".py") for place in own.files))


def _pack(game: AnyGame, content: str, work: Path) -> dict[str, str]:
    """It is made now, so that the program needs neither the artists' files nor the time."""
    if not (pack := served_pack(content, game, home() / "host")):
        return {}
    write_pack(pack, work / "game.pack")
    return {pack_name(game): str(work / "game.pack")}


def _own_modules(own: GameFiles) -> list[str]:
    """A file whose name is no identifier is loaded from its source alone."""
    paths = (place.removesuffix(".py") for place in own.files if place.endswith(".py"))
    parts = (path.removesuffix("/__init__").split("/") for path in paths)
    return [".".join(each) for each in parts if all(map(str.isidentifier, each))]


def _exists(module: str) -> bool:
    """What follows `from ... import` is often no module."""
    try:
        return module in sys.modules or importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def _excluded(modules: set[str]) -> list[str]:
    """Another library of the game's may need any of the `NEEDLESS`, so it keeps them all."""
    known = {
        "gameod",
        "av",
        "attr",
        "attrs",
        "msgspec",
        "numpy",
        "pygame",
        *sys.stdlib_module_names,
    }
    is_flat = "gameod.drawing" not in modules
    excluded = [*GPL, *FOR_3D * is_flat]
    if all(module.partition(".")[0] in known for module in modules):
        excluded += NEEDLESS
    return [name for name in excluded if not any(is_within(module, name) for module in modules)]
