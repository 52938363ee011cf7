"""Saved values as a game's `upgrade` and an operator see them: plain dicts, lists and text."""

from collections import deque
from collections.abc import Callable
from typing import Any

from gameod.protocol.codec.by_name import by_name
from gameod.protocol.codec.game_codec import Codec
from gameod.space.dice import Dice
from gameod.space.fixed import Fixed

Upgrade = Callable[[str, dict[str, Any]], object]
"""Is given a class's name and the fields of one instance, which it changes in place."""

_DICE: Codec[Dice] = Codec(Dice)


class _Fields(dict[str, Any]):
    """An instance of a class that may be gone. It can be a key, as a frozen one was."""

    name = ""

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)


class _Member(str):
    """The name of an enum's member."""

    enum = ""


def upgraded(named: Any, upgrade: Upgrade) -> Any:
    """What `by_name` gave, after `upgrade` has had each instance in it, the innermost first."""
    return _named_again(_plain(named, upgrade))


def _plain(named: Any, upgrade: Upgrade) -> Any:
    match named:
        case {"class": name, "fields": saved}:
            fields = _Fields({key: _plain(value, upgrade) for key, value in saved.items()})
            fields.name = name
            upgrade(name, fields)
            return fields
        case {"pairs": pairs}:
            return {_key(_plain(key, upgrade)): _plain(value, upgrade) for key, value in pairs}
        case {"deque": items, "maxlen": maxlen}:
            return deque((_plain(item, upgrade) for item in items), maxlen)
        case {"enum": name, "member": member}:
            text = _Member(member)
            text.enum = name
            return text
        case {"fixed": count}:
            return Fixed.of_parts(count)
        case {"dice": data}:
            return _DICE.decode(data)
        case list():
            return [_plain(item, upgrade) for item in named]
    return named


def _key(value: Any) -> Any:
    return tuple(map(_key, value)) if isinstance(value, list) else value


def _named_again(value: Any) -> Any:
    if isinstance(value, _Fields):
        fields = {name: _named_again(part) for name, part in value.items()}
        return {"class": value.name, "fields": fields}
    if isinstance(value, _Member):
        return {"enum": value.enum, "member": str(value)}
    if isinstance(value, dict):
        return {"pairs": [[_named_again(key), _named_again(part)] for key, part in value.items()]}
    if isinstance(value, deque):
        return {"deque": [_named_again(item) for item in value], "maxlen": value.maxlen}
    if type(value) in (list, tuple):
        return [_named_again(item) for item in value]
    return by_name(value)


def as_json(named: Any) -> Any:
    """What `by_name` gave, for people. A dict whose keys are not text is a list of pairs."""
    match named:
        case {"fields": fields}:
            return {name: as_json(value) for name, value in fields.items()}
        case {"pairs": pairs}:
            plain = [[as_json(key), as_json(value)] for key, value in pairs]
            return dict(plain) if all(isinstance(key, str) for key, _ in plain) else plain
        case {"member": name}:
            return name
        case {"fixed": count}:
            return float(Fixed.of_parts(count))
        case {"dice": _}:
            return "dice"
        case {"deque": items} | [*items]:
            return [as_json(item) for item in items]
        case bytes():
            return named.hex()
    return named
