"""Tells whether one name could pass for another.

A name is folded as a PRECIS nickname (RFC 8266), and reduced to its skeletons (UTS #39). Both
depend on the versions of Python and of the libraries, so the settled step must not call them.
"""

import functools
import unicodedata
from importlib import resources

import msgspec
import precis_i18n

from gameod.net.caches import transient_cache
from gameod.net.text import without_ignorables

OPERATOR = "operator"
"""The name under which the operator speaks."""

_NICKNAME = precis_i18n.get_profile("NicknameCaseMapped")
_LEFT_TO_RIGHT_MARK = "\u200e"


class _Confusable(msgspec.Struct):
    """One entry in Unicode's table of characters that look alike."""

    text: str = msgspec.field(name="c")


@functools.cache
def _prototypes() -> dict[int, str]:
    """Unicode's confusables, as a table for `str.translate`.

    The library lists each pair both ways, so a prototype is the end that has several partners. Of a
    lone pair either end will do. It puts marks of direction around right-to-left letters.
    """
    data = resources.files("confusable_homoglyphs").joinpath("confusables.json").read_bytes()
    partners = msgspec.json.decode(data, type=dict[str, list[_Confusable]])
    table = {}
    for listed, (first, *others) in partners.items():
        character = listed.strip(_LEFT_TO_RIGHT_MARK)
        partner = first.text.strip(_LEFT_TO_RIGHT_MARK)
        if others or len(character) != 1:
            continue
        if len(partners[first.text]) > 1 or len(partner) > 1 or partner < character:
            table[ord(character)] = partner
    return table


def _skeleton(text: str) -> str:
    mapped = unicodedata.normalize("NFD", text).translate(_prototypes())
    return unicodedata.normalize("NFD", mapped)


def folded(name: str) -> str:
    """The name without capitals, wide forms or invisible characters."""
    return _NICKNAME.apply_five_rules(without_ignorables(name))


@transient_cache(4096)
def skeletons(name: str) -> frozenset[str]:
    """Two names look alike if they share one of these.

    One is not enough where capitals make no difference: `Ivan` is `ivan` and looks like `lvan`, but
    those two differ. Likewise a Cyrillic capital may look Latin where its small letter does not.
    """
    visible = without_ignorables(name)
    plain = unicodedata.normalize("NFKC", visible)
    with_i = "".join("i" if c.isupper() and _skeleton(c) == "l" else c for c in plain)
    readings = plain, _skeleton(visible), _skeleton(plain), _skeleton(with_i)
    return frozenset(_skeleton(folded(reading)) for reading in readings)


def look_alike(one: str, other: str) -> bool:
    return not skeletons(one).isdisjoint(skeletons(other))
