"""Prints a command's answer for people: its lists as tables, and the rest a line each."""

import sys
from typing import Any

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from gameod.net.text import printable


def show(answer: dict[str, Any], asked: str = "") -> None:
    """The table that was `asked` for needs no heading."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    for key, value in answer.items():
        if key == "rooms":
            for room in value:
                print()
                show(room)
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            if key != asked:
                print(f"\n{_words(key)}:")
            table = Table(
                *(Column(Text(_words(name))) for name in value[0]), box=None, pad_edge=False
            )
            for row in value:
                table.add_row(*(Text(_cell(cell)) for cell in row.values()))
            Console().print(table)
        elif key == "of":
            print(f"the standings of {_cell(value)}")
        else:
            print(_cell(value) if key == "done" else f"{_words(key)}: {_cell(value) or 'none'}")


def _words(key: str) -> str:
    return printable(key).replace("_", " ")


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return "" if value is None else printable(text, 2000)
