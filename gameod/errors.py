"""Failures that a user can put right, each told in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from gameod.net.text import printable


class ServiceError(Exception):
    """A file, a port or a process cannot be used. The message is one line for the user."""


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turn an OSError into a ServiceError that reads `what: the system's reason`."""
    try:
        yield
    except OSError as error:
        raise ServiceError(f"{what}: {error.strerror or error}") from error


def one_line(message: object) -> str:
    return printable(" ".join(str(message).split()), limit=2000)
