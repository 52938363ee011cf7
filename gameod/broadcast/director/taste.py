"""The director's rule file: what it may say, and how it is read."""

import functools
import tomllib
from collections.abc import Collection, Mapping
from importlib.resources import files
from typing import Any

import attrs
from attrs import field, frozen

from gameod.broadcast.format.cues import Framing
from gameod.tomlfile import read_toml, shown, unknown

VERSION = 1
FRAMINGS = {framing.name.lower(): framing for framing in Framing}

Likes = Mapping[Framing, float]


def _between(low: float, high: float) -> Any:
    return field(metadata={"range": (low, high)})


def _switch() -> Any:
    return field(metadata={"range": None})


@frozen
class CutRules:
    """The rule file's `[cuts]`: how long shots last, and which cuts are allowed."""

    shortest: float = _between(0.4, 10)
    longest: float = _between(1, 20)
    notable: float = _between(1, 1000)
    before: float = _between(0.4, 6)
    after: float = _between(0.2, 5)
    least_turn: float = _between(0, 90)
    keep_line: bool = _switch()
    variety: float = _between(0, 10)
    wide_every: float = _between(0, 3600)


@frozen
class LensRules:
    """The rule file's `[camera]`: its distances and pitches, and how high scenery may be."""

    calm_distance: float = _between(4, 200)
    drama_distance: float = _between(4, 200)
    calm_pitch: float = _between(5, 50)
    drama_pitch: float = _between(5, 50)
    low_scenery: float = _between(0, 1000)
    high_scenery: float = _between(0, 1000)


@frozen
class ReplayRules:
    """The rule file's `[replays]`: which moments are shown again, and how."""

    share: float = _between(0, 0.5)
    speed: float = _between(0.2, 1)
    missed: float = _between(0, 1000)
    seen: float = _between(0, 1000)
    decisive: float = _between(0, 1000)
    freeze: float = _between(0, 3)
    reverse: float = _between(0, 1)


@frozen
class Taste:
    """A whole rule file. `calm`, `action` and `replay` weigh the framings for each kind of shot."""

    cuts: CutRules
    camera: LensRules
    replays: ReplayRules
    calm: Likes
    action: Likes
    replay: Likes


_RULES = {"cuts": CutRules, "camera": LensRules, "replays": ReplayRules}
_RANGES: dict[str, dict[str, tuple[float, float] | None]] = {
    **{n: {f.name: f.metadata["range"] for f in attrs.fields(c)} for n, c in _RULES.items()},
    **{name: dict.fromkeys(FRAMINGS, (0, 100)) for name in ("calm", "action", "replay")},
}
"""By table and key. None stands for true or false."""


@functools.cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads((files("gameod.broadcast.director") / "taste.toml").read_text("utf-8"))


def read_taste(data: bytes = b"") -> Taste:
    """The shipped taste, with what this TOML changes. Raises ValueError with one line."""
    given = read_toml(data, VERSION, "speed = 0.5 or keep_line = true")
    parts: dict[str, Any] = {}
    for name, table in given.items():
        if name not in _RANGES:
            raise ValueError(_unknown(name, _RANGES, "table"))
        if not isinstance(table, dict):
            raise ValueError(f"{name} must be a table: write [{name}] on a line above its keys")
        for key, value in table.items():
            _check(name, key, value)
    for name in _RANGES:
        values = _shipped()[name] | given.get(name, {})
        if name in _RULES:
            parts[name] = _RULES[name](**values)
        elif any(values.values()):
            parts[name] = {FRAMINGS[key]: like for key, like in values.items() if like}
        else:
            raise ValueError(f"[{name}] needs at least one framing above 0")
    cuts = parts["cuts"]
    if cuts.longest < cuts.shortest:
        raise ValueError(
            f"[cuts] longest ({cuts.longest:g}) must be at least shortest ({cuts.shortest:g})"
        )
    return Taste(**parts)


def _check(table: str, key: str, value: object) -> None:
    if key not in _RANGES[table]:
        raise ValueError(f"[{table}] " + _unknown(key, _RANGES[table], "key"))
    if not (bounds := _RANGES[table][key]):
        fits, wanted = isinstance(value, bool), "true or false"
    else:
        number = isinstance(value, int | float) and not isinstance(value, bool)
        fits = number and bounds[0] <= value <= bounds[1]  # type: ignore[operator]
        wanted = f"a number from {bounds[0]:g} to {bounds[1]:g}"
    if not fits:
        quotes = ", without quotes" if isinstance(value, str) else ""
        raise ValueError(f"[{table}] {key} must be {wanted}{quotes}, not {shown(value)}")


def _unknown(word: str, known: Collection[str], noun: str) -> str:
    if homes := [f"[{name}]" for name, keys in _RANGES.items() if word in keys]:
        return f"{word} belongs under {' or '.join(homes)}"
    return unknown(word, known, noun)
