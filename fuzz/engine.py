"""One harness under atheris, in this process: `python -m fuzz.engine NAME FOLDER SECONDS`.

It goes on after a fault, and keeps the first input for each place that raises.
"""

import functools
import importlib
import os
import resource
import signal
import sys
import time
import traceback
import warnings
from pathlib import Path
from random import Random

import atheris

from fuzz import HARNESSES, ROOT
from fuzz.mutation import mutated

MEMORY = 2 << 30
"""Of address space."""
HANG_SECONDS = 5
MAX_INPUT = 1 << 16


class Hang(BaseException):
    """No guard in gameod catches this."""


def _hang(*_):
    raise Hang(f"one input took {HANG_SECONDS} s of CPU time")


def _mutate(harness, data, most, seed):
    def scramble(some, random):
        return atheris.Mutate(some, len(some) + 16) if some else random.randbytes(4)

    random = Random(seed)
    if hasattr(harness, "fresh") and random.random() < 0.6:
        return harness.fresh(random)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        data = mutated(data, random, scramble)
    return data[:most]


def _keep(error, data, folder):
    frames = traceback.extract_tb(error.__traceback__)
    *_, last = (each for each in frames if each.name != "_hang" and "site-" not in each.filename)
    path = folder / f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
    if not path.exists():
        path.write_bytes(data)
        path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)))


def _unguided(name):
    """Counters make code several times slower. atheris excludes modules only by their own names."""
    files = set((ROOT / "gameod").rglob("*.py")) - set(HARNESSES[name])
    modules = (".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files)
    return [module.removesuffix(".__init__") for module in modules]


def main(name, folder, seconds):
    """It ends the process, since atheris never returns."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    warnings.simplefilter("error", RuntimeWarning)
    with atheris.instrument_imports(include=["gameod"], exclude=_unguided(name)):
        harness = importlib.import_module(f"fuzz.{name}")
    for number, seed in enumerate(harness.seeds()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    signal.signal(signal.SIGPROF, _hang)
    runs, behind, began = 0, 0, time.process_time()

    def one(data):
        nonlocal runs, behind
        runs += 1
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            behind += bool(harness.run(data))
        except (Exception, Hang) as error:
            _keep(error, data, folder / "faults")
        if (spent := time.process_time() - began) >= seconds:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            counts = f"{runs:,} inputs, {behind:,} behind the seals"
            print(f"{name}: {counts}, in {spent:.0f} s of CPU time and {peak} MB", flush=True)
            os._exit(0)

    flags = [f"-max_len={MAX_INPUT}", f"-artifact_prefix={folder}/faults/", "-len_control=0"]
    flags.append("-report_slow_units=1200")
    mutate = functools.partial(_mutate, harness)
    atheris.Setup([name, *flags, str(folder / "corpus")], one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
