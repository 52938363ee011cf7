"""Measures gameod's speed beside its peers, and prints one table. Needs Linux."""

import argparse
import importlib
import platform
import sys

from rich.console import Console
from rich.table import Table

PARTS = (
    "messages",
    "echo",
    "arena",
    "bots",
    "mirrors",
    "relay",
    "standby",
    "gateway",
    "workers",
    "frames",
    "gpu",
    "simulation",
    "saves",
    "web",
)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--quick", action="store_true", help="fewer and shorter rounds")
    args = parser.parse_args()
    title = f"{platform.python_implementation()} {platform.python_version()}, {platform.machine()}"
    table = Table("What", "Measured", "Target", "", title=title, box=None)
    for part in args.only or PARTS:
        for row in importlib.import_module(f"benchmarks.{part}").rows(args.quick):
            print(f"{row.what}: {row.measured}", file=sys.stderr)
            table.add_row(*row[:3], {True: "met", False: "MISSED", None: ""}[row.met])
    Console(width=120, markup=False).print(table)


main()
