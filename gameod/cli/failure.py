"""How a command says that it failed, or was told to stop."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gameod.errors import one_line


class Failure(Exception):
    """Ends the command with this one line and a non-zero exit."""


@contextmanager
def bad_input(source: object = None) -> Iterator[None]:
    """Turn a ValueError into a Failure, which begins with the name of any `source`."""
    try:
        yield
    except ValueError as error:
        raise Failure(f"{source}: {error}" if source else str(error)) from error


def tell(message: object) -> None:
    """One line for the user, apart from the command's output."""
    print(f"gameod: {one_line(message)}", file=sys.stderr)


def exit_on_sigterm() -> Any:
    """So that what is open is closed on the way out. Returns the handler that this replaces."""
    return signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
