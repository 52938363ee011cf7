"""Caches of what comes and goes, such as names, addresses and the bodies of events.

Each is as large as the busiest server needs. A quiet one would take hours to fill it with what
nobody asks for again, so a daemon empties them all from time to time.
"""

import functools
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_caches: weakref.WeakSet[Any] = weakref.WeakSet()


def transient_cache(size: int) -> Callable[[F], F]:
    """As `functools.lru_cache`, for results that are quick to work out again."""

    def decorate(function: F) -> F:
        cached = functools.lru_cache(size)(function)
        _caches.add(cached)
        return cast(F, cached)

    return decorate


def clear_transient_caches() -> None:
    for cache in list(_caches):
        cache.cache_clear()
