"""`gameod web`: gathers what browsers need, so that `--web` needs no internet afterwards."""

import argparse
import sys

from gameod.web.gather import gather


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(args: argparse.Namespace) -> int:
    runtime = gather(lambda text: print(text, file=sys.stderr))
    print(f"the browser's runtime is in {runtime.folder}")
    return 0
