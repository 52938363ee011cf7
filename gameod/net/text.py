"""Checks on text that other people will see: names and chat."""

import re
import unicodedata

from precis_i18n.unicode import UnicodeData

from gameod.net.token_bucket import TokenBucket

CHAT_RATE, CHAT_BURST = 1, 5
"""Lines of chat a second, and at once."""
NAME_LIMIT = 20
SHOWN_NAME_LIMIT = NAME_LIMIT + len(" 10000")
"""With the number that tells it from another in the room."""
ROOM_LIMIT = 40
CHAT_LIMIT = 160

# Controls, invisible formatting, surrogates, private use and line breaks. These categories do not
# change between versions of Unicode, so neither does the answer between versions of Python.
_UNPRINTABLE = {"Cc", "Cf", "Cs", "Co", "Zl", "Zp"}
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_SPELLING = re.compile(
    "[\u200c\u200d]"  # the joiners, of Persian, Indic scripts and emoji
    "|\U0001f3f4[\U000e0030-\U000e007a]{3,6}\U000e007f"  # a flag such as Scotland's
)
"""Formatting characters without which a word or an emoji cannot be written."""
_UNICODE = UnicodeData()


def without_ignorables(text: str) -> str:
    """Leaves out what has no shape of its own, such as joiners and variation selectors."""
    return "".join(c for c in text if not _UNICODE.default_ignorable(ord(c)))


def _unprintable(text: str) -> list[int]:
    """The indices of the characters that must not be shown."""
    spelling = {at for found in _SPELLING.finditer(text) for at in range(*found.span())}
    return [
        at
        for at, character in enumerate(text)
        if unicodedata.category(character) in _UNPRINTABLE or character in _BLANK_LETTERS
        if at not in spelling
    ]


def _checked(text: str, what: str, limit: int) -> str:
    if len(text) > 8 * limit:
        raise ValueError(f"{what} may have at most {limit} characters")
    if refused := _unprintable(text):
        raise ValueError(f"{what} may not contain the character U+{ord(text[refused[0]]):04X}")
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if all(unicodedata.category(c).startswith(("M", "Z")) for c in without_ignorables(text)):
        raise ValueError(f"{what} may not be empty")
    if len(text) > limit:
        raise ValueError(f"{what} may have at most {limit} characters")
    return text


def checked_name(text: str) -> str:
    """The name with its spaces and accents in one form. Raises ValueError saying what is wrong."""
    return _checked(text, "a name", NAME_LIMIT)


def checked_shown_name(text: str) -> str:
    """As `checked_name`, for one that a room has given."""
    return _checked(text, "a name", SHOWN_NAME_LIMIT)


def checked_room(text: str) -> str:
    """As `checked_name`, for a room. Capitals make no difference."""
    return _checked(text, "a room's name", ROOM_LIMIT).lower()


def checked_chat(text: str) -> str:
    """As `checked_name`, for a line of chat."""
    return _checked(text, "a message", CHAT_LIMIT)


def printable(text: str, limit: int = 300) -> str:
    """Another machine's words, made safe for one line of a log, a terminal or a window."""
    characters = list(text[:limit])
    for at in _unprintable(text[:limit]):
        characters[at] = "?"
    return "".join(characters)


def chat_bucket(now: float, slack: int = 0) -> TokenBucket:
    """A server gives some lines of `slack`, since the network may bunch what a client spaced."""
    return TokenBucket(CHAT_RATE, CHAT_BURST + slack, now)
