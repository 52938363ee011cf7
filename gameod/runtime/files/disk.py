"""Which of this process's files cannot be written just now, for its health and its metrics."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

Kind = Literal["log", "match_log", "recording", "bans", "store", "known_servers", "leases"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class WriteFailure(NamedTuple):
    """Why a file cannot be written, and how to try again."""

    reason: str
    retry: Callable[[], object] | None


failures: dict[Kind, WriteFailure] = {}


def failed(kind: Kind, reason: object, retry: Callable[[], object] | None = None) -> None:
    """A daemon is unhealthy from now until `written`, and calls `retry` once a second."""
    failures[kind] = WriteFailure(str(getattr(reason, "strerror", None) or reason), retry)


def written(kind: Kind) -> None:
    failures.pop(kind, None)


def retry() -> None:
    for failure in list(failures.values()):
        if failure.retry:
            failure.retry()


def trouble() -> str | None:
    reasons = [
        f"cannot write the {kind.replace('_', ' ')}: {failure.reason}"
        for kind, failure in list(failures.items())
    ]
    return "; ".join(reasons) or None
