"""Reads the values of a TOML file that a person typed. Each error names the key and the fix."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from gameod.tomlfile import nearest, parse_toml, shown

MAX_BYTES = 2**24
_SLASHES = 'write paths with forward slashes, as in "models/tower.glb"'


def read_scene_file(path: Path) -> dict[str, Any]:
    """Raises ValueError with one line."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path}: a scene file may have at most {MAX_BYTES // 2**20} MiB")
    try:
        return parse_toml(path.read_bytes(), _advise)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _advise(line: str, error: str) -> str:
    if "\\" in line:
        return _SLASHES
    if "twice" in error:
        return "give each of many tables double brackets, as in [[object]]"
    return f"look at: {line.strip()[:60]}" if line.strip() else "close each bracket and quote"


class Table:
    """One table of the file, which may have only these keys."""

    def __init__(
        self,
        file: Path,
        where: str,
        values: Any,
        keys: Collection[str] | None,
        top_keys: Collection[str] = (),
    ) -> None:
        self._file, self._top_keys = file, top_keys or keys or ()
        self.where = where
        """The file and the table, for a message."""
        if not isinstance(values, dict):
            listed = f" with the keys {', '.join(keys)}" if keys else ""
            raise ValueError(f"{where}: must be a table{listed}")
        self._values: dict[str, Any] = values
        for key in values:
            if keys is not None and key not in keys:
                if key in top_keys:
                    self.fail(f"move '{key}' to the top of the file, above the first [table]")
                close = nearest(key, keys)
                fix = f"did you mean '{close}'?" if close else f"the keys are {', '.join(keys)}"
                self.fail(f"unknown key {key!r}; {fix}")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def fail(self, problem: str) -> NoReturn:
        raise ValueError(f"{self.where}: {problem}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Adds the file and the table to a ValueError from elsewhere."""
        try:
            yield
        except ValueError as error:
            self.fail(str(error))

    def refuse(self, key: str, wanted: str) -> NoReturn:
        if key not in self:
            self.fail(f"'{key}' is missing; it must be {wanted}")
        self.fail(f"'{key}' must be {wanted}, not {shown(self._values[key])}")

    def either(self, first: str, *others: str) -> None:
        for other in others:
            if first in self and other in self:
                self.fail(f"give '{first}' or '{other}', not both")

    def raw(self, key: str) -> Any:
        return self._values.get(key)

    def number(self, key: str, low: float, high: float, default: float | None = None) -> float:
        value: Any = self._values.get(key, default)
        if type(value) not in (int, float) or not low <= value <= high:
            self.refuse(key, f"a number from {low:,.10g} to {high:,.10g}")
        return float(value)

    def whole(self, key: str, low: int, high: int) -> int:
        value = self._values.get(key)
        if type(value) is not int or not low <= value <= high:
            self.refuse(key, f"a whole number from {low:,} to {high:,}")
        return value

    def numbers(self, key: str, depth: int, wanted: str, whole: bool = False) -> list[Any]:
        """Lists of numbers, nested so deep."""

        def fits(value: Any, left: int) -> bool:
            if left:
                return isinstance(value, list) and all(fits(each, left - 1) for each in value)
            return type(value) in ((int,) if whole else (int, float)) and abs(value) <= 1e9

        if not fits(self._values.get(key), depth):
            self.refuse(key, wanted)
        return list(self._values[key])

    def place(self, key: str) -> tuple[float, float, float]:
        wanted = "[x, y] or [x, y, z], in metres and within 100 km"
        values = self.numbers(key, 1, wanted)
        if len(values) not in (2, 3) or max(map(abs, values)) > 100_000:
            self.refuse(key, wanted)
        x, y, z = [*values, 0][:3]
        return x, y, z

    def switch(self, key: str) -> bool:
        value = self._values.get(key, False)
        if not isinstance(value, bool):
            self.refuse(key, "true or false, without quotes")
        return value

    def choice(self, key: str, *choices: str) -> str | None:
        if key in self and str(self._values[key]).lower() not in choices:
            self.refuse(key, " or ".join(f'"{choice}"' for choice in choices))
        return str(self._values[key]).lower() if key in self else None

    def path(self, key: str) -> Path:
        """From the scene file's folder. The file may not exist."""
        value = self._values.get(key)
        if not isinstance(value, str) or not value:
            self.refuse(key, 'a path in quotes, such as "models/tower.glb"')
        if any(character < " " for character in value):
            self.fail(f"'{key}' has a backslash, which TOML reads as an escape; {_SLASHES}")
        return self._file.parent / value.replace("\\", "/")

    def absent(self, key: str) -> str | None:
        """Why the path under this key is no file, if it is not."""
        path = self.path(key)
        if path.is_file():
            return None
        beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        close = None if path.exists() else nearest(path.name, beside)
        return f"'{key}': there is no file {path}" + (f"; did you mean {close}?" if close else "")

    def table(self, key: str, keys: Collection[str] | None) -> "Table":
        return self.inner(key, self._values.get(key, {}), keys)

    def inner(self, label: str, values: Any, keys: Collection[str] | None) -> "Table":
        return Table(self._file, f"{self.where}: {label}", values, keys, self._top_keys)

    def tables(self, key: str, keys: Collection[str]) -> Iterator["Table"]:
        """A lone table counts as a list of one."""
        values = self._values.get(key, [])
        for number, each in enumerate(values if isinstance(values, list) else [values], 1):
            yield self.inner(f"{key} {number}", each, keys)
