"""Tells copies of a game apart, with nothing for its author to do.

A version is a short digest of each part of the rules. Two copies are compared by the parts that
both have, so a built program, which has no source, can play with a server that runs from source.
"""

import functools
import hashlib
import sys
import weakref
from collections.abc import Iterable

from gameod.game import AnyGame
from gameod.versions.code import operands, syntax
from gameod.versions.survey import NOT_RULES, Survey, layout

Version = dict[str, bytes]
"""Empty if it is unknown, as in a recording of format 1."""

DIGEST_BYTES = 6
"""Enough against accidents. A modified client can claim any version, whatever its length."""
STATE = "fields"
_SOURCE = "code"
_BYTECODE = f"code {sys.implementation.cache_tag} {sys.flags.optimize}"
_NAMES = {"version": "`version`", STATE: "classes", "types": "classes", "values": "constants"}

_known: dict[int, Version] = {}


def version_of(game: AnyGame) -> Version:
    """As the game was when first asked, since its caches fill and its file may be edited."""
    if id(game) not in _known:
        survey, code = _survey_class(type(game))
        own = [
            f"{name}={Survey(type(game)).text(value)}"
            for name, value in vars(game).items()
            if name not in NOT_RULES and not callable(value)
        ]
        state = game.world_type, game.body_type, game.item_type
        sent = game.rules_type, game.command_type, game.action_type, game.effect_type
        optional = [layout(kind) for kind in (game.choices_type, game.profile_type) if kind]
        _known[id(game)] = {
            "version": _digest([str(game.version)]),
            STATE: _digest([layout(state)]),
            "types": _digest([layout(sent), *optional]),
            "values": _digest([*survey.values, *own]),
            **code,
        }
        weakref.finalize(game, _known.pop, id(game))
    return _known[id(game)]


def difference(ours: Version, theirs: Version) -> str | None:
    """What differs, in a word for people."""
    shared = [part for part in ours if part in theirs]
    if _SOURCE in shared and _BYTECODE in shared:
        shared.remove(_BYTECODE)
    parts = (part for part in shared if ours[part] != theirs[part])
    return next((_NAMES.get(part, "code") for part in parts), None)


def check_version(game: AnyGame, name: str, theirs: Version, whose: str) -> None:
    """Raises ValueError, with a line for the user, if `game` is not the copy that they have."""
    if part := difference(version_of(game), theirs):
        label = f"{game.title or name} {game.version}".strip()
        raise ValueError(
            f"{whose} has another version of the game than your {label} (the difference is in "
            f"its {part}): get the same version as {whose} has"
        )


@functools.cache
def _survey_class(kind: type) -> tuple[Survey, Version]:
    survey = Survey(kind)
    survey.run()
    code = {_BYTECODE: _digest(operands(function) for function in survey.functions)}
    trees = [syntax(function) for function in survey.functions]
    if all(trees):
        code[_SOURCE] = _digest(tree for found in trees for tree in found)
    return survey, code


def _digest(texts: Iterable[str]) -> bytes:
    joined = "\n".join(sorted(set(texts)))
    return hashlib.sha256(joined.encode(errors="backslashreplace")).digest()[:DIGEST_BYTES]
