"""When a daemon's process empties its caches, and looks for garbage that refers to itself."""

import gc
import time

from gameod.net.caches import clear_transient_caches
from gameod.runtime.reactor import steady_reactor

SWEEP_SECONDS = 10.0
SWEEP_SHARE = 1 / 2000
"""Of the time. So the larger the heap, the rarer the sweeps."""


def tune_garbage_collection() -> None:
    """Call once, when all that lasts has been made."""
    # Python would take one tick's datagrams for lasting objects, and so keep searching the
    # whole heap for cycles.
    gc.set_threshold(10_000, 3, 5)
    gc.freeze()
    steady_reactor().callLater(SWEEP_SECONDS, _sweep)


def _sweep() -> None:
    """Python goes by the count of new objects, and would leave closed rooms for hours."""
    began = time.thread_time()
    clear_transient_caches()
    gc.collect()
    wait = max((time.thread_time() - began) / SWEEP_SHARE, SWEEP_SECONDS)
    steady_reactor().callLater(wait, _sweep)
