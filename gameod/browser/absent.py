"""Modules that only a host has. A browser can import them, and fails only if it uses them.

So a game may import `gameod.launch` or Pillow at the top of a file that its view is in too.
"""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

LIBRARIES = {"numpy", "PIL", "platformdirs", "trimesh", "twisted", "zope"}
"""numpy is there if the game needs it."""
FRAMEWORK = {
    *("launch", "online", "cli", "connections", "daemons", "directory", "server", "testing"),
    *("content.importers", "broadcast.master", "broadcast.relay", "ui.app", "ui.console"),
}
"""Below `gameod`. `HOST_ONLY` in gameod/web/gather.py leaves their files out."""


class _Absent:
    """Whatever such a module holds. It may stand in a type, and no more."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, *arguments: object, **named: object) -> NoReturn:
        raise RuntimeError(f"{self._name} is not available in a browser")

    def __getattr__(self, name: str) -> "_Absent":
        if name.startswith("_"):
            raise AttributeError(name)
        return _Absent(f"{self._name}.{name}")

    def __getitem__(self, key: object) -> Any:
        return Any

    __or__ = __ror__ = __getitem__
    __iter__ = __call__


class _Finder:
    """It is asked last, so only for what does not exist."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        parent = sys.modules.get(name.rpartition(".")[0])
        is_below_one = parent is not None and isinstance(parent.__loader__, _Finder)
        is_framework = name.startswith("gameod.") and name.removeprefix("gameod.") in FRAMEWORK
        if name in LIBRARIES or is_framework or is_below_one:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _Absent(module.__name__).__getattr__


def is_absent(name: str) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is None or isinstance(spec.loader, _Finder)


def install() -> None:
    sys.meta_path.append(_Finder())
