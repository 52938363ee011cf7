"""Gathers the licences of what a built program holds."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

INDEX = "README.txt"
_LICENCE = re.compile(r"(?i)(.*[-_.])?(licen[cs]e|copying|copyright|notice|l?gpl)([-_.].*)?")
_OWN_LICENCE = re.compile(r"(?i)(licen[cs]e|copying|notice)(\.txt|\.md|\.rst)?")
"""Stricter, since an author's folder may also hold such as a `license.key`."""
_CODE_SUFFIXES = ".py", ".pyc", ".pyi", ".so", ".pyd", ".html", ".js"
_LIBRARY = re.compile(r"(?i)lib.*\.(so[.\d]*|dylib)|.*\.dll")
_PREFACE = """\
This program holds the work of others, each under its own licence. The texts
are in the folders beside this file, as their makers published them.
"""


def gather(sources: Iterable[Path], own: Iterable[Path], folder: Path) -> None:
    """`sources` are the files that went into the program, and `own` the game's own folders."""
    left = {path.resolve() for path in sources}
    entries = [_python(folder), *_game(own, folder)]
    always = {each.name for each in map(distribution, ("gameod", "pyinstaller"))}
    for package in sorted(_installed(), key=lambda each: each.name.lower()):
        files = {Path(str(file.locate())).resolve() for file in package.files or ()}
        if files & left or package.name in always:
            entries.append(_package(package, files & left, folder))
        left -= files
    for library in sorted(path for path in left if _LIBRARY.fullmatch(path.name)):
        entries.append(_system_library(library, folder))
    (folder / INDEX).write_text("\n".join([_PREFACE, *entries, ""]), encoding="utf-8")


def _installed() -> Iterable[Distribution]:
    """The first of each name, which is the one that is imported."""
    return {each.name.lower(): each for each in reversed(list(distributions()))}.values()


def _is_licence(path: Path) -> bool:
    is_named = _LICENCE.fullmatch(path.name) or {"licenses", "licences"} & set(path.parts[-4:])
    return bool(is_named) and path.suffix not in _CODE_SUFFIXES and path.is_file()


def _copy(texts: Iterable[Path], folder: Path) -> bool:
    """Returns whether there were any."""
    copied = False
    for number, text in enumerate(texts, 1):
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{number}-{text.name}" if (folder / text.name).exists() else text.name
        shutil.copyfile(text, folder / name)
        copied = True
    return copied


def _python(folder: Path) -> str:
    places = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    _copy((text for place in places for text in place.glob("LICENSE*.txt")), folder / "Python")
    return f"Python {sys.version.split()[0]}: PSF-2.0"


def _game(own: Iterable[Path], folder: Path) -> list[str]:
    paths = (path for place in own for path in sorted(place.iterdir()))
    texts = [path for path in paths if _OWN_LICENCE.fullmatch(path.name) and path.is_file()]
    return ["The game: see the folder `game`"] if _copy(texts, folder / "game") else []


def _package(package: Distribution, used: set[Path], folder: Path) -> str:
    """With the native libraries that its wheel brought, which may have licences of their own."""
    metadata = package.metadata
    named = [*metadata.get_all("License-Expression", []), *metadata.get_all("License", [])]
    classifiers = (
        each for each in metadata.get_all("Classifier", []) if each.startswith("License")
    )
    named += (each.rpartition(":: ")[2] for each in classifiers)
    summary = next((name for name in named if name and "\n" not in name), "see its folder")
    paths = (Path(str(file.locate())) for file in package.files or ())
    if not _copy(filter(_is_licence, paths), folder / package.name):
        (folder / package.name).mkdir(parents=True, exist_ok=True)
        stated = "\n".join([*named, "", "The package holds no text of its licence."])
        (folder / package.name / "LICENSE.txt").write_text(stated + "\n", encoding="utf-8")
    libraries = sorted(path.name for path in used if _LIBRARY.fullmatch(path.name))
    lines = [f"{package.name} {package.version}: {summary}"]
    return "\n".join(lines + [f"    with {name}" for name in libraries])


def _system_library(library: Path, folder: Path) -> str:
    """Debian and its kin keep a file of each package's copyright. Elsewhere Python's covers it."""
    if shutil.which("dpkg"):
        search = ["dpkg", "--search", f"*/{library.name}"]
        answer = subprocess.run(search, capture_output=True, text=True, check=False).stdout
        package = answer.partition(":")[0]
        text = Path("/usr/share/doc", package, "copyright")
        if package and text.is_file():
            _copy([] if (folder / package).exists() else [text], folder / package)
            return f"{library.name}: see the folder `{package}`"
    return f"{library.name}: came with Python or with the system on which this was built"
