"""Runs kept inputs again, without atheris: `python -m fuzz.replay NAME FILE...`."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    harness = importlib.import_module(f"fuzz.{sys.argv[1]}")
    for path in sys.argv[2:]:
        harness.run(Path(path).read_bytes())
