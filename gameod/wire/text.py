"""The door for text that other people will see: names and chat."""

import unicodedata

NAME_LIMIT = 20
ROOM_LIMIT = 40
CHAT_LIMIT = 160

# Controls, invisible formatting, surrogates, private use and line breaks. These categories do not
# change between versions of Unicode, so neither does the answer between versions of Python.
_UNPRINTABLE = {"Cc", "Cf", "Cs", "Co", "Zl", "Zp"}
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"


def _unprintable(character: str) -> bool:
    return unicodedata.category(character) in _UNPRINTABLE or character in _BLANK_LETTERS


def _checked(text: str, what: str, limit: int) -> str:
    if len(text) > 8 * limit:
        raise ValueError(f"{what} may have at most {limit} characters")
    for character in text:
        if _unprintable(character):
            raise ValueError(f"{what} may not contain the character U+{ord(character):04X}")
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if all(unicodedata.category(character).startswith(("M", "Z")) for character in text):
        raise ValueError(f"{what} may not be empty")
    if len(text) > limit:
        raise ValueError(f"{what} may have at most {limit} characters")
    return text


def checked_name(text: str) -> str:
    """The name with its spaces and accents in one form. Raises ValueError saying what is wrong."""
    return _checked(text, "a name", NAME_LIMIT)


def checked_room(text: str) -> str:
    """As `checked_name`, for a room. Capitals make no difference."""
    return _checked(text, "a room's name", ROOM_LIMIT).lower()


def checked_chat(text: str) -> str:
    """As `checked_name`, for a line of chat."""
    return _checked(text, "a message", CHAT_LIMIT)


def printable(text: str, limit: int = 300) -> str:
    """Another machine's words, made safe for one line of a log, a terminal or a window."""
    return "".join("?" if _unprintable(character) else character for character in text[:limit])


class ChatRate:
    """Allows a burst of lines, and then one a second."""

    BURST = 5

    def __init__(self) -> None:
        self._clear_at = float("-inf")

    def allow(self, now: float, slack: float = 0) -> bool:
        """A server gives `slack`, since the network may bunch lines that the client spaced."""
        if self._clear_at - now > self.BURST - 1 + slack:
            return False
        self._clear_at = max(self._clear_at, now) + 1
        return True
