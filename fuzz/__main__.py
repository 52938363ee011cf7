"""Fuzz each harness in turn, and report its faults and the lines of its parsers that it reached."""

import argparse
import io
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from fuzz import HARNESSES, ROOT


def _python(*arguments, **options):
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=env, **options).returncode


def fuzz(name, folder, seconds):
    """Returns whether it survived. The corpus is kept, so a later run goes on from this one."""
    shutil.rmtree(folder / "faults", ignore_errors=True)
    for part in ("corpus", "faults"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("wb") as log:
        if failed := seconds and _python("fuzz.engine", name, folder, seconds, stderr=log):
            print(f"{name}: ended early; see {log.name}")
    faults = sorted(path for path in (folder / "faults").iterdir() if not path.suffix)
    for path in faults:
        print(f"  fault: python -m fuzz.replay {name} {path}")
    return not (failed or faults)


def cover(name, folder):
    from coverage import Coverage

    files = [str(file) for file in HARNESSES[name]]
    data, inputs = folder / "coverage", sorted((folder / "corpus").iterdir())
    options = f"--data-file={data}", f"--include={','.join(files)}"
    _python("coverage", "run", *options, "-m", "fuzz.replay", name, *inputs)
    (coverage := Coverage(str(data))).load()
    coverage.report(files, show_missing=True, file=(table := io.StringIO()))
    print(table.getvalue(), flush=True)


def main():
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    add, default = parser.add_argument, ROOT / "build" / "fuzz"
    add("--only", choices=HARNESSES, action="append", help="default: all")
    add("--seconds", type=float, default=300, help="of CPU time for each (default: 300)")
    add("--folder", type=Path, default=default, help="for inputs and faults (default: %(default)s)")
    add("--no-coverage", action="store_true", help="do not run the kept inputs again to measure it")
    args = parser.parse_args()
    if not (find_spec("atheris") and find_spec("coverage")):
        sys.exit("fuzzing needs the extra: pip install '.[fuzz]'")
    survived = True
    for name in args.only or HARNESSES:
        if not fuzz(name, folder := args.folder.absolute() / name, args.seconds):
            survived = False
        elif not args.no_coverage:
            cover(name, folder)
    sys.exit(not survived)


main()
