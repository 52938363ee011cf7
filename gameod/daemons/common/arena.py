"""The content that a server offers: an operator's pack, or the game's own."""

import contextlib
import hashlib
import importlib.util
from importlib.metadata import version
from pathlib import Path

from gameod.catalog import load
from gameod.content.pack.file import Pack, read_pack, write_pack
from gameod.game import AnyGame
from gameod.runtime.frozen import files_folder, pack_name

NONE = "none"


def served_pack(choice: str, game: AnyGame, folder: Path) -> Pack | None:
    """`choice` is a pack's path, NONE, or "" for the game's own. Raises ValueError."""
    if choice not in ("", NONE) and Path(choice).is_dir():
        raise ValueError(f"{choice} is a folder: make a pack of it with `gameod pack`")
    if choice:
        return None if choice == NONE else read_pack(choice)
    if built := _built_pack(game):
        return built
    return _generated(game.content, folder) if game.content else None


def kept_pack(game: AnyGame, folder: Path) -> Pack | None:
    """The game's own, if that has been made already."""
    with contextlib.suppress(ValueError):
        if built := _built_pack(game):
            return built
        return read_pack(_kept_path(game.content, folder)) if game.content else None
    return None


def _built_pack(game: AnyGame) -> Pack | None:
    """The one that `gameod build` put into this program."""
    folder = files_folder()
    if folder and (path := folder / pack_name(game)).is_file():
        return read_pack(path)
    return None


def _maker(reference: str) -> str:
    return hashlib.sha256(reference.encode()).hexdigest()[:8]


def _kept_path(reference: str, folder: Path) -> Path:
    digest = _source_digest(reference.partition(":")[0])
    return folder / f"content-{_maker(reference)}-{digest}.pack"


def _generated(reference: str, folder: Path) -> Pack:
    """Kept in `folder` until the code that makes it changes, since making it takes a while."""
    path = _kept_path(reference, folder)
    with contextlib.suppress(ValueError):
        return read_pack(path)
    pack: Pack = load(reference)()
    with contextlib.suppress(OSError, ValueError):  # then it is made again at the next start
        folder.mkdir(parents=True, exist_ok=True)
        for old in set(folder.glob(f"content-{_maker(reference)}-*.pack")) - {path}:
            old.unlink()
        write_pack(pack, path)
    return pack


def _source_digest(module: str) -> str:
    """Of gameod's version, and the files in the module's folder."""
    spec, digest = importlib.util.find_spec(module), hashlib.sha256(version("gameod").encode())
    for file in sorted(Path(spec.origin).parent.glob("*.py")) if spec and spec.origin else ():
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
