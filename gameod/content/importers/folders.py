"""Plans a pack of one file, or of all the files in a folder."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from gameod.content.importers.images import IMAGE_SUFFIXES
from gameod.content.importers.models import MODEL_SUFFIXES
from gameod.content.importers.plan import (
    Plan,
    PlannedImage,
    PlannedMaterial,
    PlannedModel,
    PlannedShape,
    Warn,
)
from gameod.content.importers.root import Root
from gameod.content.pack.file import MAGIC, check_name

_PRIVATE_KEY = re.compile(rb"^-----BEGIN [A-Z ]*PRIVATE KEY", re.MULTILINE)
_HEAD_BYTES = 16_384
"""Enough for a key that follows a chain of certificates."""


def by_suffix(path: Path, exact: bool) -> PlannedShape | PlannedImage | Path:
    if path.suffix.lower() in MODEL_SUFFIXES:
        return PlannedShape(path, PlannedMaterial(exact=exact))
    return PlannedImage(path, exact) if path.suffix.lower() in IMAGE_SUFFIXES else path


def plan_file(path: Path, exact: bool) -> Plan:
    what = by_suffix(path, exact)
    if isinstance(what, Path):
        raise ValueError(
            f"{path}: not a model ({_listed(MODEL_SUFFIXES)}), an image "
            f"({_listed(IMAGE_SUFFIXES)}) or a .toml scene; to pack it as it is, pack its folder"
        )
    return Plan(named=[PlannedModel("", _name(path, path.parent), what)], exhibits=True)


def plan_folder(folder: Path, root: Root, exact: bool, warn: Warn) -> Plan:
    named: dict[str, PlannedModel] = {}
    for path in _files(folder, root, warn):
        name = _name(path, folder)
        if name in named:
            raise ValueError(f"{path}: another file's name differs only in how accents are stored")
        named[name] = PlannedModel("", name, by_suffix(path, exact))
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


def _files(folder: Path, root: Root, warn: Warn) -> Iterator[Path]:
    """Not hidden ones, such as .git and .DS_Store, nor packs: an earlier output may lie here."""
    waiting = [folder]
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            shown = [Path(entry.path) for entry in entries if not entry.name.startswith(".")]
        for path in shown:
            # A junction on Windows is a link to a folder, but no symlink.
            if path.is_dir() and path.resolve() == path.parent.resolve() / path.name:
                waiting.append(path)
            elif not path.is_file():
                warn(f"{path}: left out, since it is neither a file nor a real folder")
            elif path.is_symlink() and (refusal := root.refusal(path)):
                warn(f"{path}: left out: {refusal}")
            elif kind := _unwanted_kind(path):
                warn(f"{path}: left out, since it is {kind}")
            else:
                yield path


def _unwanted_kind(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(MAGIC):
        return "itself a pack"
    return "a private key" if _PRIVATE_KEY.search(head) else None
