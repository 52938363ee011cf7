"""Which files may go into a pack.

Every player gets the pack, and a downloaded model or scene can name any path on the disk.
"""

import os
from collections.abc import Iterable
from pathlib import Path

ART_FOLDERS = frozenset(
    {"materials", "meshes", "models", "sourceimages", "tex", "texture", "textures"}
)
"""What modelling tools and asset kits put beside a model's folder. "images" is not one of them,
since it is also the French name of a user's own pictures folder."""


class Root:
    """The source's folder, the art folders beside it, and whatever the user has added.

    Links count as the files that they lead to. Hidden files and folders are never within it.
    """

    def __init__(self, source: Path, added: Iterable[Path] = ()) -> None:
        self._added = [_real(path) for path in added]
        if source.is_dir():
            self._folder = _real(source)
            self._added.append(self._folder)
        else:
            self._folder = _real(source.parent)
        home = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises for an unlisted user)
        self._holds_home = _real(Path(home)).is_relative_to(self._folder)

    def refusal(self, path: Path) -> str | None:
        """Why the file may not be packed, if it may not."""
        # Windows contacts the host of \\host\share merely to resolve the path.
        drives = {folder.drive for folder in (self._folder, *self._added)}
        real = path if path.drive.startswith("\\\\") and path.drive not in drives else _real(path)
        routes = [
            real.relative_to(folder).parts
            for folder in (*self._added, *self._implied(real))
            if real.is_relative_to(folder)
        ]
        if not routes:
            return (
                f"{real} is outside the root; "
                f'to send it to every player, add --root "{real.parent}"'
            )
        if all(any(name.startswith(".") for name in route) for route in routes):
            return f'{real} is hidden; to send it to every player, add --root "{real}"'
        return None

    def _implied(self, real: Path) -> list[Path]:
        """The folders that need no option, as far as this file is concerned."""
        folders = [
            folder
            for folder in real.parents
            if folder.name.casefold() in ART_FOLDERS
            and folder.parent in (self._folder, self._folder.parent)
        ]
        # A model saved straight into the home folder must not reach Pictures or Documents.
        if not self._holds_home or real.parent == self._folder:
            folders.append(self._folder)
        return folders


def _real(path: Path) -> Path:
    """Unlike `Path.resolve` before Python 3.13, this does not raise for a loop of links."""
    return Path(os.path.realpath(path))
