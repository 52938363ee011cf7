"""Reads TOML that a person has written, and says in one line what is wrong with it."""

import difflib
import io
import tomllib
from collections.abc import Callable, Collection
from typing import Any

MAX_BYTES = 65536


def read_toml(
    data: bytes, version: int, example: str, parse_float: Callable[[str], Any] = float
) -> dict[str, Any]:
    """All but its optional `version`. Raises ValueError, with `example` for bad syntax."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"the file may have at most {MAX_BYTES // 1024} KiB")
    given = parse_toml(data, lambda line, error: f"write lines such as {example}", parse_float)
    if (found := given.pop("version", version)) != version:
        raise ValueError(
            f"this gameod reads version = {version}, without quotes, not {shown(found)}"
        )
    return given


def parse_toml(
    data: bytes, advise: Callable[[str, str], str], parse_float: Callable[[str], Any] = float
) -> dict[str, Any]:
    """Raises ValueError. But for a usual slip, `advise` is given the line and the error."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()  # with any line ends
        return tomllib.loads(text, parse_float=parse_float)
    except UnicodeDecodeError:
        raise ValueError("not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise ValueError("its lists are nested too deeply") from None
    except ValueError as error:
        number = str(error).rpartition("at line ")[2].partition(",")[0]
        line = text.split("\n")[int(number) - 1] if number.isdigit() else ""
        advice = _usual_slip(line) or advise(line, str(error))
        raise ValueError(f"not valid TOML: {error}; {advice}") from None


def _usual_slip(line: str) -> str | None:
    if any(quote in line for quote in "\u201c\u201d\u2018\u2019"):
        return 'use straight quotes, as in name = "mine"'
    if "\xa0" in line:
        return "the line has a no-break space: type its spaces again"
    return None


def nearest(word: str, known: Collection[str]) -> str | None:
    """What a misspelt word may have meant."""
    folded = {each.casefold(): each for each in known}
    close = difflib.get_close_matches(word.casefold(), folded, n=1)
    return folded[close[0]] if close else None


def unknown(word: str, known: Collection[str], noun: str) -> str:
    if word == "version":
        return "version belongs at the top, above the first table"
    close = nearest(word, known)
    fix = f"did you mean {close}?" if close else f"the {noun}s are {', '.join(known)}"
    return f"unknown {noun} {shown(word)}; {fix}"


def shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else repr(value)[:60]
