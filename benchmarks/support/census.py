"""Runs twistd, and on SIGUSR2 counts what its heap holds: `python -m benchmarks.support.census`.

A forked copy does the counting, so the daemon neither stalls nor grows by it. It writes
`census-PID.json` in the working folder.
"""

import gc
import json
import os
import signal
import sys
from collections import Counter, deque
from pathlib import Path

from twisted.scripts.twistd import run

TWISTD = (sys.executable, "-m", "benchmarks.support.census")
CONTAINERS = (list, dict, set, deque, bytearray)


def census_file(folder, pid):
    return folder / f"census-{pid}.json"


def attributes(instance):
    found = dict(getattr(instance, "__dict__", {}))
    for base in type(instance).__mro__:
        for slot in getattr(base, "__slots__", ()):
            found[slot] = getattr(instance, slot, None)
    return found


def count():
    """Objects by their type, and the items in containers by the attribute that holds them."""
    gc.collect()
    counts = Counter({"allocated blocks": sys.getallocatedblocks()})
    gc.unfreeze()
    for instance in gc.get_objects():
        kind = type(instance)
        counts[kind.__qualname__] += 1
        if str(kind.__module__).startswith(("gameod", "twisted.internet")):
            for name, value in attributes(instance).items():
                if isinstance(value, CONTAINERS):
                    counts[f"{kind.__qualname__}.{name}"] += len(value)
    return counts


def write_census(*_):
    path = census_file(Path.cwd(), os.getpid())
    if os.fork():
        return
    try:
        unfinished = path.with_suffix(".part")
        unfinished.write_text(json.dumps(count()))
        unfinished.replace(path)
    finally:
        os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGUSR2, write_census)
    run()
