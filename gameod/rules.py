"""Reads a game's rules as people type them, and shows them so."""

import enum
import functools
import math
import types
import typing
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from typing import Any, Literal

from gameod import classes
from gameod.space.fixed import Fixed
from gameod.tomlfile import nearest, read_toml

MAX_TEXT = 80
"""Characters in a rule that is text. All the rules travel in one datagram."""
MAX_RULE_BYTES = 160
"""Of a `RULE=VALUE` that a player asks for. All of those travel in one hello."""
_MAX_NUMBER = 2**53
_MAX_FIXED = 10**14
_SWITCHES = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def rule_name(setting: str) -> str:
    """Of `RULE=VALUE`."""
    return setting.partition("=")[0].strip().replace("-", "_")


def rule_type(kind: type, name: str) -> Any:
    """The annotation of a rule. Raises ValueError if there is no such rule."""
    try:
        known = classes.field_types(kind)
    except TypeError as error:
        raise ValueError(str(error)) from None
    if name not in known:
        listed = f"the rules are {', '.join(known)}" if known else "the game has none"
        guess = f" (did you mean {close}?)" if (close := nearest(name, known)) else ""
        raise ValueError(f"there is no rule {name!r}{guess}; {listed}")
    return known[name]


def read_settings(
    kind: type, settings: Iterable[str], read_file: Callable[[str], bytes] | None = None
) -> dict[str, Any]:
    """The value of each `RULE=VALUE`. Raises ValueError naming a bad one.

    Give `read_file` only for this machine's own user, and never for what came over the network.
    """
    values = {}
    for setting in settings:
        if "=" not in setting:
            raise ValueError(f"write a rule as RULE=VALUE, not {setting!r}")
        name, text = rule_name(setting), setting.partition("=")[2].strip()
        hint = rule_type(kind, name)
        if _is_file_rule(hint) and text.lower().endswith(".toml"):
            values[name] = _read_file_rule(name, hint, text, read_file)
        else:
            values[name] = _read_value(name, hint, text)
    return values


def make_rules(kind: type, values: dict[str, Any]) -> Any:
    """Raises ValueError with the words of a validator, or for a rule that has no value."""
    try:
        return classes.build(kind, values)
    except (TypeError, AssertionError) as error:
        raise ValueError(f"the rules cannot be made: {error}") from error


def change_rules(rules: Any, settings: Iterable[str]) -> Any:
    """These rules with each `RULE=VALUE` applied. Raises ValueError naming a bad one."""
    changes = read_settings(type(rules), settings)
    return make_rules(type(rules), classes.values_of(rules) | changes) if changes else rules


def choices_of(hint: Any) -> list[Any] | None:
    """Every value that a rule can have, if it is a switch or a choice."""
    choices: list[Any] = []
    for member in classes.alternatives(hint):
        if member is bool:
            choices += True, False
        elif member is types.NoneType:
            choices.append(None)
        elif isinstance(member, enum.EnumType):
            choices += list(member)
        elif typing.get_origin(member) is Literal:
            choices += typing.get_args(member)
        elif _is_file_rule(member):
            choices += _presets(member)
        else:
            return None
    return choices


def has_limits(hint: Any) -> bool:
    """Whether the annotation itself says which values the game is made for."""
    members = classes.alternatives(hint)
    return all(choices_of(member) or classes.limits_of(member) for member in members)


def as_text(value: Any) -> str:
    """As it would be typed."""
    if isinstance(value, enum.Enum):
        return str(value.name).lower()
    if isinstance(value, classes.FileRule):
        return value.name
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def as_settings(rules: Mapping[str, Any] | Iterable[str]) -> tuple[str, ...]:
    """Each `RULE=VALUE`, from a mapping, one such text, or several."""
    if isinstance(rules, Mapping):
        return tuple(f"{name}={as_text(value)}" for name, value in rules.items())
    return (rules,) if isinstance(rules, str) else tuple(rules)


def as_json(rules: Any) -> dict[str, Any]:
    plain = int, float, bool, str, types.NoneType
    values = classes.values_of(rules).items()
    return {name: value if type(value) in plain else as_text(value) for name, value in values}


def _is_file_rule(hint: Any) -> bool:
    return classes.is_record(hint) and issubclass(hint, classes.FileRule)


@functools.lru_cache(16)
def _presets(kind: Any) -> tuple[Any, ...]:
    return tuple(kind.presets())


def _read_file_rule(
    name: str, kind: Any, path: str, read_file: Callable[[str], bytes] | None
) -> Any:
    if read_file is None:
        known = " or ".join(map(as_text, _presets(kind)))
        raise ValueError(f"the rule {name} takes a file only as a server starts: pick {known}")
    try:
        table = read_toml(read_file(path), kind.file_version, example='name = "mine"')
        if not table:
            raise ValueError("the file sets nothing: is it empty?")
        return kind.from_table(PurePath(path).stem, table)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _read_value(name: str, hint: Any, text: str) -> Any:
    """Of a union, the first member that takes the text, with plain text last."""
    members = classes.alternatives(hint)
    members.sort(key=lambda member: (member is str, member is float))
    problems = []
    for member in members:
        try:
            return _read_member(member, text)
        except ValueError as error:
            problems.append(str(error))
    raise ValueError(f"the rule {name} {'; or it '.join(problems)}")


def _read_member(hint: Any, text: str) -> Any:
    kind = next(iter(classes.classes_of(hint)), None)
    if hint is bool:
        if text.lower() not in _SWITCHES:
            raise ValueError(f"takes true or false (or yes, no, on or off), not {text!r}")
        return _SWITCHES[text.lower()]
    if choices := choices_of(hint):
        return _read_choice(choices, text)
    if kind is str:
        text = unicodedata.normalize("NFC", text)
        if len(text) > MAX_TEXT or any(unicodedata.category(c) in ("Cc", "Cs") for c in text):
            raise ValueError(f"takes one line of up to {MAX_TEXT} characters")
        return text
    if kind in (int, float, Fixed):
        return _within(_read_number(kind, text), classes.limits_of(hint))
    raise ValueError("is no number, text, switch or choice, so it cannot be set")


def _read_choice(choices: list[Any], text: str) -> Any:
    """By its name as it is, or else by name or value with any case, spaces or hyphens."""

    def folded(word: str) -> str:
        return unicodedata.normalize("NFKC", word).casefold().replace("-", "_").replace(" ", "_")

    named = [(as_text(choice), choice) for choice in choices]
    valued = [(str(choice.value), choice) for choice in choices if isinstance(choice, enum.Enum)]
    found = [choice for word, choice in named if word == text]
    found += [choice for word, choice in named + valued if folded(word) == folded(text)]
    if not found:
        words = [word for word, _ in named]
        if isinstance(choices[0], classes.FileRule):
            words.append("a .toml file")
        raise ValueError(f"takes {' or '.join(words)}, not {text!r}")
    return found[0]


def _read_number(kind: type, text: str) -> Any:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if kind is int:
        if not (number.is_integer() and abs(number) <= _MAX_NUMBER):
            raise ValueError(f"takes a whole number, not {text!r}")
    elif not math.isfinite(number) or (kind is Fixed and abs(number) > _MAX_FIXED):
        raise ValueError(f"takes a number such as 1.5, not {text!r}")
    return kind(number)


def _within(number: Any, limits: range | classes.Between | None) -> Any:
    if limits is None or number in limits:
        return number
    low, high = (limits[0], limits[-1]) if isinstance(limits, range) else (limits.low, limits.high)
    raise ValueError(f"must be from {low} to {high}, not {number}")
