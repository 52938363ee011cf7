"""Turns a misspelt name into an error that suggests the right one."""

from collections.abc import Collection, Iterable, Mapping
from typing import Self

from gameod.tomlfile import nearest

MOST_LISTED = 12
"""More names than this would bury the message."""


def check_name(
    name: object, known: Collection[str], noun: str, synonyms: Mapping[str, str] | None = None
) -> None:
    """Raises ValueError unless `name` is `known`. `synonyms` are only suggested, not accepted."""
    if name in known:
        return
    spellings = {each.casefold(): each for each in known} | dict(synonyms or {})
    if close := nearest(str(name), spellings):
        advice = f"; did you mean {spellings[close]!r}?"
    elif 0 < len(known) <= MOST_LISTED:
        advice = f"; the {noun}s are {', '.join(sorted(known))}"
    else:
        advice = ""
    raise ValueError(f"there is no {noun} {name!r}{advice}")


class NameSet(frozenset[str]):
    """Some of the `known` names. Asking whether it holds any other name raises ValueError."""

    _known: Collection[str]
    _noun: str

    @classmethod
    def of(cls, names: Iterable[str], known: Collection[str], noun: str) -> Self:
        made = cls(names)
        made._known = known
        made._noun = noun
        return made

    def __contains__(self, name: object) -> bool:
        check_name(name, self._known, self._noun)
        return super().__contains__(name)

    def __repr__(self) -> str:
        return repr(frozenset(iter(self)))
