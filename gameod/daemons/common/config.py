"""Reads a daemon's options from its command line and from the file that `--config` names.

The keys, their checks and their kinds all come from the daemon's parser, so a new option is a new
key. An option's metavar tells whether it takes a path, and whether it takes pairs.
"""

import argparse
import os.path
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gameod.daemons.common.arena import NONE
from gameod.errors import ServiceError, explained
from gameod.runtime import arguments
from gameod.tomlfile import MAX_BYTES, read_toml, shown, unknown

VERSION = 1
_EXAMPLE = """port = 7460, name = "a" or key = 'C:\\keys\\a.pem'"""

Parsers = Mapping[str, Callable[[], argparse.ArgumentParser]]
"""Of every daemon, by its name, which is also that of its table."""


class Repeatable(argparse.Action):
    """An action of this kind takes an array in a file, as `append` and `extend` do."""


def read_options(
    parser: argparse.ArgumentParser, words: Sequence[str] | None, daemons: Parsers
) -> argparse.Namespace:
    """An option on the command line replaces the file's, but pairs replace only their own name."""
    typed, args = _typed(parser, words), argparse.Namespace()
    if path := typed.get("config"):
        try:
            folder = Path(path).absolute().parent
            for key, (action, value) in _settings(parser, _read(path), daemons).items():
                if action.dest not in typed or _takes_pairs(action):
                    _apply(parser, args, action, key, value, folder)
        except ValueError as error:
            parser.error(f"{path}: {error}")
        except ServiceError as error:
            parser.error(str(error))
    return parser.parse_args(words, args)


def _typed(parser: argparse.ArgumentParser, words: Sequence[str] | None) -> dict[str, Any]:
    """The options that the command line names, with their words unread."""
    twin = arguments.Parser(parser.prog, add_help=False, argument_default=argparse.SUPPRESS)
    for action in parser._actions:
        how: Any = {"action": "store_true"} if action.nargs == 0 else {"nargs": action.nargs}
        twin.add_argument(*action.option_strings, dest=action.dest, **how)
    return dict(vars(twin.parse_known_args(words)[0]))


def _read(path: str) -> dict[str, Any]:
    with explained(f"cannot read {path}"), Path(path).open("rb") as file:
        return read_toml(file.read(MAX_BYTES + 1), VERSION, _EXAMPLE, parse_float=str)


def _keys(parser: argparse.ArgumentParser) -> dict[str, argparse.Action]:
    options = (action for action in parser._actions if action.dest not in ("help", "config"))
    return {action.option_strings[0].removeprefix("--"): action for action in options}


def _settings(
    parser: argparse.ArgumentParser, given: dict[str, Any], daemons: Parsers
) -> dict[str, tuple[argparse.Action, Any]]:
    """Those at the top, and over them those of this daemon's table."""
    keys, tables = _keys(parser), {name: given.pop(name, {}) for name in daemons}
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise ValueError(f"{name} must be a table: write [{name}] on a line above its keys")
    settings: dict[str, tuple[argparse.Action, Any]] = {}
    for table in given, tables[parser.prog]:
        seen: dict[str, str] = {}
        for word, value in table.items():
            key = word.replace("_", "-")
            if isinstance(value, dict) and not (key in keys and _takes_pairs(keys[key])):
                pairs = [name for name, action in keys.items() if _takes_pairs(action)]
                if key not in keys or f"gameod-{key}" in daemons:
                    raise ValueError(_unknown_table(word, [*daemons, *pairs]))
            if key not in keys:
                raise ValueError(_unknown_key(word, keys, daemons))
            if seen.setdefault(key, word) != word:
                raise ValueError(f"{seen[key]} and {word} are the same key: keep one")
            settings[key] = keys[key], value
    return settings


def _unknown_table(word: str, known: Collection[str]) -> str:
    if f"gameod-{word}" in known:
        return f"unknown table {word!r}; did you mean gameod-{word}?"
    return unknown(word, known, "table")


def _unknown_key(word: str, keys: Collection[str], daemons: Parsers) -> str:
    key = word.replace("_", "-")
    if homes := [f"[{name}]" for name, parser in daemons.items() if key in _keys(parser())]:
        return f"{word} is another daemon's key, and belongs under {' or '.join(homes)}"
    if f"{key}-file" in keys:
        return f"put the {key} in a file of its own, and name that with {key}-file"
    return unknown(word, keys, "key")


def _takes_pairs(action: argparse.Action) -> bool:
    return "=" in str(action.metavar)


def _apply(
    parser: argparse.ArgumentParser,
    args: argparse.Namespace,
    action: argparse.Action,
    key: str,
    value: Any,
    folder: Path,
) -> None:
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise ValueError(f"{key} must be true or false, without quotes, not {shown(value)}")
        if value:
            action(parser, args, [])
        return
    read: Any = action.type or str
    for text in _texts(action, key, value):
        try:
            one = read(_placed(text, str(action.metavar), folder))
            if action.choices and one not in action.choices:
                raise ValueError(unknown(text, [*map(str, action.choices)], "value"))
            action(parser, args, [one] if action.nargs else one)
        except (ValueError, argparse.ArgumentTypeError, argparse.ArgumentError) as error:
            raise ValueError(f"{key}: {getattr(error, 'message', error)}") from error


def _texts(action: argparse.Action, key: str, value: Any) -> Iterator[str]:
    """The value as the command line would have it."""
    if isinstance(value, dict) and _takes_pairs(action):
        for name, each in value.items():
            yield f"{name}={int(each) if isinstance(each, bool) else _text(f'{key}.{name}', each)}"
    elif isinstance(value, list) and isinstance(action, Repeatable | argparse._AppendAction):
        yield from (_text(key, each) for each in value)
    else:
        yield _text(key, value)


def _text(key: str, value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError(f"{key} takes one value, without brackets")
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"{key} takes a number or text in quotes, not {str(value).lower()}")
    if re.search(r"[\x00-\x1f]", text := str(value)):
        raise ValueError(
            f"{key} holds a tab or another control character; "
            "write a path with backslashes in 'single quotes'"
        )
    return text


def _placed(text: str, metavar: str, folder: Path) -> str:
    """With any path in it taken from `folder`."""
    name, equals, rest = text.partition("=") if "=" in metavar else ("", "", text)
    kind, rest = metavar.rpartition("=")[2], rest.strip()
    is_path = kind in ("FILE", "DIR", "PEM") or (kind == "PACK" and rest != NONE)
    is_code = kind in ("GAME", "POLICY") and re.search(r"\.py(:\w+)?$", rest)
    is_rule_file = metavar == "RULE=VALUE" and rest.lower().endswith(".toml")
    if rest and (is_path or is_code or is_rule_file):
        return f"{name}{equals}{folder / os.path.expanduser(rest)}"  # noqa: PTH111 - never raises
    return text
