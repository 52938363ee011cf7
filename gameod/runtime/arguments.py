"""Reads what people give on a command line, and refuses it in one line."""

import argparse
import contextlib
import functools
import sys
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from gameod.errors import ServiceError, explained, one_line
from gameod.net.address import Address
from gameod.net.text import checked_name, printable
from gameod.protocol.mirror_player import MAX_ACCOUNT_TOKEN

MIN_SECRET = 32
MAX_SECRET = 65536
MAX_PASSWORD = 1024

T = TypeVar("T")


class Parser(argparse.ArgumentParser):
    """Fails in one line, and refuses a secret on the command line."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """argparse would take `--password X` for `--password-file X`, and repeat X in its error."""
        for word in sys.argv[1:] if args is None else args:
            option = word.partition("=")[0]
            if f"{option}-file" in self._option_string_actions and (
                option not in self._option_string_actions
            ):
                self.error(f"others can read a command line: use {option}-file FILE, not {option}")
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {one_line(message)}\n")


def argument(read: Callable[[str], T]) -> Callable[[str], T]:
    """Make `read` an argparse type that keeps the words of its refusal."""

    @functools.wraps(read)
    def checked(text: str) -> T:
        try:
            return read(text)
        except (ValueError, ServiceError) as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return checked


address = argument(Address.parse)
name = argument(checked_name)


def whole_number(low: int, high: int | None = None) -> Callable[[str], int]:
    span = f"of {low} or more" if high is None else f"from {low} to {high}"

    def read(text: str) -> int:
        try:
            number = int(text)
        except ValueError:
            number = low - 1
        if number < low or (high is not None and number > high):
            raise argparse.ArgumentTypeError(f"must be a whole number {span}, not {text!r}")
        return number

    return read


def number(low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        with contextlib.suppress(ValueError):
            if low <= float(text) <= high:
                return float(text)
        raise argparse.ArgumentTypeError(f"must be a number from {low:g} to {high:g}, not {text!r}")

    return read


@argument
def path(text: str) -> Path:
    """Absolute, because twistd may change folder when it becomes a daemon."""
    if not text:
        raise ValueError("the path is empty")
    return Path(text).absolute()


@argument
def secret_file(path: str) -> str:
    """Lines are joined, because tools that make secrets wrap them."""
    secret = "".join(_lines(path, MAX_SECRET))
    if len(secret) < MIN_SECRET:
        raise ValueError(f"{path} has {len(secret)} characters; a secret needs {MIN_SECRET}")
    return secret


@argument
def password_file(path: str) -> str:
    lines = _lines(path, MAX_PASSWORD)
    if len(lines) != 1:
        raise ValueError(f"{path} must hold the password on one line, but has {len(lines)} lines")
    return lines[0]


@argument
def token_file(path: str) -> str:
    return "".join(_lines(path, MAX_ACCOUNT_TOKEN))


def _lines(path: str, limit: int) -> list[str]:
    """The lines that are not blank, without whatever an editor may have put around them."""
    not_text = ValueError(f"{path} is not plain UTF-8 text; save it as UTF-8")
    try:
        with explained(f"cannot read {path}"), Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    if len(text) > limit:
        raise ValueError(f"{path} has more than {limit} characters")
    lines = [line.strip() for line in unicodedata.normalize("NFC", text).splitlines()]
    for character in "".join(lines).replace("\t", ""):
        if printable(character) != character:
            raise ValueError(f"{path} holds the invisible character U+{ord(character):04X}")
    return [line for line in lines if line]
