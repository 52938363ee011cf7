"""The syntax that OBJ and MTL files share."""

import io
import re
from collections.abc import Iterator

from gameod.content.importers.formats.source import Refusal

_COMMENT = re.compile(r"\s+#\s.*")
"""After a name, which may itself hold a hash, as in "Material #25"."""


def statements(data: bytes) -> Iterator[tuple[int, str, str]]:
    """Each one's line number, its keyword in lower case, and the rest."""
    text, held = data.decode("utf-8-sig", "surrogateescape"), ""
    if "\0" in text.rstrip("\0"):
        raise Refusal("it is not text in UTF-8; export it again, or save it as UTF-8")
    for number, line in enumerate(io.StringIO(text.rstrip("\0\x1a"), None), 1):
        line, held = held + line.strip(), ""
        if line.startswith("#"):
            continue
        if line.endswith("\\"):
            held = line[:-1] + " "
        elif words := line.split(None, 1):
            yield number, words[0].lower(), words[1] if len(words) > 1 else ""


def words_in(rest: str) -> list[str]:
    return rest.partition("#")[0].split()


def without_comment(rest: str) -> str:
    return _COMMENT.sub("", rest)


def name_in(rest: str) -> str:
    return " ".join(without_comment(rest).split())
