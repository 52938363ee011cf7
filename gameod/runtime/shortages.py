"""Running out of memory, descriptors or threads, which can happen at any line of any program.

A traceback would only show who happened to ask last, so the user gets one line instead.
"""

import contextlib
import errno
import functools
import math
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from twisted.logger import LogLevel, eventAsText, globalLogBeginner, globalLogPublisher

from gameod.errors import ServiceError

if sys.platform != "win32":
    import resource

NO_MEMORY = "out of memory"
NO_DESCRIPTORS = "too many open files and sockets: raise the limit (ulimit -n)"
NO_THREADS = "cannot start a thread: out of memory, or past the limit on processes (ulimit -u)"

_WSAEMFILE = 10024
_BY_ERRNO = {
    errno.ENOMEM: NO_MEMORY,
    errno.EMFILE: NO_DESCRIPTORS,
    errno.ENFILE: "too many files are open on this machine",
    _WSAEMFILE: "too many open sockets",
}
_BY_TEXT = {
    os.strerror(errno.EMFILE): NO_DESCRIPTORS,
    os.strerror(errno.ENOMEM): NO_MEMORY,
    "failed to map segment": NO_MEMORY,
    "can't start new thread": NO_THREADS,
}
"""The loader of extension modules and `threading` give no error number."""


def shortage(error: BaseException | None) -> str | None:
    """What to tell the user, if this error or one of its causes is a shortage."""
    while error is not None:
        if isinstance(error, MemoryError):
            return NO_MEMORY
        if isinstance(error, OSError) and error.errno in _BY_ERRNO:
            return _BY_ERRNO[error.errno]
        if isinstance(error, ImportError | RuntimeError):
            for text, words in _BY_TEXT.items():
                if text in str(error):
                    return words
        error = error.__cause__
    return None


@contextlib.contextmanager
def shortages_explained() -> Iterator[None]:
    """Turn a shortage into a ServiceError. One that already says what failed is left as it is."""
    try:
        yield
    except (MemoryError, OSError, ImportError, RuntimeError) as error:
        if words := shortage(error):
            raise ServiceError(words) from error
        raise


@functools.cache
def log_shortages_briefly() -> None:
    """For a daemon, before it begins to log: observers that are added later see the change."""
    globalLogPublisher.addObserver(_drop_traceback)  # type: ignore[arg-type]


def _drop_traceback(event: dict[str, Any]) -> None:
    if words := _shortage_in(event):
        event["log_format"] = words
        for key in ("log_failure", "failure", "format"):
            event.pop(key, None)


@functools.cache
def print_failures_in_callbacks() -> None:
    """For a command. As Twisted does by default, except that each shortage is one line, once."""
    told: set[str] = set()

    def observe(event: dict[str, Any]) -> None:
        if words := _shortage_in(event):
            if words not in told:
                told.add(words)
                print(f"gameod: {words}", file=sys.stderr)
        elif event.get("log_level") == LogLevel.critical:
            print(eventAsText(event, includeTimestamp=False, includeSystem=False), file=sys.stderr)

    with warnings.catch_warnings():  # Twisted would take over Python's warnings too
        globalLogBeginner.beginLoggingTo([observe], discardBuffer=True, redirectStandardIO=False)  # type: ignore[list-item]


def _shortage_in(event: dict[str, Any]) -> str | None:
    failure = event.get("log_failure")
    return shortage(failure.value) if failure else None


def allow_many_files() -> float:
    """Raise the limit on descriptors as far as is allowed and of use, and return it.

    The usual soft limit would let a thousand idle connections shut everyone else out.
    """
    if sys.platform == "win32":
        return math.inf
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # Elsewhere Twisted waits with select(), which takes no higher numbers.
    wanted = hard if sys.platform == "linux" else max(soft, 1024)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return math.inf if limit == resource.RLIM_INFINITY else limit
