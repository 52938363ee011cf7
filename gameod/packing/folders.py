"""Plans a pack of one file, or of all the files in a folder."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from gameod.content.pack import MAGIC, check_name
from gameod.packing.images import IMAGE_SUFFIXES
from gameod.packing.models import MODEL_SUFFIXES
from gameod.packing.plan import Look, Named, Picture, Plan, Shape, Warn


def by_suffix(path: Path, exact: bool) -> Shape | Picture | Path:
    if path.suffix.lower() in MODEL_SUFFIXES:
        return Shape(path, Look(exact=exact))
    return Picture(path, exact) if path.suffix.lower() in IMAGE_SUFFIXES else path


def plan_file(path: Path, exact: bool) -> Plan:
    what = by_suffix(path, exact)
    if isinstance(what, Path):
        raise ValueError(
            f"{path}: not a model ({_listed(MODEL_SUFFIXES)}), an image "
            f"({_listed(IMAGE_SUFFIXES)}) or a .toml scene; to pack it as it is, pack its folder"
        )
    return Plan(named=[Named("", _name(path, path.parent), what)], exhibits=True)


def plan_folder(folder: Path, exact: bool, warn: Warn) -> Plan:
    named: dict[str, Named] = {}
    for path in _files(folder, warn):
        name = _name(path, folder)
        if name in named:
            raise ValueError(f"{path}: another file's name differs only in how accents are stored")
        named[name] = Named("", name, by_suffix(path, exact))
    if not named:
        raise ValueError(f"{folder}: the folder has no files to pack")
    return Plan(named=[named[name] for name in sorted(named)], exhibits=True)


def _listed(suffixes: frozenset[str]) -> str:
    return " ".join(sorted(suffixes))


def _name(path: Path, folder: Path) -> str:
    name = unicodedata.normalize("NFC", path.relative_to(folder).as_posix())
    try:
        check_name(name)
    except ValueError as error:
        raise ValueError(f"{path}: {error}; rename the file") from error
    return name


def _files(folder: Path, warn: Warn) -> Iterator[Path]:
    """Not hidden ones, such as .git and .DS_Store, nor packs: an earlier output may lie here."""
    waiting = [folder]
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            shown = [Path(entry.path) for entry in entries if not entry.name.startswith(".")]
        for path in shown:
            if path.is_dir() and not path.is_symlink():
                waiting.append(path)
            elif not path.is_file():
                warn(f"{path}: left out, since it is neither a file nor a real folder")
            elif _is_pack(path):
                warn(f"{path}: left out, since it is itself a pack")
            else:
                yield path


def _is_pack(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC
