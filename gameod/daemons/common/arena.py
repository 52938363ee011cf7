"""The content that a server offers: an operator's pack, or the game's own."""

import contextlib
import hashlib
import importlib.util
from importlib.metadata import version
from pathlib import Path

from gameod.catalog import load
from gameod.content.pack.file import Pack, read_pack, write_pack
from gameod.game import AnyGame

NONE = "none"


def served_pack(choice: str, game: AnyGame, folder: Path) -> Pack | None:
    """`choice` is a pack's path, NONE, or "" for the game's own. Raises ValueError."""
    if choice not in ("", NONE) and Path(choice).is_dir():
        raise ValueError(f"{choice} is a folder: make a pack of it with `gameod pack`")
    if choice:
        return None if choice == NONE else read_pack(choice)
    return _generated(game.content, folder) if game.content else None


def _generated(reference: str, folder: Path) -> Pack:
    """Kept in `folder` until the code that makes it changes, since making it takes a while."""
    maker = hashlib.sha256(reference.encode()).hexdigest()[:8]
    path = folder / f"content-{maker}-{_source_digest(reference.partition(':')[0])}.pack"
    with contextlib.suppress(ValueError):
        return read_pack(path)
    pack: Pack = load(reference)()
    with contextlib.suppress(OSError, ValueError):  # then it is made again at the next start
        folder.mkdir(parents=True, exist_ok=True)
        for old in set(folder.glob(f"content-{maker}-*.pack")) - {path}:
            old.unlink()
        write_pack(pack, path)
    return pack


def _source_digest(module: str) -> str:
    """Of gameod's version, and the files in the module's folder."""
    spec, digest = importlib.util.find_spec(module), hashlib.sha256(version("gameod").encode())
    for file in sorted(Path(spec.origin).parent.glob("*.py")) if spec and spec.origin else ():
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
