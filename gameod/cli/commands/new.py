"""`gameod new`: a starter project with a small game, ready to install."""

import argparse
import keyword
import re
import shlex
import shutil
from importlib.metadata import entry_points
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from gameod.catalog import GROUP
from gameod.cli.failure import Failure
from gameod.errors import explained

NAME = re.compile(r"[A-Za-z]([A-Za-z0-9_-]{0,30}[A-Za-z0-9])?")
FILES = {
    "README.rst": "README.rst",
    "pyproject.toml": "pyproject.toml",
    "build.yml": ".github/workflows/build.yml",
    "game.py": "src/$module.py",
    "test_game.py": "tests/test_game.py",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="NAME", help="the game, and its new folder")


def run(args: argparse.Namespace) -> int:
    folder, name = args.folder, args.folder.name
    if not NAME.fullmatch(name):
        raise Failure(
            f"{name!r} cannot be a game's name: begin with a letter, and use up to 32 English "
            "letters and digits, with - or _ between them"
        )
    if folder.exists():
        raise Failure(f"{folder} exists already: choose another name, or remove it")
    if name in entry_points(group=GROUP).names:
        raise Failure(f"a game called {name} is installed already: choose another name")
    texts = {
        path: (files("gameod.cli") / "starter" / f"{template}.in").read_text("utf-8")
        for template, path in FILES.items()
    }
    words = _words(name, "".join(texts.values()))
    with explained(f"cannot make {folder}"):
        folder.mkdir()
        try:
            for path, text in texts.items():
                file = folder / Template(path).substitute(words)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(Template(text).substitute(words), "utf-8")
        except OSError:
            shutil.rmtree(folder)
            raise
    print(
        f"Made {folder}. The game is in src/{words['module']}.py. Next:",
        f"cd {shlex.quote(str(folder))}",
        'python -m pip install -e ".[test]"',
        "python -m pytest",
        f"gameod play --game {name}",
        sep="\n  ",
    )
    return 0


def _words(name: str, source: str) -> dict[str, str]:
    """A module and a class that hide nothing of Python's, a library's or the starter's own."""
    pieces = re.findall("[A-Za-z0-9]+", name)
    module, title = "_".join(pieces).lower(), "".join(p[0].upper() + p[1:] for p in pieces)
    if keyword.iskeyword(module) or module in ("src", "tests", "test_game") or find_spec(module):
        module += "_game"
    if keyword.iskeyword(title) or re.search(rf"\b{title}\b", source):
        title += "Game"
    return {"name": name, "slug": "-".join(pieces).lower(), "module": module, "title": title}
